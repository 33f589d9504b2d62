"""Text files: delimited, or JSON Lines."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import orjson
from charset_normalizer import from_path

from api_schemas.files import ReadOptions
from service.deferred import pl
from service.settings import Settings
from service.tables.files.layout import Record
from service.tables.files.records import read_records
from service.tables.files.sizes import check_cells, check_columns
from service.tables.files.source import Assumption, Source, unreadable
from service.wording import Words, show

# Other code pages cannot be told from cp1252 in a column of short labels, so they must be named.
_CODE_PAGE = "cp1252"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", _CODE_PAGE]
_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_CHARACTERS = 16_384
_JSON_KINDS = {str: "text", int: "a number", float: "a number", bool: "a boolean", list: "a list"}


def open_text(path: Path, options: ReadOptions) -> tuple[TextIO, list[Assumption]]:
    """The file, past any byte-order mark."""
    encoding, warnings = options.encoding, []
    if encoding is None:
        matches = from_path(path, cp_isolation=_ENCODINGS, threshold=100)
        if not matches:
            raise not_text()
        # In our order: by the library's, valid UTF-8 such as "€5" can lose to the code page.
        encoding = min((match.encoding for match in matches), key=_ENCODINGS.index)
        if encoding == _CODE_PAGE:
            words = Words(
                "The file is not Unicode, and was read as {assumed}. If its text looks wrong, "
                "set {encoding}, for example to gb18030 or cp1251.",
                assumed=_CODE_PAGE,
            )
            warnings.append(Assumption("assumed_encoding", words))
    try:
        file = path.open(encoding=encoding)
    except (LookupError, ValueError):
        cause = Words("{encoding} is {given}, which is none.", given=show(encoding))
        raise unreadable(cause, "Try utf-8, cp1252 or gb18030.", "invalid_field") from None
    return file, warnings


def not_text() -> Exception:
    remedy = Words("If it is text, set {encoding}, for example to gb18030.")
    return unreadable("The file is not CSV, TSV, JSON Lines, Parquet, Arrow IPC or xlsx.", remedy)


def sample(file: TextIO) -> str:
    """The first lines. The file is left at its start, past a byte-order mark."""
    text = "".join(file.readlines(_SAMPLE_CHARACTERS))
    file.seek(0)
    file.read(text.startswith("\ufeff"))
    if "\0" in text:
        raise not_text()
    return text.removeprefix("\ufeff")


def read_delimited(file: TextIO, head: str, options: ReadOptions, settings: Settings) -> Source:
    delimiter = {"tab": "\t", "\\t": "\t"}.get(options.delimiter or "", options.delimiter)
    if delimiter is None:
        # Imported here: it is slow to load.
        from clevercsv import Detector

        lines = head.split("\n", options.skip_rows or 0)[-1][: 4 * _SAMPLE_CHARACTERS]
        dialect = Detector().detect(lines, delimiters=_DELIMITERS)
        delimiter = (dialect and dialect.delimiter) or ","
    if len(delimiter) != 1 or delimiter in '"\r\n':
        cause = Words("{delimiter} is {given}.", given=show(delimiter))
        raise unreadable(cause, "Send one character, or `tab`.", "invalid_field")
    records = _records(file, delimiter)
    return read_records(records, options, settings, point_is_likely=delimiter != ";")


def _records(file: TextIO, delimiter: str) -> Iterator[Record]:
    """Python's reader, not polars': that one pads a short row, and cannot name a line."""
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        mend = Words(
            "Close its quotation marks, and double any inside a value; or set {delimiter}."
        )
        raise unreadable(f"Line {line} cannot be read ({error}).", mend) from None


def read_json_lines(file: TextIO, settings: Settings) -> tuple[pl.DataFrame, list[int]]:
    """The table, and each row's line. polars' own reader would turn 1 beside "a" into text."""
    columns: dict[str, list[Any]] = {}
    lines: list[int] = []
    for line, text in enumerate(file, start=1):
        if text.isspace():
            continue
        record = _parse_record(line, text)
        if not record.keys() <= columns.keys():
            check_columns(len(columns.keys() | record.keys()), settings)
            columns |= {name: [None] * len(lines) for name in record if name not in columns}
        lines.append(line)
        check_cells(len(lines) * len(columns), settings)
        for name, cells in columns.items():
            cells.append(record.get(name))
    return pl.DataFrame({name: _to_series(name, c, lines) for name, c in columns.items()}), lines


def _parse_record(line: int, text: str) -> dict[str, Any]:
    try:
        record = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        cause = f"Line {line}, column {error.colno} is not valid JSON ({error.msg})."
        remedy = "Put one whole object on each line, with null for a missing value."
        raise unreadable(cause, remedy) from None
    if not isinstance(record, dict):
        raise unreadable(f"Line {line} is {show(record)}.", "Put one JSON object on each line.")
    return record


def _to_series(name: str, cells: list[Any], lines: list[int]) -> pl.Series:
    types = set(map(type, cells)) - {type(None)}
    if dict in types:
        return pl.Series(name, [{"nested": True}] * len(cells))
    if len({_JSON_KINDS[kind] for kind in types}) > 1:
        kinds = {
            _JSON_KINDS[type(c)]: n
            for n, c in zip(lines[::-1], cells[::-1], strict=True)
            if c is not None
        }
        (first, at), (second, later) = sorted(kinds.items(), key=lambda pair: pair[1])[:2]
        cause = f"Line {later}, column {show(name)} is {second}, but on line {at} it is {first}."
        remedy = "Give a column one type, with null for a missing value."
        raise unreadable(cause, remedy, "mixed_feature_types")
    dtype: Any = pl.Float64 if float in types else None
    if list in types:
        # polars would cast every item to the first one's type: 1.5 to 1, and 1 to "1".
        items = {type(item) for cell in cells for item in cell or ()} - {type(None)}
        if items == {int, float}:
            dtype = pl.List(pl.Float64)
        elif len(items) > 1:
            cause = f"Column {show(name)} mixes types in its lists."
            raise unreadable(cause, code="mixed_feature_types")
    try:
        return pl.Series(name, cells, dtype=dtype)
    except (TypeError, OverflowError, pl.exceptions.PolarsError):
        cause = f"Column {show(name)} mixes types in its lists, or holds too large a number."
        raise unreadable(cause, code="mixed_feature_types") from None
