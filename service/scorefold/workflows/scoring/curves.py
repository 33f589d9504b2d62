"""Curves for each class that has them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.proportions import wilson
from scorefold.compute.inference.samples import Sample, as_sample
from scorefold.compute.inference.sizes import SQUARE, WEIGHT
from scorefold.compute.metrics import curves
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.thresholds import Cuts
from scorefold.errors import no_effect
from scorefold.limits import Limits
from scorefold.tables.labels import Classes, Label
from scorefold.wording import Words
from scorefold.workflows.answers import or_null
from scorefold.workflows.scoring.confidence import check_sortable
from scorefold_schemas.curves import (
    CalibrationCurve,
    ClassCurves,
    CurveOptions,
    GainsTable,
    RiskCurve,
)
from scorefold_schemas.metrics import MetricsResponse

DEFAULT_POINTS = 500
_LISTS_A_CLASS = 12
LINES = (curves.roc, curves.precision_recall, curves.lift, curves.gains)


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
    check_points(min(points, len(rows) + 1), models * (rows.ranking.size // len(rows)), limits)
    return points


def check_points(points: int, rankings: int, limits: Limits) -> None:
    values = points * _LISTS_A_CLASS * rankings
    limits.check("max_answer_values", values, "values in the curves", ("curve_points",))


def add_curves(answer: MetricsResponse, rows: Predictions, classes: Classes, points: int) -> None:
    ranked, answer.curves = rows.among("sweep"), []
    assert ranked.ranking is not None
    rankings = enumerate(ranked.ranking.T) if rows.focus is None else [(rows.focus, ranked.ranking)]
    bands = Bands.of(answer, ranked)
    for index, ranking in rankings if len(ranked) else ():
        cuts = Cuts.of_scores(ranked.true == index, ranking, ranked.weights)
        lines = [
            (line := draw(cuts)) and line.thinned(curves.most_points(draw, points))
            for draw in LINES
        ]
        totals = cuts.positives, cuts.negatives
        sums = calibration(ranked, index, calibration_edges(ranked, index))
        answer.curves.append(class_curves(classes.labels[index], totals, lines, sums, bands))
    own = rows if rows.answered is None else rows.take(np.flatnonzero(rows.answered))
    if own.probabilities is not None and own.predicted is not None and len(own):
        cuts = Cuts.of_scores(~own.is_right(), own.sureness(), own.weights)
        line = curves.risk_by_coverage(cuts, own.support().sum() / rows.support().sum())
        answer.risk_coverage = risk_curve(line.thinned(points))


def calibration_edges(rows: Predictions, index: int) -> Floats | None:
    if rows.probabilities is None:
        return None
    return curves.decile_edges(rows.probabilities[:, index], rows.weights)


def calibration(rows: Predictions, index: int, edges: Floats | None) -> Floats | None:
    if rows.probabilities is None or edges is None:
        return None
    claimed = np.ascontiguousarray(rows.probabilities[:, index])
    return curves.calibration_sums(rows.true == index, claimed, rows.weights, edges)


@dataclass(frozen=True)
class Bands:
    """Wilson's intervals for a calibration curve. A row is `worth` less where rows are grouped."""

    level: float
    worth: float

    @classmethod
    def of(cls, answer: MetricsResponse, rows: Predictions | Sample) -> "Bands":
        level = None if answer.confidence is None else answer.confidence.level
        return cls.at(level or Confidence.level, rows)

    @classmethod
    def at(cls, level: float, rows: Predictions | Sample) -> "Bands":
        sample, worth = as_sample(rows), 1.0
        if sample.like.groups is not None and len(sample.like):
            total, squares = (sample.sizes.of_classes(power).sum() for power in (WEIGHT, SQUARE))
            worth = float(sample.sizes.effective() * squares / total**2)
        return cls(level, worth)

    def curve(self, sums: Floats) -> CalibrationCurve:
        expected, observed, support, squares = sums[:, sums[2] > 0]
        rate, size = np.minimum(observed / support, 1), self.worth * support / squares * support
        low, high = wilson(rate * size, size, self.level).clip(0, 1).tolist()
        return CalibrationCurve(
            mean_probability=(expected / support).tolist(),
            observed_rate=rate.tolist(),
            support=support.tolist(),
            low=low,
            high=high,
        )


def _gains_table(line: curves.Line, positives: float, negatives: float) -> GainsTable:
    found, rows = np.diff(line.y, prepend=0), (positives + negatives) / len(line.x)
    return GainsTable(
        share=line.x.tolist(),
        thresholds=line.thresholds.tolist(),
        positives=(found * positives).tolist(),
        positive_rate=np.minimum(found * positives / rows, 1).tolist(),
        lift=(found * len(line.x)).tolist(),
        recall=line.y.tolist(),
        cumulative_lift=(line.y / line.x).tolist(),
    )


def risk_curve(line: curves.Line) -> RiskCurve:
    return RiskCurve(
        coverage=line.x.tolist(), risk=line.y.tolist(), thresholds=line.thresholds.tolist()
    )


def class_curves(
    label: Label,
    totals: Sequence[float],
    lines: Sequence[curves.Line | None],
    calibration_sums: Floats | None,
    bands: Bands,
) -> ClassCurves:
    """`totals` are of the class and of the rest. `lines` are as `LINES` draw them."""

    def lists(line: curves.Line | None, x: str, y: str) -> dict[str, object] | None:
        if line is None:
            return None
        thresholds = list(map(or_null, line.thresholds.tolist()))
        return {x: line.x.tolist(), y: line.y.tolist(), "thresholds": thresholds}

    roc, precision_recall, lift, gains = lines
    drawn = ClassCurves(
        label=label,
        positives=totals[0],
        negatives=totals[1],
        roc=lists(roc, "fpr", "tpr"),
        precision_recall=lists(precision_recall, "recall", "precision"),
        lift=lists(lift, "share", "lift"),
        gains=None if gains is None else _gains_table(gains, *totals),
        calibration=None,
    )
    if calibration_sums is not None:
        drawn.calibration, drawn.calibration_by_count = map(bands.curve, calibration_sums)
    return drawn
