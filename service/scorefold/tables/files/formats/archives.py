"""A table within gzip, or alone in a zip archive."""

import gzip
import zlib
from errno import EINVAL
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from scorefold.settings import Settings
from scorefold.tables.files.formats.foreign import refusal_of
from scorefold.tables.files.sizes import check_bytes
from scorefold.tables.files.source import ambiguous, unreadable
from scorefold.wording import Words, show_some
from scorefold_schemas.codes import Code

ZIP = b"PK\x03\x04"
_EMPTY_ZIP = b"PK\x05\x06"
_GZIP = b"\x1f\x8b"
_CHUNK = 2**22
# Formats that are zip archives, by a member's name.
_ZIPPED_FORMATS = {
    "content.xml": ("an OpenDocument file", "pandas.read_excel(path)"),
    "workbook.bin": ("a binary .xlsb workbook", "pandas.read_excel(path)"),
    "data.pkl": ("a PyTorch file", ""),
    "Document.iwa": ("an Apple Numbers file", ""),
}
_NOTES = ("readme", "license", "licence")
_OF_WINDOWS = ("thumbs.db", "desktop.ini")


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(6)


def unpacked(path: Path, folder: Path, settings: Settings) -> Path:
    """The table's own file: `path` itself, or one that is written in `folder`."""
    path = _inflated(path, folder / "inflated", settings)
    try:
        if first_bytes(path).startswith((ZIP, _EMPTY_ZIP)):
            with ZipFile(path) as archive:
                if (member := _only_table(archive.infolist())) is not None:
                    with archive.open(member) as zipped:
                        path = _copy(zipped, folder / "unzipped", settings)
                    path = _inflated(path, folder / "inflated member", settings)
    except RuntimeError:
        cause = "The zip archive has a password, or a compression that is not supported."
        raise unreadable(cause, "Unpack it, and send the table itself.") from None
    except (BadZipFile, EOFError, zlib.error, LZMAError, ValueError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, EINVAL):
            raise
        cause = "The zip archive or xlsx workbook is damaged or cut short."
        raise unreadable(cause, Words("{send_again}")) from None
    return path


def _inflated(path: Path, target: Path, settings: Settings) -> Path:
    if not first_bytes(path).startswith(_GZIP):
        return path
    try:
        with gzip.open(path) as packed:
            return _copy(packed, target, settings)  # type: ignore[arg-type]
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise unreadable("The gzip file is damaged or cut short.", Words("{send_again}")) from None


def _copy(source: IO[bytes], path: Path, settings: Settings) -> Path:
    with path.open("wb") as target:
        while chunk := source.read(_CHUNK):
            check_bytes(target.tell() + len(chunk), settings, "The inflated file")
            target.write(chunk)
    return path


def _only_table(members: list[ZipInfo]) -> ZipInfo | None:
    """A zip's one table, or None for a workbook. What a desktop adds, and a note, do not count."""
    files = {PurePosixPath(each.filename): each for each in members if each.filename[-1:] != "/"}
    for path in files:
        if path.name in _ZIPPED_FORMATS:
            raise refusal_of(*_ZIPPED_FORMATS[path.name])
    if any(path.parts[:1] in (("[Content_Types].xml",), ("xl",)) for path in files):
        return None
    shown = [p for p in files if not p.name.startswith(".") and p.name.lower() not in _OF_WINDOWS]
    tables = [path for path in shown if path.stem.lower() not in _NOTES]
    if not tables:
        raise unreadable("The zip archive holds no table.", code=Code.EMPTY_INPUT)
    if all(path.suffix == ".npy" for path in tables):
        raise refusal_of("an archive of NumPy arrays", "pandas.DataFrame(dict(numpy.load(path)))")
    if len(tables) > 1:
        cause = f"The zip archive holds several files: {show_some(list(map(str, tables)))}."
        raise ambiguous(cause, "Unpack it, and send the table itself.")
    return files[tables[0]]
