"""One column of a file: its values, and its text as written."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

from scorefold.deferred import pa, pc, pl
from scorefold.errors import InvalidInputError
from scorefold.wording import Text, show
from scorefold_schemas.codes import Code

# A pyarrow Array or ChunkedArray.
Array = Any


class CellError(InvalidInputError):
    """A fault in a cell. Its `loc` is the row alone: the `Source` knows the line and column."""


def cell_error(code: Code, row: int, cause: Text, remedy: Text) -> CellError:
    return CellError(code, cause, remedy, (row,))


def first_row(marked: Array) -> int | None:
    row: int = pc.index(marked, True).as_py()
    return None if row < 0 else row


def every(marked: Array) -> bool:
    """Whether all are true. Nulls do not count."""
    return bool(pc.all(marked, min_count=0).as_py())


def kind_of(values: Array) -> str:
    """The values' type, as a dataset's `columns` name it."""
    kinds = {"int64": "integer", "double": "number", "float": "number", "bool": "boolean"}
    kind = values.type
    return kinds.get(str(kind)) or ("list" if kind.num_fields else "text")


class Cells:
    """A column's `values`: int64, float64, float32, booleans, strings or lists; null if missing.

    A format that types its columns only when they are used overrides `values`, which may raise.
    """

    # Why it cannot be used at all, such as "its type is duration".
    unsupported: str | None = None
    # The decimal mark of any numbers among its text, and whether "1.234" is a fraction without one.
    decimal: str | None = None
    point_is_likely = False
    # The levels of an ordered category, from the lowest. Empty if the file has lost them.
    levels: list[Any] | None = None

    def __init__(self, values: Array, written: Callable[[], Array] | None = None) -> None:
        self._values, self._written = values, written

    @cached_property
    def values(self) -> Array:
        return self._values

    @property
    def has_own_text(self) -> bool:
        """Whether `written` may be other than `values` imply."""
        return self._written is not None

    @cached_property
    def written(self) -> Array:
        """Strings, null only where the file says so: here "NA" and "1.10" are as they stood."""
        if self._written is not None:
            return self._written()
        if kind_of(self.values) == "number":
            # Arrow would write 1.0 as "1".
            return pl.Series(self.values).cast(pl.String).to_arrow()
        return (
            self.values if kind_of(self.values) == "list" else self.values.cast(pa.large_string())
        )

    def quote(self, row: int) -> str:
        """The row's value, for a message."""
        if kind_of(self.values) == "list" and self.values[row].is_valid:
            return "a list"
        value = self.values[row].as_py()
        value = self.written[row].as_py() if value is None else value
        return "empty" if value is None else show(value)


class UnsupportedCells(Cells):
    def __init__(self, reason: str) -> None:
        self.unsupported = reason
