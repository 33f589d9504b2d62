"""The columns of one call, gathered into one table whose rows are known to line up."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.arrays import is_from, length_of, to_arrow
from scorefold.api.inputs.frames import is_categorical
from scorefold.compute.arrays import Ints
from scorefold.deferred import pa, pl
from scorefold.tables.files.cells import Array, Cells, UnsupportedCells
from scorefold.tables.files.formats.plain import UnsupportedError, to_plain, why_unsupported
from scorefold.tables.files.sizes import Budget
from scorefold.tables.files.source import Source
from scorefold_schemas.codes import Code


@dataclass(frozen=True)
class _Arguments(Source):
    """A source whose errors name a value as the caller would index it, counting from 0."""

    places: Mapping[str, str] = field(default_factory=dict)
    token_starts: Ints | None = None

    def place(self, row: int | None, name: str | None) -> str:
        if row is not None and self.token_starts is not None:
            owner = int(self.token_starts.searchsorted(row, "right")) - 1
            token = f"token {row - self.token_starts[owner]} of row {owner}"
            return f"The {token}" if name is None else f"{self.places[name]} at {token}"
        if name is None:
            return "The table" if row is None else f"The row at position {row}"
        return self.places[name] + ("" if row is None else f" at position {row}")


class _Values(Cells):
    def quote(self, row: int) -> str:
        """A value for a message. None and NaN are missing, where a file's cell is empty."""
        return super().quote(row) if self.values[row].is_valid else "missing"


def _are_equal(first: Array, second: Array) -> bool:
    """Compare in polars, which unlike Arrow takes NaN as equal to itself, and 1 as 1.0."""
    return pl.Series(first).equals(pl.Series(second))


def _are_aligned(first: Any, second: Any) -> bool:
    """pandas holds equal values of other types apart, such as `Int64` and a range."""
    return bool(first.equals(second) or first.astype(object).equals(second.astype(object)))


class CallTable:
    """Columns by name, each converted to Arrow when it is first read."""

    def __init__(self) -> None:
        self.n_rows = 0
        # If its rows are tokens, where each of the caller's rows starts.
        self.token_starts: Ints | None = None
        self._categorical: list[str] = []
        self._readers: dict[str, Callable[[], Array]] = {}
        self._places: dict[str, str] = {}
        self._first = ""
        self._index: tuple[str, Any] | None = None

    @classmethod
    def of(cls, columns: Mapping[str, Any], title: str) -> Self:
        table = cls()
        for name, values in columns.items():
            table.add(name, values, f"{title}[{name!r}]", to_arrow)
        return table

    @property
    def names(self) -> list[str]:
        return list(self._readers)

    def add(self, name: str, values: Any, place: str, read: Callable[[Any, str], Array]) -> str:
        """Add a column, to be `read` when used. Return its name, changed if `name` is taken."""
        self.line_up(values, place)
        while name in self._readers:
            name += "'"
        self._readers[name], self._places[name] = partial(read, values, place), place
        if is_categorical(values):
            self._categorical.append(name)
        return name

    def add_as(self, name: str, values: Any, place: str, *, may_mix: bool = False) -> str:
        """Add a slice or a feature, which must keep its name for an answer or a model."""
        if name not in self._readers:
            read = partial(to_arrow, may_mix=may_mix or is_categorical(values))
            return self.add(name, values, place, read)
        self.line_up(values, place)
        if place != self._places[name] and not _are_equal(self.read(name), to_arrow(values, place)):
            message = (
                f"{place}: has the name of {self._places[name]}, but other values. Rename one."
            )
            raise RefusedError(message, Code.DUPLICATE_FEATURE)
        return name

    def line_up(self, values: Any, place: str) -> None:
        """Refuses what cannot be paired by position with all that came before."""
        n_rows = length_of(values, place)
        if not n_rows:
            raise RefusedError(f"{place}: is empty. Pass a row at least.", Code.EMPTY_INPUT)
        if not self._first:
            self._first, self.n_rows = place, n_rows
        if n_rows != self.n_rows:
            message = f"{place}: has {n_rows:,} rows, but {self._first} has {self.n_rows:,}."
            raise RefusedError(message, Code.LENGTH_MISMATCH)
        if not (is_from("pandas", values) and hasattr(values, "iloc")):
            return
        self._index = self._index or (place, values.index)
        if not _are_aligned(values.index, self._index[1]):
            raise RefusedError(
                f"{place}: has another index than {self._index[0]}, or the same in another "
                "order, so their rows may not belong together. Align them with `.loc` or "
                "`.reindex`, or pass `.to_numpy()` to pair them by position.",
                Code.MISALIGNED_INDEX,
            )

    def drop(self, names: Iterable[str]) -> None:
        for name in names:
            del self._readers[name]

    def read(self, name: str) -> Array:
        return self._readers[name]()

    def source(self) -> Source:
        categorical = tuple(name for name in self._categorical if name in self._readers)
        return _Arguments(
            self.names,
            self.n_rows,
            self._read,
            categorical=categorical,
            places=self._places,
            token_starts=self.token_starts,
        )

    def _read(self, names: Sequence[str]) -> list[Cells]:
        return [self._cells(self.read(name)) for name in names]

    def _cells(self, values: Array) -> Cells:
        if reason := why_unsupported(pa.field("", values.type)):
            return UnsupportedCells(reason)
        try:
            return _Values(to_plain(values, Budget(None, self.n_rows)))
        except UnsupportedError as error:
            return UnsupportedCells(str(error))
