"""Excel workbooks."""

import re
import warnings
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from scorefold.errors import InvalidInputError, ScorefoldError
from scorefold.settings import Settings
from scorefold.tables.files.formats.records import read_records
from scorefold.tables.files.formats.sheet import Sheet, SheetCells
from scorefold.tables.files.sizes import check_bytes
from scorefold.tables.files.source import Source, ambiguous, matching_names, plain_name, unreadable
from scorefold.wording import Words, show, show_some
from scorefold_schemas.codes import Code
from scorefold_schemas.files import ReadOptions

# A sheet with nothing in this many rows counts as empty.
_ROWS_TO_LOOK_AT = 100
_BOOK = "xl/workbook.xml"
_RECALCULATE = re.compile(rb"""\sfullCalcOnLoad=["'](1|true)""")


def read_workbook(
    path: Path, options: ReadOptions, settings: Settings, wanted: Sequence[str]
) -> Source:
    # Imported here: it is slow to load.
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_bytes(unpacked, settings, "The unpacked workbook")
            awaits = _awaits_recalculation(archive)
        with path.open("rb") as file, warnings.catch_warnings():
            # It warns of styles and extensions that it skips, which hold no data.
            warnings.simplefilter("ignore", UserWarning)
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                sheet = Sheet(
                    _choose_sheet(book, options.sheet, wanted),
                    options.decimal or ".",
                    awaits_recalculation=awaits,
                )
                return _read_sheet(sheet, options, settings, wanted)
    except (ScorefoldError, MemoryError):
        raise
    except Exception:
        # A damaged workbook fails with whatever its zip or XML parser raises.
        cause = "The file is a zip archive, but no whole xlsx workbook."
        raise unreadable(cause, "Save it again as xlsx or CSV.") from None


def _awaits_recalculation(archive: ZipFile) -> bool:
    """Whether the workbook asks to be recomputed. openpyxl says yes where it is silent."""
    return _BOOK in archive.namelist() and bool(_RECALCULATE.search(archive.read(_BOOK)))


def _read_sheet(
    sheet: Sheet, options: ReadOptions, settings: Settings, wanted: Sequence[str]
) -> Source:
    """Splits every column and notes every row's line, so the workbook may then be closed."""
    try:
        return read_records(
            sheet.records,
            options,
            settings,
            wanted,
            point_is_likely=True,
            pads_rows=True,
            cells_type=SheetCells,
            check=sheet.refuse_formulas,
        )
    except InvalidInputError as error:
        if error.code == Code.EMPTY_INPUT:
            sheet.refuse_empty_formulas()
        raise


def _choose_sheet(book: Any, wanted: str | None, columns: Sequence[str]) -> Any:
    """The `wanted` one; or else the only one with data, with those `columns`, or with a table."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is not None:
        if not (found := matching_names(wanted, sheets)):
            given, known = show(wanted), show_some(list(sheets))
            cause = Words(
                "{sheet} is {given}, but the sheets are {known}.", given=given, known=known
            )
            raise unreadable(cause, code=Code.INVALID_FIELD)
        return sheets[wanted if wanted in sheets else found[0]]
    used = [
        name
        for name, sheet in sheets.items()
        if sheet.sheet_state == "visible" and any(Sheet(sheet, ".").records(_ROWS_TO_LOOK_AT))
    ]
    if len(used) > 1:
        used = [name for name in used if _may_be_table(sheets[name], columns)] or used
    if len(used) > 1:
        raise ambiguous(
            f"Several sheets hold data: {show_some(used)}.", Words("Set {sheet} to one.")
        )
    return sheets[used[0]] if used else book.worksheets[0]


def _may_be_table(sheet: Any, columns: Sequence[str]) -> bool:
    """Whether it has the `columns`, or else several values in a row, as notes do not."""
    rows = (cells for _, cells in Sheet(sheet, ".").records(_ROWS_TO_LOOK_AT))
    if not columns:
        return any(sum(map(bool, cells)) > 1 for cells in rows)
    return any({*map(plain_name, columns)} <= {*map(plain_name, cells)} for cells in rows)
