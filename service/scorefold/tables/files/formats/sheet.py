"""The rows of a worksheet, as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from scorefold.deferred import pc
from scorefold.errors import InvalidInputError
from scorefold.tables.files.cells import Array, kind_of
from scorefold.tables.files.formats.layout import Record
from scorefold.tables.files.source import unreadable
from scorefold.tables.files.text_cells import TextCells, decimal_marks, present
from scorefold_schemas.codes import Code

_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
# A table of more than so many cells must have a value in one of every so many.
_SPARSEST = ((200_000, 1000), (20_000_000, 100))
_WHOLE = re.compile(r"-?\d+(\.0)?")
_UNLIKELY = 0.002
_THREE_DECIMALS = re.compile(r"\.\d{3}$")
# Follows a number such as 1.234, which as text could be thousands. It counts as a space, so it is
# trimmed from what is shown; and XML forbids it, so no cell has its own.
_IS_FRACTION = "\x1f"


class SheetCells(TextCells):
    """A sheet's column, in which a fourth decimal marks a number's point as a decimal one."""

    def marks(self) -> list[str]:
        return decimal_marks(present(self._cleaned(_padded(self._raw))), self.decimal)

    def _typed(self, raw: Array) -> Array:
        values = super()._typed(_padded(raw))
        return self._cleaned(raw) if kind_of(values) == "text" else values


def _padded(raw: Array) -> Array:
    return pc.replace_substring(raw, _IS_FRACTION, "0")


class Sheet:
    """A worksheet. It `awaits_recalculation` if its workbook asks for that on opening."""

    def __init__(self, sheet: Any, decimal: str, *, awaits_recalculation: bool = False) -> None:
        self._sheet, self._decimal = sheet, decimal
        self._awaits_recalculation = awaits_recalculation
        # The text that each formula was saved with, by its column's place and its line.
        self._saved: dict[int, dict[int, str]] = {}

    def records(self, last: int | None = None) -> Iterator[Record]:
        """The rows that hold something, up to line `last`."""
        rows = width = filled = 0
        for line, cells in _parse(self._sheet):
            if last is not None and line > last:
                return
            texts = {cell["column"] - 1: text for cell in cells if (text := self._text(line, cell))}
            if not texts:
                continue
            rows, width, filled = rows + 1, max(width, max(texts) + 1), filled + len(texts)
            if line > _MOST_ROWS or width > _MOST_COLUMNS:
                cause = (
                    f"The sheet has a value in row {line:,}, column {max(texts) + 1:,}, but a "
                    f"sheet ends at row {_MOST_ROWS:,} and column {_MOST_COLUMNS:,}."
                )
                raise unreadable(cause, "Save it again as xlsx or CSV.")
            if any(rows * width > max(size, share * filled) for size, share in _SPARSEST):
                cause = f"The sheet reaches column {width:,}, but nearly all its cells are empty."
                raise unreadable(cause, "Delete what stands far to the right of the table.")
            row = [""] * (max(texts) + 1)
            for place, text in texts.items():
                row[place] = text
            yield line, row

    def _text(self, line: int, cell: dict[str, Any]) -> str:
        value = cell["value"]
        if (saved := cell.get("saved")) is not None:
            self._saved.setdefault(cell["column"] - 1, {})[line] = saved
        if isinstance(value, float):
            text = repr(value)
            mark = _IS_FRACTION if _THREE_DECIMALS.search(text) else ""
            return text.replace(".", self._decimal) + mark
        return "" if value is None else str(value)

    def refuse_formulas(self, place: int, first_line: int) -> None:
        """Refuses a column's uncomputed formulas. All `records` must have been read."""
        saved = {n: text for n, text in self._saved.get(place, {}).items() if n >= first_line}
        doubts_zeros = self._awaits_recalculation and not _are_zeros_results(list(saved.values()))
        for line, text in saved.items():
            if not text or (text == "0" and doubts_zeros):
                raise _never_computed(place, line)

    def refuse_empty_formulas(self) -> None:
        """Refuses a formula without a saved result, in any column."""
        for place, saved in self._saved.items():
            if lines := [line for line, text in saved.items() if not text]:
                raise _never_computed(place, lines[0])


def _are_zeros_results(saved: list[str]) -> bool:
    """Whether a column's zeros are a class among others, and not XlsxWriter's placeholder.

    They are if its other formulas gave whole numbers, and those do not stop early or start late.
    """
    others = [row for row, text in enumerate(saved) if text != "0"]
    if not others or not all(_WHOLE.fullmatch(saved[row]) for row in others):
        return False
    run = max(others[0], len(saved) - 1 - others[-1])
    rest = len(saved) - run
    share_of_zeros = (rest - len(others) + 1) / (rest + 2)
    return share_of_zeros**run > _UNLIKELY


def _never_computed(place: int, line: int) -> InvalidInputError:
    from openpyxl.utils import get_column_letter

    cause = f"Cell {get_column_letter(place + 1)}{line} holds a formula that was never computed."
    remedy = (
        "Open the workbook in a spreadsheet program, recalculate it and save it; or write values "
        "in place of formulas."
    )
    return unreadable(cause, remedy, Code.UNCOMPUTED_FORMULA)


def _parse(sheet: Any) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    """Only the rows and cells that the file has. A formula's has the text `saved` with it.

    openpyxl's `iter_rows` makes up every row in between, and gives a formula or its value only.
    """
    from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

    book = sheet.parent
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source,
            sheet._shared_strings,
            True,
            book.epoch,
            book._date_formats,
            book._timedelta_formats,
        )
        parse_value = parser.parse_cell

        def parse_cell(element: Any) -> Any:
            cell = parse_value(element)
            if element.find(FORMULA_TAG) is not None:
                saved, kind = element.findtext(VALUE_TAG), element.get("t", "n")
                # Empty text and FALSE are results, though they are saved as "" and "0".
                is_result = kind != "n" and (saved is not None or cell["value"] is not None)
                cell["saved"] = kind if is_result else saved or ""
            return cell

        parser.parse_cell = parse_cell
        yield from parser.parse()
