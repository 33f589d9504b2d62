"""A scoring request's columns to encoded predictions."""

from dataclasses import dataclass

import numpy as np

from api_schemas.base import Notice
from api_schemas.metrics import MetricsRequest
from service.compute.arrays import Floats, Ints
from service.compute.metrics.evidence import Predictions, focus_class
from service.errors import invalid, no_effect, show_some
from service.settings import Settings
from service.tables.labels import Classes, find_classes, read_labels
from service.tables.numbers import (
    NUMBER_TYPES,
    check_amounts,
    check_length,
    read_matrix,
    read_numbers,
    read_weights,
    refuse_where,
)

DEFAULT_THRESHOLD = 0.5
# How far a row of probabilities may be from summing to 1: silently, and at all.
_FLOAT_ERROR = 1e-4
_ROUNDING_ERROR = 0.05
_ROW_FIELDS = ("y_true", "y_pred", "y_score", "y_proba", "sample_weight")


@dataclass(frozen=True)
class PredictionTable:
    classes: Classes
    predictions: Predictions
    threshold: float | None = None
    warnings: tuple[Notice, ...] = ()


def read_confusion_matrix(request: MetricsRequest, settings: Settings) -> tuple[Classes, Floats]:
    for field in (*_ROW_FIELDS, "threshold"):
        if getattr(request, field) is not None:
            raise no_effect((field,), "beside `confusion_matrix`, which stands in for the rows")
    if request.labels is None:
        raise invalid("missing_field", ("labels",), "is needed to name the matrix's classes.")
    classes = find_classes([], request.labels, request.positive_label, settings)
    matrix = read_matrix("confusion_matrix", request.confusion_matrix or [])
    if matrix.shape != (len(classes), len(classes)):
        raise invalid(
            "shape_mismatch",
            ("confusion_matrix",),
            f"is {matrix.shape[0]} x {matrix.shape[1]}, but `labels` lists {len(classes)} classes. "
            "Send one row and one column a class.",
        )
    check_amounts("confusion_matrix", matrix)
    return classes, matrix


def read_predictions(request: MetricsRequest, settings: Settings) -> PredictionTable:
    _check_fields_fit_together(request)
    columns = [read_labels("y_true", request.y_true or [])]
    n = len(columns[0].codes)
    for field in _ROW_FIELDS:
        if (values := getattr(request, field)) is not None:
            check_length((field,), values, n, "y_true")
    if request.y_pred is not None:
        columns.append(read_labels("y_pred", request.y_pred))
    weights = read_weights(request.sample_weight, n, "y_true")
    counted = None if weights is None or weights.all() else weights > 0
    rows = slice(None) if counted is None else counted

    # Columns of y_proba belong to classes by position, so there every row names a class.
    naming = counted if request.y_proba is None else None
    classes = find_classes(columns, request.labels, request.positive_label, settings, naming)

    ranking = probabilities = None
    warnings: tuple[Notice, ...] = ()
    if request.y_score is not None:
        ranking = read_numbers(("y_score",), request.y_score)[rows]
        probabilities = _as_probabilities(ranking, _positive_of_two(classes))
    elif request.y_proba is not None:
        probabilities = read_matrix("y_proba", request.y_proba)
        warnings = _check_probabilities(probabilities, classes)
        probabilities = probabilities[rows]
        focus = focus_class(len(classes), classes.positive)
        ranking = probabilities if focus is None else probabilities[:, focus]

    threshold = None
    predicted: Ints | None
    if request.y_pred is not None:
        predicted = classes.encode(columns[1])[rows]
    else:
        predicted, threshold = _decide(ranking, probabilities, classes, request.threshold)
    predictions = Predictions(
        n_classes=len(classes),
        true=classes.encode(columns[0])[rows],
        predicted=predicted,
        ranking=ranking,
        probabilities=probabilities,
        weights=None if weights is None else weights[rows],
        positive=classes.positive,
    )
    return PredictionTable(classes, predictions, threshold, warnings)


def _check_fields_fit_together(request: MetricsRequest) -> None:
    if request.y_true is None:
        raise invalid("missing_field", ("y_true",), "is needed, or else a `confusion_matrix`.")
    if request.y_pred is None and request.y_score is None and request.y_proba is None:
        raise invalid("missing_field", ("y_pred",), "is needed, or else `y_score` or `y_proba`.")
    if request.y_score is not None and request.y_proba is not None:
        raise invalid("conflicting_fields", ("y_score",), "cannot go with `y_proba`. Send one.")
    if request.y_score and isinstance(request.y_score[0], list):
        mend = "is a list. Send a number, or send rows of probabilities as `y_proba`."
        raise invalid("not_a_number", ("y_score", 0), mend)
    if request.y_proba and type(request.y_proba[0]) in NUMBER_TYPES:
        mend = "is a number. Send each row as a list, or send one number a row as `y_score`."
        raise invalid("not_a_row", ("y_proba", 0), mend)
    if request.threshold is not None and request.y_pred is not None:
        raise no_effect(("threshold",), "beside `y_pred`, which already decides each row")


def _positive_of_two(classes: Classes) -> int:
    listed = show_some(classes.labels)
    if len(classes) > 2:
        raise invalid(
            "not_binary",
            ("y_score",),
            f"ranks two classes, but there are {len(classes)}: {listed}. Send `y_proba` instead.",
        )
    if classes.positive is None:
        raise invalid(
            "missing_field",
            ("positive_label",),
            f"is needed to tell which class a high `y_score` means. The classes are {listed}.",
        )
    if len(classes) < 2:
        raise invalid(
            "missing_field", ("labels",), f"must name both classes, as the rows hold only {listed}."
        )
    return classes.positive


def _as_probabilities(scores: Floats, positive: int) -> Floats | None:
    if scores.min() < 0 or scores.max() > 1:
        return None
    return np.column_stack([1 - scores, scores] if positive == 1 else [scores, 1 - scores])


def _check_probabilities(probabilities: Floats, classes: Classes) -> tuple[Notice, ...]:
    if probabilities.shape[1] != len(classes) or len(classes) < 2:
        raise invalid(
            "shape_mismatch",
            ("y_proba",),
            f"has {probabilities.shape[1]} columns, but the classes are "
            f"{show_some(classes.labels)}. Send one column a class, two at least, and name "
            "the columns in `labels`.",
        )
    outside = (probabilities < 0) | (probabilities > 1)
    refuse_where(outside, probabilities, ("y_proba",), "out_of_range", "Send a value in [0, 1].")
    sums = probabilities.sum(1)
    gaps = np.abs(sums - 1)
    if gaps.max() > _ROUNDING_ERROR:
        row = int((gaps > _ROUNDING_ERROR).argmax())
        raise invalid(
            "out_of_range", ("y_proba", row), f"sums to {sums[row]:g}. Each row must sum to 1."
        )
    if gaps.max() <= _FLOAT_ERROR:
        return ()
    row = int(gaps.argmax())
    message = f"y_proba[{row}] sums to {sums[row]:g}, not 1. Rows were scored as sent."
    return (Notice(code="unnormalised_probabilities", message=message),)


def _decide(
    ranking: Floats | None, probabilities: Floats | None, classes: Classes, threshold: float | None
) -> tuple[Ints | None, float | None]:
    """Predicted classes from scores, and the threshold that gave them."""
    if ranking is not None and len(classes) == 2 and classes.positive is not None:
        if threshold is None and probabilities is None:
            return None, None
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        return np.where(ranking >= threshold, classes.positive, 1 - classes.positive), threshold
    if threshold is not None and len(classes) == 2:
        raise invalid(
            "missing_field",
            ("positive_label",),
            "is needed to tell which class's probability `threshold` cuts. "
            f"The classes are {show_some(classes.labels)}.",
        )
    if threshold is not None:
        raise no_effect(("threshold",), "with more than two classes")
    return (None if probabilities is None else probabilities.argmax(1)), None
