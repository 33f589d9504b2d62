"""The best threshold of many rows, by branch and bound: most cuts are never scored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, take
from scorefold.compute.metrics.ranking import Sweep, sort_with_order
from scorefold.compute.metrics.thresholds import Cuts, Objective, best_cut

_ROWS_A_BLOCK = 512
# With fewer blocks, bounding them takes longer than scoring all their cuts.
_FEW_BLOCKS = 8
# Far more than rounding, and than the margin within which `best_cut` sees a tie.
_SLACK = 1e-9


class Goal(NamedTuple):
    """`allowed` is the `objective`, or NaN to rule a cut out.

    Each of the `floors` is another objective, and a value of it that every allowed cut reaches.
    """

    objective: Objective
    allowed: Objective
    floors: Sequence[tuple[Objective, float]] = ()


@dataclass(frozen=True)
class SortedRows:
    """Rows by ascending score, in blocks that keep ties together.

    `order` has the place that each came from, and `starts` each block's first row.
    """

    order: Ints
    scores: Floats
    is_positive: Bools
    weights: Floats | None
    starts: Ints
    beta: float

    @classmethod
    def of(cls, is_positive: Bools, scores: Floats, weights: Floats | None, beta: float) -> Self:
        order, rising = sort_with_order(scores)
        starts = np.unique(rising.searchsorted(rising[::_ROWS_A_BLOCK]))
        return cls(order, rising, is_positive[order], take(weights, order), starts, beta)

    def best_threshold(self, goal: Goal, counted: Bools) -> float | None:
        """The highest of the best for the `counted` rows."""
        if len(self.starts) < _FEW_BLOCKS:
            return _best(self._cuts(np.flatnonzero(counted)), goal)
        sides = self.is_positive & counted, ~self.is_positive & counted
        amounts = sides if self.weights is None else [side * self.weights for side in sides]
        sweep = Sweep(*(np.add.reduceat(a, self.starts, dtype=np.float64)[::-1] for a in amounts))
        blocks = replace(Cuts.of_steps(self.scores[self.starts][::-1], sweep), beta=self.beta)
        if not len(kept := _contenders(blocks, goal)):
            return None
        first, last = kept[0], kept[-1] + 1
        edges = np.append(self.starts, len(self.scores))[::-1]
        cuts = self._cuts(edges[last] + np.flatnonzero(counted[edges[last] : edges[first]]))
        above, below = [blocks.tp[first], blocks.fp[first]], [blocks.fn[last], blocks.tn[last]]
        return _best(cuts.between(np.array(above), np.array(below)), goal)

    def _cuts(self, rows: Ints) -> Cuts:
        cuts = Cuts.of_scores(self.is_positive[rows], self.scores[rows], take(self.weights, rows))
        return replace(cuts, beta=self.beta)


def _best(cuts: Cuts, goal: Goal) -> float | None:
    best = best_cut(cuts.measure(goal.allowed))
    return None if best is None else cuts.threshold(best)


def _contenders(blocks: Cuts, goal: Goal) -> Ints:
    """The blocks that may hold the best cut, given the cuts between them.

    No score falls when a mistake is put right. So no cut within a block beats flagging all of the
    block's positives and none of its negatives.
    """
    ideal = replace(
        blocks, tp=blocks.tp[1:], fn=blocks.fn[1:], fp=blocks.fp[:-1], tn=blocks.tn[:-1]
    )
    ends = blocks.evidence(slice(None, None, len(blocks.scores)))
    reached = np.fmax.reduce(blocks.measure(goal.allowed))
    is_beaten = np.zeros(len(blocks.scores), dtype=bool)
    for objective, floor in [(goal.objective, reached), *goal.floors]:
        # Cohen's kappa can fall, but only while below chance, which is its value at either end.
        bounds = np.maximum(ideal.measure(objective), objective(ends).min())
        is_beaten |= bounds < floor - _SLACK * max(abs(floor), 1)
    return np.flatnonzero(~is_beaten)
