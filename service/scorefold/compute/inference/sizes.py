"""The sizes of a sample's classes, as counts of rows and as effective sample sizes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide, lazy, mean_one, renumber
from scorefold.compute.metrics.rows import Predictions, Rows
from scorefold.compute.metrics.tally import Tally, Term, sum_rows
from scorefold.deferred import sparse

# Kinds of rows, by true class. The last is the wrong answers again, by the class that they name.
RIGHT, WRONG, LEFT_OUT, FALSE_POSITIVE = range(4)
# Sums of these powers of the weights are kept: 0, 1, 2 and -1.
COUNT, WEIGHT, SQUARE, INVERSE = range(4)
# So that squares and inverses stay finite.
_LEAST_WEIGHT = 1e-150


def _tally(rows: Rows) -> Tally:
    """Rows of other tasks are all of one class, and count as right."""
    if not isinstance(rows, Predictions):
        return Tally(len(rows), [Term(None, np.zeros(len(rows), np.intp), 4)])
    k = rows.n_classes
    if rows.predicted is None:
        wrong = mistaken = np.zeros(len(rows), dtype=bool)
    else:
        wrong = ~rows.is_right()
        mistaken = wrong if rows.answered is None else wrong & rows.answered
    kinds = wrong * k
    if (counted := rows.counted_in("confusion")) is not None:
        kinds[~counted] = LEFT_OUT * k
    kinds += rows.true
    named = rows.true if rows.predicted is None else rows.predicted
    return Tally(len(rows), [Term(None, kinds, 3 * k), Term(mistaken, named, k)])


@dataclass(frozen=True)
class Sizes:
    """`powers` is (COUNT to INVERSE, RIGHT to FALSE_POSITIVE, classes).

    `by_group` has each group's weight in those kinds and classes. An effective size is Kish's: the
    number of independent units of equal weight that would give a mean the same variance.
    """

    powers: Floats
    by_group: sparse.csr_array | None = None

    @classmethod
    def of_rows(cls, rows: Rows) -> Sizes:
        if rows.groups is None:
            return cls.of_weights(rows, mean_one(rows.weights))
        distinct, groups = renumber(rows.groups)
        return cls.of_weights(rows, mean_one(rows.weights), groups, len(distinct))

    @classmethod
    def of_weights(
        cls, rows: Rows, weights: Floats | None, groups: Ints | None = None, n_groups: int = 0
    ) -> Sizes:
        """With the weights and groups as given, so that the sizes of several parts add up."""
        if weights is None:
            powers = sum_rows(_tally, rows, rows.amounts)[0].repeat(4, axis=0)
        else:
            weights, tally = np.maximum(weights, _LEAST_WEIGHT), _tally(rows)
            powers = np.vstack([tally.sums(w) for w in (None, weights, weights**2, 1 / weights)])
        by_group = None if groups is None else _tally(rows).sparse_sums(weights, groups, n_groups)
        return cls(powers.reshape(4, 4, -1), by_group)

    def __add__(self, other: Sizes) -> Sizes:
        by_group = None if self.by_group is None else self.by_group + other.by_group
        return Sizes(self.powers + other.powers, by_group)

    def of_classes(self, power: int, *, scored: bool = False) -> Floats:
        """By true class: of all rows, or of those that label scores cover."""
        sums: Floats = self.powers[power, : LEFT_OUT if scored else FALSE_POSITIVE].sum(0)
        return sums

    @property
    def mean_weight(self) -> float:
        return float(self.of_classes(WEIGHT).sum() / self.of_classes(COUNT).sum())

    def count(self, *, scored: bool = False) -> int:
        return round(float(self.of_classes(COUNT, scored=scored).sum()))

    @lazy
    def n_units(self) -> int:
        """The groups, or else the rows."""
        if self.by_group is None:
            return self.count()
        return int(np.count_nonzero(np.diff(self.by_group.indptr)))

    def effective(self, classes: Bools | None = None, *, scored: bool = False) -> float:
        """The effective size of all rows, or of those that are truly of the marked `classes`."""
        chosen = np.zeros(self.powers.shape[1:])
        chosen[: LEFT_OUT if scored else FALSE_POSITIVE] = 1 if classes is None else classes
        total, squares = (self.powers[WEIGHT : SQUARE + 1] * chosen).sum((1, 2))
        if self.by_group is not None:
            squares = np.square(self.by_group @ chosen.ravel()).sum()
        return float(total * (total / squares)) if squares else 0.0

    @lazy
    def _any_scored(self) -> bool:
        return self.count(scored=True) > 0

    @lazy
    def informative(self) -> float:
        """The effective size of the rows outside the largest class, which bounds what is known."""
        counts = self.of_classes(COUNT, scored=self._any_scored)
        outside = np.arange(len(counts)) != counts.argmax()
        return self.effective(outside if counts[outside].any() else None, scored=self._any_scored)

    def effective_by_class(self, *, predicted: bool = False) -> Floats:
        """Of each class's true rows, or of the rows that are `predicted` to be of it."""
        kinds = [RIGHT, WRONG] if self._any_scored else [LEFT_OUT]
        kinds = [RIGHT, FALSE_POSITIVE] if predicted else kinds
        totals, squares = self.powers[WEIGHT : SQUARE + 1, kinds].sum(1)
        if self.by_group is not None:
            k = len(totals)
            first, *others = (self.by_group[:, kind * k : (kind + 1) * k] for kind in kinds)
            squares = sum(others, first).power(2).sum(0)
        return np.asarray(totals * divide(totals, squares, 0.0))
