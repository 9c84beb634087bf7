// The sounds and what is known of them. A sound is its position in the columns.
class Library {
  static COLOURS = ["#f4a261", "#5ec2f2", "#7bd88f", "#f28cb8", "#c3a6ff", "#4fd1c5", "#b5c99a", "#ff7b72", "#9db4ff", "#f6e05e"];
  static CATEGORY_COLOURS = ["#f2f2f2", "#a3e635", "#d946ef", "#a1887f"];

  constructor(data) {
    Object.assign(this, data);
    this.size = data.paths.length;
    this.families = new Map(Object.entries(data.families));
    this.spellings = new Map(Object.entries(data.spellings));
    this.categorySpellings = new Map(Object.entries(data.categorySpellings));
    this.classSpellings = new Map(Object.entries(data.classSpellings));
    this.namePatterns = data.namePatterns.map((pattern) => new RegExp(`^(?:${pattern})$`));
    this.phrases = new Set(data.phrases);
    this.timed = new Set(data.timed);
    this.given = new Set(data.given); // by the manifest that the page was made from
    this.searchable = data.paths.map(Library.squeezed);
    this.playsWhole = new Set(new Audio().canPlayType('audio/ogg; codecs="vorbis"') ? data.vorbis : []);
    this.colours = new Map(data.knownFamilies.map((family, number) => [family, Library.COLOURS[number]]));
    data.ownCategories.forEach((category, number) => this.colours.set(category, Library.CATEGORY_COLOURS[number]));
    this.copies = new Map(data.groups.flatMap((group) => group.map((copy, rank) => [copy.sound, { ...copy, isFirst: !rank }])));
    this.corrections = new Corrections(this);
  }

  static bytes(base64) {
    const text = atob(base64), bytes = new Uint8Array(text.length);
    for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
    return bytes;
  }

  // Sounds on several drives have no folder in common.
  static joined(folder, path) {
    return folder ? `${folder.replace(/\/$/, "")}/${path}` : path;
  }

  // Text without case, accents or underscores.
  static plain(text) {
    return text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
  }

  // The same, without spaces and hyphens either, so that "hihat" finds "Hi-Hat".
  static squeezed(text) { return Library.plain(text).replace(/[\s-]/g, ""); }

  // What a name is looked up by in the taxonomy: bare, and then as if it were a plural.
  static keys(text) {
    const key = Library.squeezed(text).replace(/[.,'()]/g, "").replace(/^\d+/, "");
    return [key, key.replace(/s$/, ""), key.replace(/es$/, "")];
  }

  // A label as teaching reads it: "Hi-Hats" is hat, and "FX" is effect. `inUse` are the user's own.
  usualSpelling(text, inUse = []) {
    const same = [...this.classes, ...inUse].find((label) => Library.plain(label) === Library.plain(text));
    const usual = Library.keys(text).map((key) => this.classSpellings.get(key)).find(Boolean);
    return this.categorySpellings.get(text.toLowerCase()) ?? same ?? usual ?? text;
  }

  instrumentNamed(text) { return this.spellings.get(this.namePatterns.map((pattern) => pattern.exec(Library.keys(text)[0])).find(Boolean)?.groups.key); }
  familyNamed(text) { return Library.keys(text).map((key) => this.spellings.get(key)).find((name) => this.knownFamilies.includes(name)); }
  isOwnClass(label) { return !this.instrumentNamed(label) && !this.familyNamed(label); }
  labelsInUse() { return new Set([...this.labels, ...this.everyone().map((sound) => this.label(sound))]); }

  everyone() { return Array.from(this.paths.keys()); }
  isCorrected(sound) { return Object.keys(this.corrections.of(sound)).length > 0; }
  isRenamed(sound) { return ["label", "category"].some((field) => field in this.corrections.of(sound)); }
  isDoubtful(sound) { return sound in this.doubts && !this.isRenamed(sound); }
  // The user's own `category`, `bpm` or `key`, from this page or from its manifest.
  said(sound, field) { return this.corrections.of(sound)[field] ?? this.stated[sound]?.[field]; }
  fileName(sound) { return this.paths[sound].slice(this.paths[sound].lastIndexOf("/") + 1); }
  folder(sound) { return this.paths[sound].slice(0, Math.max(this.paths[sound].lastIndexOf("/"), 0)); }
  wholePath(sound) { return Library.joined(this.root, this.paths[sound]); }
  systemPath(sound) { return this.wholePath(sound).replaceAll("/", this.separator); }

  // The sound whose path ends most like this one, or null if there is none or a tie.
  find(path) {
    const backwards = (text) => text.normalize().split(/[/\\]/).reverse();
    if (!this.byName) {
      this.byName = new Map();
      for (const sound of this.paths.keys()) {
        const [name] = backwards(this.paths[sound]);
        this.byName.set(name, [...(this.byName.get(name) ?? []), sound]);
      }
    }
    const names = backwards(path);
    const shared = (sound) => [...backwards(this.wholePath(sound)), null].findIndex((name, depth) => name !== names[depth]);
    const [best, second] = [...(this.byName.get(names[0]) ?? [])].sort((one, other) => shared(other) - shared(one));
    return best === undefined || (second !== undefined && shared(best) === shared(second)) ? null : best;
  }

  // A test of whether a sound has any tempo and key in the text, as in "120 bpm A minor", and its words.
  matcher(text) {
    const tests = [];
    const take = (test) => (tests.push(test), " ");
    // What is short, such as "am" or "01-20", may as well be part of a name.
    const orWord = (found, test) => {
      const isWord = /bpm|m(in|aj)/i.test(found) || /^[A-G].?m$/.test(found) ? () => false : this.wordMatcher(found);
      return take((sound) => test(sound) || isWord(sound));
    };
    const words = text
      .replace(/,(?!\d)/g, " ")
      .replace(/(?<!\S)\d[\d.,]*(?: *(?:[-–:]|to) *[\d.,]+(?: *bpm)?| *bpm)(?!\S)/gi, (found) => {
        const test = tempoTest(found.replace(/to/i, "-"));
        return test ? orWord(found, (sound) => test(this.bpm(sound))) : found;
      })
      .replace(/(?<!\S)(?:[A-G][#b♯♭]?(?:m| ?m(?:inor|ajor|in|aj))|\d\d?[AB])(?!\S)/gi, (found) => {
        const key = readKey(found);
        return key ? orWord(found, (sound) => this.key(sound) === key) : found;
      });
    tests.push(this.wordMatcher(words));
    return (sound) => tests.every((test) => test(sound));
  }

  // Whether a sound's path, label, variant or tempo has every word, in the singular or another spelling.
  wordMatcher(text) {
    const forms = (word) => [word, word.replace(/(?<=...)(?:(?<=ss|sh|ch|x)es|(?<!s)s)$/, "")];
    const meanings = (word) => forms(word).flatMap((form) => [this.spellings.get(form), this.categorySpellings.get(form)]);
    const words = text.split(/\s+/).map(Library.squeezed).filter(Boolean).map((word) => [forms(word), meanings(word)]);
    const whole = meanings(words.length > 1 ? Library.squeezed(text) : ""), labels = new Map();
    const asked = Object.entries(this.knownVariants).filter(([name]) => Library.squeezed(text).includes(name));
    return (sound) => {
      const label = this.label(sound), kind = this.kind(sound), variant = this.variant(sound), title = variant + label;
      if (!labels.has(title)) labels.set(title, `${Library.squeezed(title)} ${Library.squeezed(kind)}`);
      const has = (form) => this.searchable[sound].includes(form) || labels.get(title).includes(form) || this.key(sound)?.endsWith(` ${form}`) || Number(form) === Math.round(this.bpm(sound) ?? NaN);
      // "Ride" is a spelling of cymbal, but should find no crash.
      const name = variant && asked.some(([other, [, instrument]]) => instrument === label && other !== variant) ? null : label;
      const category = this.category(sound), names = [name, kind === label ? name : kind, category, category === "vocal" ? "voice" : name];
      return whole.includes(name) || words.every(([written, meant]) => written.some(has) || names.some((each) => meant.includes(each)));
    };
  }

  variant(sound) { return (this.label(sound) === this.labels[sound] && this.variants[sound]) || ""; }

  // What it is filed as. These have the rules of `verdicts.py`: a chosen category leads, unless the
  // label is a class of the user's own.
  label(sound) {
    const { label, category } = this.corrections.of(sound);
    if (!category) return label ?? this.labels[sound];
    const name = label ?? this.instruments[sound];
    return this.ownCategories.includes(category) && !this.isOwnClass(name) ? category : name;
  }

  // A label may name a category. Any instrument can play a loop or a chord, but it is no effect.
  category(sound) {
    const { label, category } = this.corrections.of(sound), predicted = this.categories[sound];
    const named = category ?? this.categorySpellings.get(label?.toLowerCase());
    if (named || !label || !this.ownCategories.length || this.stated[sound]?.category) return named ?? predicted;
    if (predicted === "loop" || (predicted === "chord" && this.keys[sound])) return predicted;
    if (this.kind(sound) === "voice") return "vocal";
    if (!this.ownCategories.includes(predicted)) return predicted;
    return this.phrases.has(sound) ? "phrase" : this.kind(sound) === "drums" ? "hit" : "note";
  }

  // As in "breakbeat (loop)".
  title(sound) {
    const name = this.corrections.of(sound).label ?? this.label(sound), category = this.category(sound);
    return name !== category && this.ownCategories.includes(category) ? `${name} (${category})` : name;
  }

  measuredBpm(sound, category = this.category(sound)) {
    return category === "loop" || (this.timed.has(sound) && ["phrase", "chord", "vocal"].includes(category)) ? this.tempos[sound] : null;
  }

  bpm(sound) { return (this.said(sound, "bpm") ?? this.measuredBpm(sound)) || null; }
  key(sound) { return this.said(sound, "key") ?? this.keys[sound]; }

  // As in "was hat, 140 bpm".
  whatChanged(sound) {
    const { bpm = this.measuredBpm(sound, this.categories[sound]), key = this.keys[sound] } = this.stated[sound] ?? {};
    const was = [
      this.label(sound) !== this.labels[sound] && this.labels[sound],
      "category" in this.corrections.of(sound) && this.category(sound) !== this.categories[sound] && this.categories[sound],
      "bpm" in this.corrections.of(sound) && this.bpm(sound) !== (bpm || null) && Library.inWords({ bpm: bpm ?? 0 }),
      this.key(sound) !== key && Library.inWords({ key }),
    ].filter(Boolean);
    return was.length ? `was ${[...new Set(was)].join(", ")}` : "confirmed";
  }

  static inWords({ label, category, bpm, key }) {
    return [label, category, bpm === 0 ? "no tempo" : bpm && `${shownBpm(bpm)} bpm`, key === "" ? "no key" : key].filter(Boolean).join(", ");
  }

  // Whether it is surely a loop, a chord, a vocal or an effect, and so is only like others of those.
  keepsToItsKind(sound) { return this.ownCategories.includes(this.category(sound)) && !this.isDoubtful(sound); }

  // The family, or the label itself where it has none.
  kind(sound) {
    const label = this.label(sound);
    if (!this.families.has(label)) this.families.set(label, this.families.get(this.instrumentNamed(label)) ?? this.familyNamed(label));
    return this.families.get(label) || label;
  }

  // Each kind's labels, in alphabetical order.
  kinds() {
    const kinds = new Map();
    for (const sound of this.paths.keys()) {
      const kind = this.kind(sound);
      kinds.set(kind, (kinds.get(kind) ?? new Set()).add(this.label(sound)));
    }
    return new Map([...kinds].sort(([one], [other]) => one.localeCompare(other)));
  }

  // It follows from the name alone, so it is the same in every library. A user's own kinds are paler.
  colour(kind) {
    if (!this.colours.has(kind)) {
      const hue = [...kind].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) * 137 % 360, 0);
      this.colours.set(kind, `hsl(${hue} 45% 82%)`);
    }
    return this.colours.get(kind);
  }

  original(sound) {
    const inner = this.addresses[sound] ?? this.paths[sound].split("/").map(encodeURIComponent).join("/");
    return new URL(Library.joined(this.address, inner), location.href).href;
  }

  source(sound) {
    return sound in this.clips && !this.playsWhole.has(sound) ? this.clips[sound] : this.original(sound);
  }

  // Every sound's similarity to this one, from -1 to 1.
  similarities(sound) {
    const vectors = (this.decodedVectors ??= new Int16Array(Library.bytes(this.vectors).buffer));
    const width = vectors.length / this.size, query = vectors.subarray(sound * width, (sound + 1) * width);
    return Float64Array.from(this.paths, (path, other) => {
      let sum = 0;
      for (let axis = 0; axis < width; axis++) sum += query[axis] * vectors[other * width + axis];
      return Math.min(sum / 32767 ** 2, 1);
    });
  }
}
