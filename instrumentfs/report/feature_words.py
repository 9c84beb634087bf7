"""What the features of a study mean, in words."""

from typing import Any

from ..features.catalogue import FEATURE_SETS, FEATURES
from ..features.definitions import RMS_MEANINGS


def meanings_of(results: dict[str, Any]) -> dict[str, str]:
    """The catalogue's words for each feature that it knows. A user's column has none."""
    own = results["settings"].get("own_features") or {}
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
    if results["settings"].get("keep_level"):
        meanings = {name: words.replace(*RMS_MEANINGS) for name, words in meanings.items()}
    return meanings


def explained(name: str, meanings: dict[str, str]) -> str:
    """A feature's name, with its meaning in brackets."""
    return f"{name} ({meanings[name]})" if name in meanings else name
