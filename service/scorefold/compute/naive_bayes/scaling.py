"""One slope on all scores, and a shift for each class, that make them log-probabilities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Floats, Ints, weighted_counts
from scorefold.compute.naive_bayes.posterior import log_of

# Small but not 0, so that scaling never ties or reverses a ranking.
LEAST_SLOPE = 0.001
_MOST_PASSES = 200
# A step that promises less than this, in log-likelihood, is the last.
_SETTLED = 1e-9
# Keeps a class of next to no weight from making the Hessian singular.
_RIDGE = 1e-10


class Scaling(NamedTuple):
    """A calibration in which P(class | row) is softmax(slope * score + shift)."""

    slope: float
    shifts: Floats


@dataclass(frozen=True)
class _Loss:
    """Log loss plus slope^2 / 2, at a point of the slope and then the shifts.

    `margins` is (classes - 1, rows): the scores less those of a class whose shift is 0. The
    targets enter only through `observed`, their product with each parameter's column.
    """

    margins: Floats
    weights: Floats | None
    observed: Floats

    def __call__(self, point: Floats) -> tuple[float, Floats, Floats]:
        """The value, the gradient and the Hessian."""
        chances = point[0] * self.margins
        chances += point[1:, None]
        top = chances.max(0, initial=0)
        chances -= top
        np.exp(chances, out=chances)
        totals = chances.sum(0) + np.exp(-top)
        chances /= totals
        normalisers = np.log(totals) + top
        masses = chances if self.weights is None else chances * self.weights
        summed = normalisers.sum() if self.weights is None else normalisers @ self.weights
        means = np.einsum("cr,cr->r", chances, self.margins)
        spreads, sizes = masses * (self.margins - means), masses.sum(1)
        hessian = np.diag(np.append(1 + np.vdot(spreads, self.margins), sizes + _RIDGE))
        hessian[0, 1:] = hessian[1:, 0] = spreads.sum(1)
        hessian[1:, 1:] -= masses @ chances.T
        gradient = np.append(np.vdot(masses, self.margins) + point[0], sizes) - self.observed
        return summed + point[0] ** 2 / 2 - self.observed @ point, gradient, hessian


def fit_scaling(
    scores: Floats, y: Ints, weights: Floats | None, start: Scaling | None = None
) -> Scaling:
    """Fits a `Scaling` to `scores`, (classes, rows), each from a model without its row.

    `start` is the answer for like rows, and only saves steps.
    """
    support, sizes = weighted_counts(y, weights, len(scores)), np.bincount(y)
    shares, base = support / support.sum(), support.argmax()
    shifts = log_of(shares / shares[base])
    rest = np.setdiff1d(support.nonzero()[0], base)
    if len(rest) == 0:
        return Scaling(LEAST_SLOPE, shifts)
    margins = scores[rest] - scores[base]
    weighted = margins if weights is None else margins * weights
    sums = weighted.sum(1)
    # Targets stop short of 0 and 1, so that a few separable rows do not give certainty.
    blend = 1 / (2 + len(y) - sizes.max())
    agreement = (1 - blend) * weighted[y == rest[:, None]].sum() + blend * shares[rest] @ sums
    loss = _Loss(margins, weights, np.append(agreement, support[rest]))
    if start is None:
        point = np.append(LEAST_SLOPE, shifts[rest] - LEAST_SLOPE * sums / support.sum())
    else:
        point = np.append(start.slope, start.shifts[rest] - start.shifts[base])
    point = _minimise(loss, point)
    shifts[rest] = point[1:]
    return Scaling(float(point[0]), shifts)


def _minimise(loss: _Loss, point: Floats) -> Floats:
    """Newton's method, halving a step that does not help."""
    value, gradient, hessian = loss(point)
    target = _newton_target(point, gradient, hessian)
    for _ in range(_MOST_PASSES):
        if gradient @ (point - target) < _SETTLED:
            return target
        found = loss(target)
        if found[0] <= value + 1e-12 * abs(value):
            point, (value, gradient, hessian) = target, found
            target = _newton_target(point, gradient, hessian)
        else:
            target = (point + target) / 2
    return point


def _newton_target(point: Floats, gradient: Floats, hessian: Floats) -> Floats:
    """The least of the quadratic model, among slopes that are allowed."""
    target: Floats = point - np.linalg.solve(hessian, gradient)
    if target[0] < LEAST_SLOPE:
        pull = gradient[1:] + hessian[1:, 0] * (LEAST_SLOPE - point[0])
        target = np.append(LEAST_SLOPE, point[1:] - np.linalg.solve(hessian[1:, 1:], pull))
    return target
