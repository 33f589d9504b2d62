"""A text file, in any encoding and with any line ends, as plain UTF-8."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from scorefold.errors import InvalidInputError
from scorefold.notices import Worded
from scorefold.tables.files.formats.foreign import refuse_binary_format
from scorefold.tables.files.source import unreadable
from scorefold.wording import Words, show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_WESTERN = ("cp1252",)
# Among short labels, "niño" passes for Big5. So these are candidates only for a file with bytes
# that Western text lacks: three in a row beyond ASCII, or one that cp1252 leaves undefined.
_OTHERS = ("gb18030", "big5hkscs", "cp932", "cp949", "cp1251")
_NO_PUNCTUATION = rb"[^\x00-\x7f\x85\x91-\x97\xa0\xab\xbb]"
_NOT_WESTERN = re.compile(
    rb"(%b)(?!\1)%b(?:[\x80-\xff]|(?<=[\x80-\xff]{3}))|[\x81\x8d\x8f\x90\x9d]"
    % (_NO_PUNCTUATION, _NO_PUNCTUATION)
)
# Hive's delimiter and a terminal's colours would make a file pass for binary.
_CONTROLS = bytes({*range(1, 32)} - {*b"\t\n\r"})
_HEAD_CHARACTERS = 16_384
_LEAST_HEAD_LINES = 5
_BLOCK = 2**20


@dataclass(frozen=True)
class PlainText:
    """A file of UTF-8 with no byte-order mark, whose lines end in a line feed.

    `head` has the first. `assumed` is the encoding that was detected, if that is not Unicode.
    """

    path: Path
    head: str
    has_quotes: bool
    assumed: str | None

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return (Worded(Code.ASSUMED_ENCODING, _was_read_as(self.assumed)),) if self.assumed else ()


def _was_read_as(encoding: str) -> Words:
    return Words(
        "The file is not Unicode, and was read as {assumed}. If its text looks wrong, "
        "set {encoding}, for example to gb18030 or cp1251.",
        assumed=encoding,
    )


@contextmanager
def naming_encoding(text: PlainText) -> Iterator[None]:
    """Adds an assumed encoding to each refusal, as garbled text may be its real cause."""
    try:
        yield
    except InvalidInputError as error:
        if text.assumed is None:
            raise
        remedy = Words("{remedy} {note}", remedy=error.remedy, note=_was_read_as(text.assumed))
        raise replace(
            error, remedy=remedy if error.remedy else _was_read_as(text.assumed)
        ) from None


def to_plain_text(path: Path, encoding: str | None, plain: Path) -> PlainText:
    """Writes the file to `plain`, as UTF-8."""
    assumed = None
    if encoding is None and (encoding := _detect(path)) not in _UNICODE:
        assumed = encoding
    try:
        source = path.open(encoding=encoding)
    except (LookupError, ValueError):
        cause = Words("{encoding} is {given}, which is none.", given=show(encoding))
        raise unreadable(cause, "Try utf-8, cp1252 or gb18030.", Code.INVALID_FIELD) from None
    try:
        with source, plain.open("w", encoding="utf-8", newline="") as target:
            block, has_quotes = source.read(_BLOCK).removeprefix("\ufeff"), False
            if "\0" in block[:_HEAD_CHARACTERS]:
                raise _not_text(path)
            while block:
                target.write(block)
                has_quotes, block = has_quotes or '"' in block, source.read(_BLOCK)
    except UnicodeError:
        refuse_binary_format(path)
        remedy = Words("Set {encoding} to the one it was saved in.")
        raise unreadable(f"The file is not valid {source.encoding}.", remedy) from None
    with plain.open(encoding="utf-8") as file:
        lines = file.readlines(_HEAD_CHARACTERS)
        lines += (file.readline(_BLOCK) for _ in range(_LEAST_HEAD_LINES - len(lines)))
    return PlainText(plain, "".join(lines), has_quotes, assumed)


def _detect(path: Path) -> str:
    """The encoding, by the first block that is not ASCII: the library copies its input often."""
    # Imported here: it is slow to load.
    from chardet import detect

    with path.open("rb") as file:
        while (sample := file.read(_BLOCK)).isascii() and file.peek(1):
            pass
        # To the end of a character: in UTF-16 and UTF-32, a line's end has zeros after it.
        sample += file.readline(_BLOCK) if b"\0" not in sample else b""
    is_western = sample.isascii() or not _NOT_WESTERN.search(sample)
    found = detect(
        # A header such as `BMI` or `ID3` is no format's signature.
        re.sub(rb"\A(?=[!-~])", b" ", sample.translate(None, _CONTROLS)),
        max_bytes=len(sample) + 1,
        compat_names=False,
        include_encodings=_UNICODE + _WESTERN + (() if is_western else _OTHERS),
    )
    if found["encoding"] is None:
        raise _not_text(path)
    return found["encoding"]


def _not_text(path: Path) -> InvalidInputError:
    refuse_binary_format(path)
    remedy = Words("If it is text, set {encoding}, for example to gb18030.")
    return unreadable("The file is not CSV, TSV, JSON, ARFF, Parquet, Arrow IPC or xlsx.", remedy)
