"""Probability scores: weighted means of a loss a row."""

from dataclasses import dataclass

import numpy as np

from service.compute.arrays import Floats, Ints, divide, take, weighted_counts
from service.compute.metrics.rows import Predictions

CALIBRATION_BINS = 10
_INNER_EDGES = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]
_BLOCK = 2**18
_EPSILON = np.finfo(np.float64).eps


def calibration_bins(probabilities: Floats) -> Ints:
    return _INNER_EDGES.searchsorted(probabilities)


@dataclass(frozen=True)
class Losses:
    """Weighted sums over rows: (...), and (..., bins) for `bin_gaps`."""

    total: Floats
    log: Floats
    squared: Floats
    bin_gaps: Floats

    def log_loss(self) -> Floats:
        return divide(self.log, self.total)

    def brier_score(self) -> Floats:
        # A row that sums to a little over 1 can pass the greatest value.
        return np.minimum(divide(self.squared, self.total), 2)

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
    gaps: Floats

    @classmethod
    def of_predictions(cls, predictions: Predictions) -> "RowLosses":
        """With two classes, calibration is that of class `focus` and Brier's range is 0..1.

        Otherwise (`focus` None) it is that of the most probable class, and the range is 0..2.
        """
        true, probabilities, focus = predictions.true, predictions.probabilities, predictions.focus
        assert probabilities is not None
        rows = np.arange(len(true))
        log = -np.log(probabilities[rows, true].clip(_EPSILON, 1 - _EPSILON))
        errors = probabilities.copy()
        errors[rows, true] -= 1
        squared = np.einsum("ij,ij->i", errors, errors)
        claimed = probabilities.argmax(1) if focus is None else focus
        confidence = probabilities[rows, claimed]
        return cls(
            log,
            squared if focus is None else squared / 2,
            calibration_bins(confidence),
            (true == claimed) - confidence,
        )

    def summed(self, weights: Floats | None) -> Losses:
        if weights is None:
            weights = np.ones(len(self.log))
        return Losses(
            np.asarray(weights.sum()),
            np.asarray((weights * self.log).sum()),
            np.asarray((weights * self.squared).sum()),
            weighted_counts(self.bins, weights * self.gaps, CALIBRATION_BINS),
        )


def sum_losses(predictions: Predictions, weights: Floats | None) -> Losses:
    """Block by block, since the temporary arrays would take several times the input's memory."""
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(predictions), _BLOCK)]
    parts = [
        vars(
            RowLosses.of_predictions(predictions.take(block)).summed(take(weights, block))
        ).values()
        for block in blocks
    ]
    return Losses(*(np.asarray(sum(sums)) for sums in zip(*parts, strict=True)))


@dataclass(frozen=True)
class TopK:
    """The weight of rows whose class is among the k most probable, and of the rest: (...)."""

    hits: Floats
    misses: Floats

    @classmethod
    def of_predictions(cls, predictions: Predictions) -> "TopK":
        credits, weights = top_k_credits(predictions), predictions.weights
        weights = np.ones(len(credits)) if weights is None else weights
        return cls(np.asarray(weights @ credits), np.asarray(weights @ (1 - credits)))

    def top_k_accuracy(self) -> Floats:
        return divide(self.hits, self.hits + self.misses)


def top_k_credits(predictions: Predictions) -> Floats:
    """Classes tied with the true one share the places that are left."""
    probabilities = predictions.probabilities
    assert probabilities is not None and predictions.top_k is not None
    own = probabilities[np.arange(len(predictions)), predictions.true][:, None]
    places = predictions.top_k - (probabilities > own).sum(1)
    credits: Floats = (places / (probabilities == own).sum(1)).clip(0, 1)
    return credits
