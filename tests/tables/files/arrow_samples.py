"""Tables as pyarrow writes them."""

import io
from functools import partial

import pyarrow as pa
from pyarrow import parquet

from scorefold.settings import Settings
from scorefold.tables.files.reader import open_file
from scorefold_schemas.files import ReadOptions


def as_parquet(table, **options):
    parquet.write_table(pa.table(table), file := io.BytesIO(), **options)
    return file.getvalue()


def as_ipc(table, new=pa.ipc.new_file, rows=None, **options):
    table, file = pa.table(table), io.BytesIO()
    with new(file, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
    return file.getvalue()


# In parts of two rows, so that columns come in several chunks.
WRITERS = {
    "parquet": partial(as_parquet, row_group_size=2),
    "arrow": partial(as_ipc, rows=2, compression="zstd"),
    "arrow-stream": partial(as_ipc, new=pa.ipc.new_stream, rows=2),
}


def sparse_vector(size, indices, values):
    return {"type": 0, "size": size, "indices": indices, "values": values}


def opened(folder, content, **settings):
    (folder / "file").write_bytes(content)
    return open_file(folder / "file", ReadOptions(), Settings(**settings))
