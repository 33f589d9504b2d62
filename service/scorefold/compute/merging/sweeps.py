"""What one range of scores adds to the ranking scores, or to those of the sorted errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, divide, lazy
from scorefold.compute.merging.ranges import Range, Ranked
from scorefold.compute.metrics.points import Point
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.regression import ErrorSizes


@dataclass(frozen=True)
class _Stretch(Sweep):
    """Some steps of a sweep, which has positives and negatives `above` them, and a `total`."""

    above: Floats
    total: Floats

    @lazy
    def _found(self) -> Floats:
        return super()._found + self.above[:1]

    @lazy
    def _false_alarms(self) -> Floats:
        return super()._false_alarms + self.above[1:]

    def _ends(self, found: Floats, false_alarms: Floats) -> tuple[Floats, Floats]:
        return self.total[:1], self.total[1:]


@dataclass(frozen=True)
class Swept(Sweep):
    """A sweep of which only sums are left. Its steps are whole ranges.

    `terms` is (ranges, 3): ordered pairs, summed precision and the widest gap. `placed` is
    (ranges, positives and negatives, 2): their mean placement, and the summed squares about it.
    `points` has each range's term of an operating point.
    """

    terms: Floats
    placed: Floats
    points: Mapping[Point, Floats]

    @classmethod
    def joined(cls, ranges: Sequence["Swept"]) -> "Swept":
        if not ranges:
            return cls(np.zeros(1), np.zeros(1), np.full((1, 3), np.nan), np.zeros((1, 2, 2)), {})
        sums = zip(*((r.positives, r.negatives, r.terms, r.placed) for r in ranges), strict=True)
        positives, negatives, terms, placed = map(np.concatenate, sums)
        points = {p: np.array([each.points[p] for each in ranges]) for p in ranges[0].points}
        return cls(positives, negatives, terms, placed, points)

    def at(self, point: Point) -> Floats:
        return np.asarray(point.merge.reduce(self.points.get(point, [np.nan])))

    def cached(self) -> "Swept":
        return self

    def ordered_pairs(self) -> Floats:
        return np.asarray(self.terms[:, 0].sum())

    def summed_precision(self) -> Floats:
        return np.asarray(self.terms[:, 1].sum())

    def widest_gap(self) -> Floats:
        return np.asarray(self.terms[:, 2].max())

    def scatter(self, around: float) -> Floats:
        counts = np.column_stack([self.positives, self.negatives])
        means, squares = np.moveaxis(self.placed, -1, 0)
        return np.asarray((squares + counts * (means - around) ** 2).sum(0))


def _occupied(rows: Ranked, within: Range) -> dict[int, Ranked]:
    """By scope, those that have rows below the edge or at it."""
    members = rows.by_scope() if len(rows.scores) else {}
    scopes = {*members, *np.flatnonzero(within.tied.any(1)).tolist()}
    return {scope: rows.take(members.get(scope, slice(0))) for scope in scopes}


def sweep_range(
    rows: Ranked, within: Range, points: Sequence[Point], mean_weights: Floats, *, placed: bool
) -> dict[int, Swept]:
    """By scope, as are `mean_weights`. Only DeLong's interval needs rows to be `placed`."""
    found = {}
    for scope, own in _occupied(rows, within).items():
        below = Sweep.of_scores(own.is_positive, own.scores, own.weights)
        sides = list(map(np.append, within.tied[scope], (below.positives, below.negatives)))
        stretch = _Stretch(sides[0], sides[1], within.above[scope], within.total[scope])
        terms = [stretch.ordered_pairs(), stretch.summed_precision(), stretch.widest_gap()]
        moments = np.full((1, 2, 2), np.nan)
        if placed and stretch.total.all():
            moments[0] = list(map(_moments, sides, stretch.placements()))
        positives, negatives = (side.sum(keepdims=True) for side in sides)
        at_points = {point: stretch.at(point.in_units(mean_weights[scope])) for point in points}
        found[scope] = Swept(positives, negatives, np.array([terms]), moments, at_points)
    return found


def _moments(counts: Floats, values: Floats) -> tuple[float, float]:
    mean = float(divide(counts @ values, counts.sum(), 0.0))
    return mean, float(counts @ (values - mean) ** 2)


def size_range(rows: Ranked, within: Range) -> dict[int, ErrorSizes]:
    """By scope, for scores that are absolute errors."""
    found = {}
    for scope, own in _occupied(rows, within).items():
        errors = ErrorSizes.of_rows(own.scores, own.weights)
        if tied := within.tied[scope].sum():
            errors = joined_sizes([errors, ErrorSizes(np.array([within.edge]), np.array([tied]))])
        found[scope] = errors.condensed(within.below[scope].sum(), within.total[scope].sum())
    return found


def joined_sizes(ascending: Sequence[ErrorSizes]) -> ErrorSizes:
    sizes, weights = zip(*((each.sizes, each.weights) for each in ascending), strict=True)
    return ErrorSizes(np.concatenate(sizes), np.concatenate(weights))
