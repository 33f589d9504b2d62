"""A text file, in any encoding and with any line ends, as plain UTF-8."""

from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from api_schemas.base import Notice
from service.notices import Worded
from service.tables.files.source import unreadable
from service.wording import Words, show

# Other code pages cannot be told from cp1252 in a column of short labels, so they must be named.
_CODE_PAGE = "cp1252"
_ENCODINGS = ["utf_8", "utf_16", "utf_32", _CODE_PAGE]
_HEAD_CHARACTERS = 16_384
_LEAST_HEAD_LINES = 5
_BLOCK = 2**20


@dataclass(frozen=True)
class PlainText:
    """At `path` is UTF-8 with no byte-order mark, whose lines end in \\n. `head` has the first."""

    path: Path
    head: str
    has_quotes: bool
    warnings: tuple[Notice, ...]


def to_plain_text(path: Path, encoding: str | None, plain: Path) -> PlainText:
    """Writes it to `plain`."""
    warnings = []
    if encoding is None and (encoding := _detect(path)) == _CODE_PAGE:
        words = Words(
            "The file is not Unicode, and was read as {assumed}. If its text looks wrong, "
            "set {encoding}, for example to gb18030 or cp1251.",
            assumed=_CODE_PAGE,
        )
        warnings.append(Worded("assumed_encoding", words))
    try:
        source = path.open(encoding=encoding)
    except (LookupError, ValueError):
        cause = Words("{encoding} is {given}, which is none.", given=show(encoding))
        raise unreadable(cause, "Try utf-8, cp1252 or gb18030.", "invalid_field") from None
    try:
        with source, plain.open("w", encoding="utf-8", newline="") as target:
            block, has_quotes = source.read(_BLOCK).removeprefix("\ufeff"), False
            if "\0" in block[:_HEAD_CHARACTERS]:
                raise _not_text()
            while block:
                target.write(block)
                has_quotes, block = has_quotes or '"' in block, source.read(_BLOCK)
    except UnicodeError:
        remedy = Words("Set {encoding} to the one it was saved in.")
        raise unreadable(f"The file is not valid {source.encoding}.", remedy) from None
    with plain.open(encoding="utf-8") as file:
        lines = file.readlines(_HEAD_CHARACTERS)
        lines += (file.readline(_BLOCK) for _ in range(_LEAST_HEAD_LINES - len(lines)))
    return PlainText(plain, "".join(lines), has_quotes, tuple(warnings))


def _detect(path: Path) -> str:
    """From the first block that is not ASCII: the library holds its input several times over."""
    with path.open("rb") as file:
        while (sample := file.read(_BLOCK)).isascii() and file.peek(1):
            pass
        # To the end of a character: in UTF-16 and UTF-32, a line's end has zeros after it.
        sample += file.readline(_BLOCK) if b"\0" not in sample else b""
    if not (matches := from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100)):
        raise _not_text()
    # In our order: by the library's, valid UTF-8 such as "€5" can lose to the code page.
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _not_text() -> Exception:
    remedy = Words("If it is text, set {encoding}, for example to gb18030.")
    return unreadable("The file is not CSV, TSV, JSON, ARFF, Parquet, Arrow IPC or xlsx.", remedy)
