// Labels as a CSV file, which instrumentfs reads as a manifest.
const ID_COLUMN = "sound_id", GUESS_COLUMN = "doubtful_guess", ANSWER_COLUMN = "model_answer";
const LABEL_COLUMNS = ["instrument", "label", "family"]; // the most exact first
const OTHER_COLUMNS = ["category", "bpm", "tempo", "key"];
const SHEET_MARKS = [["confidence", "uncertain"], ["runner_up_1"], ["model_category"]]; // of a table from predict
const PATH_COLUMN = /^(?:audio[ _]?)?(?:path|file(?:[ _]?(?:name|path))?|fname)$/;

const tidied = (text) => text.trim().replace(/\s+/g, " ").normalize();

// Paths are whole, so that it works from the downloads folder. With `isAll`, a model's answer
// stands twice: as a guess if it is in doubt, and otherwise as an answer.
function writeManifest(library, sounds, isAll) {
  // An apostrophe stops a spreadsheet from running a cell, and instrumentfs takes it off again.
  const cell = (text) => `"${text.replace(/^'*\s*(?:[=@]|[+-](?![\d.]+$))/, "'$&").replaceAll('"', '""')}"`;
  const header = ["path", "label", "category", "bpm", "key", ...(isAll ? [GUESS_COLUMN, ANSWER_COLUMN] : []), ID_COLUMN];
  const rows = sounds.map((sound) => {
    const own = library.corrections.of(sound).label, label = own ?? library.label(sound), isUsers = own || library.given.has(sound);
    const repeats = library.isDoubtful(sound) ? [label, ""] : ["", isUsers ? "" : label];
    // An empty cell leaves it to be measured, so one that has been removed says "none".
    const [bpm, key] = ["bpm", "key"].map((field) => String(library[field](sound) || (library.said(sound, field) === undefined ? "" : "none")));
    const category = library.categorySpellings.has(own) ? "" : library.said(sound, "category") ?? "";
    return [library.wholePath(sound), isAll || isUsers ? label : "", category, bpm, key, ...(isAll ? repeats : []), library.ids[sound]].map(cell);
  });
  return `\ufeff${[header, ...rows].join("\n")}\n`;
}

// The `pairs` of a sound and what the user said of it, and the paths that are `unknown`. Null if it is no manifest.
function readManifest(library, text) {
  for (const separator of ",;\t") {
    const rows = csvRows(text, separator);
    const lower = (row) => row.map((name) => (/^p_/i.test(name) ? `p_${name.slice(2)}` : name.toLowerCase()));
    const top = rows.findIndex((row) => lower(row).some((name) => PATH_COLUMN.test(name)) && lower(row).some((name) => [...LABEL_COLUMNS, ...OTHER_COLUMNS].includes(name)));
    if (top < 0) continue;
    const header = lower(rows[top]), said = new Map(), unknown = [], inUse = library.labelsInUse(), spellings = new Map();
    const pathColumn = header.includes("path") ? "path" : header.find((name) => PATH_COLUMN.test(name));
    const usualSpelling = (label = "") => {
      if (!spellings.has(label)) spellings.set(label, library.missing.includes(label.toLowerCase()) ? "" : library.usualSpelling(label, inUse));
      inUse.add(spellings.get(label));
      return spellings.get(label);
    };
    for (const row of rows.slice(top + 1)) {
      const path = row[header.indexOf(pathColumn)], cells = new Map(header.map((name, column) => [name, tidied(row[column] ?? "")]));
      if (!path) continue;
      const sound = library.corrections.sounds.get(cells.get(ID_COLUMN)) ?? library.find(path);
      const fields = { ...usersNames(library, cells, sound, usualSpelling), ...(sound === null ? {} : usersFigures(library, cells, sound)) };
      if (sound === null && (Object.keys(fields).length || !cells.has("label"))) unknown.push(path);
      else if (Object.keys(fields).length) said.set(library.ids[sound], [sound, fields]);
    }
    return { pairs: [...said.values()], unknown, isUnmarked: header.includes(GUESS_COLUMN) && !header.includes(ANSWER_COLUMN) };
  }
  return null;
}

// A row's `bpm` and `key`, unless they are the measured ones.
function usersFigures(library, cells, sound) {
  const read = (text = "", reader, none) => (library.noneWords.includes(text.toLowerCase()) ? none : reader(text));
  const bpm = read(cells.get("bpm") ?? cells.get("tempo"), readBpm, 0), key = read(cells.get("key"), readKey, "");
  const isMeasured = bpm === library.tempos[sound] && (library.measuredBpm(sound) || cells.has(ANSWER_COLUMN));
  return { ...(bpm === null || isMeasured ? {} : { bpm }), ...(key === null || key === library.keys[sound] ? {} : { key }) };
}

// The `label` and `category` that the user gave in one row. The commands have the same rules, in `verdicts.py`.
function usersNames(library, cells, sound, usualSpelling) {
  const isSheet = cells.has("label") && SHEET_MARKS.some((names) => names.every((name) => cells.has(name)));
  const [written, answer] = isSheet ? sheetLabel(library, cells) : [cells.get(LABEL_COLUMNS.find((name) => cells.has(name))), cells.get(ANSWER_COLUMN)];
  let label = usualSpelling(written);
  // An earlier page's file of all labels marks only its doubtful answers.
  const isUnmarked = cells.has(GUESS_COLUMN) && answer === undefined, isLater = (name) => library.laterClasses.includes(name);
  const sureAnswer = isUnmarked && !(sound in library.doubts) && library.labels[sound];
  const isOutdated = isUnmarked && isLater(library.instruments[sound]) && library.classes.includes(label) && !isLater(label) && !library.categorySpellings.has(label);
  if (isOutdated || [usualSpelling(answer), usualSpelling(cells.get(GUESS_COLUMN)), sureAnswer].includes(label)) label = "";
  const category = library.categorySpellings.get(cells.get("category")?.toLowerCase());
  const first = answer === undefined ? null : cells.get("model_category") || (sound === null ? category : library.categories[sound]);
  const isChanged = category && category !== first && !library.categorySpellings.has(label);
  return { ...(label ? { label } : {}), ...(isChanged ? { category } : {}) };
}

// A prediction's label as it stands now, whichever column was edited, and the model's answer.
function sheetLabel(library, cells) {
  if (cells.get("type") && cells.has("model_type") && cells.get("type") !== cells.get("model_type")) return [cells.get("type"), cells.get("model_type")];
  const share = ([, text]) => parseFloat(text.replace(",", ".")) || 0, label = cells.get("label");
  const named = cells.get(["instrument", "family", "label"].find((name) => cells.has(name)));
  const [best] = [...cells].filter(([name]) => name.startsWith("p_")).sort((one, other) => share(other) - share(one));
  const answer = cells.get(ANSWER_COLUMN) ?? best?.[0].slice(2) ?? named;
  return [label !== answer ? label : named === library.instrumentNamed(answer) ? answer : named, answer];
}

function csvRows(text, separator) {
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\r\n]*))(${separator}|\r\n?|\n|$)`, "g"))) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? plain.trim()).replace(/^'(?='*\s*[=@+-])/, ""));
    if (end !== separator) rows.push([]);
  }
  return rows;
}
