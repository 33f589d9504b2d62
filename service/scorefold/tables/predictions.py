"""A scoring request's columns to encoded predictions."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats
from scorefold.compute.metrics.rows import Predictions
from scorefold.errors import InvalidInputError, invalid, no_effect, required, within
from scorefold.limits import Limits
from scorefold.notices import Doubt, settle
from scorefold.tables.abstentions import (
    Answers,
    answer_doubts,
    find_answers,
    off_the_scale,
    stray_predictions,
)
from scorefold.tables.columns import Columns, Outputs
from scorefold.tables.costs import read_costs
from scorefold.tables.doubts import label_doubts
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.extra_scores import extra_scores_of
from scorefold.tables.labels import (
    Classes,
    Label,
    LabelColumn,
    complete,
    find_classes,
    positions_of,
    read_labels,
)
from scorefold.tables.lists import ListColumn
from scorefold.tables.numbers import (
    LARGEST_EXACT_INTEGER,
    check_amounts,
    check_length,
    read_matrix,
    refuse_where,
)
from scorefold.tables.outputs import check_fields_fit_together, read_outputs
from scorefold.tables.prevalence import at_prevalence
from scorefold.tables.sampling import Sampling, read_sampling
from scorefold.tables.spelling import (
    by_form,
    find_spellings,
    in_spelling_of,
    may_respell,
    respell,
    respelled,
)
from scorefold.wording import Location, Words
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import Abstention, ClassOptions, MetricsRequest, ModelOutputs

ZERO_DIVISION = {"zero": 0.0, "one": 1.0, "skip": nan}
# By measured memory, so that the default `max_cells` stays under 1 GB.
_CELLS_A_ROW, _CELLS_A_SCORED_ROW = 3, 5
_OUTPUT_FIELDS = tuple(ModelOutputs.model_fields)
_NEED_ROWS = ("y_true", *_OUTPUT_FIELDS, "sample_weight", "groups", "slices", "top_k", "missing")
_NEED_ROWS += ("abstain", "worst_rows", "ids", "ignore_labels", "prevalence", "strata", "fairness")
_NO_SAMPLING = Sampling(0)
# How often a label is predicted, in a table of which the columns hold only some rows.
RowsOf = Counter[Label]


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
    # Whether the caller listed the classes, and whether a predicted one is never true.
    are_listed: bool = False
    has_strays: bool = False
    # The class that each other spelling among the predictions was read as.
    spellings: Mapping[Label, Label] = field(default_factory=dict)
    # Those of the `warnings` that are about the classes, which all candidates share.
    about_classes: tuple[Notice, ...] = ()


def read_request(
    request: MetricsRequest, columns: Columns, limits: Limits, rows_of: RowsOf | None = None
) -> PredictionTable:
    if request.confusion_matrix is not None:
        return _read_confusion_matrix(request, limits)
    if columns.truth is None:
        raise invalid(Code.MISSING_FIELD, ("y_true",), "is needed, or else a `confusion_matrix`.")
    return read_predictions(columns, request, limits, request.top_k, rows_of)[0]


def _read_confusion_matrix(request: MetricsRequest, limits: Limits) -> PredictionTable:
    for name in _NEED_ROWS:
        if getattr(request, name) is not None:
            raise no_effect((name,), "beside `confusion_matrix`, which stands in for the rows")
    if request.labels is None:
        raise invalid(Code.MISSING_FIELD, ("labels",), "is needed to name the matrix's classes.")
    classes = find_classes([], request.labels, request.positive_label, limits)
    matrix = read_matrix("confusion_matrix", request.confusion_matrix or [])
    if matrix.shape != (len(classes), len(classes)):
        size = f"{matrix.shape[0]} x {matrix.shape[1]}"
        cause = Words("is {size}, but {labels} lists {n} classes.", size=size, n=len(classes))
        remedy = "Give one row and one column a class."
        raise invalid(Code.SHAPE_MISMATCH, ("confusion_matrix",), cause, remedy)
    check_amounts("confusion_matrix", matrix)
    if request.confidence is not None or any(
        gate.on_interval or gate.only_if_significant for gate in request.gates or ()
    ):
        uncounted = (matrix != matrix.round()) | (matrix > LARGEST_EXACT_INTEGER / matrix.size)
        mend = "Intervals need counts of rows: whole numbers, small enough to be exact."
        refuse_where(uncounted, matrix, ("confusion_matrix",), Code.OUT_OF_RANGE, mend)
    true, predicted = matrix.nonzero()
    rows = _to_rows(classes, request, true=true, predicted=predicted, repeats=matrix[matrix > 0])
    if request.costs is not None:
        rows = replace(rows, costs=read_costs(request.costs, classes, None, Sampling(len(rows))))
    doubts = (*label_doubts(classes.labels, classes.labels), *_doubt_rates(matrix))
    return PredictionTable(
        classes, rows, zero_division=request.zero_division or "zero", warnings=doubts
    )


def _doubt_rates(matrix: Floats) -> list[Notice]:
    """Doubts a matrix that was normalised by row or column, and so lost its classes' sizes."""
    if (matrix == matrix.round()).all():
        return []
    for side, sums in (("row", matrix.sum(1)), ("column", matrix.sum(0))):
        for whole in (1, 100):
            # As if each cell had been rounded to two decimals, or a percentage to one.
            rounding = min(len(matrix), 10) * (0.0051 if whole == 1 else 0.051)
            if np.count_nonzero(sums) > 1 and np.abs(sums[sums > 0] - whole).max() <= rounding:
                words = Words(
                    "Each {side} of `confusion_matrix` sums to {whole}, so it seems to hold rates. "
                    "Most scores need the sizes of the classes: give the counts.",
                    side=side,
                    whole=whole,
                )
                return [Doubt(Code.FRACTIONAL_COUNTS, words, ("confusion_matrix",))]
    return []


def _to_rows(classes: Classes, options: ClassOptions, **columns: Any) -> Predictions:
    if getattr(options, "ordinal", None):
        columns["positions"] = positions_of(classes, declared=options.labels is not None)
    return Predictions(
        n_classes=len(classes),
        positive=classes.positive,
        zero_division=ZERO_DIVISION[options.zero_division or "zero"],
        beta=options.beta,
        extra=extra_scores_of(options),
        **columns,
    )


def read_predictions(
    columns: Columns,
    options: ClassOptions,
    limits: Limits,
    top_k: int | None = None,
    rows_of: RowsOf | None = None,
    prevalence: float | None = None,
) -> list[PredictionTable]:
    """A table for each candidate, or else for the one model. All share their classes."""
    y_true = required(columns.truth, "y_true")
    outputs: dict[Location, Outputs] = {(): columns.outputs}
    if columns.candidates is not None:
        outputs = {("candidates", index): each for index, each in enumerate(columns.candidates)}
    scored = any(given.y_score is not None for given in outputs.values())
    limits.check_rows(len(y_true), _CELLS_A_SCORED_ROW if scored else _CELLS_A_ROW)
    truth, about_truth = in_spelling_of(options.labels, read_labels("y_true", y_true), options)
    sampling = read_sampling(columns, len(y_true))
    # Columns of y_proba belong to classes by position, so there every row names a class.
    has_stored = any(given.forecasts is not None for given in outputs.values())
    has_columns = has_stored or any(given.y_proba is not None for given in outputs.values())
    naming = None if has_columns else sampling.counted
    abstain = getattr(options, "abstain", None)
    known = _known(truth, options, naming) if abstain or str in truth.types else set()
    said = {
        place: _read_labels(place, given, truth, known, options) for place, given in outputs.items()
    }
    modelled = [column for each in said.values() for column in each.columns()]
    classes = find_classes(
        [truth, *modelled], options.labels, options.positive_label, limits, naming
    )
    if top_k is not None and not has_columns:
        raise no_effect(("top_k",), Words("without {y_proba}"))
    if top_k is not None and top_k > len(classes):
        cause = f"is {top_k:,}, but there are {len(classes)} classes."
        raise invalid(Code.OUT_OF_RANGE, ("top_k",), cause, "Give a smaller number.")

    n_rows = len(y_true) if rows_of is None else rows_of.total()
    predicted = {label for column in modelled for label in column.distinct}
    doubt = partial(
        label_doubts,
        classes.labels,
        options.labels,
        rows=n_rows or inf,
        abstains=abstain is not None,
    )
    true, are_listed = sampling.keep(classes.encode(truth)), options.labels is not None
    if (prevalence := prevalence or vars(options).get("prevalence")) is not None:
        sampling = at_prevalence(sampling, true, classes, prevalence)
    has_proba = any(given.y_proba is not None for given in outputs.values())
    shared = (*about_truth, *doubt(predicted=classes.labels if has_proba else predicted))
    asked = vars(options).get("costs")
    costs = None if asked is None else read_costs(asked, classes, columns, sampling)
    tables = []
    for place, (given, labels, found, spellings) in said.items():
        answered = None if found is None else found.answered
        try:
            with within(place, _OUTPUT_FIELDS) if place else nullcontext():
                read = read_outputs(given, labels, classes, sampling, answered, declared=are_listed)
        except InvalidInputError as error:
            # A class that is none explains why the scores do not fit the classes.
            if error.code in (Code.NOT_BINARY, Code.SHAPE_MISMATCH):
                is_binary = error.code == Code.NOT_BINARY and -1 not in predicted
                settle(doubt(predicted=predicted, is_binary=is_binary), options.as_is)
            raise
        rows = _to_rows(
            classes,
            options,
            true=true,
            predicted=read.predicted,
            ranking=read.ranking,
            probabilities=read.probabilities,
            weights=sampling.weights,
            groups=sampling.groups,
            strata=sampling.strata,
            design=sampling.design,
            top_k=top_k,
            costs=costs,
        )
        warnings = [*shared, *respelled(spellings), *read.warnings]
        if labels is not None and not are_listed:
            count = labels.count if rows_of is None else partial(rows_as, rows_of, spellings)
            strays = stray_predictions(truth.distinct, labels.distinct, count, n_rows)
            if rows.positions is not None:
                far = off_the_scale(truth.occurring(naming), labels.occurring(naming))
                strays = far if not strays or any(isinstance(w, Doubt) for w in far) else strays
            warnings += strays
        table = PredictionTable(
            classes,
            rows,
            sampling,
            options.zero_division or "zero",
            read.threshold,
            tuple(warnings),
            given,
            read.misnamed,
            are_listed=are_listed,
            has_strays=labels is not None and not set(labels.distinct) <= set(truth.distinct),
            spellings=spellings,
            about_classes=shared,
        )
        tables.append(with_answers(table, abstain, found, has_gaps=read.has_gaps))
    return tables


def rows_as(rows_of: RowsOf, spellings: Mapping[Label, Label], label: Label) -> int:
    """How often `label` is predicted, in any of its `spellings`."""
    return rows_of[label] + sum(rows_of[sent] for sent, to in spellings.items() if to == label)


class _Said(NamedTuple):
    """A model's outputs, with its labels in the spelling of the classes."""

    given: Outputs
    labels: LabelColumn | None
    answers: Answers | None
    spellings: dict[Label, Label]

    def columns(self) -> Iterator[LabelColumn]:
        if self.labels is not None:
            yield self.labels
        if self.given.forecasts is not None:
            yield read_labels("model", ListColumn(self.given.forecasts.labels))


def _read_labels(
    place: Location, given: Outputs, truth: LabelColumn, known: set[Label], options: ClassOptions
) -> _Said:
    with within(place) if place else nullcontext():
        check_fields_fit_together(given)
        for name in OUTPUTS:
            if (values := getattr(given, name)) is not None:
                check_length((name,), values, len(truth.codes), "y_true")
    y_pred, answers, stored, respells = given.y_pred, None, given.forecasts, may_respell(options)
    # A stored model may well have two classes that differ only in case.
    respells &= stored is None or all(len(each) == 1 for each in by_form(stored.labels).values())
    with within(place, _OUTPUT_FIELDS) if place else nullcontext():
        if (abstain := getattr(options, "abstain", None)) is not None:
            # Each row's own truth stands in, which adds no class.
            own = np.array(truth.distinct, object)[truth.codes]
            y_pred, answers = find_answers(given, abstain, known, own, may_respell=respells)
        labels = None if y_pred is None else read_labels("y_pred", y_pred, parent=place)
    if not respells or str not in truth.types:
        return _Said(given, labels, answers, {})
    sent = {*(labels.distinct if labels else ()), *(stored.labels if stored else ())}
    spellings = find_spellings(sent, known)
    if stored is not None:
        own_labels = [spellings.get(label, label) for label in stored.labels]
        given = replace(given, forecasts=replace(stored, labels=own_labels))
    return _Said(given, labels and respell(labels, spellings), answers, spellings)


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
        warnings.append(Notice(code=Code.UNRANKED_ROWS, message=message))
    return replace(
        table,
        predictions=replace(
            table.predictions, answered=answered, skip=skip, unranked=skip or has_gaps
        ),
        warnings=tuple(warnings),
        non_answers=found.commonest(table.sampling.counted),
    )
