"""Two tables' columns, paired by name and made comparable."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools
from scorefold.errors import InvalidInputError, invalid, within
from scorefold.limits import Limits
from scorefold.tables.distinct import factorise_list
from scorefold.tables.feature_table import (
    NUMERIC_TYPES,
    Feature,
    check_size,
    read_records,
    to_feature,
)
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.files.features import FileFeatures
from scorefold.tables.files.source import Source
from scorefold.tables.labels import as_text
from scorefold.tables.numbers import check_length, check_not_empty
from scorefold.wording import Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.drift import DriftOptions, DriftTable

SIDES = ("reference", "current")


class Side:
    """One table, from a request or from a `Source`. Only the columns that are wanted are read."""

    def __init__(self, name: str, table: DriftTable | Source, limits: Limits) -> None:
        self.name, self._table, self._limits = name, table, limits
        self.warnings = list(table.warnings) if isinstance(table, Source) else []
        if isinstance(table, Source):
            self.names, self.index, self.n_rows = list(table.names), table.index, table.n_rows
            return
        with within((name,)):
            if table.records is not None:
                self._columns = dict(read_records(table.records, limits).columns)
            else:
                self._columns = dict(_read_lists(table.columns or {}, limits))
        self.names, self.index = list(self._columns), ()
        self.n_rows = len(self._columns[self.names[0]].cells)

    def usable(self, names: list[str]) -> list[str]:
        if not isinstance(self._table, Source):
            return names
        check_size(self.name, self.n_rows, max(len(names), 1), self._limits)
        kept, warnings = self._table.usable(names)
        self.warnings += warnings
        return kept

    def read(self, names: list[str], categorical: Collection[str]) -> list[Feature]:
        if not isinstance(table := self._table, Source):
            return [self._columns[name] for name in names]
        check_not_empty(self.name, range(self.n_rows))
        columns = [FileColumn(table, name) for name in names]
        features = FileFeatures(columns, self.n_rows, categorical, True, (self.name,))
        try:
            return list(features.read(self._limits, None).columns.values())
        except InvalidInputError as error:
            remedy = Words(
                "{remedy} That is in the {side} table.", remedy=error.remedy, side=self.name
            )
            raise replace(error, remedy=remedy) from None


def _read_lists(columns: dict[Any, Any], limits: Limits) -> Iterator[tuple[str, Feature]]:
    first = next(iter(columns), None)
    for name, cells in columns.items():
        if not isinstance(cells, list):
            remedy = "Give a list, one value a row."
            raise invalid(Code.INVALID_FIELD, ("columns", name), f"is {show(cells)}.", remedy)
        check_length(("columns", name), cells, len(columns[first]), show(first))
    check_not_empty("columns", columns and columns[first])
    check_size("columns", len(columns[first]), len(columns), limits)
    for name, cells in columns.items():
        try:
            yield name, to_feature("columns", name, name, cells)
        except InvalidInputError as error:
            loc = ("columns", name, error.loc[1])
            raise replace(error, loc=loc, subject=loc) from None


def shared_names(sides: list[Side], options: DriftOptions) -> tuple[list[str], list[Notice]]:
    """The columns to compare, and what there is to say of the others."""
    known = [set(side.names) for side in sides]
    for field in ("features", "ignore", "categorical"):
        for index, name in enumerate(getattr(options, field) or ()):
            lacking = [side for side, own in zip(sides, known, strict=True) if name not in own]
            if len(lacking) > (field != "features"):
                side = lacking[0]
                cause = f"is {show(name)}, but the {side.name} table has {show_some(side.names)}."
                raise invalid(Code.UNKNOWN_COLUMN, (field, index), cause, "Name one of those.")
    left_out, warnings = set(options.ignore or ()), []
    if options.features is not None:
        names = [name for name in dict.fromkeys(options.features) if name not in left_out]
    else:
        left_out |= {name for side in sides for name in side.index}
        for side, others in zip(sides, known[::-1], strict=True):
            if alone := [n for n in side.names if n not in others and n not in left_out]:
                message = f"Only the {side.name} table has {show_some(alone)}: not compared."
                warnings.append(Notice(code=Code.LEFT_OUT, message=message))
        names = [name for name in sides[0].names if name in known[1] and name not in left_out]
        for side in sides:
            names = side.usable(names)
    if not names:
        has = "; ".join(f"the {side.name} one has {show_some(side.names)}" for side in sides)
        cause = f"The tables share no column that can be compared: {has}."
        raise InvalidInputError(Code.UNKNOWN_COLUMN, cause, "Give the columns the same names.")
    return names, [*(each for side in sides for each in side.warnings), *warnings]


@dataclass(frozen=True)
class Pair:
    """Each side's values that are `present`: numbers, or else codes below `categories`."""

    present: list[Bools]
    values: list[Any]
    categories: int | None


def pair(sides: list[Feature], *, is_categorical: bool) -> Pair:
    """As in monitors, numbers are of single precision, and 7 is "7", and true is 1."""
    if not is_categorical and all(side.types <= NUMERIC_TYPES for side in sides):
        with np.errstate(over="ignore"):
            numbers = [np.array(side.cells, np.float64).astype(np.float32) for side in sides]
        present = [~np.isnan(each) for each in numbers]
        return Pair(present, [each[own] for each, own in zip(numbers, present, strict=True)], None)
    known, found = dict[str, int](), []
    for side in sides:
        cells = side.cells.tolist() if isinstance(side.cells, np.ndarray) else side.cells
        distinct, codes, _ = factorise_list(cells)
        places = [
            -1 if value is None or value != value else known.setdefault(_key(value), len(known))
            for value in distinct
        ]
        found.append(np.array(places, np.intp)[codes])
    return Pair([each >= 0 for each in found], [each[each >= 0] for each in found], len(known))


def _key(value: object) -> str:
    text = as_text(value)
    return {"true": "1", "false": "0"}.get(text.lower(), text)
