"""The categories, and how users spell them."""

NOTE, HIT, PHRASE, LOOP, CHORD, VOCAL, EFFECT = CATEGORIES = (
    *("note", "hit", "phrase"),
    *("loop", "chord", "vocal", "effect"),
)
# Sounds of the first are known by their instrument, and those of the second by their category.
INSTRUMENT_CATEGORIES, OTHER_CATEGORIES = CATEGORIES[:3], CATEGORIES[3:]

SPELLINGS = {name + ending: name for name in CATEGORIES for ending in ("", "s")} | {
    "fx": EFFECT,
    "sfx": EFFECT,
}


def find_category(text: str) -> str | None:
    return SPELLINGS.get(text.strip().casefold())
