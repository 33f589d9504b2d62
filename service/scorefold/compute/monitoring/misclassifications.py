"""Which classes the wrong predictions really belong to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide, weighted_counts
from scorefold.compute.metrics.rows import Predictions

# Up to here, every pair of a predicted and a true class is drawn.
_FEW_CLASSES = 32


@dataclass(frozen=True)
class Misclassifications:
    """A count for each pair of a predicted and another true class that occurs. Pairs may repeat."""

    predicted: Ints
    true: Ints
    counts: Floats

    @classmethod
    def of(cls, rows: Predictions) -> "Misclassifications":
        assert rows.predicted is not None
        wrong = (rows.true >= 0) & (rows.true != rows.predicted)
        pairs = rows.predicted[wrong].astype(np.intp) * rows.n_classes + rows.true[wrong]
        pairs, counts = np.unique(pairs, return_counts=True)
        return cls(pairs // rows.n_classes, pairs % rows.n_classes, counts.astype(np.float64))

    @classmethod
    def together(cls, parts: Sequence["Misclassifications"]) -> "Misclassifications":
        return cls(
            np.concatenate([each.predicted for each in parts]),
            np.concatenate([each.true for each in parts]),
            np.concatenate([each.counts for each in parts]),
        )

    def among(self, sides: Bools) -> "Misclassifications":
        """The pairs whose predicted class is among `sides`."""
        kept = sides[self.predicted]
        return Misclassifications(self.predicted[kept], self.true[kept], self.counts[kept])

    def draw_true_classes(self, wrong: Ints, random: np.random.Generator) -> Ints:
        """Draws the true classes of `wrong` rows, which are counted as (draws, predicted classes).

        A side's rows go where its known mistakes went, and a pseudo-count of one goes anywhere.
        """
        n = wrong.shape[1]
        if n <= 2:
            return wrong[:, ::-1]
        if n > _FEW_CLASSES:
            weights = self._pooled_weights(wrong, random)
            return random.multinomial(wrong.sum(1), weights / weights.sum(1, keepdims=True))
        known = weighted_counts(self.predicted * n + self.true, self.counts, n * n).reshape(n, n)
        weights = random.standard_gamma(known + (1 - np.eye(n)) / (n - 1), (len(wrong), n, n))
        by_pair = random.multinomial(wrong, weights / weights.sum(2, keepdims=True))
        return np.asarray(by_pair.sum(1))

    def _pooled_weights(self, wrong: Ints, random: np.random.Generator) -> Floats:
        """One draw a true class, with about the mean and variance of its sum over the sides."""
        n = wrong.shape[1]
        known = weighted_counts(self.predicted, self.counts, n) + 1

        def gathered(by_side: Floats, power: int) -> Floats:
            each = by_side / known**power
            seen = weighted_counts(self.true, each[self.predicted] * self.counts**power, n)
            return np.asarray(seen + np.maximum(each.sum() - each, 0) / (n - 1) ** power)

        means = gathered(wrong.mean(0), 1)
        variances = gathered((wrong**2).mean(0) / (known + 1), 1) + gathered(wrong.var(0), 2)
        scales = divide(variances, means, 0.0)
        # The last term is for a window with no wrong row to share out.
        return random.gamma(divide(means, scales, 0.0), scales, wrong.shape) + 1e-300
