"""Curves for each class that has them."""

from api_schemas.curves import CalibrationCurve, ClassCurves
from api_schemas.metrics import MetricsRequest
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
_LISTS_A_CLASS = 9


def points_wanted(request: MetricsRequest, rows: Predictions, limits: Limits) -> int | None:
    if not request.curves:
        if request.curve_points is not None:
            raise no_effect(("curve_points",), Words("without {curves}"))
        return None
    if rows.ranking is None:
        raise no_effect(("curves",), Words("without {y_score} or {y_proba}"))
    check_sortable(len(rows), limits)
    points = request.curve_points or DEFAULT_POINTS
    values = min(points, len(rows) + 1) * _LISTS_A_CLASS * (rows.ranking.size // len(rows))
    limits.check("max_answer_values", values, "values in the curves", ("curve_points",))
    return points


def draw_curves(rows: Predictions, classes: Classes, points: int) -> list[ClassCurves]:
    assert rows.ranking is not None
    rankings = enumerate(rows.ranking.T) if rows.focus is None else [(rows.focus, rows.ranking)]
    return [_of_class(rows, classes, index, ranking, points) for index, ranking in rankings]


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
