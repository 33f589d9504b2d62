"""Ranking scores: short functions of one sweep from the highest score to the lowest."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide, lazy, weighted_counts
from scorefold.compute.metrics.points import Point, Running


@dataclass(frozen=True)
class Sweep:
    """The weight of positives and of negatives at each step, highest scores first: (..., steps).

    Rows within a step are tied, or else all negative, so that their order changes no score.
    """

    positives: Floats
    negatives: Floats

    @classmethod
    def of_scores(cls, is_positive: Bools, scores: Floats, weights: Floats | None) -> "Sweep":
        """Steps alternate: negatives between two positive scores, then the ties at one.

        Sorting each class apart avoids an argsort, and rare positives make for few steps.
        """
        scores = np.ascontiguousarray(scores)
        high, high_weights = _sorted(scores, weights, is_positive)
        low, low_weights = _sorted(scores, weights, ~is_positive)
        ties = tie_edges(high)
        negatives = _run_totals(_step_edges(low, high[ties[:-1]]), low_weights)
        positives = np.zeros(len(negatives))
        positives[1::2] = _run_totals(ties, high_weights)
        return cls(positives[::-1], negatives[::-1])

    @classmethod
    def of_subsets(
        cls, is_positive: Bools, scores: Floats, weights: Floats | None, sizes: Ints
    ) -> "Sweep":
        """(subsets, steps), of rows that come subset after subset. Each distinct score is a step.

        Short subsets are padded, which adds only steps of no weight.
        """
        filled = np.arange(sizes.max()) < sizes[:, None]
        padded = np.full(filled.shape, np.inf)
        padded[filled] = -scores
        order = (padded.argsort() + np.arange(0, filled.size, filled.shape[1])[:, None]).ravel()
        ranked = padded.ravel()[order].reshape(filled.shape)
        is_new = np.ones(filled.shape, dtype=bool)
        is_new[:, 1:] = ranked[:, 1:] != ranked[:, :-1]
        # Tied rows all take the place of the first.
        places = np.empty_like(order)
        places[order] = np.maximum.accumulate(np.arange(filled.size) * is_new.ravel())
        cells = places[filled.ravel()] + filled.size * ~is_positive
        return cls(*weighted_counts(cells, weights, 2 * filled.size).reshape(2, *filled.shape))

    @property
    def _found(self) -> Floats:
        return self.positives.cumsum(-1)

    @property
    def _false_alarms(self) -> Floats:
        return self.negatives.cumsum(-1)

    def _ends(self, found: Floats, false_alarms: Floats) -> tuple[Floats, Floats]:
        """What those running sums come to, once all rows are swept."""
        return found[..., -1:], false_alarms[..., -1:]

    @property
    def _gaps(self) -> Floats:
        found, false_alarms = self._found, self._false_alarms
        positives, negatives = self._ends(found, false_alarms)
        gaps = found * divide(1.0, positives)
        gaps -= false_alarms * divide(1.0, negatives)
        return gaps

    def cached(self) -> "Sweep":
        return CachedSweep(self.positives, self.negatives)

    def ordered_pairs(self) -> Floats:
        outranked = self.positives * -0.5
        outranked += self._found
        outranked *= self.negatives
        return np.asarray(outranked.sum(-1))

    def summed_precision(self) -> Floats:
        found = self._found
        flagged = found + self._false_alarms
        flagged[flagged == 0] = 1
        gains = np.divide(found, flagged, out=flagged)
        gains *= self.positives
        return np.asarray(gains.sum(-1))

    def widest_gap(self) -> Floats:
        return np.asarray(np.abs(self._gaps).max(-1))

    def placements(self) -> tuple[Floats, Floats]:
        """At each step, the share of the other class that a positive, or negative, ranks right."""
        found, false_alarms = self._found, self._false_alarms
        positives, negatives = self._ends(found, false_alarms)
        return (
            1 - (false_alarms - self.negatives / 2) / negatives,
            (found - self.positives / 2) / positives,
        )

    def scatter(self, around: float) -> Floats:
        """The summed squares of the positives' placements, and of the negatives'."""
        sides = zip((self.positives, self.negatives), self.placements(), strict=True)
        return np.array([counts @ (placed - around) ** 2 for counts, placed in sides])

    # Intervals and gates ask for a score again, and each of these is a pass over all steps.
    @lazy
    def _ordered_pairs(self) -> Floats:
        return self.ordered_pairs()

    @lazy
    def _summed_precision(self) -> Floats:
        return self.summed_precision()

    @lazy
    def _widest_gap(self) -> Floats:
        return self.widest_gap()

    def running(self) -> Running:
        sums = self._found, self._false_alarms
        return Running(self.positives, self.negatives, *sums, *self._ends(*sums))

    @lazy
    def _at_points(self) -> dict[Point, Floats]:
        return {}

    def at(self, point: Point) -> Floats:
        if point not in self._at_points:
            self._at_points[point] = point.term(self.running(), point)
        return self._at_points[point]

    def roc_auc(self) -> Floats:
        """P(a positive outranks a negative), ties counting half. Undefined with one class."""
        pairs = self.positives.sum(-1) * self.negatives.sum(-1)
        return np.minimum(divide(self._ordered_pairs, pairs), 1)

    def average_precision(self) -> Floats:
        """Precision at each step times the recall gained there. Undefined with no positives."""
        return divide(self._summed_precision, self.positives.sum(-1))

    def ks(self) -> Floats:
        """The widest gap between true and false positive rates. Undefined with one class."""
        return np.asarray(np.minimum(self._widest_gap, 1))

    def gaps(self) -> Floats:
        """True minus false positive rate, after each step."""
        return self._gaps


class CachedSweep(Sweep):
    """Shares its running sums between scores, at over twice the memory: for short lives."""

    @lazy
    def _found(self) -> Floats:
        return super()._found

    @lazy
    def _false_alarms(self) -> Floats:
        return super()._false_alarms

    @lazy
    def _gaps(self) -> Floats:
        return super()._gaps


def steps_of_rows(is_positive: Bools, scores: Floats) -> tuple[Ints, int]:
    """Each row's step in `Sweep.of_scores`, and the number of steps."""
    order, rising = sort_with_order(scores)
    high = rising.compress(is_positive[order])
    lengths = np.diff(_step_edges(rising, high[tie_edges(high)[:-1]]))
    steps = np.empty(len(scores), dtype=np.intp)
    steps[order] = np.arange(len(lengths))[::-1].repeat(lengths)
    return steps, len(lengths)


def sort_with_order(scores: Floats) -> tuple[Ints, Floats]:
    """An argsort, and the sorted scores.

    numpy sorts values several times faster than indices. So each score's last bits give way to
    its index, and a merge sort, which is quick on what is nearly in order, mends the close calls.
    """
    index_bits = (1 << len(scores).bit_length()) - 1
    keys = np.abs(scores, dtype=np.float64).view(np.intp)
    keys *= 1 - 2 * (scores < 0).view(np.int8)
    keys &= ~index_bits
    keys |= np.arange(len(scores))
    keys.sort()
    order = np.bitwise_and(keys, index_bits, out=keys)
    rising = scores[order]
    if (rising[1:] < rising[:-1]).any():
        mended = rising.argsort(kind="stable")
        return order[mended], rising[mended]
    return order, rising


def tie_edges(rising: Floats) -> Ints:
    """Where each run of equal scores starts, and where the last one ends."""
    is_edge = np.ones(len(rising) + 1, dtype=bool)
    is_edge[1:-1] = rising[1:] != rising[:-1]
    return is_edge.nonzero()[0]


def _step_edges(rising: Floats, distinct: Floats) -> Ints:
    """Cuts `rising` into the runs below, at, between and above the `distinct` scores."""
    edges = np.zeros(2 * len(distinct) + 2, dtype=np.intp)
    if len(rising):
        edges[1:-1:2] = edges[2::2] = starts = rising.searchsorted(distinct)
        # Only a tie ends elsewhere than it starts.
        tied = (rising.take(starts, mode="clip") == distinct).nonzero()[0]
        edges[2 + 2 * tied] = rising.searchsorted(distinct[tied], "right")
        edges[-1] = len(rising)
    return edges


def _sorted(scores: Floats, weights: Floats | None, among: Bools) -> tuple[Floats, Floats | None]:
    # A mask copies whole runs, and is the quicker while those are long.
    is_most = np.count_nonzero(among) > 0.9 * len(among)
    chosen = scores[among] if is_most else scores.compress(among)
    if weights is None:
        chosen.sort()
        return chosen, None
    order, rising = sort_with_order(chosen)
    return rising, weights.compress(among)[order]


def _run_totals(edges: Ints, weights: Floats | None) -> Floats:
    totals = np.subtract(edges[1:], edges[:-1], dtype=np.float64)
    if weights is not None:
        occupied = totals.nonzero()[0]
        totals[occupied] = np.add.reduceat(weights, edges[occupied])
    return totals


@dataclass(frozen=True)
class ClassRankings:
    """Each class against the rest: (..., classes). Averages cover the classes in y_true."""

    roc_auc: Floats
    average_precision: Floats
    support: Floats

    @classmethod
    def of_sweeps(cls, sweeps: Iterable[Sweep]) -> "ClassRankings":
        cached = (sweep.cached() for sweep in sweeps)
        by_class = [(s.roc_auc(), s.average_precision(), s.positives.sum(-1)) for s in cached]
        return cls(*(np.stack(values, axis=-1) for values in zip(*by_class, strict=True)))

    def subset(self, index: int) -> "ClassRankings":
        """One of a batch."""
        return ClassRankings(
            self.roc_auc[index], self.average_precision[index], self.support[index]
        )

    def average(self, values: Floats, *, weighted: bool = False) -> Floats:
        # A label that every row has cannot be ranked.
        present = (self.support > 0) & ~np.isnan(values)
        weights = self.support * present if weighted else present
        # Both sums add in the same order, so that a mean of ones is exactly 1.
        return divide(np.where(present, values * weights, 0).sum(-1), weights.sum(-1))
