// Labels as a CSV file, which instrumentfs reads as a manifest.
const ID_COLUMN = "sound_id", GUESS_COLUMN = "doubtful_guess";

// Paths are whole, so that it works from the downloads folder. With `guesses`, a label that is in
// doubt stands twice, and `sort` keeps it among the doubtful until someone changes it.
function writeManifest(library, sounds, guesses) {
  // An apostrophe stops a spreadsheet from running a cell, and instrumentfs takes it off again.
  const cell = (text) => `"${text.replace(/^'*\s*(?:[=@]|[+-](?![\d.]+$))/, "'$&").replaceAll('"', '""')}"`;
  const header = ["path", "label", ...(guesses ? [GUESS_COLUMN] : []), ID_COLUMN];
  const rows = sounds.map((sound) => {
    const label = library.label(sound), guess = library.isDoubtful(sound) ? label : "";
    return [library.wholePath(sound), label, ...(guesses ? [guess] : []), library.ids[sound]].map(cell);
  });
  return `\ufeff${[header, ...rows].join("\n")}\n`;
}

// The `pairs` of a sound and its correction, and the paths that are `unknown`. Null if it is no manifest.
function readManifest(library, text) {
  for (const separator of ",;\t") {
    const rows = csvRows(text, separator);
    const lower = (row) => row.map((name) => name.toLowerCase());
    const top = rows.findIndex((row) => lower(row).includes("path") && lower(row).includes("label"));
    if (top < 0) continue;
    const header = lower(rows[top]), pairs = [], unknown = [];
    const byId = new Map(library.ids.map((id, sound) => [id, sound]));
    for (const row of rows.slice(top + 1)) {
      const [path, label, id, guess] = ["path", "label", ID_COLUMN, GUESS_COLUMN].map((name) => row[header.indexOf(name)]);
      if (!path || !label || label === guess) continue;
      const sound = byId.get(id) ?? library.find(path);
      if (sound === null) unknown.push(path);
      // Among all labels, one that only repeats a sure answer is no correction.
      else if (!header.includes(GUESS_COLUMN) || label !== library.label(sound) || library.isDoubtful(sound)) pairs.push([sound, label]);
    }
    return { pairs, unknown };
  }
  return null;
}

function csvRows(text, separator) {
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\r\n]*))(${separator}|\r\n?|\n|$)`, "g"))) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? plain.trim()).replace(/^'(?='*\s*[=@+-])/, ""));
    if (end !== separator) rows.push([]);
  }
  return rows;
}
