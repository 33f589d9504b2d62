"""Weighted logistic regression with a penalty for each coefficient, by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats
from scorefold.compute.ga2m.design import Design, Singles
from scorefold.deferred import linalg, special

_MOST_STEPS = 30
_MOST_HALVINGS = 12
# In log-likelihood. A coefficient that is off by its standard error costs 0.5.
_CLOSE_ENOUGH = 0.1
# The Hessian is nearly all of the cost. It skips rows with under this share of the mean curvature,
_FLAT = 0.15
# and serves until the rows' curvatures have changed by this share. Neither moves the optimum.
_STALE = 0.3
# Added to its diagonal, in proportion and outright, so that rounding leaves it positive definite.
_ROUNDING, _RIDGE = 1e-4, 1e-3
_MOST_LEVERAGE = 0.98

# New penalties, from the coefficients and the share of each that the rows determine.
Retune = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Target:
    """One class against the rest."""

    is_member: Bools
    weights: Floats

    def loss(self, odds: Floats) -> float:
        margins = np.where(self.is_member, odds, -odds)
        return float(self.weights @ (np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)))

    def derivatives(self, odds: Floats) -> tuple[Floats, Floats]:
        """Each row's weighted residual, and its curvature."""
        chances = special.expit(odds)
        return self.weights * (self.is_member - chances), self.weights * chances * (1 - chances)


@dataclass(frozen=True)
class Solution:
    """A fit. `left_out` approximates each row's leave-one-out log-odds."""

    coefficients: Floats
    penalties: Floats
    left_out: Floats


def solve(
    design: Design,
    target: Target,
    penalties: Floats,
    start: Floats,
    retune: Retune | None = None,
    retuned_steps: range = range(0),
) -> Solution:
    """Minimises the loss plus penalties x coefficients^2 / 2."""
    coefficients, odds, used = start, design.times(start), None
    for number in range(_MOST_STEPS):
        residuals, curvatures = target.derivatives(odds)
        if used is None or np.abs(curvatures - used).sum() > _STALE * curvatures.sum():
            used, hessian = curvatures, _hessian(design, curvatures)
            factor = _factorise(hessian, penalties)
        slope = design.slope(residuals)
        if retune is not None and number in retuned_steps:
            ahead = coefficients + _divide(slope - penalties * coefficients, factor)
            variances = (_invert(factor) ** 2).sum(0)
            penalties = retune(ahead, (1 - penalties * variances).clip(0, 1))
            factor = _factorise(hessian, penalties)
        gradient = slope - penalties * coefficients
        step = _divide(gradient, factor)
        is_last = gradient @ step < 2 * _CLOSE_ENOUGH and number + 1 >= retuned_steps.stop
        change, before = design.times(step), target.loss(odds) + penalties @ coefficients**2 / 2
        for _ in range(_MOST_HALVINGS):
            if target.loss(odds + change) + penalties @ (coefficients + step) ** 2 / 2 <= before:
                coefficients, odds = coefficients + step, odds + change
                break
            step, change = step / 2, change / 2
        if is_last:
            break
    assert used is not None
    return Solution(coefficients, penalties, _leave_out(design, target, odds, used, factor))


def _hessian(design: Design, curvatures: Floats) -> Singles:
    """The lower triangle of the loss's Hessian."""
    least = _FLAT * curvatures.mean()
    hessian = np.zeros((design.layout.shape[1],) * 2, dtype=np.float32, order="F")
    for rows, block in design:
        kept = (curvatures[rows] > least).nonzero()[0]
        scaled = block.take(kept, 1)
        scaled *= np.sqrt(curvatures[rows][kept], dtype=np.float32)
        if len(kept):
            hessian += linalg.blas.ssyrk(1, scaled.T, trans=True, lower=True)
    return hessian


def _factorise(hessian: Singles, penalties: Floats) -> Singles:
    penalised = hessian.copy("F")
    np.fill_diagonal(penalised, hessian.diagonal() * (1 + _ROUNDING) + penalties + _RIDGE)
    lower: Singles = linalg.cholesky(penalised, lower=True, overwrite_a=True, check_finite=False)
    return lower


def _divide(vector: Floats, factor: Singles) -> Floats:
    quotient: Floats = linalg.lapack.spotrs(factor, vector, lower=True)[0].astype(np.float64)
    return quotient


def _invert(factor: Singles) -> Singles:
    inverse: Singles = linalg.lapack.strtri(factor, lower=True)[0]
    return inverse


def _leave_out(
    design: Design, target: Target, odds: Floats, used: Floats, factor: Singles
) -> Floats:
    """Leave-one-out log-odds by a Newton step. `factor` is of the Hessian at curvatures `used`."""
    residuals, _ = target.derivatives(odds)
    inverse, least = _invert(factor), _FLAT * np.abs(residuals).mean()
    variances = np.zeros(len(odds))
    for rows, block in design:
        kept = (np.abs(residuals[rows]) > least).nonzero()[0]
        whitened = linalg.blas.strmm(
            1, inverse, block.take(kept, 1).T, side=1, lower=True, trans_a=True, overwrite_b=True
        )
        variances[rows][kept] = np.einsum("rc,rc->r", whitened, whitened)
    left_out: Floats = odds - variances * residuals / (
        1 - (used * variances).clip(0, _MOST_LEVERAGE)
    )
    return left_out
