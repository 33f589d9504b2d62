"""Scores of ordered classes: how many steps a prediction is from the truth."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from scorefold.compute.arrays import Floats, divide, lazy
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.tally import Tally, Term

# Within one step or not, the steps, and their square.
TERMS = 4


def distances(positions: Floats) -> Floats:
    """(true class, predicted class). A last column is for no answer: as far off as any can be."""
    between = np.abs(positions[:, None] - positions)
    return np.column_stack([between, between.max(1)])


def step_tally(rows: Predictions) -> Tally:
    assert rows.positions is not None
    answers, k = rows.answers(), rows.n_classes
    steps = distances(rows.positions)[rows.true, answers]
    is_near = (steps <= 1) & (answers < k)
    terms = [Term(each) for each in (is_near, ~is_near, steps, steps**2)]
    margins = [Term(None, rows.true, k), Term(None, answers, k + 1)]
    return Tally(len(rows), terms + margins, partial(Steps, rows.positions))


@dataclass(frozen=True)
class Steps:
    """`sums` is (..., TERMS, then the weight of each true class, then that of each answer)."""

    positions: Floats
    sums: Floats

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
