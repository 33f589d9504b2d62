"""Scoring predictions."""

from functools import partial
from math import isinf, isnan

import numpy as np
from pydantic import TypeAdapter

from scorefold.compute.inference.intervals import CLASS_RATES
from scorefold.compute.inference.sizes import WEIGHT, Sizes
from scorefold.compute.metrics.baseline import score_baseline
from scorefold.compute.metrics.evidence import Evidence, largest_class
from scorefold.compute.metrics.rates import ROW
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import catalogue
from scorefold.context import Context
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.labels import Classes
from scorefold.tables.numbers import LARGEST_EXACT_INTEGER
from scorefold.tables.predictions import PredictionTable, read_request
from scorefold.wording import word
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.answers import amounts, or_null, with_nulls
from scorefold.workflows.scoring.assessment import Assessor, wants_assessment
from scorefold.workflows.scoring.calibration_warnings import miscalibration
from scorefold.workflows.scoring.curves import add_curves, points_wanted
from scorefold.workflows.scoring.error_analysis import (
    add_worst_rows,
    check_ids,
    check_lists,
    list_confusions,
    worst_rows,
)
from scorefold.workflows.scoring.metric_names import check_extra_scores
from scorefold.workflows.scoring.metric_warnings import explain_cut, explain_matrix
from scorefold.workflows.scoring.score_doubts import score_doubts
from scorefold.workflows.scoring.scored import Scored
from scorefold.workflows.scoring.subsets import score_subsets
from scorefold_schemas.base import Notice
from scorefold_schemas.metrics import (
    ClassScores,
    DetailOptions,
    MetricCatalogue,
    MetricDescription,
    MetricsRequest,
    MetricsResponse,
)
from scorefold_schemas.mistakes import NonAnswer

_CLASS_FIELDS = ("label", "support", "tp", "fp", "fn", "tn", *CLASS_RATES)
_CLASS_LIST = TypeAdapter(list[ClassScores])


def list_metrics() -> MetricCatalogue:
    return MetricCatalogue(
        items=[
            MetricDescription(
                name=metric.name,
                meaning=metric.meaning,
                min=None if isinf(metric.low) else metric.low,
                max=None if isinf(metric.high) else metric.high,
                direction=metric.direction,
                tasks=[task.value for task in metric.tasks],
                needs=word(metric.input_needed),
            )
            for metric in catalogue()
        ]
    )


def score_predictions(
    request: MetricsRequest, columns: Columns, context: Context
) -> MetricsResponse:
    table = read_request(request, columns, context.limits)
    check_ids(columns, request.worst_rows)
    return answer_for(table, request, columns, context.limits)[0]


def answer_for(
    table: PredictionTable, request: MetricsRequest, columns: Columns, limits: Limits
) -> tuple[MetricsResponse, Evidence]:
    """The answer for rows that have been read, and what its scores rest on."""
    # Ranking takes the most memory, and needs only the table.
    for column in (columns.truth, columns.outputs.y_pred, columns.outputs.y_score):
        if column is not None:
            column.release()
    rows, classes = table.predictions, table.classes
    points, matrices = points_wanted(request, rows, limits), request.matrices is not False
    check_results(limits, classes.labels)
    check_lists(table, request, limits)
    if wants_assessment(request, columns):
        scorer = partial(score_rows, classes=classes, matrices=matrices)
        batched = partial(score_subsets, rows, classes, matrices=matrices)
        assessor = Assessor(
            request, columns, rows, table.sampling, scorer, limits, classes.labels, batched
        )
        answer = report(table, whole := assessor.whole)
        assessor.fill(answer, answer.per_class)
    else:
        answer = report(table, whole := score_rows(rows, classes, matrices=matrices))
    check_extra_scores(request.extra_scores, answer.scores)
    add_details(answer, table, request, points, limits)
    if request.worst_rows is not None:
        worst = worst_rows(table, columns, request.worst_rows)
        add_worst_rows(answer, rows, worst, request.worst_rows)
    return answer, whole.evidence


def add_details(
    answer: MetricsResponse,
    table: PredictionTable,
    wanted: DetailOptions,
    points: int | None,
    limits: Limits,
) -> None:
    if points is not None:
        add_curves(answer, table.predictions, table.classes, points)
    if wanted.top_confusions is not None:
        answer.top_confusions = list_confusions(table, wanted.top_confusions, limits)


def score_table(table: PredictionTable, *, matrices: bool = True) -> MetricsResponse:
    return report(table, score_rows(table.predictions, table.classes, matrices=matrices))


def score_rows(rows: Predictions, classes: Classes, *, matrices: bool = True) -> Scored:
    scored = Scored.of_predictions(rows, classes, with_matrix=matrices)
    if rows.repeats is not None:
        scored.warnings.extend(explain_matrix(rows.repeats))
    return scored


def report(
    table: PredictionTable,
    scored: Scored,
    doubts: list[Notice] | None = None,
    sizes: Sizes | None = None,
) -> MetricsResponse:
    """If the table holds only a few of a folder's rows, `doubts` and `sizes` are of them all."""
    rows, classes, evidence = table.predictions, table.classes, scored.evidence
    n, confusion = len(rows.among("confusion")), evidence.confusion
    if rows.repeats is not None:
        n = min(round(rows.repeats.sum()), LARGEST_EXACT_INTEGER)
    elif sizes is not None:
        n = sizes.count(scored=True)
    if confusion is not None and n:
        support = confusion.support
    else:
        support = rows.support() if sizes is None else sizes.of_classes(WEIGHT)
    if doubts is None:
        doubts = [*score_doubts(table, scored.scores), *explain_cut(table.threshold, rows)]
    counted = rows.amounts is None
    answer = MetricsResponse(
        n=n,
        labels=classes.labels,
        positive_label=classes.positive_label,
        threshold=table.threshold,
        zero_division=table.zero_division,
        confusion_matrix=None,
        scores=with_nulls(scored.scores),
        per_class=per_class(evidence, classes, counted=counted),
        baseline=with_nulls(score_baseline(support, evidence)),
        baseline_label=classes.labels[largest_class(support, classes.positive)],
        warnings=[*doubts, *scored.warnings, *table.warnings, *miscalibration(evidence, n)],
    )
    if table.non_answers is not None:
        answer.non_answers = [NonAnswer(value=value, count=n) for value, n in table.non_answers]
    if scored.matrix is not None:
        # Set afterwards, or pydantic would copy up to four million cells.
        answer.confusion_matrix = amounts(scored.matrix, counted=counted)
    return answer


def per_class(evidence: Evidence, classes: Classes, *, counted: bool = False) -> list[ClassScores]:
    confusion = evidence.confusion
    if confusion is None:
        return []
    counts = np.array([confusion.support, confusion.tp, confusion.fp, confusion.fn, confusion.tn])
    rates = [confusion.per_class[ROW[rate]].tolist() for rate in CLASS_RATES]
    if isnan(confusion.zero_division):
        rates = [list(map(or_null, rate)) for rate in rates]
    by_class = zip(classes.labels, *amounts(counts, counted=counted), *rates, strict=True)
    return _CLASS_LIST.validate_python(
        [dict(zip(_CLASS_FIELDS, values, strict=True)) for values in by_class]
    )
