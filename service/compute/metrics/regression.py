"""Regression scores: functions of a few weighted sums, and of the sorted errors."""

from dataclasses import dataclass

import numpy as np

from service.compute.arrays import Floats, Ints, divide, weighted_counts

_EPSILON = np.finfo(np.float64).eps
# Sums of weights that differ by less than this share are equal but for rounding.
_ROUNDING = 1e-12
# Below this, squares have lost digits to underflow.
_SMALLEST_SQUARE = 1e-290


def centres_of(true: Floats, predicted: Floats, weights: Floats | None) -> Floats:
    """Of the truth and of the errors.

    A median is within one deviation of the mean, and leaves constant values exactly 0.
    """
    both = (true, predicted - true)
    return np.array([np.quantile(v, 0.5, method="inverted_cdf", weights=weights) for v in both])


def recentred(sums: Floats, centres: Floats, new: Floats) -> Floats:
    """Sums of `row_terms`, (..., fields), as they would be about `new` centres."""
    moved, total = sums.copy(), sums[..., 0]
    for first, step in zip((5, 8), centres - new, strict=True):
        moved[..., first] += step * total
        moved[..., first + 1] += step * (2 * sums[..., first] + step * total)
    # Both centres are true values, so if they differ the truth is not constant.
    moved[..., 7] += total * (centres[0] != new[0])
    return moved


def row_terms(true: Floats, predicted: Floats, centres: Floats) -> Floats:
    """(rows, the fields of `Residuals`). Centring keeps the variances exact far from zero."""
    errors = predicted - true
    sizes = np.abs(errors)
    centred, shifted = true - centres[0], errors - centres[1]
    relative = sizes / np.maximum(np.abs(true), _EPSILON)
    terms = [np.ones(len(true)), errors, sizes, errors**2, relative]
    return np.column_stack([*terms, centred, centred**2, centred != 0, shifted, shifted**2])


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
        return divide(self.relative, self.total)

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
    """The distinct absolute errors, ascending, and the weight at each: (..., sizes)."""

    sizes: Floats
    weights: Floats

    @classmethod
    def of_rows(cls, errors: Floats, weights: Floats | None) -> "ErrorSizes":
        sizes, steps = np.unique(np.abs(errors), return_inverse=True)
        return cls(sizes, weighted_counts(steps, weights, len(sizes)))

    def condensed(self, smaller: float, total: float) -> "ErrorSizes":
        """Only the sizes that a score can be, if errors of weight `smaller` come before these."""
        lower, upper = _middle(smaller + self.weights.cumsum(), np.array(total / 2))
        kept = np.unique([lower, upper, len(self.sizes) - 1])
        return ErrorSizes(self.sizes[kept], np.add.reduceat(self.weights, [0, *kept[:-1] + 1]))

    def median_absolute_error(self) -> Floats:
        """Halfway between two sizes where exactly half of the weight lies on each side."""
        below = self.weights.cumsum(-1)
        lower, upper = _middle(below, below[..., -1:] / 2)
        return np.asarray((self.sizes[lower] + self.sizes[upper]) / 2)

    def max_error(self) -> Floats:
        return np.asarray((self.sizes * (self.weights > 0)).max(-1))
