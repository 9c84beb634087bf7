"""A table's features as typed columns, with the catalogue's in the type that they were made in."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..features.catalogue import FEATURES
from ..util.cells import as_numbers, holds_quantities, name_rows, typed_column

__all__ = ["as_numbers", "finite_values", "holds_quantities", "name_rows", "typed_features"]


def typed_features(table: pd.DataFrame) -> pd.DataFrame:
    """Floats and categorical columns. The catalogue's features are float32, as extracted."""
    typed = table.copy(deep=False)
    typed.attrs = {}  # pandas would copy them for every column
    is_plain = np.array([isinstance(t, np.dtype) and t.kind in "fiu" for t in table.dtypes], bool)
    if not is_plain.all():
        others = {
            name: typed_column(column, name in FEATURES)
            for name, column in typed.loc[:, ~is_plain].items()
        }
        parts = [typed.loc[:, is_plain], pd.DataFrame(others, typed.index)]
        typed = pd.concat(parts, axis=1)[table.columns]
    numeric = typed.select_dtypes("number")
    if extracted := [name for name in numeric if name in FEATURES]:
        with np.errstate(over="ignore"):
            typed = typed.astype(dict.fromkeys(extracted, np.float32))
        numeric = typed[numeric.columns]
    rows, columns = np.nonzero(np.isinf(numeric.to_numpy(np.float64)))
    if len(rows):
        place = name_rows(table.index[rows[:1]])
        raise InputError(f"{numeric.columns[columns[0]]!r} is infinite in {place}")
    return typed


def finite_values(features: pd.DataFrame) -> np.ndarray:
    """The cells as float32. None may be empty."""
    values = features.to_numpy(np.float32)
    rows, columns = np.nonzero(~np.isfinite(values))
    if len(rows):
        place = name_rows(features.index[rows[:1]])
        raise InputError(f"{features.columns[columns[0]]!r} is empty in {place}; extract it again")
    return values
