"""A file's columns, as workflows take them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.deferred import pa, pc
from scorefold.errors import InvalidInputError, invalid
from scorefold.tables.distinct import Factorised, factorise_integers
from scorefold.tables.files.cells import Array, first_row, kind_of
from scorefold.tables.files.readings import Reading, as_typed
from scorefold.tables.files.source import Source
from scorefold.tables.numbers import check_rows_are_lists, finite
from scorefold.wording import Location, show
from scorefold_schemas.codes import Code


def to_numpy(values: Array) -> Any:
    return values.to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class FileColumn:
    """A `Column` of the source's `rows`, or of all."""

    source: Source
    name: str
    reading: Reading = as_typed
    rows: Ints | None = None

    def __len__(self) -> int:
        return self.source.n_rows if self.rows is None else len(self.rows)

    @cached_property
    def values(self) -> Array:
        values = self.source.values(self.name, self.reading)
        return values if self.rows is None else values.take(self.rows)

    @property
    def precision(self) -> type[np.floating[Any]]:
        number = getattr(self.values.type, "value_type", self.values.type)
        return np.float32 if number == pa.float32() else np.float64

    def release(self) -> None:
        vars(self).pop("values", None)
        self.source.forget(self.name)
        pa.default_memory_pool().release_unused()

    def origin(self, row: int) -> int:
        return row if self.rows is None else int(self.rows[row])

    def take(self, rows: Ints) -> Self:
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def lacking(self) -> Bools:
        lacking: Bools = to_numpy(self.values.is_null())
        return lacking

    def cells(self) -> list[Any]:
        cells: list[Any] = self.values.to_pylist()
        return cells

    def quote(self, row: int) -> str:
        return self.source.cells(self.name).quote(self.origin(row))

    def factorise(self) -> Factorised:
        values = self.values
        if kind_of(values) == "list":
            raise TypeError
        if kind_of(values) == "integer" and not values.null_count:
            return *factorise_integers(to_numpy(values)), frozenset({int})
        # Arrow tells -0.0 from 0.0.
        values = pc.add(values, 0) if kind_of(values) == "number" else values
        encoded = pa.chunked_array(values.dictionary_encode("encode")).combine_chunks()
        distinct = encoded.dictionary.to_pylist()
        return distinct, to_numpy(encoded.indices), frozenset(map(type, distinct))

    def flatten(self, field: str) -> tuple[Ints, FileColumn]:
        if not len(self) or self.values.null_count or kind_of(self.values) != "list":
            check_rows_are_lists(field, self.cells())
        lengths = to_numpy(pc.list_value_length(self.values)).astype(np.intp)
        return lengths, _Items(self.source, self.name, items=pc.list_flatten(self.values))

    def numbers(self, loc: Location, *place: int) -> Floats:
        values = self.values
        if values.null_count or kind_of(values) not in ("integer", "number"):
            row = first_row(values.is_null()) or 0
            cause, remedy = f"is {self.quote(row)}.", "Put a plain number there."
            raise invalid(Code.NOT_A_NUMBER, (*loc, row, *place), cause, remedy)
        numbers = to_numpy(values).astype(np.float64, copy=False)
        return numbers if place else finite(numbers, loc)

    def locate(self, error: InvalidInputError, steps: Location) -> InvalidInputError:
        row = self.origin(steps[0]) if steps and isinstance(steps[0], int) else None
        return replace(error, loc=self.source.loc, subject=self.source.place(row, self.name))


@dataclass(frozen=True, kw_only=True)
class _Items(FileColumn):
    """The items of a column of lists, one row's after another's."""

    items: Array

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def values(self) -> Array:
        return self.items

    def quote(self, row: int) -> str:
        return show(self.items[row].as_py())


class ListsColumn(FileColumn):
    """A `Matrix` in one column, with a list a row."""

    @property
    def names(self) -> list[str]:
        return []

    def lacking(self) -> Bools:
        lacking, items = super().lacking().copy(), pc.list_flatten(self.values)
        owners = to_numpy(pc.list_parent_indices(self.values))
        lacking[owners[to_numpy(items.is_null(nan_is_null=True))]] = True
        return lacking

    def numbers(self, loc: Location, *place: int) -> Floats:
        if (lacking := self.lacking()).any():
            row = int(lacking.argmax())
            cause = "has a gap." if self.values[row].is_valid else f"is {self.quote(row)}."
            raise invalid(Code.NOT_A_NUMBER, (*loc, row), cause, "Put a list of numbers there.")
        widths = to_numpy(pc.list_value_length(self.values))
        if (ragged := widths != widths[0]).any():
            row = int(ragged.argmax())
            cause = f"has {widths[row]:,} values, but the first row has {widths[0]:,}."
            raise invalid(Code.RAGGED_ROWS, (*loc, row), cause, "Give all rows one length.")
        items = to_numpy(pc.list_flatten(self.values)).astype(np.float64)
        return finite(items.reshape(len(self), widths[0]), loc)


@dataclass(frozen=True)
class FileMatrix:
    """A `Matrix` of several columns."""

    columns: Sequence[FileColumn]

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def precision(self) -> type[np.floating[Any]]:
        narrow = all(column.precision is np.float32 for column in self.columns)
        return np.float32 if narrow else np.float64

    def take(self, rows: Ints) -> Self:
        return replace(self, columns=[column.take(rows) for column in self.columns])

    def lacking(self) -> Bools:
        lacking: Bools = np.any([column.lacking() for column in self.columns], axis=0)
        return lacking

    def numbers(self, loc: Location) -> Floats:
        columns = [column.numbers(loc, place) for place, column in enumerate(self.columns)]
        return finite(np.column_stack(columns), loc)

    def locate(self, error: InvalidInputError, steps: Location) -> InvalidInputError:
        first = self.columns[0]
        if len(steps) > 1:
            return self.columns[int(steps[1])].locate(error, steps)
        place = first.source.place(first.origin(int(steps[0])), None) if steps else error.subject
        return replace(error, loc=first.source.loc, subject=place)
