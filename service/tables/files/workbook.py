"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from api_schemas.files import ReadOptions
from service.errors import ScorefoldError
from service.settings import Settings
from service.tables.files.layout import Record
from service.tables.files.records import read_records
from service.tables.files.sizes import check_bytes
from service.tables.files.source import Source, ambiguous, matching_names, unreadable
from service.wording import Words, show, show_some

# A sheet with nothing in this many rows counts as empty.
_ROWS_TO_LOOK_AT = 100


def read_workbook(
    path: Path, options: ReadOptions, settings: Settings, wanted: Sequence[str]
) -> Source:
    # Imported here: it is slow to load.
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_bytes(unpacked, settings, "The unpacked workbook")
        with path.open("rb") as file, warnings.catch_warnings():
            # It warns of styles and extensions that it skips, which hold no data.
            warnings.simplefilter("ignore", UserWarning)
            with closing(load_workbook(file, read_only=True, data_only=True)) as book:
                records = partial(
                    _records, _choose_sheet(book, options.sheet), options.decimal or "."
                )
                return read_records(
                    records, options, settings, wanted, point_is_likely=True, pads_rows=True
                )
    except (ScorefoldError, MemoryError):
        raise
    except Exception:
        # A damaged workbook fails with whatever its zip or XML parser raises.
        cause = "The file is a zip archive, but no whole xlsx workbook."
        raise unreadable(cause, "Save it again as xlsx or CSV.") from None


def _choose_sheet(book: Any, wanted: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if wanted is not None:
        if not (found := matching_names(wanted, sheets)):
            given, known = show(wanted), show_some(list(sheets))
            cause = Words(
                "{sheet} is {given}, but the sheets are {known}.", given=given, known=known
            )
            raise unreadable(cause, code="invalid_field")
        return sheets[wanted if wanted in sheets else found[0]]
    used = [
        name
        for name, sheet in sheets.items()
        if sheet.sheet_state == "visible"
        and any(any(cells) for _, cells in islice(_records(sheet, "."), _ROWS_TO_LOOK_AT))
    ]
    if len(used) > 1:
        raise ambiguous(
            f"Several sheets hold data: {show_some(used)}.", Words("Set {sheet} to one.")
        )
    return sheets[used[0]] if used else book.worksheets[0]


def _records(sheet: Any, decimal: str) -> Iterator[Record]:
    def as_text(value: Any) -> str:
        if isinstance(value, float):
            # A fourth decimal marks the point as a decimal one: 1.234 could be thousands.
            text = repr(value) + "0" * bool(re.search(r"\.\d{3}$", repr(value)))
            return text.replace(".", decimal)
        return "" if value is None else str(value)

    # Some writers record a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield line, list(map(as_text, values))
