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
  const typed = byId("label").value.trim().replace(/\s+/g, " "), sounds = [...state.selected];
  if (!typed) return;
  if (!sounds.length) return say("Choose a sound first.");
  const known = [...byId("labels").options].find((option) => Library.plain(option.value) === Library.plain(typed));
  const label = known?.value ?? library.categorySpellings.get(typed.toLowerCase()) ?? typed;
  byId("label").value = "";
  corrections.set(sounds.map((sound) => [sound, label]));
  afterCorrection(`Labelled ${named(sounds)} ${label}.`);
}

function revert() {
  const sounds = [...state.selected].filter((sound) => library.isCorrected(sound));
  corrections.set(sounds.map((sound) => [sound, null]));
  afterCorrection(`Reverted ${named(sounds)}.`);
}

function undo() {
  const hasSteps = corrections.history.length > 0, sounds = corrections.undo();
  if (sounds.length) afterCorrection(`Undone for ${named(sounds)}.`, sounds);
  else say(hasSteps ? "Nothing to undo: another tab has changed that label since." : "Nothing to undo since this page was opened. Revert takes back an earlier correction.");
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
  const { pairs, unknown } = found;
  if (pairs.length) corrections.set(pairs);
  const rest = unknown.length ? ` Not found here: ${listed(unknown)}.` : "";
  afterCorrection(`Loaded ${counted(pairs.length, "correction")} from ${file.name}.${rest}`);
}

function showOffer() {
  const offer = corrections.offer();
  byId("offer").hidden = !offer;
  if (!offer) return;
  const number = counted(offer.pairs.length, "correction");
  byId("offer-text").textContent = `This browser holds ${number} for files of the same names in ${offer.root}. Are they these sounds?`;
  byId("offer").onclick = ({ target }) => {
    if (!target.matches("button")) return;
    offer.close();
    if (target.id === "accept") {
      corrections.set(offer.pairs);
      afterCorrection(`Loaded ${number}.`);
    }
    byId("offer").hidden = true;
    if (corrections.isStored) showOffer();
  };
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
showOffer();
