"""A table as the Parquet file of a dataset, and back.

A column whose text does not follow from its values, such as 1.10, has a twin with that text. What
else the file said of its columns is in the Parquet file's metadata.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import orjson

from service.deferred import pa
from service.tables.files.cells import Cells, kind_of
from service.tables.files.formats.columnar import refusing_damage, to_source
from service.tables.files.formats.parquet_table import ParquetTable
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
    if not facts:
        # The first release stored lists as they came, and nothing about the columns.
        return replace(stored, loc=("dataset",))
    twins = {name: _TWIN + name for name in facts["twins"]}

    def read(names: Sequence[str]) -> list[Cells]:
        with refusing_damage(what):
            columns = list(zip(names, table.read_trusted(names), strict=True))
        found = [
            Cells(values, partial(stored.values, twins[name]) if name in twins else None)
            for name, values in columns
        ]
        for cells in found:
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
