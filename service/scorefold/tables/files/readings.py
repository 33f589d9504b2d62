"""The ways to read a column. Which one applies depends on what the column is used for."""

from __future__ import annotations

from ast import literal_eval
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import orjson

from scorefold.deferred import pa, pc, pl
from scorefold.errors import InvalidInputError
from scorefold.tables.files.cells import Array, Cells, cell_error, every, first_row, kind_of
from scorefold.tables.files.formats.plain import is_list
from scorefold.tables.files.text_cells import (
    NUMBER,
    bare_digits,
    decimal_marks,
    present,
    settle_mark,
    to_numbers,
    without,
)
from scorefold.wording import Words
from scorefold_schemas.codes import Code

Reading = Callable[[Cells], Array]

_UNIT = r"[A-Z]{0,2}\p{Sc}|%"
_SPACE = r"[\s\p{Z}]*"
_ITEM = r"(-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|nan|NaN)"
# What Python and R print around an item, or around the list.
_WRAPPERS = (
    r"np\.float[0-9]+\(([^()]*)\)",
    r"(?s)^(?:array|tensor|DenseVector)\((\[[^\[\]]*\])(?:,.*)?\)$",
    r"^c(\()",
)
_LIST = rf"^\s*[\[({{]\s*{_ITEM}((\s*,\s*|\s+){_ITEM})*\s*,?\s*[\])}}]\s*$"
_PLAIN_STRING = r"""'[^'"\\\x00-\x1f]*'"""
_PLAIN_STRINGS = rf"^\[{_PLAIN_STRING}(, ?{_PLAIN_STRING})*\]$"
_SAMPLE = 1000
_WHOLE = r"^(?:\+|(-))?([0-9]+)(?:\.0*(?:[eE][-+]?0+)?)?$"


def as_typed(cells: Cells) -> Array:
    return cells.values


def _unwrapped(cells: Cells) -> Cells:
    """Takes a row's one value out of its list, as harnesses and Keras give it. Empty is a gap."""
    values = cells.values
    while pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        lengths = pc.list_value_length(values)
        if not every(pc.less_equal(lengths, 1)):
            return cells
        values = pc.list_element(pc.if_else(pc.equal(lengths, 1), values, None), 0)
    return cells if values is cells.values or kind_of(values) == "list" else Cells(values)


def as_label(cells: Cells, labels: Sequence[Any] | None = None) -> Array:
    return marked_classes(_unwrapped(cells).values, labels)


def marked_classes(rows: Array, labels: Sequence[Any] | None) -> Array:
    """Of one-hot rows, each one's label, by default its place. Anything else stays as it is."""
    if not is_list(rows.type) or rows.null_count:
        return rows
    items, widths = pc.list_flatten(rows), pc.unique(pc.list_value_length(rows)).to_pylist()
    is_numeric = pa.types.is_primitive(items.type) and not items.null_count
    if not is_numeric or len(widths) != 1 or widths[0] < 2 or len(labels or ()) not in (0, *widths):
        return rows
    marks = items.to_numpy().reshape(len(rows), -1)
    if not (((marks != 0).sum(1) == 1) & (marks.sum(1) == 1)).all():
        return rows
    return pa.chunked_array([pa.array(labels or range(widths[0])).take(marks.argmax(1))])


def as_written(cells: Cells) -> Array:
    return cells.written


def as_key(cells: Cells) -> Array:
    """Values for slices, groups and ids: as written, so that 1.1 and 1.10 stay apart.

    Booleans and whole numbers keep their type, and so their order, where that merges nothing.
    """
    try:
        values = cells.values
    except InvalidInputError:
        return cells.written
    if kind_of(values) not in ("integer", "number"):
        return values
    if kind_of(values) == "integer" and not cells.has_own_text:
        return values
    written = without(cells.written, values.is_null())
    # Far quicker than counting a million ids twice.
    if kind_of(values) == "integer" and every(pc.equal(values.cast(written.type), written)):
        return values
    if _are_whole(values) and pc.count_distinct(values) == pc.count_distinct(written):
        return values.cast(pa.int64()) if not _matches(written, "[eE]") else written
    return written


def as_distinct(cells: Cells) -> Array:
    """Typed, unless that would make one value of two ids, such as 1.1 and 1.10."""
    keys = as_key(cells)
    with suppress(InvalidInputError):
        if keys is cells.values or pc.count_distinct(keys) == pc.count_distinct(cells.values):
            return cells.values
    return keys


def _are_whole(values: Array) -> bool:
    if kind_of(values) == "integer":
        return True
    return every(pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**53)))


def _matches(cells: Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def may_be_words(cells: Cells) -> bool:
    """Whether `as_words` loses nothing."""
    kind = kind_of(values := as_label(cells))
    return kind in ("text", "boolean") or (kind != "list" and _are_whole(values))


def as_words(cells: Cells) -> Array:
    """Labels as text, for when another column has words among them: 1, +1 and 1.0 are alike."""
    values = as_label(cells)
    if kind_of(values) != "text":
        whole = values if kind_of(values) == "boolean" else values.cast(pa.int64())
        return whole.cast(pa.large_string())
    values = pc.replace_substring_regex(values, _WHOLE, r"\1\2")
    is_boolean = pc.match_substring_regex(values, "(?i)^(true|false)$")
    return pc.if_else(is_boolean, pc.ascii_lower(values), values)


def as_numbers(cells: Cells) -> Array:
    """Numbers, also from text with a currency or percent sign: 85,3% is 0.853."""
    cells = _unwrapped(cells)
    if kind_of(cells.values) != "text":
        return cells.values
    text = present(pc.utf8_trim_whitespace(cells.values))
    bare = text
    for pattern, left in (
        (rf"^([-+(\x{{2212}}]?){_SPACE}(?:{_UNIT}){_SPACE}", r"\1"),
        (rf"{_SPACE}(?:{_UNIT})(\)?)$", r"\1"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^([-+]?)0+([0-9])", r"\1\2"),
    ):
        bare = pc.replace_substring_regex(bare, pattern, left)
    if not (marks := decimal_marks(bare, cells.decimal)):
        # Under the mark that gets further, which is the one that the column is written with.
        row = max(
            first_row(pc.invert(pc.match_substring_regex(bare, NUMBER[mark]))) or 0
            for mark in cells.decimal or NUMBER
        )
        remedy = Words("Put a plain number there.{or_as_missing}")
        raise cell_error(Code.NOT_A_NUMBER, row, f"is {cells.quote(row)}.", remedy)
    likely = cells.point_is_likely or not _matches(text, _UNIT)
    digits = bare_digits(bare, settle_mark(bare, marks, point_is_likely=likely))
    if _shared_unit(cells, text, digits) == "%":
        # Moving the exponent is exact, where 85.3 / 100 is not.
        moved = pc.replace_substring_regex(digits, r"^([-0-9.]+)$", r"\1e-2").cast(pa.float64())
        return pc.if_else(pc.match_substring_regex(digits, "[eE]"), pc.divide(moved, 100), moved)
    numbers = to_numbers(digits)
    return digits.cast(pa.float64()) if numbers is None else numbers


def _shared_unit(cells: Cells, text: Array, digits: Array) -> str | None:
    """The column's unit. Money may lack its sign, but beside 5% a bare 5 could be 0.05 or 5."""
    units = pc.struct_field(pc.extract_regex(text, f"(?P<unit>{_UNIT})"), "unit")
    if (first := first_row(units.is_valid())) is None:
        return None
    unit: str = units[first].as_py()
    if unit == "%":
        units = pc.if_else(pc.not_equal(digits.cast(pa.float64()), 0), units.fill_null(""), None)
    if (row := first_row(pc.not_equal(units, unit))) is not None:
        cause = f"is {cells.quote(row)}, but the column also holds {cells.quote(first)}."
        raise cell_error(Code.NOT_A_NUMBER, row, cause, "Write all its numbers in one unit.")
    return unit


def holds_lists(cells: Cells) -> bool:
    """Whether it has lists, or text such as [0.2,0.8], (0.2, 0.8) or numpy's [0.2 0.8]."""
    kind = kind_of(cells.values)
    return kind == "list" or (
        kind == "text" and _matches(cells.values[:_SAMPLE], r"^\s*\pL*[\[({]")
    )


def as_number_lists(cells: Cells) -> Array:
    values = cells.values
    if kind_of(values) == "list":
        item = values.type.value_type
        is_numeric = pa.types.is_integer(item) or pa.types.is_floating(item) or item == pa.null()
        row = None if is_numeric or pa.types.is_decimal(item) else first_row(values.is_valid())
        if row is None:
            return values.cast(pa.large_list(item if item == pa.float32() else pa.float64()), False)
    else:
        values = present(values)
        for wrapper in _WRAPPERS:
            values = pc.replace_substring_regex(values, wrapper, r"\1")
        row = first_row(pc.invert(pc.match_substring_regex(values, _LIST)))
        if row is None:
            items = pc.split_pattern_regex(pc.utf8_trim(values, "[](){}, \t\n"), r"[,\s]+")
            return items.cast(pa.large_list(pa.float64()))
    remedy = "Put a list of numbers there, such as [0.2,0.8]."
    raise cell_error(Code.NOT_A_NUMBER, row, f"is {cells.quote(row)}.", remedy)


def as_label_lists(separator: str | None, cells: Cells) -> Array:
    """Lists; text as JSON or Python write those; or labels with a `separator` between them."""
    if kind_of(cells.values) == "list":
        return cells.values
    if separator:
        text = pl.Series(without(cells.written, cells.values.is_null())).fill_null("")
        label = pl.element().str.strip_chars()
        return text.str.split(separator).list.eval(label.filter(label != "")).to_arrow()
    text = cells.values if kind_of(cells.values) == "text" else cells.written
    encoded, lists = pa.chunked_array(text).combine_chunks().dictionary_encode(), []
    # Most of Python's lists differ from JSON only in their quotes, and JSON parses far sooner.
    is_plain = pc.match_substring_regex(distinct := encoded.dictionary, _PLAIN_STRINGS)
    distinct = pc.if_else(is_plain, pc.replace_substring(distinct, "'", '"'), distinct)
    for code, cell in enumerate(distinct.to_pylist()):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            labels = literal_eval(cell.strip()) if "'" in cell[:4] else orjson.loads(cell)
            if isinstance(labels, list | tuple | set) and all(map(_is_label, labels)):
                lists.append(list(labels))
                continue
        row = first_row(pc.equal(encoded.indices, code)) or 0
        remedy = Words('Write a list there, such as ["a", "b"]{or_separate}.')
        raise cell_error(Code.NOT_A_ROW, row, f"is {cells.quote(row)}.", remedy)
    if len({type(label) for labels in lists for label in labels}) > 1:
        lists = [list(map(str, labels)) for labels in lists]
    return pa.array(lists, None if any(lists) else pa.list_(pa.string())).take(encoded.indices)


def _is_label(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, int) and abs(value) < 2**63)
