"""JSON Lines, and a JSON array of objects. A nested field is a column, named with dots.

Arrow reads each block of lines by the types that are known so far. Python's parser takes a block
that does not fit them: it finds the new keys and types, and names any fault. Keys that are known to
have no one type are blanked for Arrow, or it would refuse every block.
"""

from __future__ import annotations

import json
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from scorefold.deferred import pa, pc
from scorefold.errors import InvalidInputError
from scorefold.settings import Settings
from scorefold.tables.files.cells import Array, Cells, UnsupportedCells
from scorefold.tables.files.formats import json_text
from scorefold.tables.files.formats.json_kinds import Keys, Shape, in_words, kind_of_value
from scorefold.tables.files.formats.json_text import Fraction, blocks, parse
from scorefold.tables.files.formats.text import PlainText
from scorefold.tables.files.sizes import check_cells, check_columns
from scorefold.tables.files.source import Source, unreadable
from scorefold.wording import show
from scorefold_schemas.codes import Code

_AN_OBJECT_A_LINE = r"^(?:[ \t]*(?:\{.*\})?\n)*$"
_MOST_BYTES_KEPT = 2**28
_NAN_IN_A_STRING = r'^(?:[^"]|"(?:[^"\\]|\\.)*")*"(?:[^"\\]|\\.)*NaN'


def read_json(text: PlainText, settings: Settings) -> tuple[Source, str]:
    """A JSON file as a source, with the name of its format."""
    if text.head.lstrip().startswith("{"):
        json_text.refuse_one_object(text.path)
        return _Table(text.path, "Line", settings).source(), "JSON Lines"
    lines = text.path.with_suffix(".lines")
    json_text.array_to_lines(text.path, lines)
    return _Table(lines, "Row", settings).source(), "JSON"


class _Table:
    """A file of an object a line. `unit` is what the sender knows such a line as."""

    def __init__(self, path: Path, unit: str, settings: Settings) -> None:
        self._path, self._unit, self._settings = path, unit, settings
        self._keys: dict[str, Keys] = {}
        self._shapes: dict[str, Shape] = {}
        # By a field within a list of objects, that list's column and the keys from its items.
        self._inner: dict[str, tuple[str, Keys]] = {}
        # What Arrow has read already, by the first line of its block.
        self._parsed: dict[int, Any] = {}
        self._n_rows = self._n_read = 0

    def source(self) -> Source:
        record, known, untyped = Shape(), None, dict[str, bool]()
        for line, block in self._blocks():
            rows = None
            if known is not None:
                rows = _natively(json_text.with_nulls(block, untyped), pa.schema(known), "error")
            if rows is None:
                record.learn(rows := parse(block, self._unit, line))
                check_columns(len(record.fields), self._settings)
                _array([key for shape in record.within() for key in shape.fields], "A key")
                untyped = record.untyped_keys()
                if (found := record.arrow_type(untyped) if record.fields else None) != known:
                    known, self._parsed = found, {}
            elif self._path.stat().st_size <= _MOST_BYTES_KEPT:
                self._parsed[line] = rows
            self._n_rows += len(rows)
        leaves = list(record.leaves())
        if len(leaves) > self._settings.max_features:
            leaves = [((key,), shape) for key, shape in record.fields.items()]
        for keys, shape in leaves:
            # A key that itself has a dot keeps its name.
            if (name := ".".join(keys)) not in self._keys or len(keys) == 1:
                self._keys[name], self._shapes[name] = keys, shape
        if all("object" in shape.kinds for shape in self._shapes.values()):
            cause = "The file holds no rows of plain values."
            raise unreadable(cause, json_text.AS_ROWS, Code.EMPTY_INPUT)
        for name, shape in self._shapes.items():
            for keys, _ in shape.items.leaves() if shape.items else ():
                if (dotted := ".".join((name, *keys))) not in self._keys:
                    self._inner[dotted] = name, keys
        line_of = self._line_of if self._unit == "Line" else None
        return Source(list(self._keys), self._n_rows, self._read, line_of, inner=list(self._inner))

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        """Each block with its first line. An array's opening bracket leaves an empty one."""
        line = 1 if self._unit == "Line" else 0
        for block in blocks(self._path):
            if not block.isspace():
                yield line, block
            line += len(json_text.last_bytes(block))

    @cached_property
    def _lines(self) -> Sequence[int]:
        with self._path.open(encoding="utf-8") as file:
            return array("q", (line for line, text in enumerate(file, 1) if not text.isspace()))

    def _line_of(self, row: int) -> int:
        return self._lines[row]

    def _why_unsupported(self, name: str) -> str | None:
        shape, *inner = self._shapes[name].within()
        if "object" in shape.kinds:
            return "it holds objects"
        if any(each.is_irregular or ("object" in each.kinds and not each.fields) for each in inner):
            return "its lists are irregular, or nested too deeply"
        # A stray value deep in a record must not keep the table from being stored.
        is_deep = len(self._keys[name]) > 1 or any(each.fields for each in inner)
        return "it mixes types" if is_deep and shape.arrow_type() is None else None

    def _read(self, names: Sequence[str]) -> list[Cells]:
        places = [self._inner.get(name, (name, ())) for name in names]
        found = self._read_outer([name for name, _ in places])
        return [_within(cells, keys) for cells, (_, keys) in zip(found, places, strict=True)]

    def _read_outer(self, names: Sequence[str]) -> list[Cells]:
        self._n_read += len(names)
        check_cells(self._n_rows * self._n_read, self._settings)
        reasons = {name: self._why_unsupported(name) for name in names}
        types = {name: self._shapes[name].arrow_type() for name in names if not reasons[name]}
        typed = self._columns({name: each for name, each in types.items() if each is not None})
        # Only the text of fractions and of mixed columns does not follow from their values.
        spelled = {
            name: pa.string() for name, each in types.items() if each in (None, pa.float64())
        }
        written = cache(partial(self._columns, spelled, as_written=True))

        def column(name: str) -> Cells:
            if reason := reasons[name]:
                return UnsupportedCells(reason)
            as_written = (lambda: written()[name]) if name in spelled else None
            if name not in typed:
                return _Mixed(partial(self._mixture, name), as_written)
            is_empty = types[name] == pa.null()
            return Cells(typed[name].cast(pa.float64()) if is_empty else typed[name], as_written)

        return list(map(column, names))

    def _columns(self, types: dict[str, Any], *, as_written: bool = False) -> dict[str, Array]:
        schema = pa.schema(_nested({self._keys[name]: kind for name, kind in types.items()}))
        parts: dict[str, list[Array]] = {name: [] for name in types}
        for line, block in self._blocks() if types else ():
            if as_written or (table := self._parsed.get(line)) is None:
                text = json_text.with_quoted_numbers(block) if as_written else block
                table = _natively(text, schema, "ignore")
            records = parse(block, self._unit, line) if table is None else []
            for name, kind in types.items():
                first, *inner = keys = self._keys[name]
                if table is None:
                    cells = [_as_type(_field(record, keys), kind) for record in records]
                    parts[name].append(_array(cells, f"Column {show(name)}", kind))
                else:
                    found = pc.struct_field(table[first], inner) if inner else table[first]
                    parts[name] += found.chunks
        return {name: pa.chunked_array(parts[name], kind) for name, kind in types.items()}

    def _mixture(self, name: str) -> InvalidInputError:
        code = Code.MIXED_FEATURE_TYPES
        remedy = "Give a column one type, with null for a missing value."
        if not self._shapes[name].is_mixed:
            return unreadable(f"Column {show(name)} mixes types in its lists.", remedy, code)
        records = (r for line, block in self._blocks() for r in parse(block, self._unit, line))
        found: dict[str, int] = {}
        for row, cell in enumerate(record.get(name) for record in records):
            if cell is not None:
                found.setdefault(in_words(kind_of_value(cell)), row)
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
    """A column of several types, which can be taken as text and in no other way."""

    def __init__(
        self, fault: Callable[[], InvalidInputError], written: Callable[[], Array] | None
    ) -> None:
        self._fault, self._written = cache(fault), written

    @cached_property
    def values(self) -> Array:
        raise self._fault()


def _within(cells: Cells, keys: Keys) -> Cells:
    """Of lists of objects, the lists of one field. Without `keys`, the cells as they are."""
    if not keys or cells.unsupported is not None:
        return cells
    lists = cells.values.combine_chunks()
    items = pc.struct_field(lists.values, list(keys))
    if pa.types.is_null(items.type):
        items = items.cast(pa.float64())
    found = pa.ListArray.from_arrays(lists.offsets, items, mask=lists.is_null())
    return Cells(pa.chunked_array([found]))


def _matches(block: bytes, pattern: str) -> bool:
    return bool(pc.match_substring_regex(pa.scalar(block, pa.large_binary()), pattern).as_py())


def _natively(block: bytes, schema: Any, other_keys: str) -> Any:
    """The block as Arrow reads it; None if it cannot, as with Infinity or a repeated key."""
    from pyarrow import json as arrow

    # Arrow would take objects that share a line or span several, and so lose count of lines.
    if other_keys == "error" and not _matches(block, _AN_OBJECT_A_LINE):
        return None
    if b"NaN" in block and not _matches(block, _NAN_IN_A_STRING):
        block = block.replace(b"NaN", b"null")
    try:
        table = arrow.read_json(
            pa.BufferReader(block),
            arrow.ReadOptions(use_threads=False, block_size=len(block)),
            arrow.ParseOptions(explicit_schema=schema, unexpected_field_behavior=other_keys),
        )
    except pa.ArrowException:
        return None
    if other_keys == "error" and len(table) != (json_text.last_bytes(block) == ord("}")).sum():
        return None
    return table


def _nested(types: Mapping[Keys, Any]) -> dict[str, Any]:
    """The fields of a record that has just these types at these keys."""
    inner: dict[str, dict[Keys, Any]] = {}
    for keys, kind in types.items():
        inner.setdefault(keys[0], {})[keys[1:]] = kind
    return {key: own[()] if () in own else pa.struct(_nested(own)) for key, own in inner.items()}


def _field(value: Any, keys: Keys) -> Any:
    for key in keys:
        value = None if value is None else value.get(key)
    return value


def _array(cells: list[Any], subject: str, kind: Any = None) -> Array:
    try:
        return pa.array(cells, kind)
    except UnicodeError:
        cause = f"{subject} holds an escape for half a character (a lone surrogate)."
        raise unreadable(cause, "Remove it, or add its other half.") from None


def _as_type(cell: Any, kind: Any) -> Any:
    """The cell as a value of `kind`. Numbers come in as their text."""
    if cell is None:
        return None
    if pa.types.is_string(kind):
        return cell if isinstance(cell, str) else json.dumps(_with_numbers(cell))
    if isinstance(cell, list):
        return [_as_type(item, kind.value_type) for item in cell]
    if isinstance(cell, dict):
        return {key: _as_type(item, kind.field(key).type) for key, item in cell.items()}
    return float(cell) if pa.types.is_floating(kind) else _with_numbers(cell)


def _with_numbers(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_numbers, value))
    if isinstance(value, dict):
        return {key: _with_numbers(item) for key, item in value.items()}
    if kind_of_value(value) == "integer":
        return int(value)
    return float(value) if isinstance(value, Fraction) else value
