"""Columns of text to numbers and booleans, where every cell agrees."""

from __future__ import annotations

from collections.abc import Sequence

from service.compute.arrays import Ints
from service.deferred import pl
from service.tables.files.source import NO_VALUE, ambiguous
from service.wording import Words, show

# The series themselves have no names: polars would read one such as "^a$" as a pattern.
Columns = dict[str, "pl.Series"]

_BOOLEANS = ("true", "false")
_SAMPLE = 1000


def _number(decimal: str, thousands: str) -> str:
    """No leading zero: 01 is a code, not a quantity."""
    whole = rf"(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}([{thousands} '\u00a0\u202f][0-9]{{3}})+)"
    digits = rf"({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?"
    return rf"^[-+\u2212]?({digits}|(?i:inf|infinity))$"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}


def _present(cells: pl.Series) -> pl.Series:
    return cells.set(cells.str.to_lowercase().is_in(NO_VALUE).fill_null(value=False), None)


def _marks(cells: pl.Series, allowed: Sequence[str]) -> list[str]:
    """The decimal marks under which every cell is a number."""
    # The sample spares a long column of words the full scan.
    return [
        mark
        for mark in allowed
        if all(part.str.contains(NUMBER[mark]).all() for part in (cells.head(_SAMPLE), cells))
    ]


def _to_numbers(cells: pl.Series, mark: str) -> pl.Series | None:
    """None for integers too long to keep exactly, which are identifiers."""
    grouping = ["," if mark == "." else ".", " ", "'", "\u00a0", "\u202f"]
    plain = cells.str.replace_many([*grouping, mark, "\u2212"], [""] * len(grouping) + [".", "-"])
    if plain.str.contains(r"^[-+]?[0-9]+$").all():
        integers = plain.cast(pl.Int64, strict=False)
        return integers if integers.null_count() == plain.null_count() else None
    return plain.cast(pl.Float64)


def type_columns(
    columns: Columns, lines: Ints, decimal: str | None, *, point_is_likely: bool
) -> Columns:
    """1,234 takes the decimal mark that the other columns show. So does 1.234, unless a point
    is likely anyway.
    """
    present = [_present(column) for column in columns.values()]
    marks = [_marks(cells, [decimal] if decimal else list(NUMBER)) for cells in present]
    shown = {options[0] for options in marks if len(options) == 1}
    typed = {}
    for (name, column), cells, options in zip(columns.items(), present, marks, strict=True):
        if cells.count() == 0:
            typed[name] = column if column.count() else column.cast(pl.Float64)
        elif options:
            mark = options[0]
            if len(options) > 1:
                mark = _settle(name, cells, lines, shown, point_is_likely=point_is_likely)
            numbers = _to_numbers(cells, mark)
            typed[name] = column if numbers is None else numbers
        elif (lowered := cells.str.to_lowercase()).drop_nulls().is_in(_BOOLEANS).all():
            typed[name] = lowered == "true"
        else:
            typed[name] = column
    return typed


def _settle(
    name: str, cells: pl.Series, lines: Ints, shown: set[str], *, point_is_likely: bool
) -> str:
    if len(shown) == 1:
        return next(iter(shown))
    doubtful = cells.str.contains("," if point_is_likely else "[.,]")
    if not doubtful.any():
        return "."
    row = doubtful.arg_max() or 0
    cell = f"Line {lines[row]}, column {show(name)}: {show(cells[row])}"
    remedy = Words('Set {decimal} to "." or ",".')
    raise ambiguous(f"{cell} may hold decimals or thousands.", remedy)
