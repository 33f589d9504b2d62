"""Scoring sets of labels."""

from dataclasses import replace
from functools import partial

import numpy as np

from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.ranking import ClassRankings
from scorefold.compute.metrics.rows import PredictedSets
from scorefold.compute.metrics.table import METRICS, score
from scorefold.context import Context
from scorefold.errors import no_effect
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.doubts import label_doubts
from scorefold.tables.labels import Classes
from scorefold.tables.predicted_sets import SetTable, read_sets
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.answers import or_null, to_interval, warn_of_classes, with_nulls
from scorefold.workflows.scoring.assessment import Assessor
from scorefold.workflows.scoring.coding_doubts import disjoint_labels
from scorefold.workflows.scoring.confidence import wants_intervals
from scorefold.workflows.scoring.metric_warnings import explain_label_sets
from scorefold.workflows.scoring.metrics import per_class
from scorefold.workflows.scoring.scored import Scored
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.multilabel import MultilabelRequest, MultilabelResponse

# By measured memory, so that the default `max_cells` stays under 1 GB.
_CELLS_A_ROW = 8
_CELLS_A_RESAMPLED_ROW = 48
_CELLS_A_LABEL = 4


def score_label_sets(
    request: MultilabelRequest, columns: Columns, context: Context
) -> MultilabelResponse:
    if columns.ids is not None:
        raise no_effect(("dataset", "ids"), "on sets of labels")
    table = read_sets(request, columns, context.limits)
    assessor = assessor_of_sets(request, columns, table, context.limits)
    return report_sets(request, table, assessor)


def assessor_of_sets(
    request: MultilabelRequest, columns: Columns, table: SetTable, limits: Limits, results: int = 1
) -> Assessor[PredictedSets]:
    """The limits are shared among as many `results` as the answer has."""
    classes, rows, sampling = table.classes, table.predictions, table.sampling
    true, predicted = rows.true, rows.predicted
    a_row = _CELLS_A_RESAMPLED_ROW if wants_intervals(request) else _CELLS_A_ROW
    cells = a_row * sampling.n_sent + _CELLS_A_LABEL * (true.nnz + predicted.nnz)
    what = f"cells ({a_row} a row, and {_CELLS_A_LABEL} for each label in it)"
    limits.check("max_cells", results * cells, what, ("y_true",))
    check_results(limits, classes.labels, results=results)
    if rows.ranking is not None and wants_intervals(request):
        what = "cells (8 x labels x labels, for the intervals of scores)"
        limits.check("max_cells", 8 * len(classes) ** 2, what, ("confidence",))
    scorer = partial(_score, classes)
    labels = classes.labels
    return Assessor(request, columns, rows, sampling, scorer, limits, labels, results=results)


def report_sets(
    request: MultilabelRequest, table: SetTable, assessor: Assessor[PredictedSets]
) -> MultilabelResponse:
    classes, rows = table.classes, table.predictions
    true, predicted = rows.true, rows.predicted
    answer = MultilabelResponse(
        n=len(rows),
        labels=classes.labels,
        threshold=table.threshold,
        zero_division=request.zero_division or "zero",
        scores=with_nulls(assessor.whole.scores),
        per_class=per_class(assessor.whole.evidence, classes),
        warnings=assessor.whole.warnings,
    )
    seen = [classes.decode(np.flatnonzero(np.bincount(sets.indices))) for sets in (true, predicted)]
    n_labelled = 0 if request.labels is not None else min(true.nnz, predicted.nnz, len(rows))
    n_labelled *= table.threshold is None
    answer.warnings += [
        *table.warnings,
        *label_doubts(classes.labels, request.labels, predicted=seen[1], are_sets=True),
        *disjoint_labels(seen[0], seen[1], n_labelled),
    ]
    assessor.fill(answer, answer.per_class)
    if (rankings := assessor.whole.evidence.rankings) is not None:
        _add_by_label(answer, rows, rankings)
    return answer


def _add_by_label(answer: MultilabelResponse, rows: PredictedSets, found: ClassRankings) -> None:
    """A label's intervals are those that a gate on it would get."""
    metrics = [METRICS["roc_auc"], METRICS["average_precision"]]
    for index, each in enumerate(answer.per_class):
        each.roc_auc = or_null(float(found.roc_auc[index]))
        each.average_precision = or_null(float(found.average_precision[index]))
        if answer.confidence is not None and each.support:
            own = replace(rows.against_the_rest(index), predicted=None)
            confidence = Confidence(**answer.confidence.model_dump())
            bounds = find_intervals(own, gather(own), metrics, confidence, per_class=False).scores
            each.intervals = (each.intervals or {}) | {n: to_interval(b) for n, b in bounds.items()}


def _score(classes: Classes, rows: PredictedSets) -> Scored:
    evidence = gather(rows)
    scores = score(evidence)
    warnings = explain_label_sets(scores, evidence, classes)
    if (rankings := evidence.rankings) is not None:
        fact = "is in no row of the truth, and is left out of the averages of ranking"
        warnings += warn_of_classes(Code.ABSENT_CLASS, classes, rankings.support == 0, fact)
        fact = "is in every row of the truth, and so has no ROC AUC to average"
        is_constant = np.isnan(rankings.roc_auc) & (rankings.support > 0)
        warnings += warn_of_classes(Code.UNDEFINED_SCORE, classes, is_constant, fact, "roc_auc")
    for rate, field, sets in (
        ("precision", "y_pred", rows.predicted),
        ("recall", "y_true", rows.true),
    ):
        if empty := np.count_nonzero(np.diff(sets.indptr) == 0):
            message = (
                f"{empty:,} rows of {field} hold no label, so their {rate} is 0/0 "
                "(see `zero_division`)."
            )
            warnings.append(
                Notice(code=Code.ZERO_DIVISION, message=message, metric=f"{rate}_samples")
            )
    return Scored(evidence, scores, warnings)
