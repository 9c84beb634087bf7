// The sounds, and the user's corrections of their labels. A sound is its position in the columns.
class Library {
  static COLOURS = ["#f4a261", "#5ec2f2", "#7bd88f", "#f28cb8", "#c3a6ff", "#f6e05e", "#4fd1c5", "#ff7b72", "#b5c99a", "#9db4ff", "#e0b589", "#d0d5dd"];

  constructor(data) {
    Object.assign(this, data);
    this.size = data.paths.length;
    this.families = new Map(Object.entries(data.families));
    this.vectors = new Int8Array(Library.bytes(data.vectors).buffer);
    this.searchable = data.paths.map(Library.plain);
    this.storeKey = `instrumentfs corrections ${data.root}`;
    this.playsWhole = new Set(new Audio().canPlayType('audio/ogg; codecs="vorbis"') ? data.vorbis : []);
    this.history = [];
    this.colours = new Map();
    this.load();
    this.kinds().forEach((labels, kind) => this.colour(kind));
  }

  static bytes(base64) {
    return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  }

  // Sounds on several drives have no folder in common.
  static joined(folder, path) {
    return folder ? `${folder.replace(/\/$/, "")}/${path}` : path;
  }

  // Text without case, accents or underscores, for searching.
  static plain(text) {
    return text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
  }

  load() {
    try {
      this.corrections = new Map(JSON.parse(localStorage.getItem(this.storeKey)));
    } catch {
      this.corrections = new Map();
    }
  }

  // Whether the browser agreed to keep them.
  save() {
    try {
      localStorage.setItem(this.storeKey, JSON.stringify([...this.corrections]));
      return true;
    } catch {
      return false;
    }
  }

  // A null label takes the correction back.
  correct(sounds, label) {
    this.history.push(new Map(this.corrections));
    for (const sound of sounds) {
      if (label === null) this.corrections.delete(this.paths[sound]);
      else this.corrections.set(this.paths[sound], label);
    }
    return this.save();
  }

  undo() {
    this.corrections = this.history.pop() ?? this.corrections;
    return this.save();
  }

  everyone() { return Array.from(this.paths.keys()); }
  isCorrected(sound) { return this.corrections.has(this.paths[sound]); }
  isDoubtful(sound) { return sound in this.doubts && !this.isCorrected(sound); }
  label(sound) { return this.corrections.get(this.paths[sound]) ?? this.labels[sound]; }
  fileName(sound) { return this.paths[sound].slice(this.paths[sound].lastIndexOf("/") + 1); }
  folder(sound) { return this.paths[sound].slice(0, Math.max(this.paths[sound].lastIndexOf("/"), 0)); }

  // The family, or the label itself where it has none.
  kind(sound) {
    const label = this.label(sound);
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

  colour(kind) {
    if (!this.colours.has(kind)) this.colours.set(kind, Library.COLOURS[this.colours.size % Library.COLOURS.length]);
    return this.colours.get(kind);
  }

  source(sound) {
    const inner = this.addresses[sound] ?? this.paths[sound].split("/").map(encodeURIComponent).join("/");
    if (sound in this.clips && !this.playsWhole.has(sound)) return this.clips[sound];
    return Library.joined(this.address, inner);
  }

  // Every sound's similarity to this one, from -1 to 1.
  similarities(sound) {
    const width = this.vectors.length / this.size;
    const query = this.vectors.subarray(sound * width, (sound + 1) * width);
    return Float32Array.from(this.paths, (path, other) => {
      let sum = 0;
      for (let axis = 0; axis < width; axis++) sum += query[axis] * this.vectors[other * width + axis];
      return Math.min(sum / 127 ** 2, 1);
    });
  }

  // A manifest with whole paths, so that it works from the downloads folder.
  manifest(sounds) {
    // An apostrophe stops a spreadsheet from running a cell, and instrumentfs takes it off again.
    const cell = (text) => `"${text.replace(/^'*\s*(?:[=@]|[+-](?![\d.]+$))/, "'$&").replaceAll('"', '""')}"`;
    const rows = sounds.map((sound) => `${cell(Library.joined(this.root, this.paths[sound]))},${cell(this.label(sound))}\n`);
    return `\ufeffpath,label\n${rows.join("")}`;
  }
}
