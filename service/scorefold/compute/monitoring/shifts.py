"""How calibration moves from window to window, and where it may stand in one that lacks truth.

A window's log-odds of being right differ from the calibration's by a shift that all sides share,
and by one for each side. Each follows an AR(1) process, whose spread and correlation are learnt
from labelled windows. The window's own labels then update it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats, divide
from scorefold.compute.monitoring.calibration import DRAWS, Calibration, WindowCounts
from scorefold.compute.monitoring.shares import critical_z
from scorefold.deferred import special

ENOUGH_LABELS, ENOUGH_WINDOWS = 5, 4
_SPREADS = np.geomspace(0.05, 2.5, 24)
_MOST_CORRELATION = 0.95
# The prior's share of a unit Cauchy, which lets labels overrule it.
_SURPRISE = 0.08
_CHANGED_ALPHA = 0.01
# Keeps the shift of rows that are all right, or all wrong, finite.
_RIDGE, _NEWTON_STEPS = 0.25, 10
_NEAR, _FAR = np.linspace(-5, 5, 41), np.linspace(-12, 12, 49)


class Normal(NamedTuple):
    mean: Floats
    variance: Floats


def draw_chances(
    calibration: Calibration,
    past: Sequence[WindowCounts],
    counts: Floats,
    place: int,
    focus: int | None,
    random: np.random.Generator,
    *,
    is_vague: bool = False,
) -> tuple[Floats, Bools]:
    """A window's chances to be right, (DRAWS, sides, levels), and the sides whose labels surprise.

    `counts` are its rows: (unlabelled, wrong and right; sides; levels). If the prior `is_vague`,
    it allows for a sudden change of any size, whatever the earlier windows foretell.
    """
    mean = calibration.chances.mean(0)
    logits, labels, n_sides = special.logit(mean), counts[1:], len(mean)
    placed = sorted((p for p in past if p.place is not None), key=lambda p: p.place or 0)
    lags = place - np.array([each.place for each in placed], np.float64)
    earlier = np.array([each.counts for each in placed]).reshape(-1, *labels.shape).swapaxes(0, 1)
    # Of two classes, what the sides share is a move towards one class.
    signs = np.ones((n_sides, 1))
    if focus is not None:
        signs[1 - focus] = -1

    def as_one_side(of_sides: Floats) -> Floats:
        turned = np.where(signs > 0, of_sides, of_sides[::-1])
        return turned.reshape(*turned.shape[:-2], 1, mean.size)

    joint = (logits * signs).reshape(1, -1)
    shared_before = _fit(joint, as_one_side(earlier))
    shared_prior = _forecast(shared_before, lags)
    surprise = 1.0 if is_vague else _SURPRISE
    shared = _draw(shared_prior, surprise, joint, as_one_side(labels), random) * signs.T
    own_prior = _forecast(_fit(logits + shared_before.mean[..., None] * signs, earlier), lags)

    # With labels enough, the calibration's error in a side's level is theirs to settle too.
    checked, variances = labels.sum((0, 2)) >= ENOUGH_LABELS, mean * (1 - mean)
    drawn, weights = special.logit(calibration.chances), counts.sum(0) * variances
    drawn -= (divide(np.vecdot(drawn - logits, weights), weights.sum(1), 0.0) * checked)[..., None]
    level = checked / (calibration.sizes * divide(weights.sum(1), counts.sum((0, 2)), 0.0) + 0.3)
    centre = np.median(shared, 0)
    prior = Normal(centre + own_prior.mean, own_prior.variance + level)
    shifts = _draw(prior, surprise * 2 / n_sides, logits, labels, random)
    seen = _fit(logits, labels)
    shifts += (shared - centre) / (1 + prior.variance / seen.variance)

    gaps = seen.mean - own_prior.mean - shared_prior.mean * signs[:, 0]
    errors = np.sqrt(seen.variance + prior.variance + shared_prior.variance)
    changed = checked & (np.abs(gaps) > errors * critical_z(_CHANGED_ALPHA, int(checked.sum())))
    return special.expit(drawn + shifts[..., None]), changed


def _fit(logits: Floats, counts: Floats) -> Normal:
    """The likeliest shifts, and their error, from (wrong and right; ...; sides; levels)."""
    rows, right = counts.sum(0), counts[1].sum(-1)
    shifts = information = np.zeros(right.shape)
    for _ in range(_NEWTON_STEPS):
        chances = special.expit(logits + shifts[..., None])
        information = np.vecdot(rows, chances * (1 - chances))
        slope = right - np.vecdot(rows, chances) - _RIDGE * shifts
        shifts = shifts + np.clip(slope / (information + _RIDGE), -1, 1)
    return Normal(shifts, 1 / (information + 1e-9))


def _forecast(seen: Normal, lags: Floats) -> Normal:
    """A window's shifts, from those `seen` that many windows before it, (windows, sides)."""
    (shifts, noises), (count, n_sides) = seen, seen.mean.shape
    totals = _SPREADS[:, None, None] ** 2 + noises
    likelihood = -0.5 * (np.log(totals) + shifts**2 / totals).sum((1, 2))
    weights = special.softmax(likelihood * (count >= ENOUGH_WINDOWS))
    spread = np.exp(2 * weights @ np.log(_SPREADS))

    trust = spread / (spread + noises)
    pairs = (trust[1:] * trust[:-1]) * (np.diff(lags) == -1)[:, None]
    # One pseudo-pair without correlation keeps a few real ones from deciding.
    correlation = (pairs * shifts[1:] * shifts[:-1]).sum() / (pairs.sum() + 1) / spread
    # The calibration was fitted to these same windows, which makes both look smaller (Kendall).
    count = max(count, ENOUGH_WINDOWS)
    correlation = np.clip(correlation + (1 + 3 * correlation) / count, 0, _MOST_CORRELATION)
    independent = max(count * (1 - correlation) / (1 + correlation), 1)
    spread *= 1 + 2 / independent

    # A Kalman filter, as windows may be missing or have few labels.
    mean, variance, before = np.zeros(n_sides), np.full(n_sides, spread), lags[lags > 0]
    for index, kept in enumerate(correlation ** -np.diff(before, append=0)):
        gain = variance / (variance + noises[index])
        mean = kept * (mean + gain * (shifts[index] - mean))
        variance = kept**2 * (1 - gain) * variance + (1 - kept**2) * spread
    # The level that shifts return to is itself less sure, the older the truth is.
    return Normal(mean, variance + spread * min(before.min(initial=count) / count, 1))


def _draw(
    prior: Normal, surprise: float, logits: Floats, labels: Floats, random: np.random.Generator
) -> Floats:
    """Each side's shift given its `labels`, (DRAWS, sides)."""
    seen, mean, deviation = (
        _fit(logits, labels),
        prior.mean[:, None],
        prior.variance[:, None] ** 0.5,
    )
    # The grid is fine where the prior is narrow, and where the likelihood is.
    likely = seen.mean[:, None] + np.minimum(seen.variance[:, None] ** 0.5, 1) * _NEAR
    grid = np.sort(np.hstack([mean + deviation * _NEAR, likely, mean + _FAR]))
    normal = np.exp(-0.5 * ((grid - mean) / deviation) ** 2) / deviation / np.sqrt(2 * np.pi)
    density = (1 - surprise) * normal + surprise / np.pi / (1 + (grid - mean) ** 2)
    moved, (wrong, right) = logits[:, None] + grid[..., None], labels[:, :, None]
    likelihood = np.vecdot(special.log_expit(moved), right + wrong) - np.vecdot(moved, wrong)
    masses = special.softmax(likelihood + np.log(density), axis=1) * np.gradient(grid, axis=1)
    # Each side's shares are lifted clear of the one before, so that one search serves them all.
    lifts = np.arange(len(grid))[:, None]
    shares = masses.cumsum(1) / masses.sum(1, keepdims=True) + lifts
    evenly = (np.arange(DRAWS) + 0.5) / DRAWS + lifts
    return random.permuted(grid.ravel()[shares.ravel().searchsorted(evenly)], axis=1).T
