// The user's corrections, which the browser stores. Each is tied to its file's content and has a key of
// its own, so it outlives a new name or folder, and two tabs never write over each other.
// One holds any of a `label`, a `category`, a `bpm` (0 for none) and a `key` ("" for none).
class Corrections {
  static PREFIX = "instrumentfs sound ";
  static HISTORY = `instrumentfs steps ${location.pathname}`; // of this tab, so it outlives a reload

  constructor(library) {
    Object.assign(this, { library, history: [], isStored: true });
    this.sounds = new Map(library.ids.map((id, sound) => [id, sound]));
    try {
      this.history = JSON.parse(sessionStorage.getItem(Corrections.HISTORY)) ?? [];
    } catch {} // the browser allows no storage
    this.byId = new Map(); // empty once a correction has been taken back
    this.load();
  }

  // The stored values whose keys start so, by the rest of their keys.
  static stored(prefix) {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
      return keys.map((key) => [key.slice(prefix.length), JSON.parse(localStorage.getItem(key))]);
    } catch {
      return [];
    }
  }

  store(key, value) {
    try {
      localStorage.setItem(key, JSON.stringify(value));
    } catch {
      this.isStored = false;
    }
  }

  load() {
    const { library } = this;
    this.byFallbackKey = new Map();
    for (const [id, { label, look, ...rest }] of Corrections.stored(Corrections.PREFIX)) {
      this.byId.set(id, label ? { label: library.usualSpelling(label), ...rest } : rest);
      this.byFallbackKey.set(look, this.byId.get(id));
    }
    for (const sound of library.everyone().filter((each) => !this.byId.has(library.ids[each]))) {
      const correction = this.byFallbackKey.get(this.fallbackKey(sound)) ?? {};
      if (Object.keys(correction).length) this.write(sound, correction);
    }
  }

  // Editing a file's tags changes its id, but not this. It is stored as `look`.
  fallbackKey(sound) { return `${this.library.fileName(sound)} ${this.library.outlines[sound]}`; }
  of(sound) { return this.byId.get(this.library.ids[sound]) ?? {}; }

  write(sound, correction) {
    this.byId.set(this.library.ids[sound], correction);
    this.store(Corrections.PREFIX + this.library.ids[sound], { ...correction, look: this.fallbackKey(sound) });
  }

  // Takes pairs of a sound and the fields to change, as one step to undo. Null takes all of them back.
  set(pairs) {
    if (!pairs.length) return;
    const changes = pairs.map(([sound, fields]) => [this.library.ids[sound], this.of(sound), fields ? this.merged(sound, fields) : {}]);
    this.history.push(changes);
    changes.forEach(([, , correction], number) => this.write(pairs[number][0], correction));
    this.storeHistory();
  }

  // A label may name a category, and then only the later of the two holds.
  merged(sound, fields) {
    const { label, category, bpm, key } = { ...this.of(sound), ...fields }, merged = { label, category, bpm, key };
    if (this.library.categorySpellings.has(label) && category) delete merged[fields.label ? "category" : "label"];
    return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== undefined));
  }

  // The sounds whose corrections were put back. One that another tab has changed since is left alone.
  undo() {
    const isAsLeft = ([id, , after]) => this.sounds.has(id) && JSON.stringify(this.byId.get(id)) === JSON.stringify(after);
    const changes = (this.history.pop() ?? []).filter(isAsLeft);
    for (const [id, before] of changes) this.write(this.sounds.get(id), before);
    this.storeHistory();
    return changes.map(([id]) => this.sounds.get(id));
  }

  storeHistory() {
    try {
      sessionStorage.setItem(Corrections.HISTORY, JSON.stringify(this.history));
    } catch {} // it then lasts until a reload
  }
}
