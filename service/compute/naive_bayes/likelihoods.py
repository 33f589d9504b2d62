"""Per-feature likelihoods: Gaussians for numbers, smoothed counts for categories."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from service.compute.arrays import Bools, Floats, Ints, divide, weighted_counts
from service.compute.features import MISSING, TrainingSet

# An outlier is capped here, in standard deviations, so that its square stays finite.
_FARTHEST = 1e100
_SMALLEST_STD = 1e-300
# Of a feature's range. Without smoothing, a narrower class would put ordinary values past the cap.
_SMALLEST_SHARE = 1e-30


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
        """Without the features of weight 0, and those alike in every class.

        The latter cancel, but an outlier there would round the other features' terms away.
        """
        differs = (self.means != self.means[0]) | (self.stds != self.stds[0])
        return self.select((self.weights > 0) & differs.any(0))

    def narrowed(self, spreads: Floats, weights: Floats) -> "Gaussians":
        return replace(self, stds=self.stds * spreads, weights=weights)

    def terms(self, numeric: Floats) -> Iterator[tuple[int, Floats]]:
        """Each feature's index in `numeric`, and its log-likelihoods as (classes, rows)."""
        for column, feature in enumerate(self.indices):
            alone, values = self.select(slice(column, column + 1)), numeric[feature, None]
            by_class = [alone.log_likelihoods(values, index) for index in range(len(self.means))]
            yield feature, np.concatenate(by_class)

    def log_likelihoods(self, values: Floats, class_index: int) -> Floats:
        """(features, rows) for the `values` of these features; 0 where one is missing.

        Distances are taken before squaring. Expanding the square into matrix products would
        cancel catastrophically for the very narrow Gaussians that this family makes.
        """
        stds = self.stds[class_index, :, None]
        terms: Floats = values - self.means[class_index, :, None]
        with np.errstate(over="ignore"):
            terms /= stds
            terms *= terms
        np.minimum(terms, _FARTHEST**2, out=terms)
        terms += 2 * np.log(stds)
        terms *= -0.5 * self.weights[:, None]
        terms[np.isnan(terms)] = 0
        return terms


def _moments(values: Floats, weights: Floats | None) -> tuple[Floats, Floats, Floats]:
    """Each feature's total weight, mean and population variance over the values present."""
    missing = np.isnan(values)
    if weights is None and not missing.any():
        return np.full(len(values), float(values.shape[1])), values.mean(1), values.var(1)
    counted = ~missing * (1.0 if weights is None else weights)
    values = np.where(missing, 0, values)
    totals = counted.sum(1)
    means = divide((counted * values).sum(1), totals, 0.0)
    return totals, means, divide((counted * (values - means[:, None]) ** 2).sum(1), totals, 0.0)


def fit_gaussians(data: TrainingSet, var_smoothing: float, *, shared_floor: bool) -> Gaussians:
    """Plain Gaussians for the numeric features that are not constant.

    A class's variance gains `var_smoothing` times the feature's overall variance, so units do
    not matter; with `shared_floor`, times the largest feature's, as in scikit-learn. A class
    with no value takes the overall mean and variance.
    """
    numeric = data.features.numeric
    low, high = np.fmin.reduce(numeric, axis=1), np.fmax.reduce(numeric, axis=1)
    indices = (high > low).nonzero()[0]
    low, span = low[indices], (high - low)[indices]
    # Moments are taken on 0..1, where neither large nor tiny units can overflow a square.
    unit = numeric[indices]
    unit -= low[:, None]
    unit /= span[:, None]

    totals, means, variances = np.zeros((3, data.n_classes, len(indices)))
    for index in np.bincount(data.y).nonzero()[0]:
        rows = (data.y == index).nonzero()[0]
        weights = None if data.weights is None else data.weights[rows]
        totals[index], means[index], variances[index] = _moments(unit.take(rows, 1), weights)
    shares = totals / totals.sum(0)
    overall_mean = (shares * means).sum(0)
    overall_variance = (shares * (variances + (means - overall_mean) ** 2)).sum(0)
    means = np.where(totals > 0, means, overall_mean)
    stds = span * np.sqrt(np.where(totals > 0, variances, overall_variance))

    if shared_floor:
        unweighted = overall_variance if data.weights is None else _moments(unit, None)[2]
        floor = (span * np.sqrt(unweighted)).max(initial=0)
    else:
        floor = span * np.sqrt(overall_variance)
    smallest = np.maximum(span * _SMALLEST_SHARE, _SMALLEST_STD)
    stds = np.maximum(np.hypot(stds, np.sqrt(var_smoothing) * floor), smallest)
    return Gaussians(indices, low + span * means, stds, np.ones(len(indices)))


def count_levels(codes: Ints, levels: int, data: TrainingSet) -> Floats:
    """(classes, levels + 1). The last column, which MISSING indexes, counts missing values."""
    cells = data.y * (levels + 1) + np.where(codes == MISSING, levels, codes)
    counts = weighted_counts(cells, data.weights, data.n_classes * (levels + 1))
    return counts.reshape(data.n_classes, levels + 1)


def seen_levels(counts: Floats) -> Bools:
    seen: Bools = counts.sum(0) > 0
    seen[MISSING] = False
    return seen


def level_log_likelihoods(counts: Floats, count_weight: float = 1.0) -> Floats:
    """log((V n_ac + 1) / (V n_c + k)) with V the `count_weight`, shaped as `counts`.

    It is 0, which skips the feature, for a missing value and for a level with no training row.
    """
    seen = seen_levels(counts)
    smoothed = count_weight * counts[:, seen] + 1
    table = np.zeros(counts.shape)
    table[:, seen] = np.log(smoothed / smoothed.sum(1, keepdims=True))
    return table
