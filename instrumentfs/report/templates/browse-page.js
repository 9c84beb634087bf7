// What is shown, chosen and playing, and the controls that change it.
const byId = (id) => document.getElementById(id);
const library = new Library(JSON.parse(byId("library").textContent));
const list = new SoundList(byId("list"), library, { choose });
const map = new TimbreMap(byId("map"), byId("tip"), library, { choose, selectMany });
const player = byId("player");
const groupOf = new Map(library.groups.flatMap((group) => group.map((sound) => [sound, group])));
const MOST_ALIKE = 100;
const VIEWS = {
  all: () => library.everyone(),
  doubtful: () => library.everyone().filter((sound) => library.isDoubtful(sound)).sort((a, b) => library.confidence[a] - library.confidence[b]),
  duplicates: () => library.groups.flat(),
  corrected: () => library.everyone().filter((sound) => library.isCorrected(sound)),
};
// `like` is the sound that the list is ordered by, and `anchor` is where a range starts.
const state = { view: "all", like: null, similarity: null, shown: [], selected: new Set(), current: null, anchor: null };

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const say = (text) => { byId("status").textContent = text; };

function currentFilter() {
  const words = Library.plain(byId("search").value).split(/\s+/).filter(Boolean);
  const kind = byId("kind").value, pitch = byId("pitch").value;
  const [shortest, longest] = (byId("length").value || "0 Infinity").split(" ").map(Number);
  const plainLabels = new Map();
  const plainLabel = (sound) => {
    const label = library.label(sound);
    if (!plainLabels.has(label)) plainLabels.set(label, Library.plain(`${label} ${library.kind(sound)}`));
    return plainLabels.get(label);
  };
  return (sound) =>
    library.seconds[sound] >= shortest && library.seconds[sound] < longest &&
    (!kind || kind === `kind ${library.kind(sound)}` || kind === `label ${library.label(sound)}`) &&
    (!pitch || pitch === (library.pitches[sound] || "none")) &&
    words.every((word) => library.searchable[sound].includes(word) || plainLabel(sound).includes(word));
}

function remark(sound) {
  if (state.like !== null && sound !== state.like) return `${Math.round(100 * state.similarity[sound])}% alike`;
  if (state.view === "duplicates" && state.like === null) return groupOf.get(sound)[0] === sound ? "the one to keep" : "a copy";
  if (library.isCorrected(sound)) return library.label(sound) === library.labels[sound] ? "confirmed" : `was ${library.labels[sound]}`;
  if (library.isDoubtful(sound)) return library.doubts[sound];
  return library.confidence[sound] === null ? "from your manifest" : `${library.confidence[sound]}% sure`;
}

function refresh() {
  const passes = currentFilter(), { like, similarity } = state;
  const isGrouped = state.view === "duplicates" && like === null;
  if (like !== null) {
    const others = library.everyone().filter((sound) => sound !== like && passes(sound));
    state.shown = [like, ...others.sort((a, b) => similarity[b] - similarity[a]).slice(0, MOST_ALIKE)];
  } else {
    state.shown = isGrouped ? library.groups.filter((group) => group.some(passes)).flat() : VIEWS[state.view]().filter(passes);
  }
  // A label is never set on a sound that is out of sight.
  const inSight = new Set(state.shown);
  state.selected = new Set([...state.selected].filter((sound) => inSight.has(sound)));
  list.show(state.shown, remark, (sound) => isGrouped && groupOf.get(sound)[0] === sound);
  map.show(state.shown);
  byId("shown").textContent = like !== null ? `Most like ${library.fileName(like)}` : state.shown.length ? counted(state.shown.length, "sound") : "No sound matches";
  byId("back").hidden = like === null;
  for (const button of byId("views").children) button.setAttribute("aria-pressed", like === null && button.dataset.view === state.view);
  for (const button of byId("legend").children) button.setAttribute("aria-pressed", button.value === byId("kind").value);
  markChoice();
}

function refreshFromTop() {
  byId("list").scrollTop = 0;
  refresh();
}

// The parts that depend on the labels.
function refreshLabels() {
  const kinds = library.kinds(), chosen = byId("kind").value;
  const options = [...kinds].flatMap(([kind, labels]) => [
    new Option(kind, `kind ${kind}`),
    ...[...labels].sort().filter((label) => label !== kind).map((label) => new Option(`\u2003${label}`, `label ${label}`)),
  ]);
  byId("kind").replaceChildren(new Option("Any instrument", ""), ...options);
  byId("kind").value = options.some((option) => option.value === chosen) ? chosen : "";
  byId("legend").replaceChildren(...[...kinds.keys()].map((kind) => {
    const button = Object.assign(element("button", "", kind), { value: `kind ${kind}` });
    button.style.setProperty("--colour", library.colour(kind));
    return button;
  }));
  const labels = new Set([...library.classes, ...library.labels, ...library.corrections.values()]);
  byId("labels").replaceChildren(...[...labels].sort().map((label) => new Option(label)));
  for (const button of byId("views").children) button.lastElementChild.textContent = VIEWS[button.dataset.view]().length.toLocaleString("en");
  byId("download").disabled = !VIEWS.corrected().length;
  refresh();
}

function markChoice() {
  const { selected, current } = state;
  list.mark(selected, current);
  map.mark(selected, current);
  byId("playing").textContent = selected.size > 1 ? `${counted(selected.size, "sound")} selected` : current === null ? "Choose a sound" : library.fileName(current);
  byId("like").disabled = current === null;
  byId("label").disabled = byId("apply").disabled = !selected.size;
  byId("revert").disabled = ![...selected].some((sound) => library.isCorrected(sound));
}

function choose(sound, { extend = false, toggle = false } = {}) {
  const position = state.shown.indexOf(sound), start = state.shown.indexOf(state.anchor);
  if (extend && start >= 0) {
    state.selected = new Set(state.shown.slice(Math.min(start, position), Math.max(start, position) + 1));
  } else {
    if (!toggle) state.selected.clear();
    if (!state.selected.delete(sound)) state.selected.add(sound);
    state.anchor = sound;
  }
  state.current = sound;
  list.reveal(position);
  map.reveal(sound);
  byId("list").focus({ preventScroll: true });
  markChoice();
  play();
}

function selectMany(sounds) {
  state.selected = new Set(sounds);
  markChoice();
}

function step(rows, extend) {
  const position = state.shown.indexOf(state.current);
  const next = position < 0 && Number.isFinite(rows) ? 0 : Math.min(Math.max(position + rows, 0), state.shown.length - 1);
  if (state.shown.length) choose(state.shown[next], { extend });
}

function play() {
  if (state.current === null) return;
  say(library.folder(state.current));
  player.src = library.source(state.current);
  player.play().catch(() => {}); // the next sound may interrupt it; a real failure is an error event
}

function followPlayer() {
  const { style } = byId("list"), bars = Library.bytes(library.outlines[state.current]).length;
  style.setProperty("--head", player.paused ? "hidden" : "visible");
  style.setProperty("--played", `${bars * player.currentTime / library.seconds[state.current]}px`);
  if (!player.paused) requestAnimationFrame(followPlayer);
}

function showAlike(sound) {
  Object.assign(state, { like: sound, similarity: sound === null ? null : library.similarities(sound) });
  refreshFromTop();
  list.reveal(Math.max(state.shown.indexOf(state.current), 0));
  if (sound !== null) map.reveal(sound);
  byId("list").focus({ preventScroll: true });
}

function afterCorrection(isKept, message) {
  const position = state.shown.indexOf(state.current);
  refreshLabels();
  // In the doubtful view a corrected sound leaves, and the next takes its place.
  if (!state.shown.includes(state.current) && state.shown.length && position >= 0) choose(state.shown[Math.min(position, state.shown.length - 1)]);
  say(isKept ? message : "This browser cannot keep corrections, so download them before you leave.");
  byId("list").focus({ preventScroll: true });
}

function setLabel(event) {
  event.preventDefault();
  const typed = byId("label").value.trim().replace(/\s+/g, " ");
  if (!typed) return;
  const known = [...byId("labels").options].find((option) => Library.plain(option.value) === Library.plain(typed));
  const label = known?.value ?? typed, size = state.selected.size;
  byId("label").value = "";
  afterCorrection(library.correct(state.selected, label), `Labelled ${counted(size, "sound")} ${label}.`);
}

function download(sounds, name) {
  const address = URL.createObjectURL(new Blob([library.manifest(sounds)], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  say(name === "corrections.csv" ? "Next: instrumentfs train corrections.csv --extend bundled -o mine.ifs" : "Next: instrumentfs sort labels.csv -o sorted");
}

function shortcut(event) {
  const { key, shiftKey, target } = event, command = event.ctrlKey || event.metaKey;
  const toList = () => byId("list").focus();
  if (target.matches("input, select")) {
    if (key === "Escape" && (target.id !== "search" || !target.value)) return toList;
    return target.id === "search" && ["ArrowDown", "Enter"].includes(key) ? () => step(-Infinity, false) : null;
  }
  if (command) return { a: () => selectMany(state.shown), z: () => afterCorrection(library.undo(), "Undone.") }[key.toLowerCase()];
  if (event.altKey || (target.matches("button") && [" ", "Enter"].includes(key))) return null;
  const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: list.pageSize, PageUp: -list.pageSize, End: Infinity, Home: -Infinity }[key];
  if (rows) return () => step(rows, shiftKey);
  return {
    " ": () => (player.paused ? play() : player.pause()),
    enter: play,
    m: () => showAlike(state.current),
    l: () => byId("label").focus(),
    "/": () => byId("search").select(),
    escape: () => (state.like === null ? selectMany([]) : showAlike(null)),
  }[key.toLowerCase()];
}

function listPitches() {
  const height = (name) => 12 * Number(name.match(/-?\d+/)) + "C D EF G A B".indexOf(name[0]) + name.includes("#");
  const names = [...new Set(library.pitches)].filter(Boolean).sort((a, b) => height(a) - height(b));
  byId("pitch").append(new Option("Any pitch", ""), new Option("No single pitch", "none"), ...names.map((name) => new Option(name)));
}

document.addEventListener("keydown", (event) => {
  const act = shortcut(event);
  if (!act) return;
  event.preventDefault();
  act();
});
byId("filters").addEventListener("input", refreshFromTop);
byId("views").addEventListener("click", (event) => {
  state.view = event.target.closest("button")?.dataset.view ?? state.view;
  showAlike(null);
});
byId("legend").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  byId("kind").value = byId("kind").value === target.value ? "" : target.value;
  refreshFromTop();
});
byId("like").addEventListener("click", () => showAlike(state.current));
byId("back").addEventListener("click", () => showAlike(null));
byId("relabel").addEventListener("submit", setLabel);
byId("revert").addEventListener("click", () => afterCorrection(library.correct(state.selected, null), "Reverted."));
byId("download").addEventListener("click", () => download(VIEWS.corrected(), "corrections.csv"));
byId("download-all").addEventListener("click", () => download(library.everyone(), "labels.csv"));
player.addEventListener("playing", followPlayer);
player.addEventListener("error", () => say("This sound cannot be played. If it or this page has moved, run browse again. Otherwise, try another browser."));
addEventListener("storage", () => { library.load(); refreshLabels(); }); // another tab has corrected one

listPitches();
refreshLabels();
