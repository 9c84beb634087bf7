// What is shown, chosen and playing, and the controls that change it.
const library = new Library(JSON.parse(byId("library").textContent));
const list = new SoundList(byId("list"), library, { choose, drag });
const map = new TimbreMap(byId("map"), byId("tip"), library, { choose, selectBox });
const player = byId("player");
const groups = library.groups.map((group) => group.map(({ sound }) => sound));
const MOST_ALIKE = 100;
const VIEWS = {
  all: () => library.everyone(),
  doubtful: () => library.everyone().filter((sound) => library.isDoubtful(sound)).sort((a, b) => library.confidence[a] - library.confidence[b]),
  duplicates: () => groups.flat(),
  corrected: () => library.everyone().filter((sound) => library.isCorrected(sound)),
  unreadable: () => [],
};
// `like` is the sound that the list is ordered by, and `filtersBefore` are those that found it.
// `current` is one of the `selected`, and `anchor` is where a range starts.
const state = { view: "all", like: null, similarity: null, filtersBefore: null, shown: [], selected: new Set(), current: null, anchor: null, playing: null };

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const firstFew = (names) => names.slice(0, 2).join(", ") + (names.length > 2 ? ` and ${(names.length - 2).toLocaleString("en")} more` : "");
const named = (sounds) => firstFew(sounds.map((sound) => library.fileName(sound)));
const say = (text) => Object.assign(byId("status"), { textContent: text, title: text });
const isGrouped = () => state.view === "duplicates" && state.like === null;

// What a row says after its name. `isMarked` draws the eye to its remark.
function captions(sound) {
  if (isGrouped()) {
    const { isKept, isFirst, format, title, remark } = library.copies.get(sound);
    const place = [format, library.folder(sound)].filter(Boolean).join(" · ");
    return { place, title, remark, isMarked: isKept, opensGroup: isFirst };
  }
  const title = library.title(sound), confidence = library.confidence[sound];
  if (state.like !== null && sound !== state.like) return { title, remark: `${Math.round(100 * state.similarity[sound])}% alike` };
  if (library.isCorrected(sound)) return { title, remark: library.whatChanged(sound), isMarked: true };
  if (library.isDoubtful(sound)) return { title, remark: library.doubts[sound], isMarked: true };
  return { title, remark: [confidence === null ? "from your manifest" : `${confidence}% sure`, library.variant(sound)].filter(Boolean).join(" · ") };
}

function heading() {
  if (state.like !== null) return `Most like ${library.fileName(state.like)}`;
  if (state.view === "unreadable") return `${counted(library.unreadable.length, "file")} could not be read`;
  if (!state.shown.length) return "No sound matches";
  return counted(state.shown.length, "sound") + (isGrouped() ? ". Nothing was deleted." : "");
}

function refresh() {
  const passes = currentFilter(), { like, similarity } = state;
  if (like !== null) {
    const others = library.everyone().filter((sound) => sound !== like && passes(sound));
    const alike = library.keepsToItsKind(like) ? others.filter((sound) => library.category(sound) === library.category(like)) : [];
    state.shown = [like, ...(alike.length ? alike : others).sort((a, b) => similarity[b] - similarity[a]).slice(0, MOST_ALIKE)];
  } else {
    state.shown = isGrouped() ? groups.filter((group) => group.some(passes)).flat() : inOrder(VIEWS[state.view]().filter(passes));
  }
  byId("list").hidden = state.view === "unreadable";
  byId("list").classList.toggle("grouped", isGrouped());
  byId("unreadable").hidden = !byId("list").hidden;
  list.show(state.shown, captions);
  map.show(state.shown, like !== null);
  byId("shown").textContent = heading();
  byId("back").hidden = like === null;
  byId("order").hidden = like !== null || isGrouped() || state.view === "unreadable";
  for (const button of byId("views").children) button.setAttribute("aria-pressed", like === null && button.dataset.view === state.view);
  for (const button of byId("legend").children) button.setAttribute("aria-pressed", button.value === byId("kind").value);
  // A sound that is out of sight neither plays on nor gets a label.
  const inSight = new Set(state.shown);
  if (!inSight.has(state.playing)) player.pause();
  selectMany([...state.selected].filter((sound) => inSight.has(sound)));
}

function refreshFromTop() {
  byId("list").scrollTop = 0;
  refresh();
  keepPlace();
}

// The parts that depend on the labels.
function refreshLabels() {
  const kinds = library.kinds();
  listChoices(kinds);
  byId("legend").replaceChildren(...[...kinds.keys()].map((kind) => {
    const button = Object.assign(element("button", "", caption(kind)), { value: `kind ${kind}` });
    button.style.setProperty("--colour", library.colour(kind));
    return button;
  }));
  const labels = new Set([...library.classes, ...library.labelsInUse()]);
  byId("labels").replaceChildren(...[...labels].sort().map((label) => new Option(caption(label), label)));
  for (const { dataset: { view }, lastElementChild: number } of byId("views").children) {
    if (view !== "unreadable") number.textContent = VIEWS[view]().length.toLocaleString("en");
  }
  byId("download").disabled = !VIEWS.corrected().length;
  refresh();
}

// The footer always names the sounds that a label would go on.
function selectMany(sounds) {
  const selected = (state.selected = new Set(sounds));
  if (!selected.has(state.current)) state.current = sounds[0] ?? null;
  const { current } = state;
  list.mark(selected, current);
  map.mark(selected, current);
  byId("playing").textContent = selected.size > 1 ? `${counted(selected.size, "sound")} selected` : current === null ? "Choose a sound" : library.fileName(current);
  byId("path").hidden = selected.size !== 1;
  if (current !== null) Object.assign(byId("path"), { textContent: library.systemPath(current), href: library.original(current), download: library.fileName(current) });
  byId("like").disabled = byId("copy").disabled = byId("apply").disabled = current === null;
  byId("revert").disabled = !sounds.some((sound) => library.isCorrected(sound));
  showCorrectable(sounds);
}

// Where the selected sounds differ, a field stays empty.
function showCorrectable(sounds) {
  const shared = (value) => (sounds.length && sounds.every((sound) => value(sound) === value(sounds[0])) ? value(sounds[0]) : null);
  for (const field of byId("retime").elements) field.disabled = !sounds.length;
  byId("halve").disabled = byId("double").disabled = !sounds.some((sound) => library.bpm(sound));
  byId("set-category").value = shared((sound) => library.category(sound)) ?? "";
  byId("set-bpm").value = shared((sound) => library.bpm(sound)) ?? "";
  byId("set-key").value = shared((sound) => library.key(sound)) ?? "";
}

function choose(sound, { extend = false, toggle = false } = {}) {
  const position = state.shown.indexOf(sound), start = state.shown.indexOf(state.anchor);
  const isRange = extend && start >= 0, isDropped = !isRange && toggle && state.selected.has(sound);
  const others = toggle ? [...state.selected].filter((each) => each !== sound) : [];
  if (!isRange) state.anchor = sound;
  if (!isDropped) state.current = sound;
  selectMany(isRange ? state.shown.slice(Math.min(start, position), Math.max(start, position) + 1) : isDropped ? others : [...others, sound]);
  byId("label").value = "";
  byId("list").focus({ preventScroll: true });
  if (isDropped) return;
  list.reveal(position);
  map.reveal(sound);
  play();
}

function selectBox(sounds) {
  selectMany(sounds);
  if (state.current !== null) list.reveal(state.shown.indexOf(state.current));
  byId("list").focus({ preventScroll: true });
}

function step(rows, extend) {
  const position = state.shown.indexOf(state.current);
  const next = position < 0 && Number.isFinite(rows) ? 0 : Math.min(Math.max(position + rows, 0), state.shown.length - 1);
  if (state.shown.length) choose(state.shown[next], { extend });
}

function play() {
  if (state.current === null) return;
  state.playing = state.current;
  say("");
  player.src = library.source(state.playing);
  player.play().catch(() => {}); // the next sound may interrupt it; a real failure is an error event
}

function followPlayer() {
  const { style } = byId("list"), { playing } = state, bars = Library.bytes(library.outlines[playing]).length;
  style.setProperty("--head", player.paused || playing !== state.current ? "hidden" : "visible");
  style.setProperty("--played", `${bars * player.currentTime / library.seconds[playing]}px`);
  if (!player.paused) requestAnimationFrame(followPlayer);
}

// The filters that found the sound are put aside until the user goes back.
function showAlike(sound) {
  if (sound !== null && state.like === null) state.filtersBefore = filterValues();
  if (sound !== null || state.like !== null) setFilters(sound === null ? state.filtersBefore : []);
  Object.assign(state, { like: sound, similarity: sound === null ? null : library.similarities(sound) });
  refreshFromTop();
  list.reveal(Math.max(state.shown.indexOf(state.current), 0));
  if (sound !== null) map.reveal(sound);
  byId("list").focus({ preventScroll: true });
}

async function copyPaths() {
  const sounds = [...state.selected];
  if (!sounds.length) return;
  try {
    await navigator.clipboard.writeText(sounds.map((sound) => library.systemPath(sound)).join("\n"));
    say(`Copied the path of ${named(sounds)}.`);
  } catch {
    say("This browser does not let the page copy. Select the path and copy it yourself.");
  }
}

// Chromium hands over the file itself, and other browsers its address.
function drag(sound, transfer) {
  const address = library.original(sound);
  transfer.effectAllowed = "copy"; // never a move
  transfer.setData("DownloadURL", `application/octet-stream:${library.fileName(sound).replaceAll(":", "_")}:${address}`);
  transfer.setData("text/uri-list", address);
  transfer.setData("text/plain", library.systemPath(sound));
}

function shortcut(event) {
  const { key, shiftKey, target } = event, command = event.ctrlKey || event.metaKey;
  if (target.matches("input, select")) {
    if (key === "Escape" && (target.id !== "search" || !target.value)) return () => { byId("label").value = ""; showCorrectable([...state.selected]); byId("list").focus(); };
    if (["search", "tempo"].includes(target.id)) return ["ArrowDown", "Enter"].includes(key) ? () => step(-Infinity, false) : null;
    if (key === "Enter" && target.matches("#retime input")) return () => byId("list").focus(); // which applies it
    // The arrows listen even here. Space or Alt+Down opens a menu, in which they choose.
    if (target.type === "text" || !["ArrowDown", "ArrowUp"].includes(key)) return null;
  }
  if (command) return { a: () => selectMany(state.shown), c: getSelection().isCollapsed && copyPaths, z: undo }[key.toLowerCase()];
  if (event.altKey || (target.matches("button, a") && [" ", "Enter"].includes(key))) return null;
  const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: list.pageSize, PageUp: -list.pageSize, End: Infinity, Home: -Infinity }[key];
  if (rows) return () => step(rows, shiftKey);
  return {
    " ": () => (player.paused ? play() : player.pause()),
    enter: play,
    c: copyPaths,
    m: () => state.current === null || showAlike(state.current),
    l: () => { byId("label").value = ""; byId("label").focus(); },
    "/": () => byId("search").select(),
    escape: () => (state.like === null ? selectMany(state.current === null ? [] : [state.current]) : showAlike(null)),
  }[key.toLowerCase()];
}

// The view and the filters come back after a reload, and with the browser's Back button.
function keepPlace() {
  try {
    history.replaceState({ view: state.view, filters: state.like === null ? filterValues() : state.filtersBefore }, "");
  } catch {} // Safari limits how often
}

function restorePlace() {
  if (!history.state) return;
  state.view = history.state.view;
  setFilters(history.state.filters);
  refresh();
}

document.addEventListener("keydown", (event) => {
  const act = shortcut(event);
  if (!act) return;
  event.preventDefault();
  act();
});
for (const id of ["filters", "order"]) byId(id).addEventListener("input", refreshFromTop);
byId("views").addEventListener("click", (event) => {
  state.view = event.target.closest("button")?.dataset.view ?? state.view;
  showAlike(null);
});
byId("legend").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  byId("kind").value = byId("kind").value === target.value ? "" : target.value;
  refreshFromTop();
});
byId("more").addEventListener("click", ({ target }) => target.setAttribute("aria-expanded", byId("filters").classList.toggle("open")));
byId("show-map").addEventListener("click", ({ target }) => target.setAttribute("aria-pressed", document.body.classList.toggle("map-shown")));
byId("like").addEventListener("click", () => showAlike(state.current));
byId("back").addEventListener("click", () => showAlike(null));
byId("copy").addEventListener("click", copyPaths);
byId("path").addEventListener("dragstart", (event) => drag(state.current, event.dataTransfer));
player.addEventListener("playing", followPlayer);
player.addEventListener("error", () => say(`${library.fileName(state.playing)} cannot be played. If it or this page has moved, run browse again. Otherwise, try another browser.`));

byId("set-category").append(Object.assign(new Option("Category", ""), { hidden: true }), ...[...new Set(library.categorySpellings.values())].map((name) => new Option(caption(name), name)));
byId("set-category").hidden = !library.ownCategories.length;
byId("keys").append(new Option("none"), ...keyOptions());
refreshLabels();
restorePlace();
