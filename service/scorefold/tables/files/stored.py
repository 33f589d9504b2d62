"""A table as the Parquet file of a dataset, and back.

A column whose text does not follow from its values, such as 1.10, has a twin with that text. What
else the file said of its columns is in the Parquet file's metadata.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

import orjson

from scorefold.deferred import pa
from scorefold.tables.files.cells import Array, Cells, kind_of
from scorefold.tables.files.formats.columnar import refusing_damage, to_source
from scorefold.tables.files.formats.parquet_table import ParquetBatch, ParquetTable
from scorefold.tables.files.source import Source

_TWIN = "\0"
_METADATA = b"scorefold"
_WHAT = "The dataset's file"
# A batch is within all of these.
_BATCH_ROWS, _BATCH_CELLS, _BATCH_BYTES = 2**16, 2**20, 2**24


def write_table(source: Source, names: Sequence[str], file: BinaryIO) -> None:
    from pyarrow import parquet

    taken = set(names)
    twins = [n for n in names if _TWIN + n not in taken and _needs_twin(source.cells(n))]
    table = _to_store(source, names, twins, {}, source.cells(names[0]))
    parquet.write_table(table, file, compression="zstd", write_statistics=False)


def _to_store(
    source: Source, names: Sequence[str], twins: list[str], added: Mapping[str, Array], like: Cells
) -> Any:
    columns = {name: source.values(name) for name in names} | dict(added)
    columns |= {_TWIN + name: source.cells(name).written for name in twins}
    stored = set(names)
    facts = {
        "twins": twins,
        "index": [name for name in source.index if name in stored],
        "categorical": [name for name in source.categorical if name in stored],
        "levels": {n: each for n in names if (each := source.cells(n).levels) is not None},
        "decimal": like.decimal,
        "point_is_likely": like.point_is_likely,
    }
    return pa.table(columns, metadata={_METADATA: orjson.dumps(facts)})


def _needs_twin(cells: Cells) -> bool:
    if kind_of(cells.values) == "list":
        return False
    implied = Cells(cells.values).written.cast(cells.written.type)
    return not pa.chunked_array(implied).equals(pa.chunked_array(cells.written))


def open_table(file: BinaryIO) -> Source:
    """A stored dataset as a source, which outlives its deletion while `file` stays open."""
    return StoredRows(file).whole


class StoredRows:
    """A dataset's rows, as a `whole` whose columns are read when used, or in batches."""

    def __init__(self, file: BinaryIO) -> None:
        with refusing_damage(_WHAT):
            self._table = ParquetTable(file)
            self._facts = orjson.loads((self._table.schema.metadata or {}).get(_METADATA, b"{}"))
            self.whole = _to_source(self._table, self._facts)

    def _twinned(self, names: Sequence[str]) -> list[str]:
        twins = set(self._facts.get("twins", ()))
        return [name for name in names if name in twins]

    def batches(self, names: Sequence[str], width: int = 0) -> Iterator[Source]:
        """All rows in order. Only `names` can be read. The caller adds `width` cells to a row."""
        # Without any column, a batch would not know its length.
        stored = [*(names or self.whole.names[:1]), *(_TWIN + n for n in self._twinned(names))]
        with refusing_damage(_WHAT):
            by_size = _BATCH_BYTES * self.whole.n_rows // (self._table.unpacked_bytes(stored) + 1)
            rows, done = min(_BATCH_ROWS, _BATCH_CELLS // (len(stored) + width), by_size), 0
            for batch in self._table.trusted_batches(stored, max(rows, 1)):
                yield replace(_to_source(batch, self._facts), first_row=done)
                done += batch.n_rows


def to_store(batch: Source, kept: Sequence[str], added: Mapping[str, Array]) -> Any:
    """A batch of a new dataset, in which the columns `kept` read just as they do in `batch`."""
    like = batch.cells(kept[0]) if kept else Cells(None)
    return _to_store(batch, kept, [n for n in kept if batch.cells(n).has_own_text], added, like)


def _to_source(table: ParquetTable | ParquetBatch, facts: Mapping[str, Any]) -> Source:
    # The limits were met when it was stored.
    stored = to_source(table, _WHAT, None)
    if not facts:
        # The first release stored lists as they came, and nothing about the columns.
        return replace(stored, loc=("dataset",))
    twins = {name: _TWIN + name for name in facts["twins"]}

    def read(names: Sequence[str]) -> list[Cells]:
        with refusing_damage(_WHAT):
            columns = list(zip(names, table.read_trusted(names), strict=True))
        found = [
            Cells(values, partial(stored.values, twins[name]) if name in twins else None)
            for name, values in columns
        ]
        for name, cells in zip(names, found, strict=True):
            cells.levels = facts.get("levels", {}).get(name)
            cells.decimal, cells.point_is_likely = facts["decimal"], facts["point_is_likely"]
        return found

    hidden = set(twins.values())
    return Source(
        [name for name in stored.names if name not in hidden],
        stored.n_rows,
        read,
        index=tuple(facts["index"]),
        categorical=tuple(facts["categorical"]),
        loc=("dataset",),
    )
