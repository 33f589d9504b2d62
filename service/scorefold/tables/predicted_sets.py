"""A request's sets of labels, and any scores for them, to encoded rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.rows import PredictedSets
from scorefold.deferred import sparse
from scorefold.errors import invalid, no_effect, required
from scorefold.limits import Limits
from scorefold.notices import Doubt, Worded
from scorefold.tables.class_names import classes_in, misplaced
from scorefold.tables.columns import Column, Columns, Matrix, Outputs
from scorefold.tables.label_sets import read_label_sets
from scorefold.tables.labels import Classes
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import check_length, check_not_empty
from scorefold.tables.outputs import DEFAULT_THRESHOLD, are_narrow
from scorefold.tables.predictions import ZERO_DIVISION
from scorefold.tables.sampling import Sampling, read_sampling
from scorefold.wording import Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.multilabel import MultilabelRequest

_CELLS_A_SCORE = 6


@dataclass(frozen=True)
class SetTable:
    classes: Classes
    predictions: PredictedSets
    sampling: Sampling
    threshold: float | None
    warnings: list[Notice]


def read_sets(request: MultilabelRequest, columns: Columns, limits: Limits) -> SetTable:
    y_true, given = required(columns.truth, "y_true"), columns.outputs
    check_not_empty("y_true", y_true)
    _check_outputs(given, len(y_true))
    if request.separator is not None and isinstance(y_true, ListColumn):
        raise no_effect(("separator",), "on lists, only on a table's text")
    sampling, y_score = read_sampling(columns, len(y_true)), cast("Matrix | None", given.y_score)
    fields = {"y_true": y_true} | ({} if given.y_pred is None else {"y_pred": given.y_pred})
    # Columns of scores belong to labels by position, so there every row names labels.
    naming = sampling if y_score is None else Sampling(len(y_true))
    classes, sets, warnings = read_label_sets(fields, request, naming, limits)
    ranking = threshold = None
    if y_score is not None:
        if request.labels is None and {*classes.labels} < {*y_score.names}:
            named = request.model_copy(update={"labels": sorted(y_score.names)})
            classes, sets, warnings = read_label_sets(fields, named, naming, limits)
        what = f"cells ({_CELLS_A_SCORE} x rows x labels)"
        limits.check("max_cells", _CELLS_A_SCORE * len(y_true) * len(classes), what, ("y_score",))
        ranking = sampling.keep(_by_label(y_score, classes))
        sets = list(map(sampling.keep, sets))
    if given.y_pred is None:
        assert ranking is not None
        threshold = _threshold(given.threshold, ranking)
        # As in numpy, a float32 score meets the threshold that is rounded like it.
        with np.errstate(over="ignore"):
            cut = float(np.float32(threshold)) if are_narrow(given) else threshold
        sets.append(sparse.csr_array(ranking >= cut).astype(np.float64))
    warnings += _doubt_indicators(request, classes, list(fields.values()), sets[: len(fields)])
    rows = PredictedSets(
        true=sets[0],
        predicted=sets[1],
        weights=sampling.weights,
        groups=sampling.groups,
        zero_division=ZERO_DIVISION[request.zero_division or "zero"],
        beta=request.beta,
    )
    return SetTable(classes, replace(rows, ranking=ranking), sampling, threshold, warnings)


def _check_outputs(given: Outputs, n_rows: int) -> None:
    if given.y_pred is None and given.y_score is None:
        raise invalid(Code.MISSING_FIELD, ("y_pred",), Words("is needed, or else {y_score}."))
    if given.threshold is not None and given.y_pred is not None:
        raise no_effect(("threshold",), Words("beside {y_pred}, which already decides each row"))
    for name in ("y_pred", "y_score"):
        if (column := getattr(given, name)) is not None:
            check_length((name,), column, n_rows, "y_true")


def _by_label(y_score: Matrix, classes: Classes) -> Floats:
    """Columns go by their names where each names a label, and otherwise by their order."""
    scores, names, labels = y_score.numbers(("y_score",)), y_score.names, classes.labels
    if scores.shape[1] != len(labels):
        cause = f"has {scores.shape[1]:,} columns, but the labels are {show_some(labels)}."
        remedy = Words("Give one column a label, and name the columns in {labels}.")
        raise invalid(Code.SHAPE_MISMATCH, ("y_score",), cause, remedy)
    if (named := classes_in(names, labels)) is not None:
        return scores[:, list(map(named.index, labels))]
    if (place := misplaced(names, labels)) is not None:
        cause = f"has the column {show(names[place])} in the place of {show(labels[place])}."
        remedy = Words("List the labels in the order of the columns, in {labels}.")
        raise invalid(Code.SHAPE_MISMATCH, ("y_score",), cause, remedy)
    return scores


def _threshold(given: float | None, scores: Floats) -> float:
    if given is None and (scores.min() < 0 or scores.max() > 1):
        cause = Words("is needed, as {y_score} is not within [0, 1].")
        remedy = Words("Give 0 for logits, or give {y_pred}.")
        raise invalid(Code.MISSING_FIELD, ("threshold",), cause, remedy)
    return DEFAULT_THRESHOLD if given is None else given


def _doubt_indicators(
    request: MultilabelRequest, classes: Classes, fields: list[Column], sets: list[Any]
) -> list[Notice]:
    """Wider indicator rows repeat a label, and are refused for that."""
    true, n_rows = sets[0], sets[0].shape[0]
    if set(classes.labels) != {0, 1} or true.nnz != 2 * n_rows:
        return []
    words = Words(
        "Every row of {y_true} holds both 0 and 1, as 0/1 indicators of two labels would. "
        "List each row's labels by name. If 0 and 1 are the names, list them in {labels}."
    )
    # Labels are listed in one order as a rule, while indicators come in both.
    is_mixed = len({row[0] for each in fields for row in each.cells() if row}) > 1
    is_doubt = request.labels is None and sets[-1].nnz == true.nnz and is_mixed
    return [(Doubt if is_doubt and n_rows > 1 else Worded)(Code.INDICATOR_ROWS, words)]
