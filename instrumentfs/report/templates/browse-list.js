// The list. Only the rows in sight exist, so its length does not matter.
class SoundList {
  constructor(box, library, actions) {
    Object.assign(this, { box, library, rows: box.firstElementChild, shown: [], selected: new Set(), current: null });
    box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => {
      this.measure();
      if (this.current !== null) this.reveal(this.shown.indexOf(this.current));
      this.draw();
    }).observe(box);
    box.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) actions.choose(Number(row.dataset.sound), { extend: event.shiftKey, toggle: event.ctrlKey || event.metaKey });
    });
    box.addEventListener("dragstart", (event) => actions.drag(Number(event.target.closest(".row").dataset.sound), event.dataTransfer));
  }

  // `captions` gives a row's `place`, `title` and `remark`, whether it `isMarked`, and whether it `opensGroup`.
  show(sounds, captions) {
    Object.assign(this, { shown: sounds, captions });
    this.measure();
    this.draw();
  }

  // The style sheet decides a row's height.
  measure() {
    this.height = parseFloat(getComputedStyle(this.box).getPropertyValue("--row"));
    this.rows.style.height = `${this.shown.length * this.height}px`;
  }

  mark(selected, current) {
    Object.assign(this, { selected, current });
    this.draw();
  }

  get pageSize() { return Math.max(1, Math.floor(this.box.clientHeight / this.height)); }

  reveal(position) {
    const top = position * this.height, { box } = this;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + this.height - box.clientHeight));
  }

  draw() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / this.height) - 6);
    const sounds = this.shown.slice(first, first + this.pageSize + 13);
    this.rows.replaceChildren(...sounds.map((sound, offset) => this.row(sound, first + offset)));
    if (sounds.includes(this.current)) this.box.setAttribute("aria-activedescendant", `sound-${this.current}`);
    else this.box.removeAttribute("aria-activedescendant");
  }

  row(sound, position) {
    const { library } = this, { place = library.folder(sound), title, remark, isMarked = false, opensGroup = false } = this.captions(sound);
    const row = element("div", "row", [
      this.waveform(sound),
      element("div", "", [element("div", "name", library.fileName(sound)), element("div", "folder", place)]),
      element("div", "", [element("div", "label", title), element("div", "remark", remark)]),
      element("div", "pitch", [library.bpm(sound) && `${shownBpm(library.bpm(sound))} bpm`, library.key(sound) || library.pitches[sound]].filter(Boolean).map((text) => element("div", "", text))),
      element("div", "seconds", `${library.seconds[sound].toFixed(1)} s`),
    ]);
    const states = { current: sound === this.current, marked: isMarked, "opens-group": opensGroup };
    for (const [name, holds] of Object.entries(states)) row.classList.toggle(name, holds);
    Object.assign(row, { id: `sound-${sound}`, draggable: true, title: `${library.paths[sound]}\n${title}: ${remark}` });
    const attributes = { role: "option", "aria-selected": this.selected.has(sound), "aria-posinset": position + 1, "aria-setsize": this.shown.length, "data-sound": sound };
    for (const [name, value] of Object.entries(attributes)) row.setAttribute(name, value);
    row.style.top = `${position * this.height}px`;
    row.style.setProperty("--colour", library.colour(library.kind(sound)));
    return row;
  }

  waveform(sound) {
    const peaks = Array.from(Library.bytes(this.library.outlines[sound]), (peak) => Math.max(peak, 8));
    const bars = peaks.map((peak, step) => `M${step + 0.5} ${-peak}V${peak}`).join("");
    const holder = document.createElement("div"); // only numbers go into this markup
    holder.innerHTML = `<svg viewBox="0 -255 ${peaks.length} 510" preserveAspectRatio="none" aria-hidden="true"><path d="${bars}"/><line y1="-255" y2="255"/></svg>`;
    return holder.firstChild;
  }
}

// An element that holds text, which is never read as markup, or other elements.
function element(tag, className, content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[content].flat());
  return made;
}
