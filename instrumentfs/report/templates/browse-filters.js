// The filters above the list, and the order of what passes them.
const byId = (id) => document.getElementById(id);
const FILTERS = ["search", "kind", "pitch", "length", "category", "tempo", "half-double", "key", "compatible", "order"];
// Each order's value for a sound, which is null where it has none, and its direction.
const ORDERS = {
  "Slowest first": [(sound) => library.bpm(sound), 1],
  "Fastest first": [(sound) => library.bpm(sound), -1],
  "By key": [(sound) => keyRank(library.key(sound)), 1],
  "By pitch": [(sound) => pitchHeight(library.pitches[sound]), 1],
  "Shortest first": [(sound) => library.seconds[sound], 1],
  "Longest first": [(sound) => library.seconds[sound], -1],
  "Loudest first": [(sound) => library.loudness[sound], -1],
  "Darkest first": [(sound) => library.brightness[sound], 1],
  "Brightest first": [(sound) => library.brightness[sound], -1],
};
// What tells two names apart where they stand side by side.
const CAPTIONS = new Map([["voice", "voice (sung notes)"], ["vocal", "vocal (words, chops)"]]);

const caption = (name) => CAPTIONS.get(name) ?? name;
const valueName = (id) => (byId(id).type === "checkbox" ? "checked" : "value");
const filterValues = () => FILTERS.map((id) => byId(id)[valueName(id)]);

function setFilters(values) {
  FILTERS.forEach((id, number) => {
    byId(id)[valueName(id)] = values[number] ?? "";
    if (byId(id).selectedIndex < 0) byId(id).value = ""; // that label is no longer in use
  });
}

function currentFilter() {
  const [search, kind, pitch, length, category, tempo, halfDouble, key, compatible] = filterValues();
  const [shortest, longest] = (length || "0 Infinity").split(" ").map(Number), matches = library.matcher(search);
  const hasTempo = tempoTest(tempo, halfDouble ? [0.5, 1, 2] : [1]);
  const keys = (compatible && library.compatibleKeys[KEYS.indexOf(key)]) || [key];
  const inUse = filterValues().slice(1, -1).filter(Boolean).length;
  byId("tempo").setAttribute("aria-invalid", tempo.trim() !== "" && !hasTempo);
  byId("more").textContent = inUse ? `Filters (${inUse})` : "Filters";
  return (sound) =>
    library.seconds[sound] >= shortest && library.seconds[sound] < longest &&
    (!kind || kind === `kind ${library.kind(sound)}` || kind === `label ${library.label(sound)}`) &&
    (!category || category === library.category(sound)) && (!hasTempo || hasTempo(library.bpm(sound))) &&
    (!key || keys.includes(library.key(sound) || "none")) &&
    (!pitch || pitch === (library.pitches[sound] || "none")) && matches(sound);
}

function inOrder(sounds) {
  const [value, direction] = ORDERS[byId("order").value] ?? [];
  if (!value) return sounds;
  const known = sounds.map((sound) => [sound, value(sound)]).filter(([, each]) => each !== null);
  return [...known.sort((a, b) => direction * (a[1] - b[1])).map(([sound]) => sound), ...sounds.filter((sound) => value(sound) === null)];
}

// A filter's choices. The chosen one stays if it is still among them.
function setChoices(id, any, options) {
  const chosen = byId(id).value;
  byId(id).replaceChildren(new Option(any, ""), ...options);
  byId(id).value = options.some((option) => option.value === chosen) ? chosen : "";
}

// `kinds` are each kind's labels.
function listChoices(kinds) {
  const inUse = (value) => [...new Set(library.everyone().map(value))].filter(Boolean);
  const options = (names) => names.map((name) => new Option(caption(name), name));
  setChoices("kind", "Any instrument", [...kinds].flatMap(([kind, labels]) => [
    new Option(caption(kind), `kind ${kind}`),
    ...[...labels].sort().filter((label) => label !== kind).map((label) => new Option(`\u2003${label}`, `label ${label}`)),
  ]));
  setChoices("category", "Any category", options(inUse((sound) => library.category(sound)).sort()));
  setChoices("key", "Any key", [new Option("No key", "none"), ...keyOptions()]);
  setChoices("pitch", "Any pitch", [new Option("No single pitch", "none"), ...options(inUse((sound) => library.pitches[sound]).sort((a, b) => pitchHeight(a) - pitchHeight(b)))]);
  setChoices("order", "In folder order", options(Object.keys(ORDERS)));
}

const keyOptions = () => [...KEYS].sort((a, b) => keyRank(a) - keyRank(b)).map((key) => new Option(key));
