"""A table of features as named columns of cells, and how `X` and `records` become one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.errors import InvalidInputError, invalid
from scorefold.limits import Limits
from scorefold.tables.numbers import (
    NUMBER_TYPES,
    check_not_empty,
    first_outside,
    refuse_repeats,
    row_width,
)
from scorefold.wording import Location, Text, Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

_NULL = frozenset({type(None)})
CATEGORY_TYPES = frozenset({str, bool})
NUMERIC_TYPES = NUMBER_TYPES | _NULL
_CELL_TYPES = NUMERIC_TYPES | CATEGORY_TYPES


class Feature(NamedTuple):
    """One feature's cells as sent. `key` finds the cell within a row."""

    field: str
    key: str | int
    name: str
    cells: Sequence[Any]
    types: frozenset[type]

    def refuse(self, code: Code, row: int, fault: str, remedy: Text) -> InvalidInputError:
        loc: Location = (self.field, row, self.key)
        return invalid(code, loc, f"is {show(self.cells[row])}{fault}.", remedy)


@dataclass(frozen=True)
class Table:
    """Features by column. `numbers` is all of it, (columns, rows), if known to hold only those.

    It `is_chosen` if the caller listed its columns as features, among those of a larger table.
    """

    field: str
    n_rows: int
    columns: Mapping[str, Feature]
    is_named: bool
    numbers: Floats | None = None
    warnings: Sequence[Notice] = ()
    is_chosen: bool = False


@dataclass(frozen=True)
class _RowCells(Mapping[str, Feature]):
    """Cells row after row. A column is cut out only when asked for, as that is slow."""

    field: str
    places: Mapping[str, int]
    cells: list[Any]

    def __getitem__(self, name: str) -> Feature:
        place = self.places[name]
        key = place if self.field == "X" else name
        return to_feature(self.field, key, name, self.cells[place :: len(self.places)])

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def check_size(field: str, rows: int, width: int, limits: Limits) -> None:
    if width == 0:
        raise invalid(Code.EMPTY_INPUT, (field,), "has no columns.", "Give at least one feature.")
    limits.check("max_features", width, "features", (field,))
    limits.check("max_cells", rows * width, "cells (rows x features)", (field,))


def to_feature(field: str, key: str | int, name: str, cells: Sequence[Any]) -> Feature:
    column = Feature(field, key, name, cells, frozenset(map(type, cells)))
    if not column.types <= _CELL_TYPES:
        mend = "Give a number, a string, a boolean or null."
        raise column.refuse(Code.INVALID_CELL, first_outside(cells, _CELL_TYPES), "", mend)
    return column


def read_rows(rows: list[Any], names: list[str] | None, limits: Limits) -> Table:
    width = row_width("X", rows)
    check_size("X", len(rows), width, limits)
    if names is not None and len(names) != width:
        cause = f"has {len(names):,} names, but `X` has {width:,} columns."
        raise invalid(Code.LENGTH_MISMATCH, ("feature_names",), cause, "Give one name a column.")
    if names is not None:
        refuse_repeats(names, ("feature_names",), Code.DUPLICATE_FEATURE, "Rename one.")
    places = _default_places(width) if names is None else places_of(names)
    return _to_table(_RowCells("X", places, list(chain.from_iterable(rows))), names is not None)


def places_of(names: Iterable[str]) -> dict[str, int]:
    return dict(zip(names, count()))


def are_default_names(names: list[str]) -> bool:
    """Whether the columns are x0, x1, ..., and so go by position."""
    return names == list(_default_places(len(names)))


@lru_cache(maxsize=16)
def _default_places(width: int) -> Mapping[str, int]:
    return places_of(f"x{index}" for index in range(width))


def _to_table(columns: _RowCells, is_named: bool) -> Table:
    cells, width = columns.cells, len(columns)
    n_rows = len(cells) // width
    # The first row alone gives most tables with categories away.
    if all(NUMERIC_TYPES.issuperset(map(type, part)) for part in (cells[:width], cells)):
        numbers = np.fromiter(cells, np.float64, len(cells)).reshape(n_rows, width)
        return Table(columns.field, n_rows, columns, is_named, numbers.T)
    return Table(columns.field, n_rows, {name: columns[name] for name in columns}, is_named)


def read_records(records: list[Any], limits: Limits) -> Table:
    check_not_empty("records", records)
    if set(map(type, records)) != {dict}:
        row = first_outside(records, {dict})
        mend = "Give each record as an object; lists go in `X`."
        raise invalid(Code.NOT_A_ROW, ("records", row), f"is {show(records[row])}.", mend)
    names = dict.fromkeys(chain.from_iterable(records))
    check_size("records", len(records), len(names), limits)
    cells = list(chain.from_iterable(map(record.get, names) for record in records))
    return _to_table(_RowCells("records", places_of(names), cells), is_named=True)


def match_columns(table: Table, names: list[str]) -> Table:
    """The table, with a column under each of `names`."""
    if list(table.columns) == names:
        return table
    if not table.is_named:
        if len(table.columns) != len(names):
            taken = f"{len(names):,}: {show_some(names)}"
            cause = f"has {len(table.columns):,} columns, but the model takes {taken}."
            remedy = "Give those in order, or name yours in `feature_names`."
            raise invalid(Code.SHAPE_MISMATCH, (table.field,), cause, remedy)
        if isinstance(table.columns, _RowCells):
            return replace(table, columns=replace(table.columns, places=places_of(names)))
        return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))
    if absent := [name for name in names if name not in table.columns]:
        cause = f"lacks {show_some(absent)}, which the model was trained on."
        raise invalid(Code.MISSING_FEATURE, (table.field,), cause, Words("{send_features}"))
    return table
