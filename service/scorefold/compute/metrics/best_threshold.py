"""The best threshold of many rows, by branch and bound: most cuts are never scored."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, take
from scorefold.compute.metrics.ranking import Sweep, sort_with_order
from scorefold.compute.metrics.thresholds import Cuts, Objective, best_cut

_ROWS_A_BLOCK = 512
# Far more than rounding, and than the margin within which `best_cut` sees a tie.
_SLACK = 1e-9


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

    def best_threshold(
        self, objective: Objective, allowed: Objective, counted: Bools
    ) -> float | None:
        """The first best for the `counted` rows. `allowed` is `objective`, or NaN to rule out."""
        sides = self.is_positive & counted, ~self.is_positive & counted
        amounts = sides if self.weights is None else [side * self.weights for side in sides]
        sweep = Sweep(*(np.add.reduceat(a, self.starts, dtype=np.float64)[::-1] for a in amounts))
        blocks = replace(Cuts.of_steps(self.scores[self.starts][::-1], sweep), beta=self.beta)
        first, last = _contenders(blocks, objective, allowed)
        edges = np.append(self.starts, len(self.scores))[::-1]
        rows = edges[last] + np.flatnonzero(counted[edges[last] : edges[first]])
        cuts = Cuts.of_scores(self.is_positive[rows], self.scores[rows], take(self.weights, rows))
        above, below = [blocks.tp[first], blocks.fp[first]], [blocks.fn[last], blocks.tn[last]]
        cuts = replace(cuts, beta=self.beta).between(np.array(above), np.array(below))
        best = best_cut(cuts.measure(allowed))
        return None if best is None else cuts.threshold(best)


def _contenders(blocks: Cuts, objective: Objective, allowed: Objective) -> tuple[int, int]:
    """Two of the cuts between blocks, such that the best of all cuts lies between them.

    No score falls when a mistake is put right. So no cut within a block beats flagging all of the
    block's positives and none of its negatives.
    """
    ideal = replace(
        blocks, tp=blocks.tp[1:], fn=blocks.fn[1:], fp=blocks.fp[:-1], tn=blocks.tn[:-1]
    )
    # Cohen's kappa can fall, but only while it is below chance, which is its value at either end.
    chance = objective(blocks.evidence(slice(None, None, len(blocks.scores)))).min()
    bounds = np.maximum(ideal.measure(objective), chance)
    reached = np.fmax.reduce(blocks.measure(allowed))
    kept = np.flatnonzero(~(bounds < reached - _SLACK * max(abs(reached), 1)))
    return int(kept[0]), int(kept[-1]) + 1
