"""One numeric feature's AUC on the training rows of every fold, from a single sort.

The log-ratio of two Gaussians is a parabola, so it ranks values by their distance from its vertex.
The rows nearer than a given value lie between that value and its mirror image.
"""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, take
from scorefold.compute.metrics.ranking import sort_with_order
from scorefold.compute.naive_bayes.feature_auc import CHANCE

# In standard deviations.
_FINEST_GAP = 1e-14


@dataclass(frozen=True)
class ClassRows:
    """One class's values of the feature, and each row's fold and weight."""

    values: Floats
    folds: Ints
    weights: Floats | None

    def sorted(self) -> "ClassRows":
        order, rising = sort_with_order(self.values)
        return ClassRows(rising, self.folds[order], take(self.weights, order))

    def training_weights(self, fold: int) -> Bools | Floats:
        trains: Bools = self.folds != fold
        return trains if self.weights is None else trains * self.weights


def fold_aucs(rare: ClassRows, common: ClassRows, means: Floats, stds: Floats) -> Floats | None:
    """One feature's AUC on each fold's training rows.

    `means` and `stds` are (2, folds), the rare class first. No value is missing. None if a fit's
    own rounding could tie values that differ, as it does beside a vast outlier.
    """
    rare, common = rare.sorted(), common.sorted()
    for gaps in (np.diff(rare.values), np.diff(common.values)):
        if ((gaps > 0) & (gaps < _FINEST_GAP * stds.max())).any():
            return None
    with np.errstate(all="ignore"):
        # Equal widths give a line: a vertex at infinity, or NaN if the means are equal too.
        vertices = means[1] + (means[1] - means[0]) / ((stds[0] / stds[1]) ** 2 - 1)
    own = _runs(common.values, rare.values)
    below = np.zeros(len(common.values) + 1, np.intp if common.weights is None else np.float64)
    aucs = np.full(len(vertices), CHANCE)
    for fold in (~np.isnan(vertices)).nonzero()[0].tolist():
        np.cumsum(common.training_weights(fold), out=below[1:])
        mirrored = _runs(common.values, 2 * vertices[fold] - rare.values[::-1])[:, ::-1]
        low, high = below[np.minimum(own, mirrored)], below[np.maximum(own, mirrored)]
        # Without the rows at either end, and with them: a tie counts half.
        nearer = (np.maximum(high[0] - low[1], 0) + high[1] - low[0]) / 2
        share = np.average(nearer, weights=rare.training_weights(fold)) / below[-1]
        aucs[fold] = share if stds[0, fold] >= stds[1, fold] else 1 - share
    return aucs


def _runs(rising: Floats, values: Floats) -> Ints:
    """Where the run of each value starts in `rising`, and where it ends: (2, values)."""
    runs = np.tile(rising.searchsorted(values), (2, 1))
    tied = rising.take(runs[0], mode="clip") == values
    runs[1, tied] = rising.searchsorted(values[tied], "right")
    return runs
