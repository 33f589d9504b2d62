"""Delimited text. Arrow splits a regular file; Python's reader the rest, and names any fault."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from scorefold.deferred import pa, pc
from scorefold.settings import Settings
from scorefold.tables.files.cells import Array, every, first_row
from scorefold.tables.files.formats.dialect import SPACES, find_delimiter, grammar
from scorefold.tables.files.formats.layout import Record
from scorefold.tables.files.formats.records import read_records
from scorefold.tables.files.formats.text import PlainText
from scorefold.tables.files.source import Source, ambiguous, unreadable
from scorefold.wording import Words
from scorefold_schemas.files import ReadOptions

# The file's size bounds a cell's.
csv.field_size_limit(2**31 - 1)

_MOST_THREADS = 4
# A pattern cannot count much further.
_MOST_COUNTED = 200
_BLOCK_BYTES = 2**22
_ESCAPE = re.compile(rb'\\(["\\])')


def read_delimited(
    text: PlainText, options: ReadOptions, settings: Settings, wanted: Sequence[str]
) -> Source:
    path, delimiter = text.path, find_delimiter(text.head, options, wanted)
    regular, has_quotes = delimiter.isascii(), text.has_quotes
    if has_quotes and _has_stray_quotes(text, delimiter):
        has_quotes = False
    elif has_quotes or delimiter == SPACES:
        if not (agreed := _matches(path, grammar(delimiter))) and _is_escaped(path, delimiter):
            path, agreed = _with_doubled_quotes(path), True
        regular = regular and agreed and not (delimiter == SPACES and _matches(path, r"\t"))
    records = partial(_records, path, delimiter, has_quotes)
    native = partial(_split_natively, path, delimiter, has_quotes) if regular else None
    likely = delimiter != ";"
    return read_records(records, options, settings, wanted, point_is_likely=likely, native=native)


def _matches(path: Path, pattern: str) -> bool:
    """Searches the whole file as one string, without a copy of it."""
    with pa.memory_map(str(path)) as file:
        content = file.read_buffer()
        edges = pa.py_buffer(np.array([0, content.size], dtype=np.int64))
        whole = pa.Array.from_buffers(pa.large_string(), 1, [None, edges, content])
        return every(pc.match_substring_regex(whole, pattern))


def _has_stray_quotes(text: PlainText, delimiter: str) -> bool:
    """Whether quotation marks are plain characters, as in a file of tokens or of raw sentences.

    Each line is then a whole row, and a mark that opens a value in one would swallow the next.
    """
    first, mark = text.head.lstrip("\n").partition("\n")[0], f"\\x{{{ord(delimiter):x}}}"
    if not 0 < (count := first.count(delimiter)) <= _MOST_COUNTED or re.search('"[^"]{2,}"', first):
        return False
    cell, quoted = rf"[^{mark}\n]*", rf'"[^{mark}\n]*"'
    word = r"\S+" if delimiter == SPACES else cell
    if not _matches(text.path, rf"^(?:(?:{word}(?:{mark}{word}){{{count}}})?\n)*$"):
        return False
    if delimiter not in ("\t", SPACES):
        if _matches(text.path, grammar(delimiter)):
            _refuse_swallowed_rows(text.path, delimiter)
        return False
    closed = rf'(?:{quoted}|[^"{mark}\n]{cell})?'
    return not _matches(text.path, rf"^{closed}(?:[{mark}\n]{closed})*$")


def _refuse_swallowed_rows(path: Path, delimiter: str) -> None:
    """Refuses a quoted value that spans lines which all look like whole rows."""
    if not _matches(path, r'(?m)^[^"\n]*(?:"[^"\n]*"[^"\n]*)*"[^"\n]*$'):
        return
    for line, cells in _records(path, delimiter, True):
        if any("\n" in cell for cell in cells):
            cause = (
                f"A quotation mark in line {line} takes in the next lines, which look like rows."
            )
            raise ambiguous(cause, "Close it, and double any quotation mark inside a value.")


def _is_escaped(path: Path, delimiter: str) -> bool:
    return _matches(path, r'\\"') and _matches(path, grammar(delimiter, escaped=True))


def _with_doubled_quotes(path: Path) -> Path:
    doubled = path.with_suffix(".doubled")
    with path.open("rb") as source, doubled.open("wb") as target:
        while block := b"".join(source.readlines(_BLOCK_BYTES)):
            target.write(_ESCAPE.sub(lambda found: b'""' if found[1] == b'"' else b"\\", block))
    return doubled


def _records(path: Path, delimiter: str, has_quotes: bool) -> Iterator[Record]:
    with path.open(encoding="utf-8") as file:
        lines = map(_tidied, file) if delimiter == SPACES else file
        quote = '"' if has_quotes else None
        reader = csv.reader(
            lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True
        )
        line = 1
        try:
            for cells in reader:
                # numpy starts its header with a comment sign.
                yield line, cells[delimiter == SPACES and line == 1 and cells[:1] == ["#"] :]
                line = reader.line_num + 1
        except csv.Error as error:
            mend = Words(
                "Close its quotation marks, and double any inside a value; or set {delimiter}."
            )
            raise unreadable(f"Line {line} cannot be read ({error}).", mend) from None


def _tidied(line: str) -> str:
    return line.replace("\t", " ").strip(" \n") + "\n"


def _split_natively(
    path: Path, delimiter: str, has_quotes: bool, first: Record, width: int, places: Sequence[int]
) -> list[Array] | None:
    """The columns by Arrow; None if a row is blank, past `width` or not as long as the `first`."""
    from pyarrow import csv as arrow

    # Arrow would take OMP_NUM_THREADS, which is 1 in a worker for the sake of BLAS.
    pa.set_cpu_count(min(os.cpu_count() or 1, _MOST_THREADS))
    line, cells = first
    if len(cells) < width:
        return None
    names = [str(place) for place in range(len(cells))]
    chosen = [*map(str, places), *names[width:]]
    with path.open("rb") as file:
        start = sum(map(len, islice(file, line - 1)))
    with pa.OSFile(str(path)) as file:
        file.seek(start)
        try:
            table = arrow.read_csv(
                file,
                arrow.ReadOptions(column_names=names),
                arrow.ParseOptions(
                    delimiter=delimiter,
                    quote_char=has_quotes and '"',
                    newlines_in_values=has_quotes,
                ),
                arrow.ConvertOptions(
                    include_columns=chosen,
                    column_types=dict.fromkeys(chosen, pa.string()),
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
    columns: list[Array] = table.columns[: len(places)]
    beyond = table.columns[len(places) :]
    if not all(every(_is_blank(column)) for column in beyond):
        return None
    if all(first_row(_is_blank(column)) is not None for column in columns):
        blank = rf'[\t \p{{Z}}"\x{{{ord(delimiter):x}}}]'
        return None if _matches(path, rf"(?m)^{blank}+$") else columns
    return columns


def _is_blank(cells: Array) -> Array:
    return pc.or_(pc.equal(pc.binary_length(cells), 0), pc.utf8_is_space(cells))
