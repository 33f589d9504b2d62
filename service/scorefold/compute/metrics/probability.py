"""Probability scores: weighted means of a loss a row."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.tally import Tally, Term

CALIBRATION_BINS = 10
_INNER_EDGES = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]
EPSILON = np.finfo(np.float64).eps


def calibration_bins(probabilities: Floats, edges: Floats = _INNER_EDGES) -> Ints:
    """The number of edges below each. Counting them beats a binary search, which branches."""
    bins: Ints = (probabilities > edges[:, None]).sum(0, dtype=np.uint8).astype(np.intp)
    return bins


class Losses(NamedTuple):
    """Weighted sums over rows: (...), and (..., bins) for `bin_gaps`."""

    total: Floats
    log: Floats
    squared: Floats
    observed: Floats
    expected: Floats
    bin_gaps: Floats

    @classmethod
    def of_sums(cls, sums: Floats) -> "Losses":
        """From (..., the fields in order)."""
        fields = [sums[..., place] for place in range(len(cls._fields) - 1)]
        return cls._make([*fields, sums[..., len(fields) :]])

    def log_loss(self) -> Floats:
        return divide(self.log, self.total)

    def brier_score(self) -> Floats:
        # A row that sums to a little over 1 can pass the greatest value.
        return np.minimum(divide(self.squared, self.total), 2)

    def observed_over_expected(self) -> Floats:
        # A sum so near 0 would overflow the ratio.
        return divide(self.observed, self.expected * (self.expected > 1e-200))

    def gaps(self) -> Floats:
        return divide(self.bin_gaps, self.total[..., None])

    def ece(self) -> Floats:
        """The mean over rows of |observed rate - mean probability| in the row's bin."""
        return np.minimum(divide(np.abs(self.bin_gaps).sum(-1), self.total), 1)


@dataclass(frozen=True)
class RowLosses:
    """What each row adds to `Losses`: (rows,)."""

    log: Floats
    squared: Floats
    bins: Ints
    observed: Bools
    expected: Floats

    @classmethod
    def of_predictions(cls, predictions: Predictions) -> "RowLosses":
        """With two classes, calibration is that of class `focus` and Brier's range is 0..1.

        Otherwise (`focus` None) it is that of the most probable class, and the range is 0..2.
        """
        true, probabilities, focus = predictions.true, predictions.probabilities, predictions.focus
        assert probabilities is not None
        errors = np.array(probabilities, order="C")
        cells, starts = errors.ravel(), np.arange(0, errors.size, errors.shape[1])
        claimed = errors.argmax(1) if focus is None else focus
        confidence = cells[starts + claimed]
        places = starts + true
        own = cells[places]
        log = -np.log(own.clip(EPSILON, 1 - EPSILON))
        cells[places] = own - 1
        squared = np.square(errors, out=errors) @ np.ones(errors.shape[1])
        return cls(
            log,
            squared if focus is None else squared / 2,
            calibration_bins(confidence),
            true == claimed,
            confidence,
        )


def loss_tally(rows: Predictions) -> Tally:
    """A term for each field of `Losses`."""
    each = RowLosses.of_predictions(rows)
    gaps = Term(each.observed - each.expected, each.bins, CALIBRATION_BINS)
    plain = map(Term, (None, each.log, each.squared, each.observed, each.expected))
    return Tally(len(rows), [*plain, gaps], Losses.of_sums)


@dataclass(frozen=True)
class Share:
    """The weight of the rows that have something, and of the rest: (...)."""

    hits: Floats
    misses: Floats

    @classmethod
    def of_sums(cls, sums: Floats) -> "Share":
        return cls(sums[..., 0], sums[..., 1])

    @classmethod
    def tally(cls, credits: Floats | Bools) -> Tally:
        return Tally(len(credits), [Term(credits), Term(1 - credits)], cls.of_sums)

    def value(self) -> Floats:
        return divide(self.hits, self.hits + self.misses)


def coverage_tally(rows: Predictions) -> Tally:
    assert rows.answered is not None
    return Share.tally(rows.answered)


def top_k_tally(predictions: Predictions) -> Tally:
    """The tally of top-k hits. Classes tied with the true one share the places that are left."""
    probabilities = predictions.probabilities
    assert probabilities is not None and predictions.top_k is not None
    own = probabilities[np.arange(len(predictions)), predictions.true][:, None]
    places = predictions.top_k - (probabilities > own).sum(1)
    return Share.tally((places / (probabilities == own).sum(1)).clip(0, 1))
