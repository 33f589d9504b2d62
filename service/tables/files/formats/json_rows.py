"""JSON Lines, and a JSON array of objects.

A first pass finds every key and its kinds of value. Arrow then reads the keys that are used, as
the types that were found. Python's parser takes the blocks that either cannot, and names faults.
"""

from __future__ import annotations

import json
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from service.deferred import pa
from service.errors import InvalidInputError
from service.settings import Settings
from service.tables.files.cells import Array, Cells, UnsupportedCells
from service.tables.files.formats import json_kinds, json_text
from service.tables.files.formats.json_kinds import Kinds
from service.tables.files.formats.json_text import Fraction, Whole, blocks, parse
from service.tables.files.formats.text import PlainText
from service.tables.files.sizes import check_cells, check_columns
from service.tables.files.source import Source, unreadable
from service.wording import show

_NAN_IN_A_STRING = rf'^(?:[^"]|{json_kinds.STRING})*"(?:[^"\\]|\\.)*NaN'
_MOST_INNER_KEYS = 100


def read_json(text: PlainText, settings: Settings) -> tuple[Source, str]:
    """With the name of its format."""
    if text.head.lstrip().startswith("{"):
        json_text.refuse_one_object(text.path)
        return _Table(text.path, "Line", settings).source(), "JSON Lines"
    lines = text.path.with_suffix(".lines")
    json_text.array_to_lines(text.path, lines)
    return _Table(lines, "Row", settings).source(), "JSON"


class _Table:
    """`path` has an object a line. `unit` is what the sender knows such a line as."""

    def __init__(self, path: Path, unit: str, settings: Settings) -> None:
        self._path, self._unit, self._settings = path, unit, settings
        self._kinds: dict[str, Kinds] = {}
        self._n_rows = self._n_read = 0

    def source(self) -> Source:
        for line, block in self._blocks():
            if json_kinds.holds_nothing_new(block, self._kinds):
                self._n_rows += block.count(b"}\n")
            else:
                records = parse(block, self._unit, line)
                json_kinds.learn(self._kinds, records)
                check_columns(len(self._kinds), self._settings)
                _strings(list(self._kinds), "A key")
                self._n_rows += len(records)
        if all("object" in kinds for kinds in self._kinds.values()):
            cause = "The file holds no rows of plain values."
            raise unreadable(cause, json_text.AS_ROWS, "empty_input")
        line_of = self._line_of if self._unit == "Line" else None
        return Source(list(self._kinds), self._n_rows, self._read, line_of)

    def _blocks(self, width: int = 0) -> Iterator[tuple[int, bytes]]:
        """Each with its first line. An array's opening bracket leaves an empty one."""
        line = 1 if self._unit == "Line" else 0
        for block in blocks(self._path, width):
            if not block.isspace():
                yield line, block
            line += block.count(b"\n")

    def _records(self) -> Iterator[json_text.Record]:
        for line, block in self._blocks():
            yield from parse(block, self._unit, line)

    @cached_property
    def _lines(self) -> Sequence[int]:
        with self._path.open(encoding="utf-8") as file:
            return array("q", (line for line, text in enumerate(file, 1) if not text.isspace()))

    def _line_of(self, row: int) -> int:
        return self._lines[row]

    def _read(self, names: Sequence[str]) -> list[Cells]:
        self._n_read += len(names)
        check_cells(self._n_rows * self._n_read, self._settings)
        kinds = {name: self._kinds[name] for name in names if "object" not in self._kinds[name]}
        types = {name: json_kinds.arrow_type(each) for name, each in kinds.items()}
        typed = self._typed({name: each for name, each in types.items() if each is not None})
        nested = self._parsed([name for name in kinds if json_kinds.is_nested(kinds[name])])
        # Only the text of fractions and of mixed columns does not follow from their values.
        spelled = {
            name: pa.string()
            for name, each in kinds.items()
            if "number" in each or (name not in typed and name not in nested)
        }
        written = cache(partial(self._typed, spelled, as_written=True))

        def column(name: str) -> Cells:
            if name not in kinds:
                return UnsupportedCells("it holds objects")
            if name in nested:
                return _nested(nested[name], kinds[name], partial(self._mixture, name))
            as_written = (lambda: written()[name]) if name in spelled else None
            if name in typed:
                return Cells(typed[name], as_written)
            return _Mixed(partial(self._mixture, name), as_written)

        return list(map(column, names))

    def _typed(self, types: dict[str, Any], *, as_written: bool = False) -> dict[str, Array]:
        if not types:
            return {}
        schema, parts = pa.schema(types), []
        for line, block in self._blocks(len(types)):
            part = _natively(json_text.with_quoted_numbers(block) if as_written else block, schema)
            if part is None:
                records = parse(block, self._unit, line)
                cells = {name: [record.get(name) for record in records] for name in types}
                part = pa.table([_as_type(cells[n], t, n) for n, t in types.items()], schema=schema)
            parts.append(part)
        return dict(zip(types, pa.concat_tables(parts).columns, strict=True))

    def _parsed(self, names: Sequence[str]) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {name: [] for name in names}
        for record in self._records() if names else ():
            for name, cells in columns.items():
                cells.append(record.get(name))
        return columns

    def _mixture(self, name: str) -> InvalidInputError:
        code = "mixed_feature_types"
        remedy = "Give a column one type, with null for a missing value."
        if not json_kinds.is_mixed(self._kinds[name]):
            return unreadable(f"Column {show(name)} mixes types in its lists.", remedy, code)
        found: dict[str, int] = {}
        for row, cell in enumerate(record.get(name) for record in self._records()):
            if cell is not None:
                found.setdefault(json_kinds.in_words(json_kinds.kind_of_value(cell)), row)
            if len(found) > 1:
                break
        first, second = found
        at, later = (self._lines[r] if self._unit == "Line" else r + 1 for r in found.values())
        cause = (
            f"{self._unit} {later}, column {show(name)} is {second}, "
            f"but on {self._unit.lower()} {at} it is {first}."
        )
        return unreadable(cause, remedy, code)


class _Mixed(Cells):
    """It can be taken as text, and in no other way."""

    def __init__(
        self, fault: Callable[[], InvalidInputError], written: Callable[[], Array] | None
    ) -> None:
        self._fault, self._written = cache(fault), written

    @cached_property
    def values(self) -> Array:
        raise self._fault()


def _natively(block: bytes, schema: Any) -> Any:
    """None for what Arrow does not take, such as Infinity, a long integer or a repeated key."""
    from pyarrow import json as arrow

    if b"NaN" in block and not json_kinds.matches(block, _NAN_IN_A_STRING):
        block = block.replace(b"NaN", b"null")
    try:
        return arrow.read_json(
            pa.BufferReader(block),
            arrow.ReadOptions(use_threads=False, block_size=len(block)),
            arrow.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowException:
        return None


def _strings(cells: list[Any], subject: str, kind: Any = None) -> Array:
    try:
        return pa.array(cells, kind or pa.string())
    except UnicodeError:
        cause = f"{subject} holds an escape for half a character (a lone surrogate)."
        raise unreadable(cause, "Remove it, or add its other half.") from None


def _as_type(cells: list[Any], kind: Any, name: str) -> Array:
    """Numbers come as their text."""
    is_list = pa.types.is_list(kind)
    item = kind.value_type if is_list else kind
    if item in (pa.bool_(), pa.null()):
        return pa.array(cells, kind)
    cells = list(map(_as_text, cells)) if kind == pa.string() else cells
    text = pa.list_(pa.string()) if is_list else pa.string()
    return _strings(cells, f"Column {show(name)}", text).cast(kind)


def _as_text(cell: Any) -> str | None:
    return cell if cell is None or isinstance(cell, str) else json.dumps(_native(cell))


def _native(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_native, value))
    if isinstance(value, dict):
        return {key: _native(item) for key, item in value.items()}
    if isinstance(value, Whole) and json_kinds.kind_of_value(value) == "integer":
        return int(value)
    return float(value) if isinstance(value, Fraction) else value


def _nested(cells: list[Any], kinds: Kinds, fault: Callable[[], InvalidInputError]) -> Cells:
    """Lists of lists or of objects can be stored, if they are shallow and regular."""
    level, keys, has_empty = cells, set[str](), False
    for _ in range(json_text.DEEPEST):
        objects = [each for each in level if isinstance(each, dict)]
        keys.update(*objects)
        has_empty = has_empty or not all(objects)
        level = [item for each in level if isinstance(each, list) for item in each]
        level += [item for each in objects for item in each.values()]
    if level:
        return UnsupportedCells("its lists are nested too deeply")
    items = {json_kinds.kind_of_value(i) for cell in cells if isinstance(cell, list) for i in cell}
    if json_kinds.is_mixed(kinds) or json_kinds.is_mixed(items):
        return _Mixed(fault, lambda: _strings(list(map(_as_text, cells)), "A column"))
    irregular = UnsupportedCells("it holds lists of irregular objects")
    if has_empty or len(keys) > _MOST_INNER_KEYS:
        return irregular
    try:
        return Cells(pa.array(_native(cells)))
    except (pa.ArrowException, UnicodeError):
        return irregular if keys else _Mixed(fault, None)
