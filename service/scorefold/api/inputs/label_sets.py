"""0/1 indicator matrices, which scikit-learn has for sets of labels, as lists of labels."""

from typing import Any

import numpy as np

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.arrays import plain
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
    marks = np.column_stack([np.asarray(each) for each in columns_of(matrix, place).values()])
    if marks.shape[1] != len(labels):
        message = f"{place}: has {marks.shape[1]} columns, but there are {len(labels)} labels."
        raise RefusedError(message, Code.SHAPE_MISMATCH)
    if not np.isin(marks, (0, 1)).all():
        message = f"{place}: is a matrix, but not of 0 and 1. Pass that, or lists of labels."
        raise RefusedError(message, Code.INVALID_LABEL)
    offsets = np.append(0, np.count_nonzero(marks, axis=1).cumsum())
    items = pa.array(labels).take(marks.nonzero()[1])
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, items)])
