// The user's labels, which the browser stores. Each is tied to its file's content and has a key of
// its own, so it outlives a new name or folder, and two tabs never write over each other.
class Corrections {
  static PREFIX = "instrumentfs sound ";
  static BY_FOLDER = "instrumentfs corrections "; // earlier pages: [path, label] pairs for a folder
  static OFFERED = "instrumentfs offered ";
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
    const { library } = this, byLook = new Map(), byPath = new Map();
    for (const [id, { label, look }] of Corrections.stored(Corrections.PREFIX)) {
      this.labels.set(id, label && library.spelt(label));
      byLook.set(look, label);
    }
    for (const [root, pairs] of Corrections.stored(Corrections.BY_FOLDER)) {
      for (const [path, label] of pairs) byPath.set(Library.joined(root, path), label);
    }
    for (const sound of library.everyone().filter((each) => !this.labels.has(library.ids[each]))) {
      const label = byLook.has(this.look(sound)) ? byLook.get(this.look(sound)) : byPath.get(library.wholePath(sound));
      if (label) this.write(sound, library.spelt(label));
    }
  }

  // What still tells a sound after its tags have been edited.
  look(sound) { return `${this.library.fileName(sound)} ${this.library.outlines[sound]}`; }
  label(sound) { return this.labels.get(this.library.ids[sound]) ?? null; }

  write(sound, label) {
    this.labels.set(this.library.ids[sound], label);
    this.store(Corrections.PREFIX + this.library.ids[sound], { label, look: this.look(sound) });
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

  // What an earlier page stored for another folder whose files have our names. It may be this
  // library under its old name, which only the user can say.
  offer() {
    const offered = new Map(Corrections.stored(Corrections.OFFERED)), { library } = this;
    for (const [root, rows] of Corrections.stored(Corrections.BY_FOLDER)) {
      const key = `${root} ${library.root}`;
      const pairs = rows.map(([path, label]) => [library.find(Library.joined(root, path)), library.spelt(label)])
        .filter(([sound]) => sound !== null && !this.labels.has(library.ids[sound]));
      if (pairs.length && !offered.has(key)) return { root, pairs, close: () => this.store(Corrections.OFFERED + key, true) };
    }
    return null;
  }
}
