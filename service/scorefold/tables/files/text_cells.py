"""Columns of text to numbers and booleans, where every cell agrees."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from scorefold.deferred import pa, pc, pl
from scorefold.tables.files.cells import Array, CellError, Cells, cell_error, every, first_row
from scorefold.wording import Words, show
from scorefold_schemas.codes import Code

# Missing values, but only among numbers or booleans: "NA" is also Namibia.
NO_VALUE = ("?", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\\n", "<na>")
_SAMPLE = 1000
_GROUPING = " '\u00a0\u202f"
_WHOLE = r"^[-+]?[0-9]+$"
_PLAIN = r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$"


def _number(decimal: str, thousands: str) -> str:
    """A pattern for a number. It has no leading zero: 01 is a code, not a quantity."""
    whole = rf"(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}([{thousands}{_GROUPING}][0-9]{{3}})+)"
    digits = rf"({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][-+]?[0-9]+)?"
    return f"^[-+\u2212]?({digits}|(?i:inf|infinity))$"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}


def all_match(cells: Array, pattern: str) -> bool:
    # The sample spares a long column of words the full scan.
    parts = (cells[:_SAMPLE], cells) if len(cells) > _SAMPLE else (cells,)
    return all(every(pc.match_substring_regex(part, pattern)) for part in parts)


def without(cells: Array, missing: Array) -> Array:
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


def present(cells: Array) -> Array:
    """The cells, with NA and its like as nulls."""
    return without(cells, pc.is_in(pc.ascii_lower(cells), pa.array(NO_VALUE, cells.type)))


def decimal_marks(cells: Array, decimal: str | None) -> list[str]:
    """The decimal marks under which every cell is a number."""
    return [mark for mark in decimal or NUMBER if all_match(cells, NUMBER[mark])]


def settle_mark(
    cells: Array,
    marks: Sequence[str],
    shown: Callable[[], Collection[str]] = tuple,
    *,
    point_is_likely: bool,
) -> str:
    """The decimal mark. 1,234 takes the one others have `shown`, as do 1.234 and a likely point."""
    if len(marks) == 1 or first_row(pc.match_substring_regex(cells, "[.,]")) is None:
        return marks[0]
    if len(others := shown()) == 1:
        return next(iter(others))
    row = first_row(pc.match_substring_regex(cells, "," if point_is_likely else "[.,]"))
    if row is not None:
        cause = f"{show(cells[row].as_py())} may hold decimals or thousands."
        raise cell_error(Code.AMBIGUOUS_FILE, row, cause, Words('Set {decimal} to "." or ",".'))
    return "."


def bare_digits(cells: Array, mark: str) -> Array:
    """Numbers written with `mark`, as Arrow reads them."""
    plain = pc.replace_substring_regex(
        cells, f"[{',' if mark == '.' else '.'}{_GROUPING}]|^\\+", ""
    )
    return pc.replace_substring(pc.replace_substring(plain, mark, "."), "\u2212", "-")


def to_numbers(digits: Array) -> Array | None:
    """The digits as numbers; None for integers too long to keep exactly, which are ids."""
    if not all_match(digits, _WHOLE):
        return digits.cast(pa.float64())
    try:
        return digits.cast(pa.int64())
    except pa.ArrowInvalid:
        return None


def _composed(cells: Array) -> Array:
    """The cells in Unicode form NFC."""
    if every(pc.string_is_ascii(cells)):
        return cells
    return pl.Series(cells).str.normalize("NFC").to_arrow()


class TextCells(Cells):
    """A column of a delimited file or a sheet. `shown` gives its table's sure decimal marks."""

    has_own_text = True

    def __init__(
        self,
        raw: Array,
        shown: Callable[[], Collection[str]],
        *,
        decimal: str | None,
        point_is_likely: bool,
        null_values: Sequence[str] = (),
    ) -> None:
        self._raw, self._shown, self._nulls = raw, shown, ["", *null_values]
        self.decimal, self.point_is_likely = decimal, point_is_likely

    def _cleaned(self, raw: Array) -> Array:
        cells = _composed(pc.utf8_trim_whitespace(raw))
        return without(cells, pc.is_in(cells, pa.array(self._nulls, cells.type)))

    @cached_property
    def written(self) -> Array:
        return self._by_distinct(self._cleaned)

    @cached_property
    def values(self) -> Array:
        try:
            return self._by_distinct(self._typed)
        except CellError:
            # Again, for the row of the column and not that among its distinct values.
            return self._typed(self._raw)

    def _by_distinct(self, convert: Callable[[Array], Array]) -> Array:
        """Converts each distinct value once where they are few, as labels are."""
        raw = self._raw
        if len(raw) <= _SAMPLE or len(raw[:_SAMPLE].unique()) > _SAMPLE // 2:
            return convert(raw)
        encoded = raw.dictionary_encode().combine_chunks()
        return convert(encoded.dictionary).take(encoded.indices)

    def marks(self) -> list[str]:
        return decimal_marks(present(self.written), self.decimal)

    def _typed(self, raw: Array) -> Array:
        if self._is_plain(raw) and (numbers := to_numbers(raw)) is not None:
            return numbers
        written = self._cleaned(raw)
        if (cells := present(written)).null_count == len(cells):
            return written.cast(pa.float64()) if written.null_count == len(cells) else written
        if marks := decimal_marks(cells, self.decimal):
            mark = settle_mark(cells, marks, self._shown, point_is_likely=self.point_is_likely)
            return written if (numbers := to_numbers(bare_digits(cells, mark))) is None else numbers
        if all_match(cells, "(?i)^(true|false)$"):
            return pc.equal(pc.ascii_lower(cells), "true")
        return written

    def _is_plain(self, raw: Array) -> bool:
        """Whether they are numbers as programs write them: clean, and showing their mark."""
        if self.decimal == "," or len(self._nulls) > 1 or not all_match(raw, _PLAIN):
            return False
        return not all_match(raw, NUMBER[","]) or all_match(raw, _WHOLE)

    def quote(self, row: int) -> str:
        raw = self._raw[row].as_py().strip()
        if not raw:
            return "empty"
        return show(raw if (value := self.values[row].as_py()) is None else value)
