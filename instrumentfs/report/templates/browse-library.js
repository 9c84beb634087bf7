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
  isCorrected(sound) { return this.corrections.label(sound) !== null; }
  isDoubtful(sound) { return sound in this.doubts && !this.isCorrected(sound); }
  label(sound) { return this.corrections.label(sound) ?? this.labels[sound]; }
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

  // A test of whether a sound's path or label has every word, in the singular or another spelling.
  matcher(text) {
    const forms = (word) => [word, word.replace(/(?<=...)(?:(?<=ss|sh|ch|x)es|(?<!s)s)$/, "")];
    const meanings = (word) => forms(word).flatMap((form) => [this.spellings.get(form), this.categorySpellings.get(form)]);
    const words = text.split(/\s+/).map(Library.squeezed).filter(Boolean).map((word) => [forms(word), meanings(word)]);
    const whole = meanings(words.length > 1 ? Library.squeezed(text) : ""), labels = new Map();
    return (sound) => {
      const label = this.label(sound), kind = this.kind(sound);
      if (!labels.has(label)) labels.set(label, `${Library.squeezed(label)} ${Library.squeezed(kind)}`);
      const has = (form) => this.searchable[sound].includes(form) || labels.get(label).includes(form);
      const category = this.category(sound), names = [label, kind, category, category === "vocal" ? "voice" : label];
      return whole.includes(label) || words.every(([written, meant]) => written.some(has) || names.some((name) => meant.includes(name)));
    };
  }

  // A corrected label may name a category. One that names an instrument makes a loop a phrase.
  category(sound) {
    const named = this.categorySpellings.get(this.label(sound).toLowerCase()), predicted = this.categories[sound];
    if (named || !this.isCorrected(sound) || !this.ownCategories.length) return named ?? predicted;
    if (this.kind(sound) === "voice") return "vocal";
    if (!this.ownCategories.includes(predicted)) return predicted;
    return this.phrases.has(sound) ? "phrase" : this.kind(sound) === "drums" ? "hit" : "note";
  }

  bpm(sound) { return this.category(sound) === "loop" ? Math.round(this.tempos[sound]) : null; }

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
