// The user's labels, which the browser stores. Each is tied to its file's content and has a key of
// its own, so it outlives a new name or folder, and two tabs never write over each other.
class Corrections {
  static PREFIX = "instrumentfs sound ";
  static HISTORY = `instrumentfs history ${location.pathname}`; // of this tab, so it outlives a reload

  constructor(library) {
    Object.assign(this, { library, history: [], isStored: true });
    this.sounds = new Map(library.ids.map((id, sound) => [id, sound]));
    try {
      this.history = JSON.parse(sessionStorage.getItem(Corrections.HISTORY)) ?? [];
    } catch {} // the browser allows no storage
    this.labels = new Map(); // by id; null once a correction has been taken back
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
    for (const [id, { label, look }] of Corrections.stored(Corrections.PREFIX)) {
      this.labels.set(id, label && library.usualSpelling(label));
      this.byFallbackKey.set(look, label);
    }
    for (const sound of library.everyone().filter((each) => !this.labels.has(library.ids[each]))) {
      const label = this.byFallbackKey.get(this.fallbackKey(sound));
      if (label) this.write(sound, library.usualSpelling(label));
    }
  }

  // Editing a file's tags changes its id, but not this. It is stored as `look`.
  fallbackKey(sound) { return `${this.library.fileName(sound)} ${this.library.outlines[sound]}`; }
  label(sound) { return this.labels.get(this.library.ids[sound]) ?? null; }

  write(sound, label) {
    this.labels.set(this.library.ids[sound], label);
    this.store(Corrections.PREFIX + this.library.ids[sound], { label, look: this.fallbackKey(sound) });
  }

  // Takes pairs of a sound and its label, as one step to undo. A null label takes a correction back.
  set(pairs) {
    if (!pairs.length) return;
    this.history.push(pairs.map(([sound, label]) => [this.library.ids[sound], this.label(sound), label]));
    for (const [sound, label] of pairs) this.write(sound, label);
    this.storeHistory();
  }

  // The sounds whose labels were put back. One that another tab has changed since is left alone.
  undo() {
    const changes = (this.history.pop() ?? []).filter(([id, , label]) => this.sounds.has(id) && this.labels.get(id) === label);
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
