"""A column as its distinct values, in order of appearance, and each row's index among them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from scorefold.deferred import pl

Integers = NDArray[np.integer[Any]]
# Also has the types of all values, since 1, 1.0 and true are one distinct value.
Factorised = tuple[list[Any], Integers, frozenset[type]]

# Up to this many rows, a dictionary is quicker than the calls that set up an array.
_FEW_ROWS = 500
# Fresh memory costs more than the work done in it, hence chunks, and codes of the narrowest type.
_CHUNK_ROWS = 2**15


def factorise_list(values: Sequence[Any]) -> Factorised:
    """Raises TypeError if a value is a list or an object."""
    if len(values) > _FEW_ROWS and (integers := _only_integers(values)) is not None:
        return *factorise_integers(integers), frozenset({int})
    if len(values) > _CHUNK_ROWS and (strings := _only_strings(values)) is not None:
        return *factorise_strings(strings), frozenset({str})
    seen: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(seen.__getitem__, values), np.intp, len(values))
    types = frozenset(map(type, seen))
    # Only a string equals a string, so none of those hides a value of another type.
    return list(seen), codes, types if types == {str} else frozenset(map(type, values))


def _only_integers(values: Sequence[Any]) -> Integers | None:
    """The values as an array, if all are integers within 64 bits and converting them pays."""
    if type(values[0]) is not int:
        return None
    try:
        try:
            integers = np.frombuffer(bytearray(values), np.uint8)
        except ValueError:
            # A short column is not worth loading polars for.
            if len(values) < _CHUNK_ROWS:
                return None
            integers = pl.Series(values, dtype=pl.Int64).to_numpy()
        text = orjson.dumps(values)
    except (TypeError, OverflowError):
        return None
    # Both conversions let true and false through, and polars null. Looking for their letters
    # in the JSON takes a third of the time of asking each value for its type.
    return None if any(letter in text for letter in b"en.") else integers


def _only_strings(values: Sequence[Any]) -> pl.Series | None:
    if type(values[0]) is not str:
        return None
    try:
        strings = pl.Series(values, dtype=pl.String)
    except (TypeError, UnicodeError):
        return None
    return None if strings.has_nulls() else strings


def factorise_strings(strings: pl.Series) -> tuple[list[str], Integers]:
    # The first rows usually hold every value, which saves a pass over the rest.
    for searched in (strings.head(_CHUNK_ROWS), strings):
        distinct = searched.unique(maintain_order=True)
        codes = strings.cast(pl.Enum(distinct), strict=False)
        if not codes.has_nulls():
            break
    return distinct.to_list(), codes.to_physical().to_numpy()


def factorise_integers(integers: Integers) -> tuple[list[int], Integers]:
    rows = len(integers)
    low, high = int(integers.min()), int(integers.max())
    if high - low < rows:
        span, places = high - low + 1, integers - low if low else integers
    else:
        # Too far apart for a table with a place for each.
        used, places = np.unique(integers, return_inverse=True)
        span = len(used)
    first_rows = np.full(span, rows)
    for start in range(0, rows, _CHUNK_ROWS):
        chunk = places[start : start + _CHUNK_ROWS].astype(np.intp, copy=False)
        np.minimum.at(first_rows, chunk, np.arange(start, start + len(chunk)))
        if span <= _CHUNK_ROWS and first_rows.max() < rows:
            break
    first_rows = np.sort(first_rows[first_rows < rows])
    codes = np.empty(span, np.min_scalar_type(len(first_rows)))
    codes[places[first_rows]] = np.arange(len(first_rows))
    return integers[first_rows].tolist(), codes[places]
