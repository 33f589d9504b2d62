"""When a series of scores has been beyond its bound for long enough, or by enough, to alert."""

from math import pi, sqrt
from typing import NamedTuple

import numpy as np

from service.compute.arrays import Bools, Floats, divide
from service.compute.inference.results import ROUNDING

# All in standard errors. The rates in docs/monitor-statistics.md hold for these values only.
_Z = 1.96
_ALLOWANCE = 0.4
_LIMIT = 6.0
# A flat interval tells the side of the bound but not how far, so six such windows open an alert.
_FLAT_SHORTFALL = 1.5

# In windows. A long memory keeps a drop from soon passing for ordinary variation.
_MEMORY = 120
_WARM_UP, _WARM_UP_DISPERSION = 8, 3.0


class Trail(NamedTuple):
    """After each window. `evidence` opens the alert at 1, and closes it at 0."""

    evidence: Floats
    is_open: Bools


def watch(
    scores: Floats, lows: Floats, highs: Floats, bound: float | Floats, *, ceiling: bool = False
) -> Trail:
    """A CUSUM over scores and their 95% intervals, each (..., calendar windows).

    A window with NaN in any of them changes nothing. `bound` broadcasts against `scores`, and is
    a minimum unless `ceiling`.
    """
    if ceiling:
        return watch(-scores, -highs, -lows, -bound)
    scored = np.isfinite(scores) & np.isfinite(lows) & np.isfinite(highs)
    scores, lows, highs = (np.where(scored, each, 0.0) for each in (scores, lows, highs))
    rounding = ROUNDING * np.maximum(np.abs(scores), 1)
    below, above = (np.where(arm > rounding, arm, 0.0) for arm in (scores - lows, highs - scores))
    gaps = np.where(np.isfinite(bound), bound - scores, 0.0)
    errors = _errors(gaps, below, above) * _dispersion(scores, below, above)
    shortfalls = divide(gaps, errors, _FLAT_SHORTFALL * np.sign(gaps) * (np.abs(gaps) > rounding))
    steps = np.where(scored & np.isfinite(bound), shortfalls - _ALLOWANCE, 0.0)
    evidence = _running_total(steps) / _LIMIT
    return Trail(evidence, _latest(evidence == 1) > _latest(evidence == 0))


def _errors(gaps: Floats, below: Floats, above: Floats) -> Floats:
    """Standard errors, each from the interval's arm towards the point `gaps` above the score.

    With few rows, or near the end of a scale, the arms differ and the whole width would mislead.
    An interval with one arm uses that.
    """
    arms = np.where(gaps > 0, above, below)
    return np.where(arms > 0, arms, below + above) / _Z


def _dispersion(scores: Floats, below: Floats, above: Floats) -> Floats:
    """By how many standard errors the score has lately varied. Flat intervals are left out."""
    counted = below + above > 0
    seen = _recent_sum(counted.astype(np.float64))
    gaps = divide(_recent_sum(scores * counted), seen, 0.0) - scores
    compared = counted & (seen > 0)
    deviations = divide(np.abs(gaps), _errors(gaps, below, above), 0.0) * compared
    mean = divide(_recent_sum(deviations), _recent_sum(compared.astype(np.float64)), 0.0)
    # A mean of sizes, not of squares, so that a drop does less to hide itself.
    return np.maximum(sqrt(pi / 2) * mean, np.where(seen < _WARM_UP, _WARM_UP_DISPERSION, 1.0))


def _recent_sum(values: Floats) -> Floats:
    """Over the `_MEMORY` windows before each one."""
    sums = np.zeros(values.shape)
    sums[..., 1:] = values[..., :-1].cumsum(-1)
    sums[..., _MEMORY:] -= sums[..., :-_MEMORY].copy()
    return sums


def _running_total(steps: Floats) -> Floats:
    """A sum from 0 that is clipped to [0, `_LIMIT`] after every step.

    A run of windows acts as `clip(total + move, least, most)`, and so do two runs in a row.
    Doubling the runs takes 14 passes for 10,000 windows, in place of a loop over them.
    """
    moves = np.clip(steps, -_LIMIT, _LIMIT)
    least, most = np.zeros(moves.shape), np.full(moves.shape, _LIMIT)
    span = 1
    while span < moves.shape[-1]:
        early, late = np.s_[..., :-span], np.s_[..., span:]
        least[late], most[late] = [
            np.clip(end[early] + moves[late], least[late], most[late]) for end in (least, most)
        ]
        moves[late] = moves[early] + moves[late]
        span *= 2
    totals: Floats = np.clip(moves, least, most)
    return totals


def _latest(happened: Bools) -> Floats:
    """The place of the last window so far where it did, or -1."""
    return np.maximum.accumulate(np.where(happened, np.arange(happened.shape[-1]), -1.0), axis=-1)
