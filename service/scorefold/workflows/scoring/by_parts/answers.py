"""The usual answers from a folder's sums. `columns` are the exemplars'."""

from dataclasses import replace
from functools import partial

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.merging.sums import SummedSample
from scorefold.compute.metrics.evidence import matrix_of
from scorefold.compute.metrics.rows import Predictions
from scorefold.context import Context
from scorefold.tables.abstentions import MOST_LISTED
from scorefold.tables.columns import Columns
from scorefold.tables.predictions import PredictionTable, read_request, rows_as
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.scoring import curves, metrics, regression
from scorefold.workflows.scoring.assessment import Assessor
from scorefold.workflows.scoring.by_parts.counting import (
    BY_ERROR,
    BY_SURENESS,
    Order,
    joined_sample,
)
from scorefold.workflows.scoring.by_parts.passes import Passes
from scorefold.workflows.scoring.error_analysis import (
    add_worst_rows,
    check_ids,
    check_lists,
    list_confusions,
)
from scorefold.workflows.scoring.metric_names import check_extra_scores
from scorefold.workflows.scoring.metric_warnings import explain_cut
from scorefold.workflows.scoring.score_doubts import SAMPLE_ROWS, score_doubts
from scorefold.workflows.scoring.scored import Scored
from scorefold_schemas.metrics import MetricsRequest, MetricsResponse
from scorefold_schemas.regression import RegressionRequest, RegressionResponse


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

    matrices = request.matrices is not False and like.predicted is not None

    def score(sample: SummedSample) -> Scored:
        matrix = matrix_of(sample.cells()) if matrices else None
        return Scored.of_evidence(sample.evidence(), classes, matrix)

    # Of the exemplars, so that a wrong gate is refused before the long work.
    of_rows = partial(metrics.score_rows, classes=classes, matrices=matrices)
    assessor = Assessor(request, columns, like, table.sampling, of_rows, limits, classes.labels)
    check_extra_scores(request.extra_scores, assessor.whole.scores)
    gates = request.gates or ()
    named = {classes.labels.index(gate.label) for gate in gates if gate.label is not None}
    gated = sorted(named | ({assessor.fairness.favourable} if assessor.fairness else set()))
    orders, sampled = _orders(request, like, gated), _shares_to_sample(passes, table)
    scopes, counted, ordered = passes.run(
        request, like, assessor.slicings, orders, score, gated, drawn, points, sampled
    )
    whole, scored = scopes.whole, score(scopes.whole)
    assessor.use(scopes, scored)
    sample = (
        replace(table, predictions=joined_sample(counted.samples)) if counted.samples else table
    )
    doubts = score_doubts(sample, scored.scores, whole) + explain_cut(table.threshold, like)
    if table.non_answers is not None:
        table = replace(table, non_answers=counted.non_answers.most_common(MOST_LISTED))
    answer = metrics.report(table, scored, doubts, whole.sizes)
    assessor.fill(answer, answer.per_class)
    if points is not None:
        answer.curves = [
            curves.class_curves(
                classes.labels[index],
                counted.totals[index][:, :, 0].sum((0, 1)).tolist(),
                [ordered.lines.get((index, line)) for line in range(len(curves.LINES))],
                counted.calibration.get(index),
                curves.Bands.of(answer, whole),
            )
            for index in drawn
            if counted.totals[index].any()
        ]
    if (BY_SURENESS, 0) in ordered.lines:
        answer.risk_coverage = curves.risk_curve(ordered.lines[BY_SURENESS, 0])
    if request.top_confusions is not None:
        cells = replace(table, predictions=whole.cells())
        answer.top_confusions = list_confusions(cells, request.top_confusions, limits)
    if request.worst_rows is not None:
        add_worst_rows(answer, like, counted.worst, request.worst_rows)
    return answer


def _ranked_classes(rows: Predictions) -> list[int]:
    return list(range(rows.n_classes)) if rows.focus is None else [rows.focus]


def _orders(request: MetricsRequest, rows: Predictions, gated: list[int]) -> list[Order]:
    if rows.ranking is None:
        return []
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
    assessor = Assessor(request, columns, like, sampling, regression.score_rows, context.limits)

    def score(sample: SummedSample) -> Scored:
        return regression.score_evidence(sample.evidence())

    scopes, counted, _ = passes.run(request, like, assessor.slicings, [BY_ERROR], score)
    assessor.use(scopes, score(scopes.whole))
    answer = regression.assess(assessor, scopes.whole.sizes.count())
    if request.worst_rows is not None:
        answer.worst_rows = counted.worst
    return answer
