"""When a series of scores has been beyond its bound for long enough, or by enough, to alert."""

from math import pi, sqrt
from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats, divide
from scorefold.compute.inference.results import ROUNDING

# All in standard errors. The rates in docs/methods/monitors.md hold for these values only.
_Z = 1.96
_ALLOWANCE = 0.5
_LIMIT = 9.0
# A flat interval tells the side of the bound but not how far, so six such windows open an alert.
_FLAT_SHORTFALL = 2.0

# In windows. A long memory keeps a drop from soon passing for ordinary variation.
_MEMORY = 120
_WARM_UP, _WARM_UP_FACTOR = 8, 2.0
# Windows whose whole interval is on one side of a stated bound settle the alert, if this many.
_IN_A_ROW = 3

# Each is a mean over rows, so that pooling windows does not lift it.
_MEANS = frozenset(
    {"accuracy", "error_rate", "precision_micro", "recall_micro", "f1_micro", "recall_weighted"}
    | {"log_loss", "brier_score", "coverage", "mean_step_error", "within_one_accuracy"}
    | {"mean_cost"}
)
_SLACK_OF_MEANS, _SLACK = 0.2, 0.6
# Runs of rows are compared with the first windows only, so that the choice does not keep changing.
_COMPARED, _SAME_SIZE, _SAME_STEP = 30, 1.5, 3.0
_BEYOND_SAMPLING, _WIDEST_RUNS = 1.5, 5.0


class Series(NamedTuple):
    """Scores, their 95% intervals and their labelled rows, each (..., windows)."""

    scores: Floats
    lows: Floats
    highs: Floats
    sizes: Floats


class Bound(NamedTuple):
    """An alert's bound: a minimum, or else a `ceiling`. It `is_stated`, or is a reference's.

    `usual` has the scores and sizes of the reference's windows, (2, windows), which tell early how
    windows vary. `slack` widens it by that many deviations of any variation beyond theirs.
    """

    value: float | Floats
    ceiling: bool = False
    is_stated: bool = False
    slack: float = 0.0
    usual: Floats | None = None


class Cusum(NamedTuple):
    """A CUSUM's state after each window. `evidence` opens the alert at 1, and closes it at 0.

    `is_breached` marks the windows whose whole interval is past a stated bound.
    """

    evidence: Floats
    is_open: Bools
    is_breached: Bools


def bound_of_windows(usual: Floats, arm: float, *, ceiling: bool) -> Bound:
    """The windows' mean score, moved out by its standard error or the pooled interval's `arm`."""
    scores = usual[0]
    margin = max(arm, float(scores.std(ddof=1)) / sqrt(len(scores)))
    return Bound(float(scores.mean()) + (margin if ceiling else -margin), ceiling, usual=usual)


def bound_of_pool(end: float, metric: str, *, ceiling: bool) -> Bound:
    """The worse `end` of the pooled interval, for a reference that has no windows.

    Pooled rows outscore their windows by up to about half of the variation between those.
    """
    return Bound(end, ceiling, slack=_SLACK_OF_MEANS if metric in _MEANS else _SLACK)


def resemble(runs: Floats, series: Series) -> bool:
    """Whether runs of a reference's rows, as `Bound.usual`, can stand for a series' windows.

    They can if they are as large, and move about as much from one to the next. Runs of shuffled
    rows move only by sampling, and those of sorted rows seldom but far.
    """
    scores, lows, highs, sizes = (each[:_COMPARED] for each in series)
    if (
        len(scores) < _WARM_UP
        or not 1 / _SAME_SIZE < runs[1].mean() / np.median(sizes) < _SAME_SIZE
    ):
        return False
    # A median of steps, which a lasting drop does not alter.
    theirs, own = (np.median(np.abs(np.diff(each))) for each in (runs[0], scores))
    sampling, deviation = np.median(highs - lows) / 2 / _Z, runs[0].std()
    is_alike = own / _SAME_STEP < theirs < own * _SAME_STEP
    return bool(is_alike and _BEYOND_SAMPLING * sampling < deviation < _WIDEST_RUNS * own)


def cusum(series: Series, bound: Bound) -> Cusum:
    """A CUSUM of how far each score is past the bound. A window with a NaN changes nothing."""
    scored = np.isfinite(series[:3]).all(0)
    scores, lows, highs, sizes = (np.where(scored, each, 0.0) for each in series)
    spread, seen = _spread(scores, sizes, bound.usual)
    least = bound.value
    if bound.ceiling:
        scores, lows, highs, least = -scores, -highs, -lows, -least
    counted = scored & np.isfinite(least)
    rounding = ROUNDING * np.maximum(np.abs(scores), 1)
    below, above = (np.where(arm > rounding, arm, 0.0) for arm in (scores - lows, highs - scores))
    gaps = np.where(counted, least - scores, 0.0)
    sampling = _errors(gaps, below, above)
    errors = np.maximum(sampling * np.where(seen < _WARM_UP, _WARM_UP_FACTOR, 1), spread)
    explained = np.maximum(sampling, 0 if bound.usual is None else bound.usual[0].std())
    slack = bound.slack * np.sqrt(np.maximum(spread**2 - explained**2, 0))
    flat = _FLAT_SHORTFALL * np.sign(gaps) * (np.abs(gaps) > rounding)
    shortfalls = divide(gaps - slack, errors * (sampling > 0), flat)
    steps = np.where(counted, shortfalls - _ALLOWANCE, 0.0)
    is_breached = counted & bound.is_stated & (gaps > above + rounding)
    is_cleared = counted & bound.is_stated & (gaps < -below - rounding)
    steps = np.where(is_breached, np.maximum(steps, 0), steps)
    steps[_run_lengths(is_breached, counted) * is_breached >= _IN_A_ROW] = _LIMIT
    steps[_run_lengths(is_cleared, counted) * is_cleared >= _IN_A_ROW] = -_LIMIT
    evidence = _running_total(steps) / _LIMIT
    return Cusum(evidence, _latest(evidence == 1) > _latest(evidence == 0), is_breached)


def _errors(gaps: Floats, below: Floats, above: Floats) -> Floats:
    """Standard errors, each from the interval's arm towards the point `gaps` above the score.

    With few rows, or near the end of a scale, the arms differ and the whole width would mislead.
    An interval with one arm uses that.
    """
    arms = np.where(gaps > 0, above, below)
    return np.where(arms > 0, arms, below + above) / _Z


def _spread(scores: Floats, sizes: Floats, usual: Floats | None) -> tuple[Floats, Floats]:
    """The deviation of the scores before each window, and how many those are.

    Windows weigh by their rows, so that the noise of small ones hides nothing in large ones.
    """
    first = 0 if usual is None else usual.shape[-1]
    if usual is not None:
        scores, sizes = np.concatenate([usual, [scores, sizes]], -1)
    seen = _recent_sum((sizes > 0).astype(np.float64))
    means = divide(_recent_sum(scores * sizes), _recent_sum(sizes), 0.0)
    compared = sizes * (seen > 0)
    # A mean of distances, not of squares, so that a drop does less to hide itself.
    distance = divide(_recent_sum(np.abs(scores - means) * compared), _recent_sum(compared), 0.0)
    return sqrt(pi / 2) * distance[..., first:], seen[..., first:]


def _run_lengths(happened: Bools, counted: Bools) -> Floats:
    """The length of the run of `counted` windows in which it `happened`, up to each."""
    totals = happened.cumsum(-1, np.float64)
    return np.asarray(totals - np.maximum.accumulate(totals * (counted & ~happened), axis=-1))


def _recent_sum(values: Floats) -> Floats:
    """The moving sum of the `_MEMORY` windows before each one."""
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
    """The index of the last window so far in which it `happened`, or -1."""
    return np.maximum.accumulate(np.where(happened, np.arange(happened.shape[-1]), -1.0), axis=-1)
