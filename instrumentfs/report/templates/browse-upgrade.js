// Earlier pages stored corrections as [path, label] pairs for a folder. They are converted as the page
// opens, and no other script knows of them.
const BY_FOLDER = "instrumentfs corrections ", OFFERED = "instrumentfs offered ";

// Those whose paths are still ours, unless the sound has been corrected or reverted since.
function upgradeCorrections() {
  const byPath = new Map(Corrections.stored(BY_FOLDER).flatMap(([root, rows]) => rows.map(([path, label]) => [Library.joined(root, path), label])));
  if (!byPath.size) return;
  for (const sound of library.everyone()) {
    const label = byPath.get(library.wholePath(sound));
    const isKnown = corrections.byId.has(library.ids[sound]) || corrections.byFallbackKey.has(corrections.fallbackKey(sound));
    if (label && !isKnown) corrections.write(sound, { label: library.usualSpelling(label) });
  }
  refreshLabels();
  if (corrections.isStored) offerOtherFolders();
}

// Another folder whose files have our names may be this library under its old name, which only the user can say.
function offerOtherFolders() {
  const offered = new Map(Corrections.stored(OFFERED));
  for (const [root, rows] of Corrections.stored(BY_FOLDER)) {
    const key = `${root} ${library.root}`;
    const pairs = rows.map(([path, label]) => [library.find(Library.joined(root, path)), { label: library.usualSpelling(label) }])
      .filter(([sound]) => sound !== null && !corrections.byId.has(library.ids[sound]));
    if (!pairs.length || offered.has(key)) continue;
    const number = counted(pairs.length, "correction");
    const answer = (isTaken) => () => {
      corrections.store(OFFERED + key, true);
      if (isTaken) {
        corrections.set(pairs);
        afterCorrection(`Loaded ${number}.`);
      }
      offerOtherFolders();
    };
    return ask(`This browser holds ${number} for files of the same names in ${root}. Are they these sounds?`, [["Yes, use them", answer(true), "accept"], ["No", answer(false)]]);
  }
  ask("");
}

upgradeCorrections();
