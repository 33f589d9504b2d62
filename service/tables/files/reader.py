"""Any supported file, known by its first bytes and not by its name."""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from api_schemas.base import Notice
from api_schemas.files import ReadOptions
from service.deferred import pl
from service.errors import InvalidInputError, UnavailableError
from service.settings import Settings
from service.tables.files import text
from service.tables.files.columnar import scan_checked, scan_columnar
from service.tables.files.sizes import check_bytes, check_columns
from service.tables.files.source import Source, unreadable
from service.tables.files.workbook import read_workbook
from service.wording import Mention, Words, show

_CHUNK = 2**22
_OF_TEXT_CELLS = ("header", "decimal", "null_values", "skip_rows")
_COLUMNAR = (b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")


@contextmanager
def open_file(
    path: Path, options: ReadOptions, settings: Settings, *, expendable: bool = False
) -> Iterator[Source]:
    """`expendable` lets a damaged file crash this process, which saves starting another."""
    check_bytes(path.stat().st_size, settings)
    if not _first_bytes(path).startswith(b"\x1f\x8b"):
        yield _read(path, options, settings, expendable)
        return
    with TemporaryDirectory(prefix="scorefold-") as folder:
        _inflate(path, Path(folder, "inflated"), settings)
        yield _read(Path(folder, "inflated"), options, settings, expendable)


def damaged(what: str) -> InvalidInputError:
    return unreadable(f"{what} is damaged or cut short.", Words("{send_binary}"))


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(6)


def _inflate(packed: Path, unpacked: Path, settings: Settings) -> None:
    try:
        with gzip.open(packed) as source, unpacked.open("wb") as target:
            while chunk := source.read(_CHUNK):
                check_bytes(target.tell() + len(chunk), settings, "The inflated file")
                target.write(chunk)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise unreadable("The gzip file is damaged or cut short.", Words("{send_again}")) from None
    except OSError as error:
        cause = f"The file could not be inflated in TMPDIR: {error.strerror}."
        raise UnavailableError("storage_unavailable", cause) from error


def _refuse_other_options(options: ReadOptions, kind: str, *used: str) -> None:
    for name in ReadOptions.model_fields:
        if getattr(options, name) is not None and name not in used:
            cause = Words("{name} has no effect on {kind}.", name=Mention(name), kind=kind)
            raise unreadable(cause, "Leave it out.", "no_effect")


def _read(path: Path, options: ReadOptions, settings: Settings, expendable: bool) -> Source:
    start = _first_bytes(path)
    if not start:
        raise unreadable("The file is empty.", Words("{send_bytes}"), "empty_input")
    if start.startswith(_COLUMNAR):
        kind = "Parquet" if start.startswith(b"PAR1") else "Arrow IPC"
        _refuse_other_options(options, kind)
        try:
            scan = scan_checked if expendable else scan_columnar
            return _typed_source(scan(path, settings), settings)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise damaged(f"The {kind} file") from None
    if start.startswith(b"PK\x03\x04"):
        _refuse_other_options(options, "xlsx", "sheet", *_OF_TEXT_CELLS)
        return read_workbook(path, options, settings)
    return _read_text(path, options, settings)


def _read_text(path: Path, options: ReadOptions, settings: Settings) -> Source:
    file, warnings = text.open_text(path, options)
    try:
        with file:
            head = text.sample(file)
            if head.lstrip().startswith(("{", "[{", "[\n")) and options.delimiter is None:
                _refuse_other_options(options, "JSON Lines", "encoding")
                frame, lines = text.read_json_lines(file, settings)
                source = replace(_typed_source(frame.lazy(), settings), lines=np.array(lines))
            else:
                _refuse_other_options(options, "CSV", "encoding", "delimiter", *_OF_TEXT_CELLS)
                source = text.read_delimited(file, head, options, settings)
    except UnicodeError:
        remedy = Words("Set {encoding} to the one it was saved in.")
        raise unreadable(f"The file is not valid {file.encoding}.", remedy) from None
    return replace(source, warnings=(*warnings, *source.warnings))


def _plain(column: pl.Expr, dtype: pl.DataType) -> pl.Expr | None:
    """As one of the types that JSON has; None if it has no such type."""
    if dtype.is_integer():
        return column.cast(pl.Int64)
    if dtype.is_numeric() or dtype == pl.Null:
        return column.cast(pl.Float64).fill_nan(None)
    if dtype == pl.Boolean or isinstance(dtype, pl.List):
        return column
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Date, pl.Datetime, pl.Time):
        return column.cast(pl.String)
    return None


def _typed_source(frame: pl.LazyFrame, settings: Settings) -> Source:
    """For formats that carry their own types."""
    schema = frame.collect_schema()
    check_columns(len(schema), settings)
    rows = frame.select(pl.len()).collect().item()
    kept, warnings = [], []
    for place, (name, dtype) in enumerate(schema.items()):
        if dtype == pl.UInt64 and frame.select((pl.nth(place) >= 2**63).any()).collect().item():
            # Integers this long are identifiers, as in a text file.
            kept.append(pl.nth(place).cast(pl.String))
        elif (column := _plain(pl.nth(place), dtype)) is not None:
            kept.append(column)
        else:
            message = f"Column {show(name)} was left out: its type is {dtype.base_type()}."
            warnings.append(Notice(code="unsupported_column", message=message, feature=name))
    if not rows or not kept:
        raise unreadable("The file holds no rows of plain values.", code="empty_input")
    return Source(frame.select(kept), rows, warnings=tuple(warnings))
