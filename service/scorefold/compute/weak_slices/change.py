"""The search for weak slices, run on the difference between two models' scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scorefold.compute.arrays import Floats, Ints, lazy
from scorefold.compute.weak_slices.bins import Binned, members
from scorefold.compute.weak_slices.scorer import Scorer
from scorefold.compute.weak_slices.search import WeakSlice, halve, search_halves

# As a share of its interval's width.
_MOST_ERROR = 0.05


@dataclass(frozen=True)
class _Change(Scorer):
    """The `new` score minus the `old` one. Their sums lie side by side."""

    is_change = True

    new: Scorer
    old: Scorer

    def take(self, rows: Ints) -> Self:
        new, old = self.new.take(rows), self.old.take(rows)
        return replace(self, rows=new.rows, weights=new.weights, tally=new.tally, new=new, old=old)

    def sums(self, subsets: Ints, n_subsets: int) -> Floats:
        return np.hstack([side.sums(subsets, n_subsets) for side in (self.new, self.old)])

    def score(self, sums: Floats) -> Floats:
        new, old = np.split(sums, 2, axis=-1)
        return self.new.score(new) - self.old.score(old)

    def _slopes(self, whole: Floats) -> Floats:
        new, old = np.split(whole, 2)
        return self.new._slopes(new) - self.old._slopes(old)

    @lazy
    def mass(self) -> Floats:
        return np.maximum(self.new.mass, self.old.mass)


@dataclass(frozen=True)
class ChangedSlice:
    """The contrast in `found` is of the difference. `new` and `old` are the scores themselves."""

    found: WeakSlice
    is_worse: bool
    new: float
    old: float


def search_changes(
    features: Sequence[Binned], new: Scorer, old: Scorer, level: float, seed: int
) -> list[ChangedSlice]:
    """The slices that got worse, and then those that got better, each by more than the rest.

    Either search spends one side of its two-sided tests, so both together keep the `level`.
    """
    metric, halves, changed = new.metric, halve(len(new), new.rows.groups, seed), []
    reach = metric.high - metric.low
    whole = _Change(
        replace(metric, low=-reach, high=reach), new.rows, new.weights, new.tally, new, old
    )
    first, second = ([feature.take(rows) for feature in features] for rows in halves)
    proposing, confirming = map(whole.take, halves)
    for is_worse in (True, False):
        signed = replace(whole.metric, higher_is_better=metric.higher_is_better == is_worse)
        one, other = (replace(half, metric=signed) for half in (proposing, confirming))
        for found in search_halves(first, one, second, other, level).slices:
            inside, tested = members(second, found.conditions), found.contrast
            ours, theirs = (side.apart(inside) for side in (confirming.new, confirming.old))
            rest, change = (ours - theirs).tolist()
            # ROC AUC is tested on steps of rank, which may be too coarse for this slice.
            if abs(change - tested.score) > _MOST_ERROR * (tested.bounds.high - tested.bounds.low):
                continue
            exact = replace(found, contrast=replace(tested, score=change, rest=rest))
            changed.append(ChangedSlice(exact, is_worse, float(ours[1]), float(theirs[1])))
    return changed
