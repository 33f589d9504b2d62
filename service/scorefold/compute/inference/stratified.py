"""Intervals and tests for a stratified sample. They are about the rows that it was drawn from.

A score's variance follows from its derivatives. That of a few labels is too small whenever they
lack a rare and heavy mistake, so each bound is taken with imaginary rows that tell against it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import isinf

import numpy as np

from scorefold.compute.arrays import Floats, divide, renumber
from scorefold.compute.inference.derivatives import differentiate, is_smooth
from scorefold.compute.inference.imaginary_rows import (
    Imaginary,
    Sides,
    classes_of,
    stacked,
    unseen,
    whole_of,
)
from scorefold.compute.inference.results import ROUNDING, Bounds, Difference
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions, Rows
from scorefold.deferred import special

METHOD = "stratified"


def serves(rows: Rows, metric: Metric) -> bool:
    """With every row labelled, no score is in doubt."""
    if not isinstance(rows, Predictions) or rows.design is None:
        return False
    return is_smooth(metric) or not unseen(whole_of(rows)).any()


def has_no_interval(rows: Rows, metric: Metric) -> bool:
    """A fit turns on a few heavy rows, which resamples of a stratified sample may all lack."""
    is_stratified = isinstance(rows, Predictions) and rows.design is not None
    return is_stratified and metric.component == "logits" and not serves(rows, metric)


def _by_component(metrics: Iterable[Metric]) -> Iterator[tuple[str, list[Metric]]]:
    found = defaultdict(list)
    for metric in filter(is_smooth, metrics):
        found[metric.component].append(metric)
    yield from found.items()


def _with_parts(
    rows: Predictions, parts: Imaginary, metrics: Sequence[Metric]
) -> tuple[Floats, Floats]:
    assert rows.weights is not None
    weights = np.append(rows.weights, parts.weights)
    return differentiate(stacked(rows, parts.rows), weights, metrics)


def _variance(rows: Predictions, parts: Imaginary, slopes: Floats) -> Floats:
    """`slopes` are of the rows, and then of the parts. A row outside of a slice has none."""
    assert rows.design is not None and rows.strata is not None and rows.weights is not None
    own, imagined = np.split(slopes, [len(rows)])
    present, strata = renumber(rows.strata)
    drawn = rows.design.drawn[present, None]
    sums = np.zeros((len(present), own.shape[1]))
    np.add.at(sums, strata, own)
    # A stratum that has one label left is measured against the mean of all rows, which is 0.
    means = np.where(drawn > 1, sums / drawn, 0)
    scale = np.empty(len(present))
    scale[strata] = rows.weights * unseen(rows)
    scale *= (drawn / np.maximum(drawn - 1, 1)).ravel()
    outside = drawn - np.bincount(strata)[:, None]
    variance: Floats = scale[strata] @ (own - means[strata]) ** 2 + scale @ (outside * means**2)
    return variance + (parts.weights * parts.stand_for) @ imagined**2


def _quantiles(metric: Metric, mean: float, variance: float, tails: Floats) -> Floats:
    """Of the distribution with these moments that fits the score's range: Beta, gamma or normal."""
    low, span = metric.low, metric.high - metric.low
    if not variance > (ROUNDING * mean) ** 2:
        return np.full(2, mean)
    if isinf(low):
        return np.asarray(mean + special.ndtri(tails) * variance**0.5)
    if not low < mean < metric.high:
        return np.full(2, mean)
    if isinf(span):
        scale = variance / (mean - low)
        return np.asarray(low + scale * special.gammaincinv((mean - low) / scale, tails))
    share = (mean - low) / span
    if (size := share * (1 - share) * span**2 / variance - 1) <= 0:
        return np.array([low, metric.high])
    return np.asarray(low + span * special.betaincinv(share * size, (1 - share) * size, tails))


def find_bounds(
    rows: Predictions, scores: Mapping[Metric, float], level: float
) -> dict[str, Bounds]:
    """Around `scores` that the design `serves`."""
    ends = {metric.name: [value] for metric, value in scores.items()}
    sides, tails = Sides(rows), np.array([1 - level, 1 + level]) / 2
    for component, own in _by_component(scores):
        kinds = [wrong := sides.wrong(component), sides.right(component)]
        if any(metric.ideal is not None for metric in own):
            # In such a score, a miss and a false alarm would cancel.
            is_first = wrong.rows.true == wrong.rows.true[0]
            kinds += [
                replace(wrong, weights=wrong.weights * each) for each in (is_first, ~is_first)
            ]
        for parts in kinds:
            means, slopes = _with_parts(rows, parts, own)
            moments = zip(own, means, _variance(rows, parts, slopes), strict=True)
            for metric, mean, variance in moments:
                ends[metric.name] += _quantiles(metric, mean, variance, tails).tolist()
    return {
        m.name: Bounds(np.nanmin(found), np.nanmax(found), METHOD).within(m.low, m.high)
        for m, found in zip(scores, ends.values(), strict=True)
    }


def widened(rows: Predictions, metric: Metric, value: float, resampled: Bounds) -> Bounds:
    """The bounds of a score of order, moved out by as far as the imaginary rows move the score."""
    assert rows.weights is not None
    sides, shifts = Sides(rows), [0.0]
    for parts in (sides.wrong(metric.component), sides.right(metric.component)):
        weights = np.append(rows.weights, parts.weights)
        both = replace(stacked(rows, parts.rows), weights=weights, probabilities=None)
        shifts.append(float(metric.measure(gather(both))) - value)
    low, high = resampled.low + np.nanmin(shifts), resampled.high + np.nanmax(shifts)
    return Bounds(low, high, resampled.method).within(metric.low, metric.high)


def class_bounds(
    rows: Predictions, rates: Sequence[Metric], values: Floats, level: float
) -> Floats:
    """(low and high, `rates`, classes): each class against the rest. `values` may hold NaN."""
    found, labels = np.full((2, *values.shape), np.nan), replace(rows, ranking=None)
    for index in np.flatnonzero(~np.isnan(values).all(0)).tolist():
        defined = np.flatnonzero(~np.isnan(values[:, index])).tolist()
        own = {rates[place]: values[place, index] for place in defined}
        bounds = find_bounds(labels.against_the_rest(index), own, level)
        found[:, defined, index] = np.array([(b.low, b.high) for b in bounds.values()]).T
    return found


def compare_stratified(
    a: Predictions, b: Predictions, differences: Mapping[Metric, float], level: float
) -> dict[str, Difference]:
    """Tests each of the `differences`, with the rows that either model alone may have missed."""
    found = {m.name: _test(m, v, np.zeros(0), np.zeros(0), level) for m, v in differences.items()}
    of_a, of_b = (Sides(rows, classes_of(a, b)) for rows in (a, b))
    for component, own in _by_component(differences):
        means, variances = [], []
        for loser, winner, sign in ((of_a, of_b, 1), (of_b, of_a, -1)):
            missed, right = loser.misses(component), winner.right(component)
            if component == "confusion" and winner.are_apart and not loser.are_apart:
                # A row that the winner flags is then in one of its flagged strata, however light.
                missed = replace(right, rows=missed.rows)
            right = replace(missed, rows=right.rows)
            first, second = (
                _with_parts(rows, parts, own)
                for rows, parts in zip((a, b), (missed, right)[::sign], strict=True)
            )
            means.append(first[0] - second[0])
            variances.append(_variance(a, missed, first[1] - second[1]))
        if component == "confusion" and a.n_classes > 2:
            for mean, variance in _one_at_a_time(a, b, own):
                means.append(mean)
                variances.append(variance)
        for metric, mean, variance in zip(
            own, np.array(means).T, np.array(variances).T, strict=True
        ):
            found[metric.name] = _test(metric, found[metric.name].value, mean, variance**0.5, level)
    return found


def _one_at_a_time(
    a: Predictions, b: Predictions, metrics: Sequence[Metric]
) -> Iterator[tuple[Floats, Floats]]:
    """The moments of `a` less `b`, where one alone has its own imaginary rows.

    A class that a model seldom predicts leaves its precision open, whatever the other one does.
    """
    for rows, other, sign in ((a, b, 1), (b, a, -1)):
        assert other.weights is not None
        sides, (values, theirs) = Sides(rows), differentiate(other, other.weights, metrics)
        for parts in (sides.wrong("confusion"), sides.right("confusion")):
            means, slopes = _with_parts(rows, parts, metrics)
            slopes[: len(rows)] -= theirs
            yield sign * (means - values), _variance(rows, parts, slopes)


def _test(metric: Metric, value: float, means: Floats, errors: Floats, level: float) -> Difference:
    """The interval spans those around all `means`, and p is below the level just if it lacks 0."""
    means, errors = np.append(means, value), np.append(errors, 0)
    margins, reach = special.ndtri((1 + level) / 2) * errors, metric.high - metric.low
    low, high = max(np.nanmin(means - margins), -reach), min(np.nanmax(means + margins), reach)
    leads = np.nan_to_num(means * np.sign(value), nan=np.inf)
    distance = np.nanmin(divide(leads, errors, np.where(leads > ROUNDING, np.inf, 0)))
    p_value = 2 * special.ndtr(-max(distance, 0))
    return Difference(value, float(low), float(high), METHOD, float(p_value))
