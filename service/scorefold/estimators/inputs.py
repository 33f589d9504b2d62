"""Arrays and data frames to the tables that requests become."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_array

from scorefold.errors import invalid
from scorefold.tables.feature_table import Feature, Table
from scorefold_schemas.codes import Code

_CELL_TYPES = frozenset({int, float, str, bool, type(None)})
_NEVER_MISSING = frozenset({int, str, bool})


def split_columns(X: Any) -> list[Any]:
    """One array or pandas Series a feature, so that each keeps its own type."""
    if hasattr(X, "iloc") and X.ndim == 2 and X.size:
        return [column for _, column in X.items()]
    # NumPy would turn the numbers in a list of mixed rows into strings.
    dtype = object if isinstance(X, list | tuple) else None
    return list(check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X").T)


def find_categorical(given: Any, columns: list[Any], names: list[str]) -> list[str]:
    """The features that `given` names or numbers, and those of pandas' category dtype."""
    if given is not None and (isinstance(given, str) or not isinstance(given, Iterable)):
        raise invalid(Code.WRONG_TYPE, ("categorical",), "must be a list of names or indices.")
    found = []
    for index, key in enumerate(() if given is None else given):
        if isinstance(key, str):
            found.append(key)
        elif isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < len(names):
            found.append(names[int(key)])
        else:
            remedy = f"Give a feature's name, or its index below {len(names)}."
            raise invalid(Code.UNKNOWN_FEATURE, ("categorical", index), f"is {key!r}.", remedy)
    typed = zip(names, columns, strict=True)
    return found + [name for name, column in typed if column.dtype.name == "category"]


def to_table(columns: list[Any], names: list[str], categorical: Collection[str]) -> Table:
    read = {
        name: _to_column(values, index, name, is_categorical=name in categorical)
        for index, (name, values) in enumerate(zip(names, columns, strict=True))
    }
    return Table("X", len(columns[0]), read, is_named=False)


def _to_column(values: Any, index: int, name: str, *, is_categorical: bool) -> Feature:
    if values.dtype.kind in "iuf" and not is_categorical:
        # Kept as an array: a Python object a cell would cost more than the fit.
        # Only pandas' own dtypes can hold its NA, which is slow to look for.
        if not isinstance(values.dtype, np.dtype):
            values = values.to_numpy(float, na_value=np.nan)
        numbers: Any = np.array(values, float)
        return Feature("X", index, name, numbers, frozenset({float}))
    if values.dtype.kind in "mM" and not is_categorical:
        raise TypeError(f"Feature {name!r} holds times. Turn them into numbers or categories.")
    cells = values.tolist()
    if not (types := frozenset(map(type, cells))) <= _NEVER_MISSING:
        cells = list(map(_to_cell, cells))
        types = frozenset(map(type, cells))
    if not is_categorical and (others := types - _CELL_TYPES):
        raise TypeError(
            f"Feature {name!r} holds a {min(kind.__name__ for kind in others)}, but each cell of "
            "the argument must be a string, a number, a boolean or missing."
        )
    return Feature("X", index, name, cells, types)


def _to_cell(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    # pandas' NA is told by name: pandas is optional, and NA refuses comparison.
    return None if type(value).__name__ == "NAType" or value != value else value


def to_plain(value: Any) -> Any:
    """An option as JSON would carry it. Parameter grids often hold NumPy values and tuples."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    return list(map(to_plain, value)) if isinstance(value, list | tuple) else value
