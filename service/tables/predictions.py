"""A scoring request's columns to encoded predictions."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from math import nan
from typing import Any

import numpy as np

from api_schemas.base import Notice
from api_schemas.metrics import Abstention, ClassOptions, MetricsRequest, ModelOutputs
from service.compute.arrays import Bools
from service.compute.metrics.rows import Predictions
from service.errors import invalid, no_effect, required, within
from service.limits import Limits
from service.tables.abstentions import (
    Answers,
    answer_doubts,
    find_answers,
    off_the_scale,
    stray_predictions,
)
from service.tables.columns import Columns, Outputs
from service.tables.doubts import disjoint_labels, label_doubts
from service.tables.externals import OUTPUTS
from service.tables.labels import (
    Classes,
    Label,
    LabelColumn,
    complete,
    find_classes,
    positions_of,
    read_labels,
)
from service.tables.lists import ListColumn
from service.tables.numbers import (
    LARGEST_EXACT_INTEGER,
    check_amounts,
    check_length,
    read_matrix,
    refuse_where,
)
from service.tables.outputs import check_fields_fit_together, read_outputs
from service.tables.sampling import Sampling, read_sampling
from service.wording import Location, Words

ZERO_DIVISION = {"zero": 0.0, "one": 1.0, "skip": nan}
# By measured memory, so that the default `max_cells` stays under 1 GB.
_CELLS_A_ROW, _CELLS_A_SCORED_ROW = 3, 5
_OUTPUT_FIELDS = tuple(ModelOutputs.model_fields)
_NEED_ROWS = ("y_true", *_OUTPUT_FIELDS, "sample_weight", "groups", "slices", "top_k", "missing")
_NEED_ROWS += ("abstain", "worst_rows", "ids")
_NO_SAMPLING = Sampling(0)
# How often a label is predicted, in a table of which the columns hold only some rows.
RowsOf = Callable[[Label], int]


@dataclass(frozen=True)
class PredictionTable:
    classes: Classes
    predictions: Predictions
    sampling: Sampling = _NO_SAMPLING
    zero_division: str = "zero"
    threshold: float | None = None
    warnings: tuple[Notice, ...] = ()
    # What the caller sent, and a column there that was taken for another class than it names.
    given: Outputs | None = None
    misnamed: tuple[str, Label] | None = None
    non_answers: list[tuple[Any, int]] | None = None


def read_request(
    request: MetricsRequest, columns: Columns, limits: Limits, rows_of: RowsOf | None = None
) -> PredictionTable:
    if request.confusion_matrix is not None:
        return _read_confusion_matrix(request, limits)
    if columns.truth is None:
        raise invalid("missing_field", ("y_true",), "is needed, or else a `confusion_matrix`.")
    return read_predictions(columns, request, limits, request.top_k, rows_of)[0]


def _read_confusion_matrix(request: MetricsRequest, limits: Limits) -> PredictionTable:
    for field in _NEED_ROWS:
        if getattr(request, field) is not None:
            raise no_effect((field,), "beside `confusion_matrix`, which stands in for the rows")
    if request.labels is None:
        raise invalid("missing_field", ("labels",), "is needed to name the matrix's classes.")
    classes = find_classes([], request.labels, request.positive_label, limits)
    matrix = read_matrix("confusion_matrix", request.confusion_matrix or [])
    if matrix.shape != (len(classes), len(classes)):
        size = f"{matrix.shape[0]} x {matrix.shape[1]}"
        cause = Words("is {size}, but {labels} lists {n} classes.", size=size, n=len(classes))
        remedy = "Send one row and one column a class."
        raise invalid("shape_mismatch", ("confusion_matrix",), cause, remedy)
    check_amounts("confusion_matrix", matrix)
    if request.confidence is not None or any(
        gate.on_interval or gate.only_if_significant for gate in request.gates or ()
    ):
        uncounted = (matrix != matrix.round()) | (matrix > LARGEST_EXACT_INTEGER / matrix.size)
        mend = "Intervals need counts of rows: whole numbers, small enough to be exact."
        refuse_where(uncounted, matrix, ("confusion_matrix",), "out_of_range", mend)
    true, predicted = matrix.nonzero()
    rows = _to_rows(classes, request, true=true, predicted=predicted, repeats=matrix[matrix > 0])
    convention, doubts = request.zero_division or "zero", tuple(label_doubts(classes.labels))
    return PredictionTable(classes, rows, zero_division=convention, warnings=doubts)


def _to_rows(classes: Classes, options: ClassOptions, **columns: Any) -> Predictions:
    if getattr(options, "ordinal", None):
        columns["positions"] = positions_of(classes, declared=options.labels is not None)
    return Predictions(
        n_classes=len(classes),
        positive=classes.positive,
        zero_division=ZERO_DIVISION[options.zero_division or "zero"],
        beta=options.beta,
        **columns,
    )


def read_predictions(
    columns: Columns,
    options: ClassOptions,
    limits: Limits,
    top_k: int | None = None,
    rows_of: RowsOf | None = None,
) -> list[PredictionTable]:
    """A table for each candidate, or else for the one model. All share their classes."""
    y_true = required(columns.truth, "y_true")
    outputs: dict[Location, Outputs] = {(): columns.outputs}
    if columns.candidates is not None:
        outputs = {("candidates", index): each for index, each in enumerate(columns.candidates)}
    scored = any(given.y_score is not None for given in outputs.values())
    limits.check_rows(len(y_true), _CELLS_A_SCORED_ROW if scored else _CELLS_A_ROW)
    truth, predicted = read_labels("y_true", y_true), {}
    sampling = read_sampling(columns, len(y_true))
    # Columns of y_proba belong to classes by position, so there every row names a class.
    stored = [given.forecasts for given in outputs.values() if given.forecasts is not None]
    has_columns = bool(stored) or any(given.y_proba is not None for given in outputs.values())
    naming = None if has_columns else sampling.counted
    abstain, answers = getattr(options, "abstain", None), dict[Location, Answers]()
    for place, given in outputs.items():
        with within(place) if place else nullcontext():
            check_fields_fit_together(given)
            for field in OUTPUTS:
                if (values := getattr(given, field)) is not None:
                    check_length((field,), values, len(y_true), "y_true")
        y_pred = given.y_pred
        with within(place, _OUTPUT_FIELDS) if place else nullcontext():
            if abstain is not None:
                # Each row's own truth stands in, which adds no class.
                own = np.array(truth.distinct, object)[truth.codes]
                known = _known(truth, options, naming)
                y_pred, answers[place] = find_answers(given, abstain, known, own)
            if y_pred is not None:
                predicted[place] = read_labels("y_pred", y_pred, parent=place)

    labelled = [truth, *predicted.values()]
    labelled += [read_labels("model", ListColumn(each.labels)) for each in stored]
    classes = find_classes(labelled, options.labels, options.positive_label, limits, naming)
    if top_k is not None and not has_columns:
        raise no_effect(("top_k",), Words("without {y_proba}"))
    if top_k is not None and top_k > len(classes):
        cause = f"is {top_k:,}, but there are {len(classes)} classes."
        raise invalid("out_of_range", ("top_k",), cause, "Send a smaller number.")

    true, tables = sampling.keep(classes.encode(truth)), []
    doubts = label_doubts(classes.labels)
    for place, given in outputs.items():
        labels, found = predicted.get(place), answers.get(place)
        answered = None if found is None else found.answered
        with within(place, _OUTPUT_FIELDS) if place else nullcontext():
            read = read_outputs(
                given, labels, classes, sampling, answered, declared=options.labels is not None
            )
        rows = _to_rows(
            classes,
            options,
            true=true,
            predicted=read.predicted,
            ranking=read.ranking,
            probabilities=read.probabilities,
            weights=sampling.weights,
            groups=sampling.groups,
            top_k=top_k,
        )
        convention, warnings = options.zero_division or "zero", (*doubts, *read.warnings)
        if found is None and labels is not None:
            warnings += tuple(disjoint_labels(truth.distinct, labels.distinct))
        if labels is not None and options.labels is None:
            strays = stray_predictions(truth.distinct, labels.distinct, rows_of or labels.count)
            if rows.positions is not None and not strays:
                strays = off_the_scale(truth.occurring(naming), labels.occurring(naming))
            warnings += tuple(strays)
        table = PredictionTable(
            classes, rows, sampling, convention, read.threshold, warnings, given, read.misnamed
        )
        tables.append(with_answers(table, abstain, found, has_gaps=read.has_gaps))
    return tables


def _known(truth: LabelColumn, options: ClassOptions, rows: Bools | None) -> set[Label]:
    """The classes, as far as they are known before any prediction is read."""
    if options.labels is not None:
        return set(read_labels("labels", ListColumn(options.labels)).distinct)
    seen, positive = set(truth.occurring(rows)), options.positive_label
    if isinstance(positive, Label) and isinstance(positive, str) == (str in truth.types):
        seen.add(positive)
    return set(complete(seen, None))


def with_answers(
    table: PredictionTable, abstain: Abstention | None, found: Answers | None, *, has_gaps: bool
) -> PredictionTable:
    """Marks the rows without an answer. With `has_gaps`, some of them lack their scores too."""
    if abstain is None or found is None:
        return table
    skip, answered = abstain.count_as == "skip", table.sampling.keep(found.answered)
    warnings = [*table.warnings, *answer_doubts(found, table.classes.labels)]
    if has_gaps and not skip:
        message = (
            "Some rows without an answer have no scores either, so the scores of ranking and "
            "probability cover only the answered rows."
        )
        warnings.append(Notice(code="unranked_rows", message=message))
    return replace(
        table,
        predictions=replace(
            table.predictions, answered=answered, skip=skip, unranked=skip or has_gaps
        ),
        warnings=tuple(warnings),
        non_answers=found.commonest(table.sampling.counted),
    )
