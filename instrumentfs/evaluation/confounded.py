"""Other labels that go with the target, so that a model may learn them in its place."""

from collections.abc import Iterator

import pandas as pd

from ..data.columns import LABEL_COLUMNS, ORIGIN_COLUMNS
from ..data.dataset import Dataset
from ..data.labels import as_text, is_missing
from ..data.paths import MODELS_COLUMNS
from ..features.catalogue import FEATURES
from ..util.wording import some

_FEWEST_IN_A_CLASS = 10
_NEARLY_ALL, _RARE = 0.95, 0.5
_NESTED_LABELS = (*LABEL_COLUMNS, "variant", "original_note", *MODELS_COLUMNS)


def confounded_labels(data: Dataset) -> Iterator[str]:
    """Report the columns, other than features, whose values go with a class."""
    if data.is_measured:
        return
    table, labels = data.rows, data.labels
    source = data.split_by.group
    used = {*data.names, *data.set_aside, *data.split_by.found, data.target}
    used |= {*FEATURES, *ORIGIN_COLUMNS}
    for name in (x for x in table if x not in used and x.casefold() not in _NESTED_LABELS):
        # In a plain table, a number that is no feature was set aside by the user.
        is_label = table[name].dtype.kind == "O" or (
            data.is_audio and table[name].dtype.kind in "iub"
        )
        if not is_label and not (data.is_audio and table[name].nunique() <= _FEWEST_IN_A_CLASS):
            continue
        values = as_text(table[name])
        if not 1 < values.nunique() <= len(values) // 5:
            continue
        if source and (values.groupby(as_text(table[source]).to_numpy()).nunique() == 1).all():
            continue  # it only describes the source, as a licence does
        counts = pd.crosstab(labels, values.mask(is_missing(values)).to_numpy())
        if found := list(_ties(counts, with_own_values=not source)):
            yield (
                f"{name!r} is confounded with {data.target!r}: {some(found, 3)}. A model may "
                f"learn the {name} and not the {data.target}"
            )


def _ties(counts: pd.DataFrame, with_own_values: bool) -> Iterator[str]:
    """The classes with one value that is rare in the others, or with values of their own.

    Where sources are named, values of a class's own mostly repeat what those say.
    """
    totals = counts.sum()
    for name, ours in counts.iterrows():
        theirs = totals - ours
        if min(ours.sum(), theirs.sum()) < _FEWEST_IN_A_CLASS:
            continue
        value, own = ours.idxmax(), ours[ours >= _NEARLY_ALL * totals]
        if ours[value] >= _NEARLY_ALL * ours.sum() and theirs[value] <= _RARE * theirs.sum():
            yield f"{ours[value] / ours.sum():.0%} of {name} is {value!r}"
        elif with_own_values and own.sum() >= _NEARLY_ALL * ours.sum():
            yield f"only {name} has {own.idxmax()!r}"
