"""What a report's features and feature sets mean."""

from ..features.catalogue import FEATURE_SETS, FEATURES
from ..features.definitions import RMS_MEANINGS
from ..util.wording import abridged
from .items import Results, Table

_MOST_WITH_MEANINGS = 9  # columns


def meanings_of(results: Results) -> dict[str, str]:
    """The catalogue's words for each feature that it knows. A user's column has none."""
    own = results["settings"]["own_features"] or {}
    makers = {name: function for function, names in own.items() for name in names}
    meanings = {}
    for name in results["data"]["features"]:
        stem, _, ending = name.rpartition("_")
        if name in makers:
            meanings[name] = f"from the function {makers[name]}"
        elif name in FEATURES:
            meanings[name] = FEATURES[name].meaning
        elif stem in FEATURES and ending in FEATURE_SETS:
            meanings[name] = f"{FEATURES[stem].meaning}, in {ending}"
    if results["settings"]["keep_level"]:
        meanings = {name: words.replace(*RMS_MEANINGS) for name, words in meanings.items()}
    return meanings


def unit_of(name: str) -> str:
    return FEATURES[name].unit if name in FEATURES else ""


def explained(name: str, meanings: dict[str, str]) -> str:
    """A feature's name, with its meaning in brackets."""
    return f"{name} ({meanings[name]})" if name in meanings else name


def with_meanings(table: Table, meanings: dict[str, str]) -> Table:
    """The table with a last column that explains its `Feature` column, if it can and has room."""
    words = [meanings.get(str(row[table.columns.index("Feature")]), "") for row in table.rows]
    if any(words) and len(table.columns) <= _MOST_WITH_MEANINGS:
        table.columns, table.last_column_is_optional = [*table.columns, "Meaning"], True
        table.rows = [[*row, each] for row, each in zip(table.rows, words, strict=True)]
    return table


def design_note(name: str) -> str:
    """Which recordings a feature set was designed on, if any."""
    if not (sources := FEATURE_SETS[name].designed_on):
        return ""
    return f"It was designed on the sources {abridged(sources, 9)}, so scores on those flatter it."
