"""The calibration slope and intercept: logistic fits of the truth on the claimed log-odds."""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide, lazy, masked
from scorefold.compute.metrics.probability import EPSILON
from scorefold.compute.metrics.rows import Predictions

_MOST_STEPS = 200
# Newton's next step would be about the square of one so small.
_SMALL_STEP = 1e-5
# Far from the best fit the loss is almost straight, and Newton's step is then far too long.
_LONGEST_STEP = 16.0


def log_odds(rows: Predictions) -> Floats:
    """Of the positive class. As for `log_loss`, a probability stays a little inside 0 and 1."""
    assert rows.probabilities is not None
    claimed = rows.probabilities[:, rows.focus].clip(EPSILON, 1 - EPSILON)
    return np.asarray(np.log(claimed / (1 - claimed)))


@dataclass(frozen=True)
class Logits:
    """The weight of positives and of negatives at each of some log-odds: (..., points)."""

    claimed: Floats
    positives: Floats
    negatives: Floats

    @classmethod
    def of_rows(cls, rows: Predictions, weights: Floats | None, sizes: Ints | None) -> "Logits":
        """With `sizes`, a batch of rows that come subset after subset, padded with no weight."""
        weights = masked(weights, rows.counted_in("logits"))
        amounts, is_positive = 1.0 if weights is None else weights, rows.true == rows.focus
        columns = [log_odds(rows), amounts * is_positive, amounts * ~is_positive]
        if sizes is None:
            return cls(*columns)
        filled = np.arange(sizes.max()) < sizes[:, None]
        padded = np.zeros((3, *filled.shape))
        padded[:, filled] = columns
        return cls(*padded)

    @lazy
    def _totals(self) -> tuple[Floats, Floats]:
        return self.positives.sum(-1), self.negatives.sum(-1)

    def _base_log_odds(self) -> Floats:
        """NaN with one class."""
        positives, negatives = self._totals
        return np.asarray(np.log(divide(np.where(positives > 0, positives, np.nan), negatives)))

    def _mean(self, values: Floats) -> Floats:
        return divide(np.vecdot(self.positives + self.negatives, values), sum(self._totals))

    def _overlap(self) -> Floats:
        """Where there is none, a steeper slope always fits better."""
        sides = self.positives > 0, self.negatives > 0
        least = [self.claimed.min(-1, where=side, initial=np.inf) for side in sides]
        most = [self.claimed.max(-1, where=side, initial=-np.inf) for side in sides]
        return np.asarray(np.minimum(most[0] - least[1], most[1] - least[0]))

    @lazy
    def intercept(self) -> Floats:
        """With the slope held at 1: calibration in the large."""
        start = self._base_log_odds() - self._mean(self.claimed)
        return np.asarray(self._fit(start, np.ones_like(start), self.claimed, fits_slope=False)[0])

    @lazy
    def slope(self) -> Floats:
        centred = self.claimed - self._mean(self.claimed)[..., None]
        per_unit = divide(1.0, np.sqrt(self._mean(centred**2)), 0.0)
        start = np.where(self._overlap() > 0, self._base_log_odds(), np.nan)
        centred *= per_unit[..., None]
        fitted = self._fit(start, np.zeros_like(start), centred, fits_slope=True)
        return np.asarray(fitted[1] * per_unit)

    def line(self, start: tuple[float, float] | None = None) -> tuple[float, float]:
        """The joint fit's intercept and slope, of rows whose classes overlap."""
        centre, level = float(self._mean(self.claimed)), self._base_log_odds()
        centred = self.claimed - centre
        if not (unit := float(np.sqrt(self._mean(centred**2)))) or not np.ptp(self.claimed):
            return float(level), 0.0
        centred /= unit
        shift, slope = (level, 0.0) if start is None else (start[0] + start[1] * centre, start[1])
        found = self._fit(np.array(shift), np.array(slope * unit), centred, fits_slope=True)
        if start is not None and np.isnan(found).any():
            return self.line()
        return float(found[0] - found[1] * centre / unit), float(found[1] / unit)

    def _fit(self, shift: Floats, slope: Floats, x: Floats, *, fits_slope: bool) -> Floats:
        """Newton's method from that start, halving any step that overshoots: (2, ...)."""
        weights = self.positives + self.negatives
        best, step = np.array([shift, slope]), np.zeros((2, *shift.shape))
        least, is_open = np.full(shift.shape, np.inf), ~np.isnan(shift)
        found = np.full(best.shape, np.nan)
        for _ in range(_MOST_STEPS):
            tried = best + step
            fitted = tried[0, ..., None] + tried[1, ..., None] * x
            odds, above = np.exp(-np.abs(fitted)), np.maximum(fitted, 0)
            loss = np.vecdot(weights, np.log1p(odds)) + np.vecdot(self.negatives, above)
            loss += np.vecdot(self.positives, above - fitted)
            likelier = 1 / (1 + odds)
            odds *= likelier
            errors = self.positives - weights * np.where(fitted > 0, likelier, odds)
            newton = _newton_step(errors, weights * odds * likelier, x if fits_slope else None)
            is_better = loss <= least * (1 + 1e-12)
            best, least = np.where(is_better, tried, best), np.where(is_better, loss, least)
            step = np.where(is_better, newton, step / 2)
            is_small = np.abs(step) <= _SMALL_STEP * np.maximum(np.abs(best) / 100, 1)
            is_done = is_open & is_better & is_small.all(0)
            found, is_open = np.where(is_done, best + step, found), is_open & ~is_done
            if not is_open.any():
                break
        return found


def _newton_step(errors: Floats, variances: Floats, x: Floats | None) -> Floats:
    """Of the shift and the slope; without `x`, the slope stays."""
    total = np.maximum(variances.sum(-1), 1e-200)
    shift, slope, reach = errors.sum(-1) / total, np.zeros_like(total), _LONGEST_STEP
    if x is not None:
        centre = np.vecdot(variances, x) / total
        apart = x - centre[..., None]
        slope = np.vecdot(errors, apart) / np.maximum(np.vecdot(variances, apart**2), 1e-200)
        shift, reach = shift - slope * centre, _LONGEST_STEP**4
    step = np.array([shift, slope])
    return np.asarray(step / np.maximum(np.abs(step).max(0) / reach, 1))
