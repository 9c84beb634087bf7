// The map: a dot for each sound. It tells `actions` of clicks and of dragged boxes.
class TimbreMap {
  static MARGIN = 24;
  static REACH = 14; // pixels within which a dot is hit

  constructor(canvas, tip, library, actions) {
    Object.assign(this, { canvas, tip, library, actions, shown: [], selected: new Set(), current: null });
    this.dots = document.createElement("canvas"); // redrawn only when the view or the labels change
    this.reset();
    new ResizeObserver(() => this.redraw(true)).observe(canvas);
    canvas.addEventListener("wheel", (event) => this.zoom(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointerleave", () => { tip.hidden = true; });
    canvas.addEventListener("dblclick", () => this.reset());
  }

  // If they are ranked, the dots shrink and fade from the first to the last.
  show(sounds, areRanked) {
    Object.assign(this, { shown: sounds, areRanked });
    this.redraw(true);
  }

  mark(selected, current) {
    Object.assign(this, { selected, current });
    this.redraw(false);
  }

  reset() {
    Object.assign(this, { scale: 1, left: 0, top: 0 });
    this.redraw(true);
  }

  x(sound) { return this.left + this.scale * (TimbreMap.MARGIN + this.library.map[2 * sound] * (this.width - 2 * TimbreMap.MARGIN) / 1000); }
  y(sound) { return this.top + this.scale * (TimbreMap.MARGIN + this.library.map[2 * sound + 1] * (this.height - 2 * TimbreMap.MARGIN) / 1000); }

  nearest(event) {
    let best = null, least = TimbreMap.REACH ** 2;
    for (const sound of this.shown) {
      const distance = (this.x(sound) - event.offsetX) ** 2 + (this.y(sound) - event.offsetY) ** 2;
      if (distance < least) [best, least] = [sound, distance];
    }
    return best;
  }

  zoom(event) {
    event.preventDefault();
    const factor = Math.min(Math.max(Math.exp(-event.deltaY / 400), 1 / this.scale), 40 / this.scale);
    this.scale *= factor;
    this.pan((event.offsetX - this.left) * (1 - factor), (event.offsetY - this.top) * (1 - factor));
  }

  pan(across, down) {
    this.left = Math.min(0, Math.max(this.left + across, this.width * (1 - this.scale)));
    this.top = Math.min(0, Math.max(this.top + down, this.height * (1 - this.scale)));
    this.redraw(true);
  }

  // Centres a zoomed map on a sound that is out of sight.
  reveal(sound) {
    const x = this.x(sound), y = this.y(sound);
    if (this.isOutside(x, y)) this.pan(this.width / 2 - x, this.height / 2 - y);
  }

  isOutside(x, y) { return x < 0 || y < 0 || x > this.width || y > this.height; }

  press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    const start = [event.offsetX, event.offsetY];
    this.drag = { start, end: start, isBox: event.shiftKey, hasMoved: false };
  }

  move(event) {
    const { drag, tip } = this;
    const sound = drag ? null : this.nearest(event);
    tip.hidden = sound === null;
    if (sound !== null) {
      tip.textContent = `${this.library.fileName(sound)} · ${this.library.label(sound)}`;
      tip.style.left = `${Math.max(Math.min(event.offsetX + 12, this.width - tip.offsetWidth), 0)}px`;
      tip.style.top = `${Math.max(event.offsetY - 32, 0)}px`;
    }
    if (!drag) return;
    drag.hasMoved ||= Math.hypot(event.offsetX - drag.start[0], event.offsetY - drag.start[1]) > 4;
    if (!drag.isBox) this.pan(event.offsetX - drag.end[0], event.offsetY - drag.end[1]);
    drag.end = [event.offsetX, event.offsetY];
    this.redraw(false);
  }

  release(event) {
    const { drag } = this;
    this.drag = null;
    const between = (value, axis) => (value - drag.start[axis]) * (value - drag.end[axis]) <= 0;
    if (drag?.hasMoved && drag.isBox) this.actions.selectBox(this.shown.filter((sound) => between(this.x(sound), 0) && between(this.y(sound), 1)));
    else if (drag && !drag.hasMoved && this.nearest(event) !== null) this.actions.choose(this.nearest(event), { toggle: event.shiftKey || event.ctrlKey || event.metaKey });
    this.redraw(false);
  }

  redraw(dotsToo) {
    this.areDotsStale ||= dotsToo;
    this.pending ??= requestAnimationFrame(() => {
      this.pending = null;
      this.width = this.canvas.clientWidth;
      this.height = this.canvas.clientHeight;
      if (!this.width || !this.height) return;
      this.radius = Math.min(6, Math.max(1.1, 70 / Math.sqrt(this.library.size)) * Math.sqrt(this.scale));
      if (this.areDotsStale) this.drawDots();
      this.drawMarks();
    });
  }

  cleared(canvas) {
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  fill(pen, sounds, colour, radius) {
    pen.fillStyle = colour;
    for (const sound of sounds) {
      const x = this.x(sound), y = this.y(sound);
      if (this.isOutside(x, y)) continue;
      if (radius < 2.5) pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius); // far quicker
      else { pen.beginPath(); pen.arc(x, y, radius, 0, 7); pen.fill(); }
    }
  }

  drawDots() {
    this.areDotsStale = false;
    const pen = this.cleared(this.dots), { library } = this, byKind = new Map();
    if (this.shown.length < library.size) this.fill(pen, library.paths.keys(), "#2d3442", this.radius * 0.8);
    if (this.areRanked) return this.drawRanked(pen);
    for (const sound of this.shown) {
      const kind = library.kind(sound);
      if (!byKind.has(kind)) byKind.set(kind, []);
      byKind.get(kind).push(sound);
    }
    pen.globalAlpha = 0.85;
    const radius = this.shown.length <= 200 ? Math.max(this.radius, 3.5) : this.radius;
    byKind.forEach((sounds, kind) => this.fill(pen, sounds, library.colour(kind), radius));
  }

  drawRanked(pen) {
    for (const [rank, sound] of [...this.shown.entries()].reverse()) {
      const nearness = 1 / (1 + rank / 12);
      pen.globalAlpha = 0.15 + 0.85 * nearness;
      this.fill(pen, [sound], this.library.colour(this.library.kind(sound)), Math.max(this.radius, 4) * (0.55 + 0.85 * nearness));
    }
  }

  drawMarks() {
    const pen = this.cleared(this.canvas), { current, drag } = this;
    pen.drawImage(this.dots, 0, 0, this.width, this.height);
    this.fill(pen, this.selected, "#fff", this.radius * 0.6);
    pen.strokeStyle = "#fff";
    pen.lineWidth = 2;
    if (current !== null) { pen.beginPath(); pen.arc(this.x(current), this.y(current), this.radius + 6, 0, 7); pen.stroke(); }
    if (drag?.isBox) pen.strokeRect(...drag.start, drag.end[0] - drag.start[0], drag.end[1] - drag.start[1]);
  }
}
