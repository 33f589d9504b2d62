"""Lists of labels to sparse 0/1 matrices."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.deferred import sparse
from scorefold.errors import InvalidInputError, invalid, moved
from scorefold.limits import Limits
from scorefold.tables.columns import Column
from scorefold.tables.labels import Classes, LabelColumn, find_classes, read_labels
from scorefold.tables.sampling import Sampling
from scorefold.tables.spelling import in_spelling_of
from scorefold.wording import Words
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.multilabel import MultilabelRequest


@contextmanager
def _located_by_row(starts: dict[str, Ints]) -> Iterator[None]:
    """Labels are read as one flat column; an error should still name the row and the place."""
    try:
        yield
    except InvalidInputError as error:
        if len(error.loc) != 2 or error.loc[0] not in starts:
            raise
        field, flat = str(error.loc[0]), int(error.loc[1])
        row = int(starts[field].searchsorted(flat, "right")) - 1
        raise moved(error, (field, row, flat - int(starts[field][row]))) from None


def read_label_sets(
    fields: dict[str, Column], request: MultilabelRequest, sampling: Sampling, limits: Limits
) -> tuple[Classes, list[sparse.csr_array], list[Notice]]:
    """The labels, a matrix (counted rows, labels) for each field, and any warnings."""
    starts, items, labels, warnings = {}, {}, request.labels, list[Notice]()
    for field, rows in fields.items():
        lengths, items[field] = rows.flatten(field)
        starts[field] = np.append(0, lengths.cumsum())
    with _located_by_row(starts):
        columns = {field: read_labels(field, each) for field, each in items.items() if len(each)}
        if not columns and labels is None:
            remedy = Words("List them in {labels}.")
            raise invalid(Code.EMPTY_INPUT, ("y_true",), "holds no label.", remedy)
        known = labels
        for field, column in columns.items():
            columns[field], said = in_spelling_of(known, column, request)
            known, warnings = known or column.distinct, warnings + said
        found = find_classes(list(columns.values()), labels, None, limits, are_sets=True)
    everything = Classes(found.labels, None)
    matrices = [
        sampling.keep(_matrix(field, columns.get(field), starts[field], everything))
        for field in fields
    ]
    if labels is not None:
        return everything, matrices, warnings
    used = np.flatnonzero(sum(matrix.sum(0) for matrix in matrices))
    if len(used) == 0:
        raise invalid(Code.EMPTY_INPUT, ("y_true",), "holds no label in a row of weight above 0.")
    if len(used) == len(everything):
        return everything, matrices, warnings
    classes = Classes([found.labels[i] for i in used], None)
    return classes, [matrix[:, used] for matrix in matrices], warnings


def _matrix(
    field: str, column: LabelColumn | None, starts: Ints, classes: Classes
) -> sparse.csr_array:
    codes = np.empty(0, dtype=np.intp) if column is None else classes.encode(column)
    shape = (len(starts) - 1, len(classes))
    matrix = sparse.csr_array((np.ones(len(codes)), codes, starts.copy()), shape)
    matrix.sum_duplicates()
    if matrix.nnz < len(codes):
        row = int((np.diff(matrix.indptr) < np.diff(starts)).argmax())
        remedy = "List each of a row's labels once, by name; not as 0/1 indicators."
        raise invalid(Code.DUPLICATE_LABEL, (field, row), "repeats a label.", remedy)
    return matrix
