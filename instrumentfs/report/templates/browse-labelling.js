// Setting, undoing, saving and loading labels.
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
  corrections.set(sounds.map((sound) => [sound, label]));
  afterCorrection(`Labelled ${named(sounds)} ${label}.`);
}

function revert({ detail: clicks }) {
  if (clicks > 1) return; // by then the next sound may have taken its place
  const sounds = [...state.selected].filter((sound) => library.isCorrected(sound));
  corrections.set(sounds.map((sound) => [sound, null]));
  afterCorrection(`Reverted ${named(sounds)}.`);
}

function undo() {
  const hasSteps = corrections.history.length > 0, sounds = corrections.undo();
  if (sounds.length) afterCorrection(`Undone for ${named(sounds)}.`, sounds);
  else say(hasSteps ? "Nothing to undo: another tab has changed that label since." : "Nothing to undo since this tab was opened. Revert takes back an earlier correction.");
}

function download(sounds, isAll) {
  const address = URL.createObjectURL(new Blob([writeManifest(library, sounds, isAll)], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href: address, download: isAll ? "labels.csv" : "corrections.csv" }).click();
  say(isAll ? "Next: instrumentfs sort labels.csv -o sorted" : "Next: instrumentfs train corrections.csv --extend bundled -o mine.ifs");
}

async function loadFile({ target }) {
  const [file] = target.files;
  if (!file) return;
  const found = readManifest(library, await file.text());
  target.value = "";
  if (!found) return say(`${file.name} has no columns called path and label, or is not UTF-8.`);
  const { unknown } = found, isUsers = (sound) => library.isCorrected(sound) || library.given.has(sound);
  const news = found.pairs.filter(([sound, label]) => !isUsers(sound) || label !== library.label(sound));
  const pairs = news.filter(([sound]) => !library.isCorrected(sound)), conflicts = news.filter(([sound]) => library.isCorrected(sound));
  corrections.set(pairs);
  const remarks = [
    found.pairs.length || unknown.length ? "" : " It holds no label of yours.",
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
    // The second click of a double click would answer the next question.
    return Object.assign(element("button", "", caption), { id, onclick: ({ detail: clicks }) => clicks > 1 || act() });
  }));
}

// The user's label stays until they choose the file's.
function showConflicts(conflicts, fileName) {
  if (!conflicts.length) return ask("");
  const [[sound, label], ...rest] = conflicts, more = rest.length ? ` ${rest.length.toLocaleString("en")} more to come.` : "";
  const answer = (taken, left) => () => {
    corrections.set(taken);
    if (taken.length) afterCorrection(`Took the file's label for ${named(taken.map(([each]) => each))}.`);
    showConflicts(left, fileName);
  };
  ask(`${library.fileName(sound)} is ${library.label(sound)} here, and ${label} in ${fileName}.${more}`, [
    ["Keep mine", answer([], rest)],
    ["Use the file's", answer([[sound, label]], rest)],
    ...(rest.length ? [["Keep all of mine", answer([], [])], ["Use all of the file's", answer(conflicts, [])]] : []),
  ]);
}

byId("relabel").addEventListener("submit", setLabel);
byId("revert").addEventListener("click", revert);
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
