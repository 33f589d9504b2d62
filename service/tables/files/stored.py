"""A table as the Parquet file of a dataset, and back.

A column whose text does not follow from its values, such as 1.10, has a twin with that text. What
else the file said of its columns is in the Parquet file's metadata.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import BinaryIO

import orjson

from service.deferred import pa
from service.tables.files.cells import Cells, kind_of
from service.tables.files.columnar import refusing_damage, to_source
from service.tables.files.parquet_table import ParquetTable
from service.tables.files.source import Source

_TWIN = "\0"
_METADATA = b"scorefold"


def write_table(source: Source, names: Sequence[str], file: BinaryIO) -> None:
    from pyarrow import parquet

    columns = {name: source.values(name) for name in names}
    twins = [n for n in names if _TWIN + n not in columns and _needs_twin(source.cells(n))]
    columns |= {_TWIN + name: source.cells(name).written for name in twins}
    first = source.cells(names[0])
    facts = {
        "twins": twins,
        "index": source.index,
        "categorical": source.categorical,
        "decimal": first.decimal,
        "point_is_likely": first.point_is_likely,
    }
    table = pa.table(columns, metadata={_METADATA: orjson.dumps(facts)})
    parquet.write_table(table, file, compression="zstd", write_statistics=False)


def _needs_twin(cells: Cells) -> bool:
    if kind_of(cells.values) == "list":
        return False
    implied = Cells(cells.values).written.cast(cells.written.type)
    return not pa.chunked_array(implied).equals(pa.chunked_array(cells.written))


def open_table(file: BinaryIO) -> Source:
    """`file` must stay open. The table then outlives its deletion."""
    what = "The dataset's file"
    with refusing_damage(what):
        table = ParquetTable(file)
        # The limits were met when it was stored.
        stored = to_source(table, what, None)
        facts = orjson.loads((table.schema.metadata or {}).get(_METADATA, b"{}"))
    twins = {name: _TWIN + name for name in facts.get("twins", ())}

    def read(names: Sequence[str]) -> list[Cells]:
        columns = [
            Cells(cells.values, partial(stored.values, twins[name])) if name in twins else cells
            for name, cells in zip(names, stored.read(names), strict=True)
        ]
        for cells in columns:
            cells.decimal = facts.get("decimal")
            cells.point_is_likely = facts.get("point_is_likely", False)
        return columns

    hidden = set(twins.values())
    return Source(
        [name for name in stored.names if name not in hidden],
        stored.n_rows,
        read,
        index=tuple(facts.get("index", stored.index)),
        categorical=tuple(facts.get("categorical", ())),
        loc=("dataset",),
    )
