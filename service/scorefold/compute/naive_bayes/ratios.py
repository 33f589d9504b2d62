"""What each level of a feature says of each class, in the binned DA-WNB.

Arrays are (tables, classes, levels + 1), where a table is one feature on one training set. The
last level stands for a missing value.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide
from scorefold.compute.naive_bayes.feature_auc import CHANCE
from scorefold.compute.naive_bayes.posterior import log_odds, log_of

# The smoothing kernel's standard deviation is one of this many parts of the bins.
_KERNEL_PARTS = 16
# Values that differ only by the order of their sums are a tie.
_DIGITS = 10


@dataclass(frozen=True)
class Ratios:
    """Likelihood ratios from smoothed `counts`, 0 if missing. `totals` is (tables, classes, 1)."""

    counts: Floats
    totals: Floats
    aucs: Floats

    @classmethod
    def of_counts(cls, counts: Floats, bins: Ints | None) -> "Ratios":
        """Smooths raw counts. `bins` has each table's number of bins; None for categories."""
        smoothed = counts.copy()
        smoothed[..., -1] = 0
        totals = smoothed.sum(2, keepdims=True)
        for size in () if bins is None else np.unique(bins).tolist():
            smoothed[bins == size, :, :size] = counts[bins == size, :, :size] @ _kernel(size)
        plain = _log_ratio(smoothed, _expected(smoothed, totals), 1.0)
        return cls(smoothed, totals, _aucs(plain, counts))

    @property
    def weights(self) -> Floats:
        """Each feature's weight: twice its AUC, or 0 if it does no better than chance."""
        return np.where(self.aucs.round(_DIGITS) > CHANCE, 2 * self.aucs, 0)

    def terms(self) -> Floats:
        return self._weighted(self.counts, _expected(self.counts, self.totals))

    def left_out_terms(self) -> tuple[Floats, Floats]:
        """`terms` without a row of weight 1: for the row's own class, and for any other."""
        share = self._share_without(self.counts.sum(1, keepdims=True), 1.0)
        own = self._weighted(np.maximum(self.counts - 1, 0), np.maximum(self.totals - 1, 0) * share)
        return own, self._weighted(self.counts, self.totals * share)

    def left_out_rows(self, codes: Ints, own_weights: Floats) -> Floats:
        """Each row's terms without it, (tables, classes, rows).

        `codes` is (tables, rows). `own_weights` is (classes, rows), and 0 for other classes.
        """
        counts = np.take_along_axis(self.counts, codes[:, None], 2)
        share = self._share_without(counts.sum(1, keepdims=True), own_weights.sum(0))
        totals = np.maximum(self.totals - own_weights, 0)
        return self._weighted(np.maximum(counts - own_weights, 0), totals * share)

    def _share_without(self, at_level: Floats, weight: Floats | float) -> Floats:
        """A level's share of the rows, once `weight` is taken from it."""
        rest = np.maximum(self.totals.sum(1, keepdims=True) - weight, 0)
        return divide(np.maximum(at_level - weight, 0), rest, 0.0)

    def _weighted(self, counts: Floats, expected: Floats) -> Floats:
        weights = self.weights[:, None, None]
        return weights * _log_ratio(counts, expected, weights)


@cache
def _kernel(bins: int) -> Floats:
    distances = np.subtract.outer(np.arange(bins), np.arange(bins)) * _KERNEL_PARTS / bins
    kernel: Floats = np.exp(-(distances**2) / 2)
    return kernel


def _expected(counts: Floats, totals: Floats) -> Floats:
    """What each class would count at each level if the feature told nothing."""
    return totals * divide(counts.sum(1, keepdims=True), totals.sum(1, keepdims=True), 0.0)


def _log_ratio(counts: Floats, expected: Floats, weights: Floats | float) -> Floats:
    ratio: Floats = np.log((weights * counts + 1) / (weights * expected + 1))
    return ratio


def _aucs(ratios: Floats, counts: Floats) -> Floats:
    """Each table's mean over the classes with rows, each against the rest."""
    support = counts.sum(2, keepdims=True)
    joint = (ratios + log_of(support)).swapaxes(0, 1)
    odds = log_odds(joint.reshape(len(joint), -1)).reshape(joint.shape).swapaxes(0, 1)
    # Less the odds of a missing value, so that a level that tells nothing is exactly 0.
    ranking = (odds - odds[..., -1:]).clip(-1e6, 1e6).round(_DIGITS)
    order = ranking.argsort(2)
    ranking, members = np.take_along_axis(ranking, order, 2), np.take_along_axis(counts, order, 2)
    others = np.take_along_axis(np.maximum(counts.sum(1, keepdims=True) - counts, 0), order, 2)
    # The other rows up to each level, and before it; then the same for its run of ties.
    through = others.cumsum(2)
    before, is_new = through - others, ranking[..., 1:] != ranking[..., :-1]
    before[..., 1:] *= is_new
    through[..., :-1][~is_new] = np.inf
    below = np.maximum.accumulate(before, 2)
    level = np.minimum.accumulate(through[..., ::-1], 2)[..., ::-1]
    pairs = support[..., 0] * through[..., -1]
    wins = divide((members * (below + level)).sum(2) / 2, pairs, 0.0)
    return divide(wins.sum(1), np.count_nonzero(pairs, axis=1), CHANCE)
