// Tempos, keys and pitches as people write them. The commands have the same rules, in `keys.py`.
const TONICS = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"];
const KEYS = ["major", "minor"].flatMap((mode) => TONICS.map((tonic) => `${tonic} ${mode}`));
const SLOWEST_BPM = 20, FASTEST_BPM = 999;

const keyName = (tonic, isMinor) => KEYS[12 * isMinor + (tonic + 120) % 12];
const keyRank = (key) => (key ? 2 * (KEYS.indexOf(key) % 12) + key.endsWith("minor") : null);
const pitchHeight = (name) => (name ? 12 * Number(name.match(/-?\d+/)) + TONICS.indexOf(name.match(/[A-G]#?/)[0]) : null);
const shownBpm = (bpm) => String(Number(bpm.toPrecision(4)));

// Each gives null for what it cannot read.
function readKey(text) {
  const [, number, side] = text.trim().match(/^0?(1[0-2]|[1-9])([AB])$/i) ?? [];
  if (number) return keyName(7 * (number - 8) + 9 * /a/i.test(side), /a/i.test(side));
  const [, letter, accidental = "", mode = ""] = text.trim().match(/^([A-G])[ _-]?(#|b|s|♯|♭|sharp|flat)?[ _-]?(major|maj|minor|min|m)?$/i) ?? [];
  const shift = /^(b|♭|flat)$/i.test(accidental) ? -1 : Number(accidental !== "");
  return letter ? keyName(TONICS.indexOf(letter.toUpperCase()) + shift, mode === "m" || /^min/i.test(mode)) : null;
}

function readBpm(text) {
  const bpm = Number(text.trim().match(/^(\d+(?:[.,]\d+)?) *(?:bpm)?$/i)?.[1].replace(",", "."));
  return bpm >= SLOWEST_BPM && bpm <= FASTEST_BPM ? bpm : null;
}

// A test of whether a tempo, at any of the `speeds`, is the one or in the range that the text gives.
function tempoTest(text, speeds = [1]) {
  const ends = text.split(/-|–|\.\.|:| to /).map(readBpm);
  if (ends.length > 2 || ends.includes(null)) return null;
  return (bpm) => speeds.some((speed) => bpm * speed >= Math.min(...ends) - 0.5 && bpm * speed < Math.max(...ends) + 0.5);
}
