"""A dataset's rows, as a file to download."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from scorefold.context import Context
from scorefold.deferred import pa
from scorefold.sources.links import linked_folder
from scorefold.tables.files.folder_rows import FolderRows
from scorefold.tables.files.stored import StoredRows
from scorefold.tables.files.writing import PIECES, spelled


@contextmanager
def opened_rows(dataset_id: str, context: Context) -> Iterator[StoredRows | FolderRows]:
    if (folder := linked_folder(dataset_id, context)) is not None:
        yield FolderRows(folder)
        return
    with context.datasets.open(dataset_id) as file:
        yield StoredRows(file)


def download(dataset_id: str, form: str, context: Context) -> Iterator[bytes]:
    """A dataset's bytes. The first piece is made at once, so that a fault precedes the answer."""
    pieces = _pieces(dataset_id, form, context)
    return chain([next(pieces)], pieces)


def _pieces(dataset_id: str, form: str, context: Context) -> Iterator[bytes]:
    with opened_rows(dataset_id, context) as rows:
        names = rows.whole.names
        read = spelled if form == "csv" else lambda cells: cells.values
        yield from PIECES[form](
            pa.table({name: batch.values(name, read) for name in names})
            for batch in rows.batches(names)
        )
