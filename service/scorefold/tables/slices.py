"""A request's `slices` and `cross_slices` to sets of rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.errors import InvalidInputError, invalid, moved, within
from scorefold.limits import Limits
from scorefold.tables.columns import Column
from scorefold.tables.labels import LabelColumn, read_labels
from scorefold.tables.numbers import check_length
from scorefold.tables.sampling import Sampling
from scorefold.wording import Words, show, show_some
from scorefold_schemas.codes import Code

# An answer repeats names and values for every slice and score.
_LONGEST_TEXT = 500
_MOST_CROSSED = 10


@dataclass(frozen=True)
class Slicing:
    """Rows by a column's value: row i has `values[codes[i]]`. Every value has a row."""

    values: list[Any]
    codes: Ints

    def rows_by_value(self) -> list[Ints]:
        # numpy sorts narrow integers in linear time.
        order = self.codes.astype(np.min_scalar_type(len(self.values))).argsort(kind="stable")
        return np.split(order, np.bincount(self.codes).cumsum()[:-1])


def read_slicings(
    columns: Mapping[str, Column], crosses: list[list[str]], sampling: Sampling, limits: Limits
) -> dict[str, Slicing]:
    limits.check("max_slices", len(columns), "slicings", ("slices",))
    cells = (len(columns) + sum(map(len, crosses))) * sampling.n_sent
    limits.check("max_cells", cells, "cells (slicings x rows)", ("slices",))
    slicings: dict[str, Slicing] = {}

    def add(name: str, slicing: Slicing, field: str) -> None:
        slicings[name] = slicing
        count = sum(len(each.values) for each in slicings.values())
        limits.check("max_slices", count, "slices", (field,))

    for name, values in columns.items():
        if not 0 < len(name) <= _LONGEST_TEXT:
            remedy = f"Use 1 to {_LONGEST_TEXT} characters."
            raise invalid(Code.INVALID_FIELD, ("slices",), f"has the name {show(name)}.", remedy)
        with within(("slices",)):
            slicing = _read_column(name, values, sampling)
        add(name, slicing, "slices")
    for index, names in enumerate(crosses):
        loc, name = ("cross_slices", index), " x ".join(names)
        if not 2 <= len(set(names)) == len(names) <= _MOST_CROSSED or name in slicings:
            cause = f"must name 2 to {_MOST_CROSSED} different slicings, and be new."
            raise invalid(Code.INVALID_FIELD, loc, cause)
        for part in names:
            if part not in columns:
                known = show_some(list(columns)) or "nothing"
                words = Words("names {a}, but {slices} has {known}.", a=show(part), known=known)
                raise invalid(Code.UNKNOWN_SLICE, loc, words)
        add(name, _cross([slicings[part] for part in names]), "cross_slices")
    return slicings


def _read_column(name: str, given: Column, sampling: Sampling) -> Slicing:
    check_length((name,), given, sampling.n_sent, "y_true")
    missing = given.lacking()
    present = np.flatnonzero(~missing)
    if missing.all():
        return Slicing([None], sampling.keep(np.zeros(len(given), dtype=np.intp)))
    if missing.any():
        given = given.take(present)
    try:
        column = _read_values(name, given)
    except InvalidInputError as error:
        raise moved(error, (name, int(present[int(error.loc[1])]))) from None
    distinct = [*sorted(column.distinct), None]
    codes = np.full(len(missing), len(distinct) - 1)
    codes[present] = column.sorted_codes()
    codes = sampling.keep(codes)
    used = np.bincount(codes) > 0
    return Slicing(list(compress(distinct, used)), (used.cumsum() - 1)[codes])


def _read_values(name: str, given: Column) -> LabelColumn:
    column = read_labels(name, given)
    for value in column.distinct:
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            cause, remedy = f"is over {_LONGEST_TEXT} characters long.", "Give a shorter value."
            raise invalid(Code.INVALID_LABEL, (name, given.cells().index(value)), cause, remedy)
        if bool in column.types and value not in (0, 1):
            cause, remedy = f"is {show(value)}, among booleans.", "Give all values in one type."
            raise invalid(Code.MIXED_LABEL_TYPES, (name, given.cells().index(value)), cause, remedy)
    return column


def _cross(parts: list[Slicing]) -> Slicing:
    codes = parts[0].codes
    for part in parts[1:]:
        joint = codes * len(part.values) + part.codes
        _, examples, codes = np.unique(joint, return_index=True, return_inverse=True)
    return Slicing([[part.values[part.codes[row]] for part in parts] for row in examples], codes)
