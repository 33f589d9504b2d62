"""Per-feature likelihoods: Gaussians for numbers, smoothed counts for categories."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, weighted_counts
from scorefold.compute.features import MISSING, TrainingSet
from scorefold.compute.naive_bayes.moments import BLOCK, Moments

# An outlier is capped here, in standard deviations, so that its square stays finite.
_FARTHEST = 1e100
_SMALLEST_STD = 1e-300
# Of a feature's range. Without smoothing, a narrower class would put ordinary values past the cap.
_SMALLEST_SHARE = 1e-30
# A row this unlikely in every class holds an outlier, whose terms can round the others away.
_OUTLYING = -1e6
# Fewer rows than this at once would waste numpy's inner loops.
_LEAST_ROWS = 64


@dataclass(frozen=True)
class Gaussians:
    """Normal densities of the numeric features at `indices`, each raised to its weight.

    `means` and `stds` are (classes, features).
    """

    indices: Ints
    means: Floats
    stds: Floats
    weights: Floats

    @classmethod
    def none(cls, n_classes: int) -> "Gaussians":
        empty = np.empty((n_classes, 0))
        return cls(np.empty(0, dtype=np.intp), empty, empty, np.empty(0))

    def select(self, kept: Bools | slice) -> "Gaussians":
        return Gaussians(
            self.indices[kept], self.means[:, kept], self.stds[:, kept], self.weights[kept]
        )

    def informative(self) -> "Gaussians":
        """These Gaussians, less those of weight 0 and those alike in every class.

        The latter cancel, but an outlier there would round the other features' terms away.
        """
        differs = (self.means != self.means[0]) | (self.stds != self.stds[0])
        return self.select((self.weights > 0) & differs.any(0))

    def terms(self, numeric: Floats) -> Iterator[tuple[int, Floats]]:
        """Each feature's index in `numeric`, and its log-likelihoods as (classes, rows)."""
        for features, terms in self.blocks(numeric):
            yield from zip(features.tolist(), terms.swapaxes(0, 1), strict=True)

    def blocks(self, numeric: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Yields `terms` several features at a time, as (classes, features, rows)."""
        step = max(BLOCK // max(len(self.means) * numeric.shape[1], 1), 1)
        for start in range(0, len(self.indices), step):
            some = self.select(slice(start, start + step))
            parameters = some.means[..., None], some.stds[..., None], some.weights[:, None]
            yield some.indices, log_densities(numeric[some.indices], *parameters)

    def joint(self, numeric: Floats, known: Bools, *, row_by_row: bool = False) -> Floats:
        """The sum of `terms`, (classes, rows), less that of the row's best `known` class."""
        if len(self.indices) == 0:
            return np.zeros((len(known), numeric.shape[1]))
        if numeric.shape[1] == 1:
            return self._careful_joint(numeric.T.take(self.indices, 1), known)
        if row_by_row:
            return self._careful_rows(numeric, np.arange(numeric.shape[1]), known)
        with np.errstate(over="ignore", invalid="ignore"):
            joint = self._uncapped_sums(numeric)
            best = joint[known].max(0)
            ordinary = (best >= _OUTLYING) & (joint.min(0) > -_FARTHEST)
            joint -= best
        if not ordinary.all():
            outlying = (~ordinary).nonzero()[0]
            joint[:, outlying] = self._careful_rows(numeric, outlying, known)
        return joint

    def _careful_rows(self, numeric: Floats, rows: Ints, known: Bools) -> Floats:
        step = max(BLOCK // self.means.size, 1)
        blocks = np.split(rows, range(step, len(rows), step))
        return np.hstack(
            [self._careful_joint(numeric.T[np.ix_(some, self.indices)], known) for some in blocks]
        )

    def _careful_joint(self, values: Floats, known: Bools) -> Floats:
        """`joint` of (rows, features), in more passes but with no set-up, and safe on any row."""
        terms = log_densities(values, self.means[:, None], self.stds[:, None], self.weights)
        return sum_centred(terms, known[:, None])

    def _uncapped_sums(self, numeric: Floats) -> Floats:
        """Sums log-densities, taking distances before squaring and not by matrix products.

        Those would cancel catastrophically for the very narrow Gaussians that this family makes.
        BLAS also rounds a row by its position, so that equal rows would no longer tie.
        """
        (n_classes, width), n_rows = self.means.shape, numeric.shape[1]
        sums = np.zeros((n_classes, n_rows))
        scales, logs = np.sqrt(self.weights / 2) / self.stds, self.weights * np.log(self.stds)
        complete = not np.isnan(numeric).any()
        n_blocks = max(n_rows // max(BLOCK // width, _LEAST_ROWS), 1)
        for start, stop in pairwise(n_rows * block // n_blocks for block in range(n_blocks + 1)):
            values = numeric[self.indices, start:stop]
            missing = None if complete else np.isnan(values)
            step = max(BLOCK // max(values.size, 1), 1)
            for first in range(0, n_classes, step):
                classes = slice(first, first + step)
                distances = values - self.means[classes, :, None]
                distances *= scales[classes, :, None]
                if missing is None:
                    constants = logs[classes].sum(1, keepdims=True)
                else:
                    np.copyto(distances, 0, where=missing)
                    constants = np.einsum("cf,fr->cr", logs[classes], ~missing)
                squares = np.einsum("cfr,cfr->cr", distances, distances)
                sums[classes, start:stop] = -constants - squares
        return sums


def log_densities(values: Floats, means: Floats, stds: Floats, weights: Floats) -> Floats:
    """Weighted normal log-densities up to a constant, or 0 if missing. Arguments broadcast."""
    terms: Floats = np.subtract(values, means, order="C")
    with np.errstate(over="ignore"):
        terms /= stds
        terms *= terms
    np.minimum(terms, _FARTHEST**2, out=terms)
    terms += 2 * np.log(stds)
    terms *= -0.5 * weights
    terms[np.isnan(terms)] = 0
    return terms


def sum_centred(terms: Floats, known: Bools) -> Floats:
    """Sums (classes, rows, features) as `Gaussians.joint` does. `known` is (classes, rows).

    Each feature is centred first, so that an outlier in one does not round the others away.
    """
    joint: Floats = (terms - terms.max(0, where=known[..., None], initial=-np.inf)).sum(-1)
    joint -= joint.max(0, where=known, initial=-np.inf)
    return joint


def estimate_gaussians(
    classes: Moments, var_smoothing: float, unweighted: Moments | None
) -> tuple[Floats, Floats, Bools]:
    """Means and stds, (classes, ..., features), and which features are not constant.

    A class's variance gains `var_smoothing` times the feature's overall variance, so units do
    not matter; given the classes' `unweighted` moments, times the largest feature's among those,
    as in scikit-learn. A class with no value takes the overall mean and variance.
    """
    overall = classes.pooled()
    span, floor = overall.high - overall.low, overall.std()
    means = np.where(classes.totals > 0, classes.mean(), overall.mean())
    stds = np.where(classes.totals > 0, classes.std(), floor)
    if unweighted is not None:
        spreads = floor if unweighted is classes else unweighted.pooled().std()
        floor = np.fmax.reduce(spreads, -1, keepdims=True, initial=0)
    smallest = np.maximum(span * _SMALLEST_SHARE, _SMALLEST_STD)
    return means, np.maximum(np.hypot(stds, np.sqrt(var_smoothing) * floor), smallest), span > 0


def plain_gaussians(means: Floats, stds: Floats, varies: Bools) -> Gaussians:
    return Gaussians(np.arange(len(varies)), means, stds, np.ones(len(varies))).select(varies)


def fit_gaussians(data: TrainingSet, var_smoothing: float, *, shared_floor: bool) -> Gaussians:
    """Plain Gaussians for the numeric features that are not constant."""
    numeric, rows = data.features.numeric, np.arange(len(data.y))
    classes = Moments.of_groups(numeric, data.weights, rows, data.y, data.n_classes)
    unweighted = classes if shared_floor else None
    if shared_floor and data.weights is not None:
        unweighted = Moments.of_groups(numeric, None, rows, data.y, data.n_classes)
    return plain_gaussians(*estimate_gaussians(classes, var_smoothing, unweighted))


def count_levels(codes: Ints, levels: int, data: TrainingSet) -> Floats:
    """Counts as (classes, levels + 1). The last column, at MISSING, is of missing values."""
    cells = data.y * (levels + 1) + np.where(codes == MISSING, levels, codes)
    counts = weighted_counts(cells, data.weights, data.n_classes * (levels + 1))
    return counts.reshape(data.n_classes, levels + 1)


def seen_levels(counts: Floats) -> Bools:
    seen: Bools = counts.sum(0) > 0
    seen[MISSING] = False
    return seen


def log_shares(counts: Floats, totals: Floats, n_levels: Ints) -> Floats:
    """log((n_ac + 1) / (n_c + k)): Laplace's smoothing."""
    shares: Floats = np.log((counts + 1) / (totals + n_levels))
    return shares


def level_log_likelihoods(counts: Floats, count_weight: float = 1.0) -> Floats:
    """`log_shares` of the counts times `count_weight`, shaped as `counts`.

    It is 0, which skips the feature, for a missing value and for a level with no training row.
    """
    seen = seen_levels(counts)
    weighted = count_weight * counts.compress(seen, 1)
    table = np.zeros(counts.shape)
    table[:, seen] = log_shares(weighted, weighted.sum(1, keepdims=True), seen.sum())
    return table
