"""Scores of ordered classes: how many steps a prediction is from the truth."""

from dataclasses import dataclass

import numpy as np

from service.compute.arrays import Floats, Ints, divide, lazy, weighted_counts
from service.compute.metrics.rows import Predictions

# Within one step or not, the steps, and their square.
TERMS = 4


def distances(positions: Floats) -> Floats:
    """(true class, predicted class). A last column is for no answer: as far off as any can be."""
    between = np.abs(positions[:, None] - positions)
    return np.column_stack([between, between.max(1)])


def row_terms(positions: Floats, true: Ints, answers: Ints) -> Floats:
    """(TERMS, rows)."""
    steps = distances(positions)[true, answers]
    is_near = (steps <= 1) & (answers < len(positions))
    return np.array([is_near, ~is_near, steps, steps**2])


@dataclass(frozen=True)
class Steps:
    """`sums` is (..., TERMS, then the weight of each true class, then that of each answer)."""

    positions: Floats
    sums: Floats

    @classmethod
    def of_parts(cls, rows: Predictions, amounts: Floats | None, parts: Ints) -> "Steps":
        """(parts, ...), from each row's part."""
        assert rows.positions is not None
        answers, count, k = rows.answers(), int(parts.max()) + 1, rows.n_classes
        amounts = np.ones(len(rows)) if amounts is None else amounts
        terms = row_terms(rows.positions, rows.true, answers)
        sums = [weighted_counts(parts, amounts * each, count) for each in terms]
        margins = [
            weighted_counts(parts * width + labels, amounts, count * width).reshape(count, width)
            for labels, width in ((rows.true, k), (answers, k + 1))
        ]
        return cls(rows.positions, np.column_stack([*sums, *margins]))

    @property
    def hits(self) -> Floats:
        return self.sums[..., 0]

    @property
    def misses(self) -> Floats:
        return self.sums[..., 1]

    @lazy
    def _means(self) -> Floats:
        return divide(self.sums, (self.hits + self.misses)[..., None])

    def within_one_accuracy(self) -> Floats:
        return self._means[..., 0]

    def mean_step_error(self) -> Floats:
        return self._means[..., 2]

    def _kappa(self, power: int) -> Floats:
        true, answered = np.split(self._means[..., TERMS:], [len(self.positions)], axis=-1)
        by_chance = np.vecdot(true @ distances(self.positions) ** power, answered)
        return 1 - divide(self._means[..., 1 + power], by_chance)

    def cohen_kappa_linear(self) -> Floats:
        return self._kappa(1)

    def cohen_kappa_quadratic(self) -> Floats:
        return self._kappa(2)
