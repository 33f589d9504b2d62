"""Batches of rows as the bytes of a CSV or Parquet file, a piece for each batch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import chain
from typing import Any

import orjson

from scorefold.deferred import pa, pc, pl
from scorefold.tables.files.cells import Array, Cells, kind_of

# A pyarrow Table. Those of one file have the same schema, and there is at least one.
Batch = Any

# A spreadsheet runs a cell that begins so as a formula.
_FORMULA = r"^[=+\-@\t\r]"
_NEGATIVE_NUMBER = r"^-[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?$"
_PLAIN_NUMBER = r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$"


def _as_inert_text(text: Array) -> Array:
    is_number = pc.match_substring_regex(text, _NEGATIVE_NUMBER)
    is_formula = pc.and_not(pc.match_substring_regex(text, _FORMULA), is_number)
    return pc.if_else(is_formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _csv_column(values: Array) -> Array:
    if kind_of(values) == "list":
        lists = (None if row is None else orjson.dumps(row) for row in values.to_pylist())
        return pa.array(lists, pa.large_string())
    return _as_inert_text(values) if kind_of(values) == "text" else values


def _csv_lines(columns: list[Array]) -> bytes:
    frame = pl.DataFrame([pl.Series(str(i), _csv_column(c)) for i, c in enumerate(columns)])
    # Readers skip an empty line, which would move every row after it.
    null = '""' if len(columns) == 1 else ""
    frame.write_csv(
        lines := BytesIO(), include_header=False, line_terminator="\r\n", null_value=null
    )
    return lines.getvalue()


def csv_pieces(batches: Iterable[Batch]) -> Iterator[bytes]:
    """CSV in pieces. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    for index, batch in enumerate(batches):
        if index == 0:
            yield _csv_lines([pa.array([name]) for name in batch.column_names])
        yield _csv_lines(batch.columns)


def parquet_pieces(batches: Iterable[Batch]) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetWriter

    first, written = next(rest := iter(batches)), BytesIO()
    # The writer counts its own position, so the buffer may be emptied under it.
    with ParquetWriter(written, first.schema, compression="zstd") as writer:
        for batch in chain([first], rest):
            writer.write_table(batch)
            yield _drain(written)
    yield _drain(written)


def _drain(buffer: BytesIO) -> bytes:
    content = buffer.getvalue()
    buffer.seek(0)
    buffer.truncate()
    return content


def spelled(cells: Cells) -> Array:
    """Values for CSV. A number keeps a spelling that reads as that number anywhere, as 1.10."""
    if kind_of(cells.values) not in ("integer", "number") or not cells.has_own_text:
        return cells.values
    written = cells.written.cast(pa.large_string())
    plain = pc.if_else(pc.match_substring_regex(written, _PLAIN_NUMBER), written, None)
    is_same = pc.equal(plain.cast(pa.float64()), cells.values.cast(pa.float64(), safe=False))
    implied = Cells(cells.values).written.cast(written.type)
    return pc.if_else(is_same.fill_null(False), written, implied)


PIECES: dict[str, Callable[[Iterable[Batch]], Iterator[bytes]]] = {
    "csv": csv_pieces,
    "parquet": parquet_pieces,
}
