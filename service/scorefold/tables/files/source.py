"""A table in a file. Its columns are read only when they are used."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

from scorefold.errors import InvalidInputError, invalid
from scorefold.tables.files.cells import Array, CellError, Cells
from scorefold.tables.files.readings import Reading, as_typed
from scorefold.wording import Location, Text, Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

_MOST_FAULTS = 20


def unreadable(
    cause: Text, remedy: Text = "", code: Code = Code.UNREADABLE_FILE
) -> InvalidInputError:
    return InvalidInputError(code, cause, remedy)


def ambiguous(cause: Text, remedy: Text) -> InvalidInputError:
    return unreadable(cause, remedy, Code.AMBIGUOUS_FILE)


def plain_name(name: str) -> str:
    """What is left when letter case, Unicode form and the way words are joined do not count.

    Nor does the comment sign with which numpy starts a header.
    """
    return re.sub(r"^# |[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def matching_names(wanted: str, names: Iterable[str]) -> list[str]:
    plain = plain_name(wanted)
    return [name for name in names if plain_name(name) == plain]


def all_or_refuse(readers: Iterable[Callable[[], Array]]) -> list[Array]:
    """Each one's column. One refusal lists all the columns at fault."""
    found, faults = [], list[InvalidInputError]()
    for read in readers:
        try:
            found.append(read())
        except InvalidInputError as error:
            # One column may be read for two roles.
            if all(error.detail != fault.detail for fault in faults):
                faults.append(error)
    if not faults:
        return found
    cause = faults[0].cause
    for fault in faults[1:_MOST_FAULTS]:
        said = Words("{place}: {cause}", place=fault.subject, cause=fault.cause)
        cause = Words("{first} {more}", first=cause, more=said if fault.subject else fault.cause)
    if len(faults) > _MOST_FAULTS:
        count = len(faults) - _MOST_FAULTS
        cause = Words("{first} {count:,} more columns are at fault.", first=cause, count=count)
    raise replace(faults[0], cause=cause)


@dataclass(frozen=True)
class Source:
    """`read` gives the named columns, in one pass. `line_of` gives a row's line, if there are any.

    `index` names the columns that only identify rows, and `categorical` those that the file
    declares as categories. `types` has the caller's readings. `loc` is the table's place in a
    request, and `title` tells it from another table there. A batch of a longer table begins at its
    `first_row`. `where` gives a row's place in a table of several files. `inner` names fields
    within lists of objects, which are columns only when they are asked for.
    """

    names: Sequence[str]
    n_rows: int
    read: Callable[[Sequence[str]], Iterable[Cells]]
    line_of: Callable[[int], int] | None = None
    warnings: tuple[Notice, ...] = ()
    index: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    types: Mapping[str, Reading] = field(default_factory=dict)
    loc: Location = ()
    title: str = ""
    first_row: int = 0
    where: Callable[[int], str] | None = None
    inner: Sequence[str] = ()
    _loaded: dict[str, Cells] = field(default_factory=dict)

    @cached_property
    def _by_plain_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in (*self.names, *self.inner):
            found.setdefault(plain_name(name), []).append(name)
        return found

    def find(self, wanted: str) -> str | None:
        """The column of that name, or else the only one with a name like it."""
        alike = self._by_plain_name.get(plain_name(wanted), [])
        return wanted if wanted in alike else alike[0] if len(alike) == 1 else None

    def unknown(self, wanted: str, loc: Location, others: Sequence[str] = ()) -> InvalidInputError:
        """The error for an unknown column. Those of another table, `others`, would have done."""
        names = list(dict.fromkeys([*self.names, *self.inner, *others]))
        nearest = show(get_close_matches(wanted[:100], names, n=1, cutoff=0)[0])
        cause = (
            f"is {show(wanted)}, but the columns are {show_some(names)}. The nearest is {nearest}."
        )
        remedy: Text = ""
        if "c0" in self.names:
            remedy = Words("If the first row names the columns, {with_header}.")
        elif (outer := wanted.partition(".")[0]) != wanted and outer in self.names:
            remedy = f"If it is a field of {show(outer)}, give it a column of its own."
        elif self.line_of is not None:
            remedy = Words("If the header was misjudged, set {header}, {skip_rows} or {delimiter}.")
        return invalid(Code.UNKNOWN_COLUMN, loc, cause, remedy)

    def load(self, names: Iterable[str]) -> None:
        if new := [name for name in dict.fromkeys(names) if name not in self._loaded]:
            self._loaded.update(zip(new, self.read(new), strict=True))

    def forget(self, name: str) -> None:
        self._loaded.pop(name, None)

    def usable(self, names: Sequence[str]) -> tuple[list[str], list[Notice]]:
        """The columns of a supported type, and a warning for each other one."""
        self.load(names)
        reasons = {name: self._loaded[name].unsupported for name in names}
        return [name for name in names if reasons[name] is None], [
            Notice(
                code=Code.UNSUPPORTED_COLUMN,
                message=f"Column {show(name)} was left out: {reason}.",
                feature=name,
            )
            for name, reason in reasons.items()
            if reason is not None
        ]

    def cells(self, name: str) -> Cells:
        """A column's cells, as the caller's `types` settle them."""
        self.load([name])
        cells = self._loaded[name]
        if cells.unsupported is not None:
            cause = f"Column {show(name)} cannot be used: {cells.unsupported}."
            remedy = "Convert it to numbers or text, or use another."
            raise InvalidInputError(Code.UNSUPPORTED_COLUMN, cause, remedy, self.loc)
        if name in self.types and not isinstance(cells, _Settled):
            cells = self._loaded[name] = _Settled(cells, self.types[name])
        return cells

    def values(self, name: str, reading: Reading = as_typed) -> Array:
        try:
            return reading(self.cells(name))
        except CellError as error:
            place = self.place(int(error.loc[0]), name)
            raise InvalidInputError(
                error.code, error.cause, error.remedy, self.loc, place
            ) from None

    def place(self, row: int | None, name: str | None) -> str:
        """A cell's place in words, such as: Line 7, column "guess"."""
        parts = [self.title] if self.title else []
        if row is not None and self.where is not None:
            parts.append(self.where(row))
        elif row is not None:
            row += self.first_row
            parts.append(f"row {row + 1}" if self.line_of is None else f"line {self.line_of(row)}")
        place = ", ".join(parts if name is None else [*parts, f"column {show(name)}"])
        return place[:1].upper() + place[1:]


class _Settled(Cells):
    def __init__(self, cells: Cells, reading: Reading) -> None:
        super().__init__(reading(cells), lambda: cells.written)
        self.decimal, self.point_is_likely = cells.decimal, cells.point_is_likely
