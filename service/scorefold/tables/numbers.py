"""JSON lists to float arrays. Types are checked once a column, and searched only on failure."""

from collections import Counter
from collections.abc import Collection, Sequence, Sized
from itertools import chain
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.errors import invalid
from scorefold.wording import Location, Mention, Text, Words, show
from scorefold_schemas.codes import Code

NUMBER_TYPES = frozenset({int, float})
# Far from overflow even when squared and summed.
LARGEST_MAGNITUDE = 1e100
LARGEST_EXACT_INTEGER = 2**53


def first_outside(values: Sequence[Any], types: Collection[type]) -> int:
    return next(index for index, value in enumerate(values) if type(value) not in types)


def check_not_empty(field: str, values: Sized) -> None:
    if len(values) == 0:
        raise invalid(Code.EMPTY_INPUT, (field,), "is empty.", "Give at least one row.")


def check_length(loc: Location, values: Sized, rows: int, reference: str) -> None:
    if len(values) != rows:
        other = Mention(reference)
        cause = Words("has {n:,} rows, but {other} has {m:,}.", n=len(values), other=other, m=rows)
        raise invalid(Code.LENGTH_MISMATCH, loc, cause, "Give one value a row.")


def refuse_repeats(values: Sequence[Any], loc: Location, code: Code, mend: str) -> None:
    if len(set(values)) < len(values):
        commonest = show(Counter(values).most_common(1)[0][0])
        raise invalid(code, loc, f"repeats {commonest}.", mend)


def refuse_where(faulty: Bools, values: Floats, loc: Location, code: Code, mend: Text) -> None:
    """Name the first faulty value, if there is one."""
    if faulty.any():
        position = np.unravel_index(faulty.argmax(), faulty.shape)
        # Every digit: rounded, 1.0000001 would be refused as "1".
        value = repr(float(values[position])).removesuffix(".0")
        raise invalid(code, (*loc, *map(int, position)), f"is {value}.", mend)


def _to_floats(values: list[Any], shape: tuple[int, ...], loc: Location) -> Floats:
    if not set(map(type, values)) <= NUMBER_TYPES:
        index = first_outside(values, NUMBER_TYPES)
        position = map(int, np.unravel_index(index, shape))
        raise invalid(
            Code.NOT_A_NUMBER, (*loc, *position), f"is {show(values[index])}.", "Give a number."
        )
    return finite(np.array(values, dtype=np.float64).reshape(shape), loc)


def finite(numbers: Floats, loc: Location) -> Floats:
    refuse_where(~np.isfinite(numbers), numbers, loc, Code.NOT_A_NUMBER, "Give a finite number.")
    return numbers


def read_numbers(loc: Location, values: list[Any]) -> Floats:
    return _to_floats(values, (len(values),), loc)


def read_whole_numbers(loc: Location, values: list[Any], least: int) -> Ints:
    numbers = read_numbers(loc, values)
    faulty = (numbers != numbers.round()) | (numbers < least) | (numbers > LARGEST_EXACT_INTEGER)
    refuse_where(faulty, numbers, loc, Code.OUT_OF_RANGE, f"Give a whole number from {least} up.")
    return numbers.astype(np.intp)


def check_rows_are_lists(field: str, rows: list[Any]) -> None:
    check_not_empty(field, rows)
    if set(map(type, rows)) != {list}:
        index = first_outside(rows, {list})
        cause = f"is {show(rows[index])}."
        raise invalid(Code.NOT_A_ROW, (field, index), cause, "Give each row as a list.")


def row_width(field: str, rows: list[Any]) -> int:
    """The length that all of `rows` share."""
    check_rows_are_lists(field, rows)
    width = len(rows[0])
    if set(map(len, rows)) != {width}:
        index = next(index for index, row in enumerate(rows) if len(row) != width)
        cause = f"has {len(rows[index]):,} values, but row 0 has {width:,}."
        raise invalid(Code.RAGGED_ROWS, (field, index), cause, "Give all rows one length.")
    return width


def read_matrix(field: str, rows: list[Any]) -> Floats:
    shape = (len(rows), row_width(field, rows))
    return _to_floats(list(chain.from_iterable(rows)), shape, (field,))


def check_amounts(field: str, amounts: Floats) -> None:
    """Checks weights or counts: none negative, not all zero, and safe to multiply."""
    refuse_where(amounts < 0, amounts, (field,), Code.NEGATIVE_VALUE, "Give 0 or more.")
    extreme = (amounts > LARGEST_MAGNITUDE) | ((amounts > 0) & (amounts < 1 / LARGEST_MAGNITUDE))
    refuse_where(extreme, amounts, (field,), Code.OUT_OF_RANGE, "Rescale to within 1e-100..1e100.")
    if not amounts.any():
        raise invalid(Code.EMPTY_INPUT, (field,), "is all zero, which leaves no row to work on.")
