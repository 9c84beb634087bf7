"""Instruments, their families, and the many ways that people spell them."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

# Family: {instrument: other spellings, without spaces or accents}.
_INSTRUMENTS = {
    "brass": {
        "trumpet": "trompete trompette tromba trompeta tpt",
        "cornet": "",
        "flugelhorn": "fluegelhorn",
        "horn": "frenchhorn corno cor waldhorn trompa",
        "trombone": "posaune trombon tbn",
        "euphonium": "baritonehorn",
        "tuba": "sousaphone",
    },
    "woodwind": {
        "flute": "flauto flauta flote floete querflote",
        "piccolo": "ottavino",
        "recorder": "blockflote",
        "oboe": "hautbois",
        "english_horn": "coranglais cornoinglese englischhorn",
        "clarinet": "clarinette clarinetto clarinete klarinette clar",
        "basset_horn": "",
        "bassoon": "fagott fagotto fagot basson",
        "saxophone": "sax saxophon saxofon sassofono",
    },
    "string": {
        "violin": "violon violino violine geige fiddle vln",
        "viola": "bratsche vla",
        "cello": "violoncello violoncelle violonchelo celli",
        "double_bass": "contrabass contrabasso contrebasse kontrabass contrabajo stringbass "
        "uprightbass",
    },
    "piano": {"piano": "pianoforte klavier"},
    "plucked": {
        "guitar": "gitarre guitare guitarra",
        "bass_guitar": "electricbass ebass bassgitarre",
        "harp": "harfe harpe arpa",
        "banjo": "",
        "mandolin": "",
        "ukulele": "",
    },
    "keyboard": {
        "electric_piano": "epiano elecpiano rhodes wurlitzer",
        "organ": "",
        "harpsichord": "cembalo",
        "accordion": "accordeon",
        "celesta": "",
    },
    "percussion": {
        "marimba": "",
        "xylophone": "",
        "vibraphone": "vibes",
        "glockenspiel": "",
        "timpani": "kettledrum",
    },
    "drums": {
        "kick": "bd bassdrum kickdrum kik",
        "snare": "sd snaredrum snr",
        "hat": "hihat highhat hh",
        "cymbal": "cym crash ride splash",
        "tom": "tomtom",
        "clap": "handclap",
        "hand_drum": "conga bongo djembe tabla cajon darbuka",
        "rim": "rimshot sidestick",
        "cowbell": "",
        "shaker": "maraca cabasa",
        "tambourine": "tamb tambourin tamborine",
    },
    "voice": {"voice": "vocal singer vox"},
    "synth": {"synth": "synthesizer synthesiser"},
}
_FAMILY_SPELLINGS = {
    "woodwind": "wind",
    "string": "bowedstring bowed",
    "plucked": "pluckedstring",
    "keyboard": "keys",
    "drums": "drum drumkit",
}
# Families whose names are also everyday words, and the usual classes of a user's own model.
LOOSE_FAMILIES = ("drums", "synth")
# Spellings that name one kind of their instrument.
_KINDS = {"crash", "ride", "splash", *_INSTRUMENTS["drums"]["hand_drum"].split()}
_KINDS |= {"rhodes", "wurlitzer", "maraca", "cabasa", "rimshot", "sidestick"}
# Words that narrow an instrument down without making it another one.
_VARIANT = (
    "soprano|sop|alto|tenor|baritone|bass|contra|piccolo|bb|eb|bflat|eflat|grand|upright|concert|"
    "solo|section|ensemble|acoustic|classical|distorted|female|male|arco|pizzicato|pizz|muted|"
    "electric|nylon|steel"
)
_LOOSE_VARIANT = (
    "open|closed|pedal|floor|rack|high|hi|mid|low|lo|crash|ride|splash|china|808|909|"
    "acoustic|electric|electronic|bass|lead|pad"
)

FAMILY_OF: dict[str, str] = {
    instrument: family for family, members in _INSTRUMENTS.items() for instrument in members
}
_INSTRUMENT_KEYS = {
    key: instrument
    for members in _INSTRUMENTS.values()
    for instrument, spellings in members.items()
    for key in (instrument.replace("_", ""), *spellings.split())
}
_FAMILY_KEYS = {
    key: family
    for family in _INSTRUMENTS
    for key in (family, *_FAMILY_SPELLINGS.get(family, "").split())
}
# Each spelling, without spaces or accents, and the instrument or family that it stands for.
SPELLINGS = _FAMILY_KEYS | _INSTRUMENT_KEYS


def _name_pattern(variant: str, is_loose: bool) -> re.Pattern[str]:
    keys = [k for k, v in _INSTRUMENT_KEYS.items() if (FAMILY_OF[v] in LOOSE_FAMILIES) == is_loose]
    return re.compile(
        rf"\d*?(?P<before>(?:{variant}){{0,3}}?|[acdf](?=trumpet|horn|clarinet|tuba))"
        rf"(?P<key>{'|'.join(keys)})(?:e?s)?(?P<after>(?:{variant}|in[a-g]b?){{0,3}}(?:\d*|i{{1,3}}|iv))"
    )


_NAME, _LOOSE_NAME = _name_pattern(_VARIANT, False), _name_pattern(_LOOSE_VARIANT, True)
NAME_PATTERNS = (_NAME.pattern, _LOOSE_NAME.pattern)


class Instrument(NamedTuple):
    """`Alto Sax 2` is a `saxophone`, with `alto` before its name and `2` after."""

    name: str
    before: str
    after: str
    kind: str = ""  # `conga`, for a `hand_drum`

    @property
    def variant(self) -> str:
        """Its name with what narrows it down: `alto_saxophone_2`, `trumpet_in_c`."""
        after = re.sub("^in", "in_", self.after)
        return "_".join(filter(None, (self.before, self.kind or self.name, after)))

    @property
    def family(self) -> str:
        return FAMILY_OF[self.name]

    @property
    def is_loose(self) -> bool:
        return self.family in LOOSE_FAMILIES


@lru_cache(maxsize=4096)
def find_instrument(text: str) -> Instrument | None:
    """The instrument that the whole of `text` names, if any."""
    match = _NAME.fullmatch(_key(text)) or _LOOSE_NAME.fullmatch(_key(text))
    if match is None or (match["key"] == "piano" and "electric" in match["before"]):
        return None
    key = match["key"]
    kind = key if key in _KINDS else ""
    return Instrument(_INSTRUMENT_KEYS[key], match["before"], match["after"], kind)


def usual_spelling(text: str) -> str:
    """`Hi-Hat` is `hat`. `Alto Sax` and `tabla` say more than an instrument's name, and stay."""
    found = find_instrument(text)
    return found.name if found and found.variant == found.name else text


def find_family(text: str) -> str | None:
    """The family that the whole of `text` names, if any: `Strings` is `string`."""
    key = _key(text).lstrip("0123456789")
    spellings = (key, key.removesuffix("s"), key.removesuffix("es"))
    return next((_FAMILY_KEYS[each] for each in spellings if each in _FAMILY_KEYS), None)


def find_class(label: str, classes: Collection[str], *, keep_variants: bool = False) -> str | None:
    """The one of `classes` that a user's label names, in any letter case or known spelling.

    `Alto Sax` names `saxophone`, unless it is to `keep_variants` apart. `M` is never `m`.
    A folder called `Shakers` is read as `shaker`, so that names a sole class such as `Shakers`.
    """
    if label in classes:
        return label
    known = {name.casefold(): name for name in classes if len(name) > 1}
    instrument = find_instrument(label)
    usual = instrument.name if instrument and not keep_variants else usual_spelling(label)
    keys = (label.casefold(), usual, find_family(label))
    if found := next((known[key] for key in keys if key in known), None):
        return found
    kinds = [name for name in classes if (own := find_instrument(name)) and own.name == label]
    return kinds[0] if len(kinds) == 1 else None


def _key(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("\N{MUSIC FLAT SIGN}", "b"))
    return re.sub(r"[\s_.,'()\-\u0300-\u036f]", "", decomposed)
