"""Regression scores: functions of a few weighted sums, and of the sorted errors."""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide, mean_one
from scorefold.compute.metrics.ranking import sort_with_order
from scorefold.compute.metrics.rows import Estimates
from scorefold.compute.metrics.tally import Tally, Term

_EPSILON = np.finfo(np.float64).eps
# Sums of weights that differ by less than this share are equal but for rounding.
_ROUNDING = 1e-12
# Below this, squares have lost digits to underflow.
_SMALLEST_SQUARE = 1e-290
# The shares of weight at which a condensed order keeps its quantiles: ever closer to the middle.
_STEPS = np.geomspace(1e-6, 0.5, 600)
_KEPT_SHARES = np.concatenate([0.5 - _STEPS, 0.5 + _STEPS])


def weighted_median(values: Floats, weights: Floats | None) -> float:
    """The weighted median, which is always one of the values."""
    return float(np.quantile(values, 0.5, method="inverted_cdf", weights=weights))


def _nearest_to_mean(values: Floats, weights: Floats | None) -> float:
    return float(values[np.abs(values - np.average(values, weights=weights)).argmin()])


def centres_of(rows: Estimates) -> tuple[float, float]:
    """The medians of the truth and of the errors.

    The mean of every 64th row is within 8 deviations of the mean of all, unless rows are weighted.
    """
    some = rows.take(slice(None, None, 64)) if rows.weights is None and len(rows) > 2**12 else rows
    weights, errors = mean_one(some.weights), some.predicted - some.true
    return _nearest_to_mean(some.true, weights), _nearest_to_mean(errors, weights)


def residual_tally(rows: Estimates, centres: tuple[float, float]) -> Tally:
    """A term for each field of `Residuals`. Centring keeps the variances exact far from zero."""
    true, errors = rows.true, rows.predicted - rows.true
    sizes, is_zero = np.abs(errors), true == 0
    centred, shifted = true - centres[0], errors - centres[1]
    relative = sizes / np.maximum(np.abs(true), _EPSILON)
    terms = [None, errors, sizes, errors**2, relative, centred, centred**2, centred != 0]
    terms += [shifted, shifted**2, is_zero]
    return Tally(len(rows), list(map(Term, terms)), Residuals.of_sums)


@dataclass(frozen=True)
class Residuals:
    """Weighted sums over rows, each (...). Unless `filled`, a share of no variance is NaN."""

    total: Floats
    error: Floats
    absolute: Floats
    squared: Floats
    relative: Floats
    true: Floats
    true_squared: Floats
    off_centre: Floats
    shifted: Floats
    shifted_squared: Floats
    zeros: Floats
    filled: bool = True

    @classmethod
    def of_sums(cls, sums: Floats) -> "Residuals":
        return cls(*np.moveaxis(sums, -1, 0))

    def mean_error(self) -> Floats:
        return divide(self.error, self.total)

    def mae(self) -> Floats:
        return divide(self.absolute, self.total)

    def mse(self) -> Floats:
        return divide(self.squared, self.total)

    def rmse(self) -> Floats:
        return np.sqrt(self.mse())

    def mape(self) -> Floats:
        return np.where(self.zeros > 0, np.nan, divide(self.relative, self.total))

    def _variance(self, sums: Floats, squares: Floats) -> Floats:
        mean_square = divide(squares, self.total)
        variance = mean_square - divide(sums, self.total) ** 2
        return np.where(variance > _ROUNDING * mean_square, variance, 0)

    def _explained(self, unexplained: Floats) -> Floats:
        """With constant y_true, 1 if nothing is unexplained and else 0, as in scikit-learn."""
        if_constant = np.sign(unexplained) if self.filled else np.nan
        with np.errstate(over="ignore"):
            share = divide(unexplained, self._variance(self.true, self.true_squared), if_constant)
        underflowed = (self.off_centre > 0) & (self.true_squared < _SMALLEST_SQUARE)
        return np.where(np.isfinite(share) & ~underflowed, 1 - share, np.nan)

    def r2(self) -> Floats:
        return self._explained(self.mse())

    def explained_variance(self) -> Floats:
        return self._explained(self._variance(self.shifted, self.shifted_squared))


def _middle(below: Floats, half: Floats) -> tuple[Ints, Ints]:
    lower = (below >= half * (1 - _ROUNDING)).argmax(-1)
    return lower, (below > half * (1 + _ROUNDING)).argmax(-1)


@dataclass(frozen=True)
class ErrorSizes:
    """Absolute errors, ascending, and the weight at each: (..., sizes)."""

    sizes: Floats
    weights: Floats

    @classmethod
    def of_rows(cls, errors: Floats, weights: Floats | None) -> "ErrorSizes":
        sizes = np.abs(errors)
        if weights is None:
            sizes.sort()
            return cls(sizes, np.broadcast_to(1.0, len(sizes)))
        order, rising = sort_with_order(sizes)
        return cls(rising, weights[order])

    def condensed(self, smaller: float, total: float) -> "ErrorSizes":
        """Only the sizes that a score or a bound can be, if weight `smaller` comes before these."""
        below, last = smaller + self.weights.cumsum(), len(self.sizes) - 1
        bounds = np.minimum(below.searchsorted(_KEPT_SHARES * total), last)
        kept = np.union1d(bounds, [0, *_middle(below, np.array(total / 2)), last])
        return ErrorSizes(self.sizes[kept], np.add.reduceat(self.weights, [0, *kept[:-1] + 1]))

    def median_absolute_error(self) -> Floats:
        """The median, halfway between two sizes if exactly half the weight lies on each side."""
        below = self.weights.cumsum(-1)
        lower, upper = _middle(below, below[..., -1:] / 2)
        return np.asarray((self.sizes[lower] + self.sizes[upper]) / 2)

    def quantiles(self, shares: Floats) -> Floats:
        """The least sizes that have those shares of the weight at or below them."""
        below = self.weights.cumsum()
        return np.asarray(self.sizes.take(below.searchsorted(shares * below[-1]), mode="clip"))

    def max_error(self) -> Floats:
        return np.asarray(self.sizes[-1 - (self.weights > 0)[..., ::-1].argmax(-1)])
