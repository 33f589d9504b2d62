"""Ranking scores: short functions of one sweep from the highest score to the lowest."""

from dataclasses import dataclass

import numpy as np

from service.compute.arrays import Bools, Floats, Ints, divide, take, weighted_counts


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
        high, high_weights = _sorted(scores[is_positive], take(weights, is_positive))
        low, low_weights = _sorted(scores[~is_positive], take(weights, ~is_positive))
        starts_tie = np.ones(len(high), dtype=bool)
        starts_tie[1:] = high[1:] != high[:-1]
        starts = starts_tie.nonzero()[0]
        distinct = high[starts]

        edges = np.zeros(2 * len(distinct) + 2, dtype=np.intp)
        edges[1:-1:2] = low.searchsorted(distinct, "left")
        edges[2::2] = low.searchsorted(distinct, "right")
        edges[-1] = len(low)
        negatives = _run_totals(edges, low_weights)
        positives = np.zeros(len(negatives))
        positives[1::2] = _run_totals(np.append(starts, len(high)), high_weights)
        return cls(positives[::-1], negatives[::-1])

    def roc_auc(self) -> Floats:
        """P(a positive outranks a negative), ties counting half. Undefined with one class."""
        above = self.positives.cumsum(-1) - self.positives / 2
        pairs = self.positives.sum(-1) * self.negatives.sum(-1)
        return np.minimum(divide((self.negatives * above).sum(-1), pairs), 1)

    def average_precision(self) -> Floats:
        """Precision at each step times the recall gained there. Undefined with no positives."""
        found = self.positives.cumsum(-1)
        precision = divide(found, found + self.negatives.cumsum(-1), 0.0)
        return divide((self.positives * precision).sum(-1), self.positives.sum(-1))

    def ks(self) -> Floats:
        """The widest gap between true and false positive rates. Undefined with one class."""
        return np.asarray(np.minimum(np.abs(self.gaps()).max(-1), 1))

    def gaps(self) -> Floats:
        """True minus false positive rate, after each step."""
        gained = self.positives * divide(1.0, self.positives.sum(-1, keepdims=True))
        lost = self.negatives * divide(1.0, self.negatives.sum(-1, keepdims=True))
        return (gained - lost).cumsum(-1)


def steps_of_rows(is_positive: Bools, scores: Floats) -> tuple[Ints, int]:
    """Each row's step in `Sweep.of_scores`, and the number of steps."""
    distinct = np.unique(scores[is_positive])
    below = distinct.searchsorted(scores)
    is_tied = np.append(distinct, np.nan)[below] == scores
    return 2 * (len(distinct) - below) - is_tied, 2 * len(distinct) + 1


def _sorted(scores: Floats, weights: Floats | None) -> tuple[Floats, Floats | None]:
    if weights is None:
        return np.sort(scores), None
    order = scores.argsort()
    return scores[order], weights[order]


def _run_totals(edges: Ints, weights: Floats | None) -> Floats:
    lengths = edges[1:] - edges[:-1]
    if weights is None:
        return lengths.astype(np.float64)
    return weighted_counts(np.repeat(np.arange(len(lengths)), lengths), weights, len(lengths))


@dataclass(frozen=True)
class ClassRankings:
    """Each class against the rest: (..., classes). Averages cover the classes in y_true."""

    roc_auc: Floats
    average_precision: Floats
    support: Floats

    @classmethod
    def of_sweeps(cls, sweeps: list[Sweep]) -> "ClassRankings":
        return cls(
            np.stack([sweep.roc_auc() for sweep in sweeps], axis=-1),
            np.stack([sweep.average_precision() for sweep in sweeps], axis=-1),
            np.stack([sweep.positives.sum(-1) for sweep in sweeps], axis=-1),
        )

    def average(self, values: Floats, *, weighted: bool = False) -> Floats:
        present = self.support > 0
        weights = self.support if weighted else present
        # Both sums add in the same order, so that a mean of ones is exactly 1.
        return divide(np.where(present, values * weights, 0).sum(-1), weights.sum(-1))
