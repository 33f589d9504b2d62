"""A scoring request's columns to encoded predictions."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from math import nan
from typing import Any, NamedTuple

import numpy as np

from api_schemas.base import Notice
from api_schemas.metrics import Abstention, ClassOptions, MetricsRequest, ModelOutputs
from service.compute.arrays import Bools, Floats, Ints, softmax
from service.compute.metrics.rows import Predictions, focus_class
from service.compute.naive_bayes.posterior import IMPOSSIBLE
from service.errors import invalid, no_effect, required, within
from service.limits import Limits
from service.notices import Worded
from service.tables.abstentions import (
    Answers,
    answer_doubts,
    find_answers,
    numbers_of,
    off_the_scale,
    stray_predictions,
)
from service.tables.class_names import classes_in, misplaced
from service.tables.columns import ClassForecasts, Columns, Outputs
from service.tables.doubts import disjoint_labels, label_doubts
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
from service.tables.sampling import Sampling, read_sampling
from service.wording import Location, Words, show_some

DEFAULT_THRESHOLD = 0.5
# How far a row of probabilities may be from summing to 1: silently, and at all.
_FLOAT_ERROR = 1e-4
_ROUNDING_ERROR = 0.05
ZERO_DIVISION = {"zero": 0.0, "one": 1.0, "skip": nan}
# By measured memory, so that the default `max_cells` stays under 1 GB.
_CELLS_A_ROW, _CELLS_A_SCORED_ROW = 3, 5
_OUTPUT_COLUMNS = ("y_pred", "y_score", "y_proba")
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
            for field in _OUTPUT_COLUMNS:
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


class Encoded(NamedTuple):
    predicted: Ints | None
    ranking: Floats | None
    probabilities: Floats | None
    threshold: float | None
    warnings: tuple[Notice, ...]
    misnamed: tuple[str, Label] | None
    has_gaps: bool


def read_outputs(
    given: Outputs,
    labels: LabelColumn | None,
    classes: Classes,
    sampling: Sampling,
    answered: Bools | None,
    *,
    declared: bool,
) -> Encoded:
    keep = sampling.keep
    predicted = None if labels is None else keep(classes.encode(labels))
    ranking = probabilities = threshold = misnamed = None
    warnings: tuple[Notice, ...] = ()
    if given.y_score is not None:
        sent = numbers_of(given.y_score, ("y_score",), answered)
        ranking, positive = keep(sent), _positive_of_two(classes)
        if given.y_score_of == "predicted":
            remedy = "The predicted class's probability lies in [0, 1]."
            refuse_where((sent < 0) | (sent > 1), sent, ("y_score",), "out_of_range", remedy)
            ranking = np.where(predicted == positive, ranking, 1 - ranking)
        probabilities = as_probabilities(ranking, positive)
    elif given.y_proba is not None:
        sent = numbers_of(given.y_proba, ("y_proba",), answered, len(classes))
        if given.y_proba_are == "logits":
            sent = softmax(sent)
        warnings = _check_probabilities(sent, classes)
        order, misnamed = _pair_by_name(given.y_proba.names, classes, declared=declared)
        probabilities = keep(sent if order is None else sent[:, order])
        focus = focus_class(len(classes), classes.positive)
        ranking = probabilities if focus is None else probabilities[:, focus]
    elif given.forecasts is not None:
        probabilities, ranking = map(keep, _over_classes(given.forecasts, classes))
    if labels is None:
        predicted, threshold = decide(
            ranking, probabilities, classes, given.threshold, are_narrow(given)
        )
    scores = given.y_proba if given.y_score is None else given.y_score
    has_gaps = False
    if answered is not None and scores is not None and not answered.all():
        # The confidence in no answer is no score of any class.
        has_gaps = given.y_score_of == "predicted" or bool(scores.lacking().any())
    return Encoded(predicted, ranking, probabilities, threshold, warnings, misnamed, has_gaps)


def _over_classes(given: ClassForecasts, classes: Classes) -> tuple[Floats, Floats]:
    """Probabilities and a ranking. A class that the model does not know is impossible."""
    places = list(map(classes.labels.index, given.labels))
    shape = (len(given.probabilities), len(classes))
    probabilities, odds = np.zeros(shape), np.full(shape, IMPOSSIBLE)
    probabilities[:, places], odds[:, places] = given.probabilities, given.log_odds
    focus = focus_class(len(classes), classes.positive)
    return probabilities, odds if focus is None else odds[:, focus]


def check_fields_fit_together(request: Outputs) -> None:
    if request.y_pred is None and request.y_score is None and request.y_proba is None:
        cause = Words("is needed, or else {y_score} or {y_proba}.")
        raise invalid("missing_field", ("y_pred",), cause)
    if request.y_score is not None and request.y_proba is not None:
        cause = Words("cannot go with {y_proba}.")
        raise invalid("conflicting_fields", ("y_score",), cause, "Send one.")
    if request.y_score_of is not None and request.y_score is None:
        raise no_effect(("y_score_of",), Words("without {y_score}"))
    if request.y_score_of == "predicted" and request.y_pred is None:
        cause = Words("is needed to tell which class each {y_score} is of.")
        raise invalid("missing_field", ("y_pred",), cause)
    if request.y_proba_are is not None and request.y_proba is None:
        raise no_effect(("y_proba_are",), Words("without {y_proba}"))
    if request.threshold is not None and request.y_pred is not None:
        raise no_effect(("threshold",), Words("beside {y_pred}, which already decides each row"))


def _positive_of_two(classes: Classes) -> int:
    listed = show_some(classes.labels)
    if len(classes) > 2:
        cause = f"ranks two classes, but there are {len(classes)}: {listed}."
        raise invalid("not_binary", ("y_score",), cause, Words("Send {y_proba} instead."))
    if classes.positive is None:
        needed = Words("is needed to tell which class a high {y_score} means.")
        raise invalid("missing_field", ("positive_label",), needed, f"The classes are {listed}.")
    if len(classes) < 2:
        cause = f"must name both classes, as the rows hold only {listed}."
        raise invalid("missing_field", ("labels",), cause)
    return classes.positive


def as_probabilities(scores: Floats, positive: int) -> Floats | None:
    if scores.min() < 0 or scores.max() > 1:
        return None
    probabilities = np.empty((len(scores), 2))
    probabilities[:, positive] = scores
    np.subtract(1, scores, out=probabilities[:, 1 - positive])
    return probabilities


def _check_probabilities(probabilities: Floats, classes: Classes) -> tuple[Notice, ...]:
    if probabilities.shape[1] != len(classes) or len(classes) < 2:
        listed = show_some(classes.labels)
        cause = f"has {probabilities.shape[1]} columns, but the classes are {listed}."
        remedy = Words("Send one column a class, two at least, and name the columns in {labels}.")
        raise invalid("shape_mismatch", ("y_proba",), cause, remedy)
    outside = (probabilities < 0) | (probabilities > 1)
    remedy = Words('Send a value in [0, 1], or set {y_proba_are} to "logits".')
    refuse_where(outside, probabilities, ("y_proba",), "out_of_range", remedy)
    sums = probabilities.sum(1)
    gaps = np.abs(sums - 1)
    if gaps.max() > _ROUNDING_ERROR:
        row = int((gaps > _ROUNDING_ERROR).argmax())
        cause = f"sums to {sums[row]:g}."
        raise invalid("out_of_range", ("y_proba", row), cause, "Each row must sum to 1.")
    if gaps.max() <= _FLOAT_ERROR:
        return ()
    row = int(gaps.argmax())
    total = f"{sums[row]:g}"
    words = Words("A row of {y_proba} sums to {n}, not 1. Rows were scored as sent.", n=total)
    return (Worded("unnormalised_probabilities", words),)


def _pair_by_name(
    names: list[str], classes: Classes, *, declared: bool
) -> tuple[list[int] | None, tuple[str, Label] | None]:
    """Each class's column. Where order rules, as with `declared` labels, one that it misplaces."""
    named = classes_in(names, classes.labels)
    if named is None:
        place = misplaced(names, classes.labels)
        return None, None if place is None else (names[place], classes.labels[place])
    if named == classes.labels:
        return None, None
    if not declared:
        return list(map(named.index, classes.labels)), None
    pairs = zip(names, named, classes.labels, strict=True)
    return None, next((name, taken) for name, meant, taken in pairs if meant != taken)


def are_narrow(given: Outputs) -> bool:
    """Whether the scores were computed in float32, and are used as they are."""
    scores = given.y_proba if given.y_score is None else given.y_score
    return scores is not None and scores.precision is np.float32 and given.y_proba_are != "logits"


def decide(
    ranking: Floats | None,
    probabilities: Floats | None,
    classes: Classes,
    threshold: float | None,
    narrow: bool | Bools,
) -> tuple[Ints | None, float | None]:
    """Predicted classes from scores, and the threshold that gave them."""
    if ranking is not None and len(classes) == 2 and classes.positive is not None:
        if threshold is None and probabilities is None:
            return None, None
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        # As in numpy, a float32 score meets the threshold that is rounded like it.
        with np.errstate(over="ignore"):
            cut = np.where(narrow, float(np.float32(threshold)), threshold)
        return ((ranking >= cut) == bool(classes.positive)).astype(np.intp), threshold
    if threshold is not None and len(classes) == 2:
        cause = Words("is needed to tell which class's probability {threshold} cuts.")
        remedy = f"The classes are {show_some(classes.labels)}."
        raise invalid("missing_field", ("positive_label",), cause, remedy)
    if threshold is not None:
        raise no_effect(("threshold",), "with more than two classes")
    return (None if probabilities is None else probabilities.argmax(1)), None
