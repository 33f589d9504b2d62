"""A dataset's rows, as a file to download."""

from collections.abc import Iterator
from itertools import chain

from service.context import Context
from service.deferred import pa
from service.tables.files.stored import StoredRows
from service.tables.files.writing import PIECES, spelled


def download(dataset_id: str, form: str, context: Context) -> Iterator[bytes]:
    """The first piece is made at once, so that a fault is raised before any of the answer goes."""
    pieces = _pieces(dataset_id, form, context)
    return chain([next(pieces)], pieces)


def _pieces(dataset_id: str, form: str, context: Context) -> Iterator[bytes]:
    with context.datasets.open(dataset_id) as file:
        rows = StoredRows(file)
        names = rows.whole.names
        read = spelled if form == "csv" else lambda cells: cells.values
        yield from PIECES[form](
            pa.table({name: batch.values(name, read) for name in names})
            for batch in rows.batches(names)
        )
