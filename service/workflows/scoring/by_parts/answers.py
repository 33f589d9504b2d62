"""The usual answers from merged rows. `columns` are the witnesses'."""

from dataclasses import replace
from functools import partial

import numpy as np

from api_schemas.metrics import MetricsRequest, MetricsResponse
from api_schemas.regression import RegressionRequest, RegressionResponse
from service.compute.arrays import Floats
from service.compute.metrics.rows import Predictions
from service.context import Context
from service.tables.columns import Columns
from service.tables.predictions import PredictionTable, read_request, rows_as
from service.workflows.answer_size import check_results
from service.workflows.scoring import curves, metrics, regression
from service.workflows.scoring.assessment import Assessor
from service.workflows.scoring.by_parts.counting import (
    BY_ERROR,
    BY_SURENESS,
    Order,
    joined_sample,
)
from service.workflows.scoring.by_parts.passes import Passes
from service.workflows.scoring.metric_warnings import explain_cut
from service.workflows.scoring.mistakes import (
    add_worst_rows,
    check_ids,
    check_lists,
    list_confusions,
)
from service.workflows.scoring.score_doubts import SAMPLE_ROWS, score_doubts


def score_predictions(
    passes: Passes, request: MetricsRequest, columns: Columns, context: Context
) -> MetricsResponse:
    limits = context.limits
    table = read_request(request, columns, limits, passes.survey.predicted)
    like, classes = table.predictions, table.classes
    check_ids(columns, request.worst_rows)
    points, drawn = curves.points_wanted(request, like, limits), []
    if points is not None:
        drawn = _ranked_classes(like)
        curves.check_points(min(points, len(passes.whole) + 1), len(drawn), limits)
    check_results(limits, classes.labels)
    check_lists(table, request, limits)

    def assessor_of(rows: Predictions) -> Assessor[Predictions]:
        score = partial(metrics.score_rows, classes=classes, matrices=request.matrices is not False)
        return Assessor(request, columns, rows, table.sampling, score, limits, classes.labels)

    # Of the witnesses first, so that a wrong gate is refused before the long work.
    slicings, orders = assessor_of(like).slicings, _orders(request, table)
    sampled = _shares_to_sample(passes, table)
    rows, counted, ordered = passes.run(request, like, slicings, orders, drawn, points, sampled)
    assessor = assessor_of(rows)
    sample = (
        replace(table, predictions=joined_sample(counted.samples)) if counted.samples else table
    )
    doubts = score_doubts(sample, assessor.whole.scores, rows) + explain_cut(table.threshold, like)
    merged = replace(table, predictions=rows)
    answer = metrics.report(merged, assessor.whole, doubts)
    assessor.fill(answer, answer.per_class)
    if points is not None:
        answer.curves = [
            curves.class_curves(
                classes.labels[index],
                [ordered.lines.get((index, line)) for line in range(len(curves.LINES))],
                counted.calibration.get(index),
            )
            for index in drawn
        ]
    if BY_SURENESS in orders:
        answer.risk_coverage = curves.risk_curve(ordered.lines[BY_SURENESS, 0])
    if request.top_confusions is not None:
        answer.top_confusions = list_confusions(merged, request.top_confusions, limits)
    if request.worst_rows is not None:
        add_worst_rows(answer, like, counted.worst, request.worst_rows)
    return answer


def _ranked_classes(rows: Predictions) -> list[int]:
    return list(range(rows.n_classes)) if rows.focus is None else [rows.focus]


def _orders(request: MetricsRequest, table: PredictionTable) -> list[Order]:
    rows, labels = table.predictions, table.classes.labels
    if rows.ranking is None:
        return []
    gated = [labels.index(gate.label) for gate in request.gates or () if gate.label is not None]
    orders: list[Order] = [*sorted({*_ranked_classes(rows), *gated})]
    has_risk = request.curves and rows.probabilities is not None and rows.predicted is not None
    return [*orders, BY_SURENESS] if has_risk else orders


def _shares_to_sample(passes: Passes, table: PredictionTable) -> Floats | None:
    """By predicted class, for the checks that scores agree with the predictions or the truth."""
    rows, predicted = table.predictions, passes.survey.predicted
    if rows.ranking is None or not (predicted or rows.focus is None):
        return None
    sizes = [
        len(passes.whole) if rows.focus is None else rows_as(predicted, table.spellings, label)
        for label in table.classes.labels
    ]
    return np.minimum(SAMPLE_ROWS / np.maximum(sizes, 1), 1)


def score_estimates(
    passes: Passes, request: RegressionRequest, columns: Columns, context: Context
) -> RegressionResponse:
    check_ids(columns, request.worst_rows)
    like, sampling = regression.read_estimates(columns)
    options = sampling, regression.score_rows, context.limits
    slicings = Assessor(request, columns, like, *options).slicings
    rows, counted, _ = passes.run(request, like, slicings, [BY_ERROR])
    assessor = Assessor(request, columns, rows, *options)
    answer = regression.assess(assessor, rows.count(np.arange(len(rows))))
    if request.worst_rows is not None:
        answer.worst_rows = counted.worst
    return answer
