"""0/1 indicator matrices, which scikit-learn has for sets of labels, as lists of labels."""

from numbers import Real
from typing import Any

import numpy as np

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.arrays import as_numpy, flattened, plain
from scorefold.api.inputs.frames import columns_of, has_names
from scorefold.deferred import pa
from scorefold.tables.files.cells import Array
from scorefold_schemas.codes import Code


def is_matrix(values: Any) -> bool:
    return len(getattr(values, "shape", ())) == 2


def labels_of(matrix: Any, given: Any = None) -> list[Any]:
    """Each column's label: its name, or else the one `given` for its place, or else its place."""
    if has_names(matrix):
        return list(plain(getattr(matrix, "column_names", None) or matrix.columns))
    return list(range(matrix.shape[1]) if given is None else given)


def to_lists(labels: list[Any], matrix: Any, place: str) -> Array:
    offsets, places, marks = _nonzero(matrix, place)
    if (width := matrix.shape[1]) != len(labels):
        message = f"{place}: has {width} columns, but there are {len(labels)} labels."
        raise RefusedError(message, Code.SHAPE_MISMATCH)
    if not (marks == 1).all():
        message = f"{place}: is a matrix, but not of 0 and 1. Pass that, or lists of labels."
        raise RefusedError(message, Code.INVALID_LABEL)
    items = pa.array(labels).take(places)
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, items)])


def to_classes(labels: list[Any], frame: Any, place: str) -> Array:
    """Each row's one label, from a frame as `get_dummies` makes it."""
    return flattened(to_lists(labels, frame, place), place)


def _nonzero(matrix: Any, place: str) -> tuple[Any, Any, Any]:
    """Where each row's cells other than 0 start, their columns, and their values."""
    if hasattr(matrix, "tocsr"):
        rows = matrix.tocsr(copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return rows.indptr, rows.indices, rows.data
    if has_names(matrix):
        matrix = np.array([np.asarray(each) for each in columns_of(matrix, place).values()]).T
    cells = np.asarray(as_numpy(matrix)).ravel()
    if cells.dtype == object:
        # pandas' NA can be compared with nothing.
        cells = np.array([cell if isinstance(cell, Real | np.bool_) else np.nan for cell in cells])
    found = np.flatnonzero(cells != 0)
    offsets = found.searchsorted(np.arange(len(matrix) + 1) * matrix.shape[1])
    return offsets, found % matrix.shape[1], cells[found]
