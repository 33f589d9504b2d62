"""Probability scores: weighted means of a loss a row."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from service.compute.arrays import Bools, Floats, Ints, divide, take, weighted_counts
from service.compute.metrics.rows import Predictions

CALIBRATION_BINS = 10
_INNER_EDGES = np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1]
# Probabilities scored at once: few enough for the temporary arrays to stay in the cache.
_BLOCK = 2**16
_EPSILON = np.finfo(np.float64).eps


def calibration_bins(probabilities: Floats) -> Ints:
    """The number of edges below each. Counting them beats a binary search, which branches."""
    bins: Ints = (probabilities > _INNER_EDGES[:, None]).sum(0, dtype=np.uint8).astype(np.intp)
    return bins


class Losses(NamedTuple):
    """Weighted sums over rows: (...), and (..., bins) for `bin_gaps`."""

    total: Floats
    log: Floats
    squared: Floats
    bin_gaps: Floats

    @classmethod
    def of_sums(cls, sums: Floats) -> "Losses":
        """From (..., the fields in order)."""
        total, log, squared = np.moveaxis(sums[..., :3], -1, 0)
        return cls(total, log, squared, sums[..., 3:])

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
        errors = np.array(probabilities, order="C")
        cells, starts = errors.ravel(), np.arange(0, errors.size, errors.shape[1])
        claimed = errors.argmax(1) if focus is None else focus
        confidence = cells[starts + claimed]
        places = starts + true
        own = cells[places]
        log = -np.log(own.clip(_EPSILON, 1 - _EPSILON))
        cells[places] = own - 1
        squared = np.square(errors, out=errors) @ np.ones(errors.shape[1])
        return cls(
            log,
            squared if focus is None else squared / 2,
            calibration_bins(confidence),
            (true == claimed) - confidence,
        )

    def summed(self, weights: Floats | None) -> Losses:
        log, squared, gaps = (
            each if weights is None else weights * each
            for each in (self.log, self.squared, self.gaps)
        )
        return Losses(
            np.asarray(float(len(log)) if weights is None else weights.sum()),
            np.asarray(log.sum()),
            np.asarray(squared.sum()),
            weighted_counts(self.bins, gaps, CALIBRATION_BINS),
        )

    def summed_by(self, parts: Ints, weights: Floats | None) -> Losses:
        """(parts,), from each row's part."""
        weights = np.ones(len(parts)) if weights is None else weights
        total, log, squared = (
            weighted_counts(parts, weights * each, 0) for each in (1, self.log, self.squared)
        )
        bins = parts * CALIBRATION_BINS + self.bins
        gaps = weighted_counts(bins, weights * self.gaps, len(total) * CALIBRATION_BINS)
        return Losses(total, log, squared, gaps.reshape(-1, CALIBRATION_BINS))


def sum_losses(predictions: Predictions, weights: Floats | None) -> Losses:
    """Block by block, since the temporary arrays would take several times the input's memory."""
    step = max(_BLOCK // predictions.n_classes, 1)
    blocks = [slice(start, start + step) for start in range(0, len(predictions), step)]
    parts = [RowLosses.of_predictions(predictions.take(b)).summed(take(weights, b)) for b in blocks]
    return Losses(*(np.asarray(sum(sums)) for sums in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Share:
    """The weight of the rows that have something, and of the rest: (...)."""

    hits: Floats
    misses: Floats

    @classmethod
    def of_sums(cls, sums: Floats) -> "Share":
        return cls(sums[..., 0], sums[..., 1])

    @classmethod
    def of_rows(cls, credits: Floats | Bools, weights: Floats | None) -> "Share":
        weights = np.ones(len(credits)) if weights is None else weights
        return cls(np.asarray(weights @ credits), np.asarray(weights @ (1 - credits)))

    @classmethod
    def of_parts(cls, credits: Floats | Bools, weights: Floats | None, parts: Ints) -> "Share":
        """(parts,), from each row's part."""
        weights = np.ones(len(credits)) if weights is None else weights
        return cls(*(weighted_counts(parts, weights * each, 0) for each in (credits, 1 - credits)))

    def value(self) -> Floats:
        return divide(self.hits, self.hits + self.misses)


def top_k_credits(predictions: Predictions) -> Floats:
    """Classes tied with the true one share the places that are left."""
    probabilities = predictions.probabilities
    assert probabilities is not None and predictions.top_k is not None
    own = probabilities[np.arange(len(predictions)), predictions.true][:, None]
    places = predictions.top_k - (probabilities > own).sum(1)
    credits: Floats = (places / (probabilities == own).sum(1)).clip(0, 1)
    return credits
