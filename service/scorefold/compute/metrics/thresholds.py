"""Every distinct way to cut scores into two classes, and the best of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from scorefold.compute.arrays import Bools, Floats, divide
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.ranking import Sweep, sort_with_order, tie_edges

# Cuts scored at once, which bounds the memory of a sweep over millions of them.
_CHUNK = 2**15

# How good each of a batch of cuts is. Higher is better; NaN rules a cut out.
Objective = Callable[[Evidence], Floats]


def _signed_score(metric: Metric, evidence: Evidence) -> Floats:
    goodness: Floats = metric.goodness(metric.compute(evidence))
    return goodness


def best_score(metric: Metric) -> Objective:
    return partial(_signed_score, metric)


def _negative_cost(fp: float, fn: float, evidence: Evidence) -> Floats:
    assert evidence.confusion is not None
    counts, positive = evidence.confusion, evidence.positive
    return -divide(fp * counts.fp[..., positive] + fn * counts.fn[..., positive], counts.total)


def least_cost(fp: float, fn: float) -> Objective:
    """Minus the mean cost a row."""
    return partial(_negative_cost, fp, fn)


@dataclass(frozen=True)
class Cuts:
    """Cut i calls positive the rows with the i highest distinct scores: none at first, at last all.

    `scores` descends, and is one shorter than the counts.
    """

    scores: Floats
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    beta: float = 1.0

    @classmethod
    def of_scores(cls, is_positive: Bools, scores: Floats, weights: Floats | None) -> "Cuts":
        return cls.of_steps(*cls.steps(is_positive, scores, weights))

    @staticmethod
    def steps(is_positive: Bools, scores: Floats, weights: Floats | None) -> tuple[Floats, Sweep]:
        """The distinct scores, descending, and a sweep with a step for each."""
        order, rising = sort_with_order(scores)
        starts, is_positive = tie_edges(rising)[:-1], is_positive[order]
        amounts = 1.0 if weights is None else weights[order]
        positives, negatives = (
            np.add.reduceat(side * amounts, starts)[::-1] for side in (is_positive, ~is_positive)
        )
        return rising[starts][::-1], Sweep(positives, negatives)

    @classmethod
    def of_steps(cls, scores: Floats, sweep: Sweep) -> "Cuts":
        def running(counts: Floats) -> Floats:
            sums = np.zeros_like(counts, shape=(*counts.shape[:-1], counts.shape[-1] + 1))
            counts.cumsum(-1, out=sums[..., 1:])
            return sums

        # Each side is summed from its own end, so that an empty side is exactly 0.
        sides = (sweep.positives, sweep.negatives)
        fn, tn = (running(counts[..., ::-1])[..., ::-1] for counts in sides)
        return cls(scores, running(sweep.positives), running(sweep.negatives), fn, tn)

    def between(self, above: Floats, below: Floats) -> "Cuts":
        """As cuts of more rows: positives and negatives that score `above` and `below` these."""
        tp, fp = self.tp + above[0], self.fp + above[1]
        return Cuts(self.scores, tp, fp, self.fn + below[0], self.tn + below[1], self.beta)

    @property
    def positives(self) -> float:
        return float(self.tp[-1] + self.fn[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1] + self.tn[-1])

    def evidence(self, cuts: slice) -> Evidence:
        """Batched over `cuts`; the positive class is the second."""
        tp, fp, fn, tn = (counts[..., cuts] for counts in (self.tp, self.fp, self.fn, self.tn))
        both = partial(np.stack, axis=-1)
        sides = both([tn, tp]), both([fn, fp]), both([fp, fn]), both([tp, tn])
        return Evidence(1, Confusion(*sides, beta=self.beta))

    def measure(self, objective: Objective) -> Floats:
        chunks = (slice(start, start + _CHUNK) for start in range(0, len(self.tp), _CHUNK))
        return np.concatenate([objective(self.evidence(chunk)) for chunk in chunks])

    def threshold(self, cut: int) -> float:
        """The highest threshold that makes this cut, with positive meaning score >= threshold."""
        return float(self.scores[cut - 1] if cut else np.nextafter(self.scores[0], np.inf))

    def midpoint(self, cut: int) -> float:
        """The threshold in the middle of the gap at this cut, which suits unseen rows best."""
        if cut in (0, len(self.scores)):
            return self.threshold(cut)
        low, high = self.scores[cut], self.scores[cut - 1]
        return float(max(low / 2 + high / 2, np.nextafter(low, np.inf)))


def best_cut(values: Floats) -> int | None:
    """The first of the best, which flags the fewest rows; None if all are ruled out."""
    if np.isnan(values).all():
        return None
    best = np.nanmax(values)
    return int((values >= best - 1e-13 * abs(best)).argmax())
