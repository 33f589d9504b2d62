"""A caller's own out-of-fold predictions, assigned to the folds that they were made on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.folds.outcomes import Fold, classes_of
from scorefold.compute.metrics.rows import Predictions
from scorefold.errors import InvalidInputError, ScorefoldError, invalid, moved
from scorefold.tables.abstentions import find_answers
from scorefold.tables.columns import Column, Outputs
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.files.features import in_type_of
from scorefold.tables.labels import LabelColumn, read_labels
from scorefold.tables.numbers import check_length
from scorefold.tables.outputs import check_fields_fit_together, read_outputs
from scorefold.tables.predictions import PredictionTable, with_answers
from scorefold.tables.sampling import Sampling
from scorefold.tables.spelling import in_spelling_of, may_respell
from scorefold.tables.training import TrainingTable
from scorefold.wording import Location, Text, Words, show, show_some
from scorefold.workflows.experiments.fold_doubts import copied_repeats, sent_fold_by_fold
from scorefold.workflows.experiments.splitting import Splitting
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.cv import FoldedRows


@dataclass(frozen=True)
class External:
    """A caller's predictions as folds. `first` tells how the first repeat's were read."""

    folds: list[Fold]
    first: PredictionTable
    warnings: list[Notice]


def read_external(
    repeats: Sequence[Outputs],
    loc: Location,
    request: FoldedRows,
    table: TrainingTable,
    splitting: Splitting,
) -> External:
    _check_plan(repeats, loc, request, table, splitting)
    data, folds = table.data, []
    # Without their training rows, which under leave-one-out come to rows x rows.
    splits = [
        (s.repeat, s.fold, len(s.train), s.test, classes_of(data, s.train)) for s in splitting
    ]
    runs = (run for _, run in groupby(splits, lambda split: split[0]))
    tested, read = [np.sort(np.concatenate([split[3] for split in run])) for run in runs], []
    for repeat, given in enumerate(repeats):
        try:
            read.append(_read(given, tested[repeat], request, table))
        except InvalidInputError as error:
            raise _placed(error, loc, repeat if len(repeats) > 1 else None) from None
    rows = [each.predictions for each in read]
    if any(each.probabilities is None for each in rows):
        # Scores that happen to lie in [0, 1] in one repeat are no probabilities there either.
        rows = [replace(each, probabilities=None) for each in rows]
    if any(each.unranked for each in rows):
        # Or a score's mean would mix folds that rank all rows with folds that rank only some.
        rows = [replace(each, unranked=True) for each in rows]
    unseen = np.zeros(len(data.features.levels), np.intp)
    for repeat, fold, n_train, test, trained in splits:
        own, sides = (
            rows[repeat].take(tested[repeat].searchsorted(test)),
            (trained, classes_of(data, test)),
        )
        folds.append(Fold(repeat, fold, n_train, test, own, *sides, unseen, converged=True))
    tests = [tested[0].searchsorted(fold.test) for fold in folds if fold.repeat == 0]
    doubts = sent_fold_by_fold(rows[0], tests, loc) + copied_repeats(rows, loc)
    return External(folds, read[0], doubts)


def _placed(error: InvalidInputError, loc: Location, repeat: int | None) -> ScorefoldError:
    field, *steps = error.loc
    if field not in (*OUTPUTS, "threshold"):
        return error
    nested = [] if repeat is None or field == "threshold" else [repeat]
    return moved(error, (*loc, field, *nested, *steps))


def _check_plan(
    repeats: Sequence[Outputs],
    loc: Location,
    request: FoldedRows,
    table: TrainingTable,
    splitting: Splitting,
) -> None:
    if not repeats:
        cause: Text = Words("is needed by an `external` estimator, or else {y_score} or {y_proba}.")
        raise invalid(Code.MISSING_FIELD, (*loc, "y_pred"), cause)
    if len(repeats) != splitting.plan.repeats:
        if len(repeats) == len(table.y.codes):
            advice = Words("Give one value a row. Rows of probabilities go in {y_proba}.")
            raise invalid(Code.SHAPE_MISMATCH, loc, "has a list for each row's prediction.", advice)
        cause = f"has predictions for {len(repeats):,} of {splitting.plan.repeats:,} repeats."
        raise invalid(Code.LENGTH_MISMATCH, loc, cause, "Give one list, or column, for each.")
    if len(table.rows) < len(table.y.codes) and not splitting.plan.is_given:
        cause = (
            "has zeros, whose rows are left out first, so the folds are not those of /cv/splits."
        )
        remedy = "Leave those rows out everywhere, or use `predefined` folds."
        raise invalid(Code.CONFLICTING_FIELDS, ("sample_weight",), cause, remedy)
    labels = table.classes.labels
    is_evident = request.positive_label is not None or set(labels) in ({0, 1}, {-1, 1})
    takes_a_side = repeats[0].y_score is not None or repeats[0].threshold is not None
    if takes_a_side and len(labels) == 2 and not is_evident:
        needed = Words("is needed to tell which class a high score of the estimator means.")
        raise invalid(
            Code.MISSING_FIELD, ("positive_label",), needed, f"The classes are {show_some(labels)}."
        )


def _read(
    given: Outputs, tested: Ints, request: FoldedRows, table: TrainingTable
) -> PredictionTable:
    """One repeat's predictions on the `tested` rows. The other rows may hold anything."""
    # Margins still rank where a model's probabilities have reached 0 or 1.
    has_all = all(getattr(given, field) is not None for field in OUTPUTS)
    check_fields_fit_together(replace(given, y_score=None) if has_all else given)
    for field in OUTPUTS:
        if (column := getattr(given, field)) is not None:
            check_length((field,), column, len(table.y.codes), "y")
    rows, classes = table.rows[tested], table.classes
    try:
        own = given.take(rows)
        y_pred = None if own.y_pred is None else in_type_of(classes.labels, own.y_pred)
        found = None
        if request.abstain is not None:
            truth = np.array(classes.labels, object)[table.data.y[tested]]
            typed = replace(own, y_pred=y_pred)
            y_pred, found = find_answers(
                typed, request.abstain, set(classes.labels), truth, may_respell=may_respell(request)
            )
        labels, respelled = _labels(y_pred, table, request)
        answered = None if found is None else found.answered
        declared, sampling = request.labels is not None, Sampling(len(rows))
        read = read_outputs(own, labels, classes, sampling, answered, declared=declared)
        if has_all:
            unranked = replace(own, y_score=None)
            shares = read_outputs(unranked, labels, classes, sampling, answered, declared=declared)
            read = shares._replace(ranking=read.ranking, has_gaps=read.has_gaps or shares.has_gaps)
    except InvalidInputError as error:
        if len(error.loc) < 2 or error.loc[0] not in OUTPUTS:
            raise
        output, row, *steps = error.loc
        raise moved(error, (output, int(rows[int(row)]), *steps)) from None
    if read.predicted is None:
        cause = Words("is needed to cut a {y_score} that is not within [0, 1], or else {y_pred}.")
        raise invalid(Code.MISSING_FIELD, ("threshold",), cause, "For log-odds or margins, give 0.")
    predictions = Predictions(
        n_classes=len(classes),
        positive=classes.positive,
        true=table.data.y[tested],
        predicted=read.predicted,
        ranking=read.ranking,
        probabilities=read.probabilities,
    )
    scored = PredictionTable(
        classes,
        predictions,
        threshold=read.threshold,
        warnings=(*respelled, *read.warnings),
        given=own,
        misnamed=read.misnamed,
    )
    return with_answers(scored, request.abstain, found, has_gaps=read.has_gaps)


def _labels(
    y_pred: Column | None, table: TrainingTable, request: FoldedRows
) -> tuple[LabelColumn | None, list[Notice]]:
    if y_pred is None:
        return None, []
    known = table.classes.labels
    labels, respelled = in_spelling_of(known, read_labels("y_pred", y_pred), request)
    for label in labels.distinct:
        if label not in known:
            cause = f"is {show(label)}, but the classes are {show_some(known)}."
            remedy = Words("Give one of those. If it is no answer, {as_abstentions}.")
            raise invalid(Code.UNKNOWN_LABEL, labels.locate(label), cause, remedy)
    return labels, respelled
