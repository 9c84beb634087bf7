// Setting, undoing, saving and loading corrections.
const { corrections } = library;

// `chosen` are to be selected afterwards. Otherwise the selection stays, as far as it is in sight.
function afterCorrection(message, chosen) {
  const position = state.shown.indexOf(state.current);
  if (chosen) Object.assign(state, { selected: new Set(chosen), current: chosen[0], anchor: chosen[0] });
  refreshLabels();
  // In the doubtful view a corrected sound leaves, and the next takes its place.
  if (!chosen && state.current === null && state.shown.length && position >= 0) choose(state.shown[Math.min(position, state.shown.length - 1)]);
  if (state.current !== null) list.reveal(state.shown.indexOf(state.current));
  say(corrections.isStored ? message : `${message} This browser cannot keep corrections, so download them before you leave.`);
  byId("list").focus({ preventScroll: true });
}

function setLabel(event) {
  event.preventDefault();
  const typed = tidied(byId("label").value), sounds = [...state.selected];
  if (!typed) return;
  if (!sounds.length) return say("Choose a sound first.");
  const label = library.usualSpelling(typed, library.labelsInUse());
  byId("label").value = "";
  corrections.set(sounds.map((sound) => [sound, { label }]));
  afterCorrection(`Labelled ${named(sounds)} ${label}.`);
}

function setFields(fields) {
  const sounds = [...state.selected];
  corrections.set(sounds.map((sound) => [sound, fields]));
  afterCorrection(`Set ${named(sounds)} to ${Library.inWords(fields)}.`);
}

// An empty field means that it has no tempo.
function setTempo({ target: { value } }) {
  const bpm = ["", ...library.noneWords].includes(value.trim().toLowerCase()) ? 0 : readBpm(value);
  if (bpm !== null) return setFields({ bpm });
  showCorrectable([...state.selected]);
  say(`A tempo is a number from ${SLOWEST_BPM} to ${FASTEST_BPM}.`);
}

function setKey({ target: { value } }) {
  const key = ["", ...library.noneWords].includes(value.trim().toLowerCase()) ? "" : readKey(value);
  if (key !== null) return setFields({ key });
  showCorrectable([...state.selected]);
  say("Write a key as Am, F# major or 8A.");
}

function scaleTempo(factor) {
  const pairs = [...state.selected].map((sound) => [sound, { bpm: readBpm(String(factor * library.bpm(sound))) }]).filter(([, { bpm }]) => bpm);
  if (!pairs.length) return say(`A tempo is a number from ${SLOWEST_BPM} to ${FASTEST_BPM}.`);
  corrections.set(pairs);
  afterCorrection(`${factor < 1 ? "Halved" : "Doubled"} the tempo of ${named(pairs.map(([sound]) => sound))}.`);
}

// By the second click of a double click, the next sound or question may have taken its place.
const firstClick = (act) => ({ detail: clicks }) => clicks > 1 || act();

function revert() {
  const sounds = [...state.selected].filter((sound) => library.isCorrected(sound));
  corrections.set(sounds.map((sound) => [sound, null]));
  afterCorrection(`Reverted ${named(sounds)}.`);
}

function undo() {
  const hasSteps = corrections.history.length > 0, sounds = corrections.undo();
  if (sounds.length) afterCorrection(`Undone for ${named(sounds)}.`, sounds);
  else say(hasSteps ? "Nothing to undo: another tab has changed that sound since." : "Nothing to undo since this tab was opened. Revert takes back an earlier correction.");
}

function download(sounds, isAll) {
  const address = URL.createObjectURL(new Blob([writeManifest(library, sounds, isAll)], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href: address, download: isAll ? "labels.csv" : "corrections.csv" }).click();
  const lesson = sounds.some((sound) => library.isRenamed(sound)) ? "Next: instrumentfs train corrections.csv --extend bundled -o mine.ifs" : "";
  say(isAll ? "Next: instrumentfs sort labels.csv -o sorted" : lesson);
}

async function loadFile({ target }) {
  const [file] = target.files;
  if (!file) return;
  const found = readManifest(library, await file.text());
  target.value = "";
  if (!found) return say(`${file.name} has no column called path with one called label, bpm or key, or is not UTF-8.`);
  const { unknown } = found, pairs = [], conflicts = [];
  for (const [sound, fields] of found.pairs) {
    const mine = corrections.of(sound), given = { label: library.given.has(sound) && library.labels[sound], ...library.stated[sound] };
    const news = Object.keys(fields).filter((field) => fields[field] !== (mine[field] ?? given[field]));
    if (news.length) (news.some((field) => field in mine) ? conflicts : pairs).push([sound, fields]);
  }
  corrections.set(pairs);
  const remarks = [
    found.pairs.length || unknown.length ? "" : " It holds no label of yours.",
    found.isUnmarked && pairs.length ? " It does not say which labels you changed, so check them under Corrected." : "",
    conflicts.length ? ` It disagrees with ${conflicts.length.toLocaleString("en")} of yours; choose above.` : "",
    unknown.length ? ` Not found here: ${firstFew(unknown)}.` : "",
  ];
  afterCorrection(`Loaded ${counted(pairs.length, "correction")} from ${file.name}.${remarks.join("")}`);
  showConflicts(conflicts, file.name);
}

// Puts a question in the bar above the list. `answers` has each button's caption and what it does.
function ask(question, answers) {
  byId("offer").hidden = !question;
  if (!question) return;
  byId("offer").replaceChildren(element("span", "", question), ...answers.map(([caption, act, id = ""]) => {
    return Object.assign(element("button", "", caption), { id, onclick: firstClick(act) });
  }));
}

// The user's correction stays until they choose the file's.
function showConflicts(conflicts, fileName) {
  if (!conflicts.length) return ask("");
  const [[sound, fields], ...rest] = conflicts, more = rest.length ? ` ${rest.length.toLocaleString("en")} more to come.` : "";
  const answer = (taken, left) => () => {
    corrections.set(taken);
    if (taken.length) afterCorrection(`Took the file's correction for ${named(taken.map(([each]) => each))}.`);
    showConflicts(left, fileName);
  };
  ask(`${library.fileName(sound)} is ${Library.inWords(corrections.of(sound))} here, and ${Library.inWords(fields)} in ${fileName}.${more}`, [
    ["Keep mine", answer([], rest)],
    ["Use the file's", answer([[sound, fields]], rest)],
    ...(rest.length ? [["Keep all of mine", answer([], [])], ["Use all of the file's", answer(conflicts, [])]] : []),
  ]);
}

byId("relabel").addEventListener("submit", setLabel);
byId("retime").addEventListener("submit", (event) => event.preventDefault());
byId("set-category").addEventListener("change", ({ target }) => setFields({ category: target.value }));
byId("set-key").addEventListener("change", setKey);
byId("set-bpm").addEventListener("change", setTempo);
byId("halve").addEventListener("click", firstClick(() => scaleTempo(0.5)));
byId("double").addEventListener("click", firstClick(() => scaleTempo(2)));
byId("revert").addEventListener("click", firstClick(revert));
byId("download").addEventListener("click", () => download(VIEWS.corrected(), false));
byId("download-all").addEventListener("click", () => download(library.everyone(), true));
byId("load").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", loadFile);

// Another tab has corrected sounds. Each is an event of its own, so they are gathered first.
let reloading;
addEventListener("storage", () => {
  clearTimeout(reloading);
  reloading = setTimeout(() => { corrections.load(); refreshLabels(); }, 20);
});
