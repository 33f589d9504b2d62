"""Curves for each class that has them."""

import numpy as np

from api_schemas.curves import CalibrationCurve, ClassCurves, CurveOptions, RiskCurve
from api_schemas.metrics import MetricsResponse
from service.compute.arrays import Floats
from service.compute.metrics import curves
from service.compute.metrics.rows import Predictions
from service.compute.metrics.thresholds import Cuts
from service.errors import no_effect
from service.limits import Limits
from service.tables.labels import Classes
from service.wording import Words
from service.workflows.answers import or_null
from service.workflows.scoring.confidence import check_sortable

DEFAULT_POINTS = 500
_LISTS_A_CLASS = 12


def points_wanted(
    request: CurveOptions, rows: Predictions, limits: Limits, models: int = 1
) -> int | None:
    if not request.curves:
        if request.curve_points is not None:
            raise no_effect(("curve_points",), Words("without {curves}"))
        return None
    if rows.ranking is None:
        raise no_effect(("curves",), Words("without {y_score} or {y_proba}"))
    check_sortable(len(rows), limits)
    points = request.curve_points or DEFAULT_POINTS
    values = min(points, len(rows) + 1) * _LISTS_A_CLASS * (rows.ranking.size // len(rows))
    limits.check("max_answer_values", models * values, "values in the curves", ("curve_points",))
    return points


def add_curves(answer: MetricsResponse, rows: Predictions, classes: Classes, points: int) -> None:
    ranked, answer.curves = rows.among("sweep"), []
    assert ranked.ranking is not None
    rankings = enumerate(ranked.ranking.T) if rows.focus is None else [(rows.focus, ranked.ranking)]
    if len(ranked):
        answer.curves = [_of_class(ranked, classes, c, column, points) for c, column in rankings]
    own = rows if rows.answered is None else rows.take(np.flatnonzero(rows.answered))
    if own.probabilities is not None and own.predicted is not None and len(own):
        sure = own.probabilities[np.arange(len(own)), own.predicted]
        cuts = Cuts.of_scores(~own.is_right(), sure, own.weights)
        total = (cuts.tp[-1] + cuts.fp[-1]) * (rows.support().sum() / own.support().sum())
        line = curves.risk_by_coverage(cuts, total).thinned(points)
        answer.risk_coverage = RiskCurve(
            coverage=line.x.tolist(), risk=line.y.tolist(), thresholds=line.thresholds.tolist()
        )


def _of_class(
    rows: Predictions, classes: Classes, index: int, ranking: Floats, points: int
) -> ClassCurves:
    is_member = rows.true == index
    cuts = Cuts.of_scores(is_member, ranking, rows.weights)

    def lists(line: curves.Line | None, x: str, y: str) -> dict[str, object] | None:
        if line is None:
            return None
        line = line.thinned(points)
        thresholds = list(map(or_null, line.thresholds.tolist()))
        return {x: line.x.tolist(), y: line.y.tolist(), "thresholds": thresholds}

    drawn = ClassCurves(
        label=classes.labels[index],
        roc=lists(curves.roc(cuts), "fpr", "tpr"),
        precision_recall=lists(curves.precision_recall(cuts), "recall", "precision"),
        lift=lists(curves.lift(cuts), "share", "lift"),
        calibration=None,
    )
    if rows.probabilities is not None:
        claimed, seen, support = curves.calibration(
            is_member, rows.probabilities[:, index], rows.weights
        )
        drawn.calibration = CalibrationCurve(
            mean_probability=claimed.tolist(), observed_rate=seen.tolist(), support=support.tolist()
        )
    return drawn
