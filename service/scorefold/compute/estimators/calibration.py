"""Calibration: a rising map from a model's log-odds to honest ones.

Naive Bayes log-odds are so heavy-tailed that a few rows would decide a sigmoid fitted on them.
The sigmoid is fitted on their normal scores instead, which depend on rank alone.
"""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, take, weighted_counts
from scorefold.deferred import special

_MOST_KNOTS = 200
# Small but not 0, so that calibrating never ties or reverses a ranking.
_LEAST_SLOPE = 0.001


@dataclass(frozen=True)
class Calibration:
    """A map of log-odds: linear between knots on the asinh scale, and nearly level beyond."""

    knots: Floats
    log_odds: Floats

    def __call__(self, raw: Floats) -> Floats:
        position = np.arcsinh(raw)
        beyond = position - position.clip(self.knots[0], self.knots[-1])
        calibrated: Floats = np.interp(position, self.knots, self.log_odds) + _LEAST_SLOPE * beyond
        return calibrated


def platt_targets(members: Floats, totals: Floats) -> Floats:
    """They stop short of 0 and 1, so that separable rows do not give certainty."""
    inside, outside = members.sum(), totals.sum() - members.sum()
    return np.asarray(members * (inside + 1) / (inside + 2) + (totals - members) / (outside + 2))


def fit_calibration(is_member: Bools, raw: Floats, weights: Floats | None) -> Calibration:
    """Learns one class's calibration from `raw`, which must be out-of-fold log-odds."""
    # Imported here: it is slow to load.
    from scipy.optimize import minimize

    distinct, steps = np.unique(np.arcsinh(raw), return_inverse=True)
    totals = weighted_counts(steps, weights, len(distinct))
    members = weighted_counts(steps[is_member], take(weights, is_member), len(totals))
    ranks = (totals.cumsum() - totals / 2) / totals.sum()
    normal = special.ndtri(ranks.clip(0.25 / len(raw), 1 - 0.25 / len(raw)))
    inside, outside = members.sum(), totals.sum() - members.sum()
    targets = platt_targets(members, totals)

    def loss(point: Floats) -> tuple[float, Floats]:
        odds = point[0] * normal + point[1]
        errors = totals * special.expit(odds) - targets
        value = totals @ np.logaddexp(0, odds) - targets @ odds
        return value, np.array([errors @ normal, errors.sum()])

    start = [1.0, np.log((inside + 1) / (outside + 1))]
    bounds = [(_LEAST_SLOPE, None), (None, None)]
    slope, intercept = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    # Knots are evenly spaced in normal score, and so densest in the tails, where rare rows are.
    spaced = np.linspace(normal[0], normal[-1], _MOST_KNOTS)
    kept = np.unique(normal.searchsorted(spaced).clip(max=len(normal) - 1))
    return Calibration(distinct[kept], slope * normal[kept] + intercept)
