"""The columns that only monitors take: ids, and labels of classes that are fixed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.deferred import pc, pl
from scorefold.errors import InvalidInputError, invalid
from scorefold.tables.columns import Column
from scorefold.tables.files.cells import Array, Cells, kind_of
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.files.features import in_type_of
from scorefold.tables.files.readings import as_key, as_typed, as_written
from scorefold.tables.files.text_cells import without
from scorefold.tables.labels import Classes, as_text
from scorefold.tables.numbers import LARGEST_EXACT_INTEGER
from scorefold.wording import show_some
from scorefold_schemas.codes import Code

UNKNOWN = -1
LONGEST_ID = 200


def convert_distinct(
    field: str, column: Column, convert: Callable[[Any], int], code: Code, remedy: str
) -> Ints:
    """Converts each distinct value once. `convert` raises a ValueError with any fault."""
    try:
        distinct, codes, _ = column.factorise()
    except TypeError:
        distinct, codes = column.cells(), np.arange(len(column))
    converted: list[int] = []
    try:
        converted.extend(map(convert, distinct))
    except ValueError as fault:
        row = int((codes == len(converted)).argmax())
        raise invalid(code, (field, row), f"is {column.quote(row)}{fault}.", remedy) from None
    return np.array(converted, np.intp)[codes]


def read_classes(field: str, column: Column, classes: Classes, *, may_lack: bool) -> Ints:
    """Each row's index among the classes, or UNKNOWN where it `may_lack` one."""
    index: dict[Any, int] = {label: place for place, label in enumerate(classes.labels)}
    column = in_type_of(classes.labels, column)
    if may_lack:
        index[None] = UNKNOWN

    def place(cell: Any) -> int:
        if isinstance(cell, list | dict) or cell not in index:
            raise ValueError(f", but the monitor's labels are {show_some(classes.labels)}")
        return index[cell]

    return convert_distinct(field, column, place, Code.UNKNOWN_LABEL, "Send one of those.")


def _is_id(cell: Any) -> bool:
    if type(cell) is float:
        return cell.is_integer() and abs(cell) <= LARGEST_EXACT_INTEGER
    return type(cell) in (str, int)


def _ids_of_file(column: FileColumn) -> pl.Series:
    ids = pl.Series(column.values).cast(pl.String)
    try:
        typed = replace(column, reading=as_typed).values
    except InvalidInputError:
        return ids
    if kind_of(typed) not in ("integer", "number"):
        return ids
    numbers = pl.Series(typed)
    written = pl.Series(replace(column, reading=as_written).values).str.strip_chars()
    if numbers.dtype.is_float():
        exact_below = 2.0**24 if numbers.dtype == pl.Float32 else 2.0**53
        rounded = (numbers.abs() >= exact_below) & written.str.contains(r"\.|[eE]\+")
        if rounded.any():
            row = rounded.arg_true()[0]
            cause = f"is {column.quote(row)}, too large to be exact, so ids may have merged."
            raise invalid(
                Code.INVALID_ID, ("ids", row), cause, "Store the ids as text or as int64."
            )
    # A phone number keeps its plus, as it does in JSON.
    return written.zip_with(written.str.starts_with("+").fill_null(False), ids)


def _as_version(cells: Cells) -> Array:
    keys = as_key(cells)
    return without(cells.written, pc.is_null(keys)) if kind_of(keys) == "integer" else keys


def as_versions(column: Column) -> Column:
    """A file's 2.0 is the version "2.0", whether or not it also has a 2.1."""
    return replace(column, reading=_as_version) if isinstance(column, FileColumn) else column


def read_ids(column: Column) -> pl.Series:
    return ids_and_width(column)[0]


def ids_and_width(column: Column) -> tuple[pl.Series, int]:
    """The ids as text, and the bytes of the longest."""
    if isinstance(column, FileColumn) and kind_of(column.values) in ("text", "integer"):
        ids = _ids_of_file(column)
    elif set(map(type, cells := column.cells())) == {str}:
        ids = pl.Series(cells, dtype=pl.String)
    else:
        ids = pl.Series([as_text(c) if _is_id(c) else None for c in cells], dtype=pl.String)
    # A null's length is NaN.
    lengths = ids.str.len_bytes().to_numpy()
    if (faulty := ~((lengths > 0) & (lengths <= LONGEST_ID))).any():
        row, remedy = int(faulty.argmax()), f"Send an integer, or text of 1 to {LONGEST_ID} bytes."
        raise invalid(Code.INVALID_ID, ("ids", row), f"is {column.quote(row)}.", remedy)
    return ids, int(lengths.max(initial=0))
