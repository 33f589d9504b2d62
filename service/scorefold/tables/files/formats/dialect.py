"""How a delimited file separates and quotes its cells."""

import re
from collections import Counter
from collections.abc import Sequence

from scorefold.tables.files.formats.layout import is_value
from scorefold.tables.files.source import unreadable
from scorefold.wording import Words, show
from scorefold_schemas.codes import Code
from scorefold_schemas.files import ReadOptions

SPACES = " "
_DELIMITERS = ",;\t|"
_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES}
_MOST_LINES, _MOST_CHARACTERS = 200, 65_536
_QUOTED = r'"(?:[^"\\]|""|\\.)*"'
_STRAY_QUOTE = r'"[^\s",;|]*|[^\s",;|]+"'
_TOKEN = re.compile(rf'(?>(?:(?!" "){_QUOTED}|[^\s"]+|{_STRAY_QUOTE})(?=\s|$))')
_SPACED_LINE = re.compile(rf"(?:\s*{_TOKEN.pattern})+\s*")
_LONG = 1000


def find_delimiter(head: str, options: ReadOptions, wanted: Sequence[str]) -> str:
    """The delimiter, from the first lines, `head`, and the columns `wanted` by the request."""
    if options.delimiter is not None:
        delimiter = _NAMES.get(options.delimiter, options.delimiter)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            cause = Words("{delimiter} is {given}.", given=show(delimiter))
            raise unreadable(cause, "Send one character, `tab` or `space`.", Code.INVALID_FIELD)
        return delimiter
    head = head.split("\n", options.skip_rows or 0)[-1]
    # One long cell would fill the sample.
    head = re.sub(r'"[^"]*"|[^\n",;\t|]+', lambda cell: _shortened(cell[0]), head)
    lines = [line for line in head.splitlines() if line.strip()]
    if _is_split_by_spaces(lines) and lines[0].strip() not in wanted:
        return SPACES
    sample = "".join(head.splitlines(keepends=True)[:_MOST_LINES])[:_MOST_CHARACTERS]
    if set(sample) & set(_DELIMITERS) <= {","}:
        return ","
    # Cells may hold more of another mark than lines do of the delimiter, as a|b|c,d|e does.
    for mark in _DELIMITERS if lines and len(set(wanted)) > 1 else "":
        if set(wanted) <= {name.strip('" ') for name in lines[0].split(mark)}:
            return mark
    # Imported here: it is slow to load.
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=list(_DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def _shortened(cell: str) -> str:
    is_prose = len(cell) > _LONG and (cell[0] == '"' or not all(map(is_value, cell.split()[:9])))
    return f"{cell[0]}x{cell[-1]}" if is_prose else cell


def _is_split_by_spaces(lines: list[str]) -> bool:
    """Whether later lines have equally many words, and no other delimiter outside values."""
    later = lines[len(lines) // 2 :]
    if not all(map(_SPACED_LINE.fullmatch, later)):
        return False
    if _has_commas_as_delimiters([lines[0], *later] if lines else []):
        return False
    rows = [_TOKEN.findall(line) for line in later]
    # A comma in only a few lines belongs to a word, as among CoNLL's tokens.
    if 2 * sum(any(map(_holds_delimiter, row)) for row in rows) >= len(rows):
        return False
    tabs = {line.count("\t") for line in later}
    if 0 not in tabs and (len(tabs) == 1 or not any("\t\t" in line for line in later)):
        return False
    widths = Counter(map(len, rows)).most_common(1)
    if not widths or (width := widths[0][0]) < 2 or widths[0][1] < 0.9 * len(rows):
        return False
    # A single column of names has words too, but no numbers, no quotes and a shorter header.
    shows_cells = any(is_value(word) or word[0] == '"' for word in rows[0])
    first = len(_TOKEN.findall(lines[0]))
    if first == 1 and any(map(is_value, lines[1].split())):
        # No header follows, so the word is no title: it heads cells such as `18 - 25`.
        shows_cells = False
    return first == width or (shows_cells and first + width > 3) or lines[0][0] == '"'


def _holds_delimiter(word: str) -> bool:
    is_number = is_value(word) and word[-1].isdigit()
    return word[0] != '"' and not is_number and not set(word).isdisjoint(_DELIMITERS)


def _has_commas_as_delimiters(lines: list[str]) -> bool:
    """Whether commas delimit, as in `Patient 1,0` below a first line that has as many."""
    bare = [re.sub(_QUOTED, "", line) for line in lines]
    counts = {line.count(",") for line in bare}
    if len(counts) != 1 or counts == {0}:
        return False
    return counts == {1} or not all(is_value(word) for word in bare[0].split() if "," in word)


def grammar(delimiter: str, *, escaped: bool = False) -> str:
    """A pattern for a whole file on whose cells Arrow's reader and Python's agree.

    With `escaped`, for one that writes a quotation mark as Spark and R do, after a backslash.
    """
    mark = f"\\x{{{ord(delimiter):x}}}"
    quoted = r'"(?:[^"\\]|\\(?s:.))*"' if escaped else r'"(?:[^"]|"")*"'
    bare = rf'[^"{mark}\n ][^{mark}\n]*'
    if delimiter == SPACES:
        return rf"^\n*(?:{quoted}|{bare})(?:(?: |\n+)(?:{quoted}|{bare}))*\n*$"
    cell = f"(?:{quoted}| *(?:{bare})?)"
    return rf"^{cell}(?:[{mark}\n]{cell})*$"
