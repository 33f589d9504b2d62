"""Weka's ARFF, and KEEL's variant of it.

scipy's reader lacks strings and sparse rows, and liac-arff KEEL's ranges and keywords. The csv
module takes only one kind of quotation mark.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import dropwhile, islice
from pathlib import Path

from scorefold.deferred import pa, pc
from scorefold.settings import Settings
from scorefold.tables.files.cells import Array, Cells, first_row
from scorefold.tables.files.formats.grid import Grid
from scorefold.tables.files.formats.layout import Record
from scorefold.tables.files.readings import as_key, as_numbers
from scorefold.tables.files.sizes import check_columns
from scorefold.tables.files.source import Source, ambiguous, plain_name, unreadable
from scorefold.tables.files.text_cells import TextCells
from scorefold.wording import show
from scorefold_schemas.codes import Code
from scorefold_schemas.files import ReadOptions

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
# An apostrophe inside a word opens nothing.
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{]){_QUOTED}|[^%])*+")
_VALUE = re.compile(rf"""\s*+((?:\d++\s++)?{_QUOTED}|(?!['"])[^,]*+)\s*+(,|$)""")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_START = re.compile(r"@(relation|attribute)(\s|$)", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(.+)", re.IGNORECASE)
_NUMERIC = re.compile(r"(numeric|real|integer)\s*([\[(].*)?", re.IGNORECASE)
_TEXT = re.compile(r"string|date(\s.*)?", re.IGNORECASE)
_PASSED_OVER = ("@relation", "@inputs", "@input", "@outputs", "@output")
_WEIGHT = re.compile(r",\s*\{\s*[0-9.eE+-]+\s*\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_MOST_STRAY_LINES = 2
_MISSING = ("?", "<null>")


@dataclass(frozen=True)
class _Attribute:
    """A declared column. `omitted` is the cell that a sparse row leaves out."""

    name: str
    kind: str
    omitted: str


def is_arff(path: Path) -> bool:
    with path.open(encoding="utf-8") as file:
        # Among opening comments, a line or two may have lost their sign.
        tries = _MOST_STRAY_LINES + 1 if file.read(1) == "%" else 1
        file.seek(0)
        lines = (line for line in map(str.strip, file) if line and line[0] != "%")
        return any(map(_START.match, islice(lines, tries)))


def read_arff(
    path: Path, options: ReadOptions, settings: Settings, wanted: Sequence[str]
) -> Source:
    attributes, data_line = _header(path, settings)
    places = {attribute.name: place for place, attribute in enumerate(attributes)}
    rows = partial(_rows, path, data_line, attributes)
    grid = Grid(rows, len(attributes), settings, None, pads_rows=False)
    with closing(rows()) as first:
        if next(first, None) is None:
            raise unreadable("The file has no rows after @data.", code=Code.EMPTY_INPUT)
    plain = set(map(plain_name, wanted))
    used = [place for name, place in places.items() if plain_name(name) in plain]
    n_rows = len(grid.columns(used or range(len(attributes)))[0])

    def read(names: Sequence[str]) -> list[Cells]:
        chosen, nulls = [places[name] for name in names], options.null_values or ()
        return [
            _Declared(_Unquoted(raw, nulls), attributes[place].kind)
            for place, raw in zip(chosen, grid.columns(chosen), strict=True)
        ]

    nominal = tuple(each.name for each in attributes if each.kind == "nominal")
    return Source(list(places), n_rows, read, grid.line_of, categorical=nominal)


def _lines(path: Path) -> Generator[tuple[int, str]]:
    """The numbered lines, without comments and blank ones."""
    with path.open(encoding="utf-8") as file:
        for line, whole in enumerate(file, 1):
            found = _BEFORE_COMMENT.match(whole) if "%" in whole else None
            if text := (found[0] if found else whole).strip():
                yield line, text


def _header(path: Path, settings: Settings) -> tuple[list[_Attribute], int]:
    """The attributes, and the line of @data."""
    attributes: dict[str, _Attribute] = {}
    with closing(_lines(path)) as lines:
        for line, text in dropwhile(lambda each: not _START.match(each[1]), lines):
            if text.lower() == "@data" and attributes:
                return list(attributes.values()), line
            # Some KEEL files comment a declaration out with #.
            if text[0] == "#" or text.split()[0].lower() in _PASSED_OVER:
                continue
            attribute = _attribute(line, text, lines)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                cause = f"Line {line} declares {show(attribute.name)} a second time."
                raise ambiguous(cause, "Rename one.")
            check_columns(len(attributes), settings)
    raise unreadable("The file starts as ARFF, but has no @data line.", "Send the whole file.")


def _attribute(line: int, text: str, following: Iterator[tuple[int, str]]) -> _Attribute:
    if (found := _ATTRIBUTE.fullmatch(text)) is None:
        remedy = "Declare each column as `@attribute NAME TYPE`, and put @data above the rows."
        raise unreadable(f"Line {line} of the ARFF header is {show(text)}.", remedy)
    name, kind = _unquoted(found[1]), found[2]
    if _NUMERIC.fullmatch(kind):
        return _Attribute(name, "numeric", "0")
    if _TEXT.fullmatch(kind):
        return _Attribute(name, "text", "?")
    if not kind.startswith("{"):
        cause = f"Line {line} gives {show(name)} the type {show(kind)}, which is not supported."
        raise unreadable(cause, "Use numeric, string, date, or values in braces.")
    parts = [kind]
    while not parts[-1].endswith("}"):
        parts.append(next(following, (line, "@"))[1])
        if parts[-1].startswith("@"):
            raise unreadable(f"Line {line} opens a brace that is never closed.", "Close it.")
    return _Attribute(name, "nominal", _split(line, " ".join(parts)[1:-1])[0])


def _split(line: int, text: str) -> list[str]:
    """A row's values, with their quotation marks, which tell a question mark from a gap."""
    if "'" not in text and '"' not in text:
        return text.split(",")
    cells, at = [], 0
    while found := _VALUE.match(text, at):
        cells.append(found[1])
        if not found[2]:
            return cells
        at = found.end()
    remedy = "Close its quotation marks, and put a backslash before any inside a value."
    raise unreadable(f"Line {line} cannot be read from value {len(cells) + 1} on.", remedy)


def _rows(path: Path, data_line: int, attributes: Sequence[_Attribute]) -> Generator[Record]:
    omitted, width = [each.omitted for each in attributes], len(attributes)
    for line, text in _lines(path):
        if line <= data_line:
            continue
        if text[-1] == "}" and _WEIGHT.search(text):
            cause = f"Line {line} ends in an instance weight, which is not supported."
            raise unreadable(cause, "Make the weights an attribute.")
        if text[0] == "{":
            cells = _sparse(line, text, omitted)
        elif "," in text or width == 1:
            cells = _split(line, text)
        else:
            cells = _WORD.findall(text)
        if len(cells) < width or "".join(cells[width:]).strip():
            cause = f"Line {line} has {len(cells)} values, but {width} attributes are declared."
            raise unreadable(cause, "Mend the line, with ? for a missing value.", Code.RAGGED_ROWS)
        yield line, cells


def _sparse(line: int, text: str, omitted: list[str]) -> list[str]:
    remedy = f"Write it as {{0 value, 3 value}}, with indices below {len(omitted)}."
    if text[-1] != "}":
        raise unreadable(f"Line {line} is a sparse row that is never closed.", remedy)
    cells, seen = omitted.copy(), set()
    for entry in filter(str.strip, _split(line, text[1:-1])):
        index, *value = entry.split(maxsplit=1)
        place = int(index) if index.isdecimal() and len(index) < 10 else len(cells)
        if not value or place >= len(cells) or place in seen:
            raise unreadable(f"Line {line} is a sparse row with {show(entry.strip())}.", remedy)
        cells[place] = value[0]
        seen.add(place)
    return cells


def _unquoted(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text[1:-1])


class _Unquoted(TextCells):
    def __init__(self, raw: Array, null_values: Sequence[str]) -> None:
        super().__init__(raw, tuple, decimal=".", point_is_likely=True, null_values=null_values)

    def _cleaned(self, raw: Array) -> Array:
        cells = pc.utf8_trim_whitespace(raw)
        cells = pc.if_else(pc.is_in(cells, pa.array(_MISSING, cells.type)), None, cells)
        if first_row(pc.match_substring_regex(cells, "^['\"]")) is not None:
            cells = pa.array([c and _unquoted(c) for c in cells.to_pylist()], cells.type)
        return super()._cleaned(cells)


class _Declared(Cells):
    """Cells that are typed as their attribute says."""

    decimal = "."

    def __init__(self, cells: TextCells, kind: str) -> None:
        self._cells, self._kind, self._written = cells, kind, lambda: cells.written

    @cached_property
    def values(self) -> Array:
        if self._kind == "numeric":
            return as_numbers(self._cells)
        if self._kind == "text":
            return self.written
        # {0, 1} are integers; but in {none, 1, 2}, none is a category and no missing value.
        keys = as_key(self._cells)
        return keys if keys.null_count == self.written.null_count else self.written

    def quote(self, row: int) -> str:
        return self._cells.quote(row)
