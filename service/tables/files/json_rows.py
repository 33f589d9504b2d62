"""JSON Lines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TextIO

import orjson

from service.deferred import pl
from service.settings import Settings
from service.tables.files.columnar import typed_source
from service.tables.files.sizes import check_cells, check_columns
from service.tables.files.source import Source, unreadable
from service.tables.files.text import PlainText
from service.wording import show

_JSON_KINDS = {str: "text", int: "a number", float: "a number", bool: "a boolean", list: "a list"}


def read_json(text: PlainText, settings: Settings, wanted: Sequence[str]) -> Source:
    with text.path.open(encoding="utf-8") as file:
        frame, lines = read_json_lines(file, settings)
    return replace(typed_source(frame.lazy(), settings), line_of=lines.__getitem__)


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
