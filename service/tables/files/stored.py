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
from service.tables.files.cells import Array, Cells, kind_of
from service.tables.files.source import Source

_TWIN = "\0"
_METADATA = b"scorefold"


def write_table(source: Source, names: Sequence[str], file: BinaryIO) -> None:
    from pyarrow import parquet

    columns = {name: source.values(name) for name in names}
    for name in names:
        cells = source.cells(name)
        if kind_of(cells.values) not in ("text", "list"):
            implied = Cells(cells.values).written.cast(cells.written.type)
            if not pa.chunked_array(implied).equals(pa.chunked_array(cells.written)):
                columns[_TWIN + name] = cells.written
    first = source.cells(names[0])
    facts = {
        "index": source.index,
        "categorical": source.categorical,
        "decimal": first.decimal,
        "point_is_likely": first.point_is_likely,
    }
    table = pa.table(columns, metadata={_METADATA: orjson.dumps(facts)})
    parquet.write_table(table, file, compression="zstd", write_statistics=False)


def open_table(file: BinaryIO) -> Source:
    """`file` must stay open. The table then outlives its deletion."""
    from pyarrow import parquet

    stored = parquet.ParquetFile(file)
    facts = orjson.loads((stored.schema_arrow.metadata or {}).get(_METADATA, b"{}"))
    held = set(stored.schema_arrow.names)

    def twin(name: str) -> Array:
        return stored.read([_TWIN + name])[_TWIN + name]

    def read(names: Sequence[str]) -> list[Cells]:
        table = stored.read(list(names))
        found = dict(zip(table.column_names, table.columns, strict=True))
        columns = [Cells(found[n], partial(twin, n) if _TWIN + n in held else None) for n in names]
        for cells in columns:
            cells.decimal, cells.point_is_likely = (
                facts.get("decimal"),
                facts.get("point_is_likely", False),
            )
        return columns

    names = [name for name in stored.schema_arrow.names if not name.startswith(_TWIN)]
    index, categorical = (tuple(facts.get(fact, ())) for fact in ("index", "categorical"))
    rows = stored.metadata.num_rows
    return Source(names, rows, read, index=index, categorical=categorical, loc=("dataset",))
