"""How many rows would make an interval short enough, if they are like the rows at hand."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil, inf, isfinite, log10, sqrt

import numpy as np

from scorefold.compute.arrays import renumber
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.derivatives import is_smooth
from scorefold.compute.inference.imaginary_rows import whole_of
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.paired import compare
from scorefold.compute.inference.proportions import Proportions, is_proportion
from scorefold.compute.inference.results import ROUNDING, Bounds, Difference
from scorefold.compute.inference.samples import RowSample, Sample
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions, Rows

# Copies of a small sample have at most this many values.
_MOST_VALUES = 2**17
_MOST_TIMES, _HALVINGS = 1e9, 16
# What must shrink to 1, given an interval's low and high.
Excess = Callable[[float, float], float]


def _copied(rows: Rows, times: int) -> Rows:
    copies = rows.take(np.tile(np.arange(len(rows)), times))
    if rows.groups is None:
        return copies
    groups = renumber(rows.groups)[1]
    return replace(copies, groups=(groups + len(rows) * np.arange(times)[:, None]).ravel())


def _search(excess: Callable[[float], float], least: float, most: float) -> float:
    """Where a falling function reaches 1, by halving on a log scale."""
    for _ in range(_HALVINGS):
        middle = sqrt(least * most)
        least, most = (middle, most) if excess(middle) > 1 else (least, middle)
    return most


def _extrapolate(now: float, rows: Rows, of_copies: Callable[[int], float]) -> float:
    """An arm is a / sqrt(times) + b / times, where b is the allowance for a small sample.

    Copies of the rows tell the two apart. Among many rows, b is slight, and in scaling a sample
    down, its error would be magnified.
    """
    values = len(rows) * (rows.n_classes // 2 if isinstance(rows, Predictions) else 1)
    times = min(max(ceil(min(now**2, _MOST_TIMES)), 4), _MOST_VALUES // max(values, 1))
    if times < 4 or now < 1 or not isfinite(then := of_copies(times)):
        return now**2
    a = min(max((then * times - now) / (sqrt(times) - 1), 0), now)
    return ((a + sqrt(a**2 + 4 * (now - a))) / 2) ** 2


def _larger(rows: Rows, times: float) -> Rows:
    """For a whole number of `times`, unless the rows are stratified."""
    if isinstance(rows, Predictions) and rows.design is not None:
        return replace(rows, design=replace(rows.design, times=times))
    if isinstance(rows, Predictions) and rows.repeats is not None:
        return replace(rows, repeats=rows.repeats * times)
    return _copied(rows, int(times))


def _times(
    rows: Rows, metric: Metric, now: float, excess: Callable[[float], float] | None
) -> float:
    """Without `excess`, the rows are not at hand to be copied."""
    if metric.point and metric.point.is_count:
        # The top 100 of more rows are no more, and are other rows.
        return inf
    if excess is None:
        return now**2
    if not isinstance(rows, Predictions) or rows.design is None:
        return _extrapolate(now, rows, excess)
    weights = whole_of(rows).weights
    assert weights is not None
    # At the largest weight, every row is labelled.
    return _search(excess, 0.01, weights.max()) if is_smooth(metric) else now**2


def times_needed(
    sample: Sample, metric: Metric, confidence: Confidence, bounds: Bounds, excess: Excess
) -> float:
    """How many times as large the sample must be. Not finite if no size would do."""
    rows = sample.like
    if not (now := excess(bounds.low, bounds.high)) < _MOST_TIMES:
        return inf
    if rows.are_counts and is_proportion(metric.name, rows):
        evidence = sample.evidence()

        def of_wilson(times: float) -> float:
            found = Proportions(evidence, confidence.level, times).of_score(metric.name)
            return excess(*found.tolist())

        return _search(of_wilson, 1 / _MOST_TIMES, 2 * _MOST_TIMES)

    def of_larger(times: float) -> float:
        larger = _larger(rows, times)
        found = find_intervals(larger, gather(larger), [metric], confidence, per_class=False)
        return excess(found.scores[metric.name].low, found.scores[metric.name].high)

    return _times(rows, metric, now, of_larger if isinstance(sample, RowSample) else None)


def times_to_tell_apart(
    a: Predictions,
    b: Predictions,
    metric: Metric,
    confidence: Confidence,
    found: Difference,
    bound: float,
) -> float:
    """As `times_needed`, for the interval of `a` minus `b` to leave out `bound`."""
    excess = reach_past(found.value, bound, bound)
    if not isfinite(now := excess(found.low, found.high)):
        return now

    def of_larger(times: float) -> float:
        larger = [_larger(rows, times) for rows in (a, b)]
        then = compare(*larger, [metric], confidence)[metric.name]  # type: ignore[arg-type,call-arg]
        return excess(then.low, then.high)

    return _times(a, metric, now, of_larger)


def reach_past(value: float, least: float, most: float) -> Excess:
    """An interval's arms, as multiples of the way from `value` to the bound that each faces."""

    def excess(low: float, high: float) -> float:
        arms = [(value - low, value - least), (high - value, most - value)]
        shares = [arm / way if way > ROUNDING else np.inf for arm, way in arms if way > -ROUNDING]
        return float(np.max(shares)) if shares else np.nan

    return excess


def rows_at(rows: Rows, n: int, times: float) -> int | None:
    """`times` the `n` rows, rounded up to three digits. A stratum gives no more than it has."""
    if not times <= _MOST_TIMES:
        return None
    size, most = n * times, inf
    if isinstance(rows, Predictions) and rows.design is not None:
        weights = whole_of(rows).weights
        assert weights is not None
        size, most = np.minimum(weights, times).sum(), round(weights.sum())
    step = 10 ** max(int(log10(size := max(size, 1))) - 2, 0)
    return int(min(ceil(size / step) * step, most))


def as_if_random(rows: Predictions, size: int) -> Predictions:
    """Unweighted rows that are like the population of a stratified sample."""
    assert rows.weights is not None
    order = np.argsort(
        rows.true if rows.predicted is None else rows.true * rows.n_classes + rows.predicted
    )
    running = rows.weights[order].cumsum()
    places = running.searchsorted((np.arange(size) + 0.5) * (running[-1] / size))
    return replace(rows.take(order[places]), weights=None, strata=None, design=None)
