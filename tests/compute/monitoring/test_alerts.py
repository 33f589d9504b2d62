"""The batched rule against a plain loop, and how it behaves at the edges."""

from math import isnan, pi, sqrt
from statistics import fmean

import numpy as np
import pytest

from scorefold.compute.inference.proportions import wilson
from scorefold.compute.monitoring import alerts
from scorefold.compute.monitoring.alerts import Bound, Series

pytestmark = pytest.mark.filterwarnings("error")


def cusum(scores, lows, highs, bound, **more):
    return alerts.cusum(Series(scores, lows, highs, sizes_of(scores)), Bound(bound, **more))


def sizes_of(scores):
    return np.broadcast_to(1.0 + np.arange(scores.shape[-1]) % 3, scores.shape)


def plain_cusum(scores, lows, highs, bound, slack=0.0, is_stated=False):
    total, is_open, history, sides, state = 0.0, False, [], [], []
    rows = zip(scores, lows, highs, sizes_of(scores), strict=True)
    for now, (x, low, high, size) in enumerate(rows):
        if not isnan(x + low + high):
            recent = [each for each in history if each[0] >= now - 120]
            known = [(d, n) for _, _, n, d in recent if d is not None] or [(0, 1)]
            spread = sqrt(pi / 2) * fmean(*zip(*known, strict=True))
            error = (high - x if x < bound else x - low) / 1.96
            gap = bound - x - slack * sqrt(max(spread**2 - error**2, 0))
            step = gap / max(error * (2 if len(recent) < 8 else 1), spread) - 0.5
            sides.append(is_stated * (int(high < bound) - int(low > bound)))
            if abs(sum(sides[-3:])) == 3:
                step = 9 * sides[-1]
            total = min(max(total + (max(step, 0) if sides[-1] == 1 else step), 0), 9)
            is_open = total == 9 or (is_open and total > 0)
            mean = fmean([e[1] for e in recent], [e[2] for e in recent]) if recent else None
            history.append((now, x, size, None if mean is None else abs(x - mean)))
        state.append((total / 9, is_open))
    return np.array(state).T


def wavy(seed, shape):
    """Scores that cross 0 slowly, with lopsided intervals and gaps, one longer than the memory."""
    random = np.random.default_rng(seed)
    scores = 3 * np.sin(np.arange(shape[-1]) / 15) + random.normal(size=shape)
    lows, highs = scores - random.uniform(1, 3, shape), scores + random.uniform(1, 3, shape)
    for values in (scores, lows, highs):
        values[random.random(shape) < 0.05] = np.nan
    scores[..., 300:430] = np.nan
    return scores, lows, highs


@pytest.mark.parametrize("rule", [{}, {"slack": 0.2}, {"is_stated": True}])
def test_every_series_of_a_batch_follows_the_plain_loop(rule):
    series, bounds = wavy(0, (2, 2, 600)), np.array([[0.0, 0.5], [-0.3, 1.0]])
    state = cusum(*series, bounds[..., None], **rule)
    for place in np.ndindex(2, 2):
        evidence, is_open = plain_cusum(*(each[place] for each in series), bounds[place], **rule)
        assert np.abs(np.diff(is_open)).sum() >= 4
        np.testing.assert_allclose(state.evidence[place], evidence, atol=1e-9)
        np.testing.assert_array_equal(state.is_open[place], is_open)


def test_a_ceiling_on_errors_is_a_floor_on_successes():
    scores, lows, highs = wavy(1, (300,))
    evidence, is_open = plain_cusum(scores, lows, highs, 0.25)
    state = cusum(1 - scores, 1 - highs, 1 - lows, 0.75, ceiling=True)
    np.testing.assert_allclose(state.evidence, evidence, atol=1e-9)
    np.testing.assert_array_equal(state.is_open, is_open)


def test_later_windows_do_not_rewrite_earlier_ones():
    series = wavy(2, (10_000,))
    whole = cusum(*series, 0.0)
    for length in (0, 1, 121, 777):
        start = cusum(*(each[:length] for each in series), 0.0)
        np.testing.assert_array_equal(start.evidence, whole.evidence[:length])


@pytest.mark.parametrize("width", [0, 1e-16])
def test_flat_intervals_open_an_alert_only_after_six_windows_and_can_close_it(width):
    scores = np.repeat([1.0, 0.0, 1.0], 10)
    state = cusum(scores, scores - width, scores + width, 0.8)
    assert state.is_open.nonzero()[0].tolist() == list(range(15, 23))


def test_scores_at_the_ends_of_the_scale():
    hits = np.repeat([100.0, 0.0], [10, 2])
    for bound in (0.9, 1.0):
        state = cusum(hits / 100, *wilson(hits, np.full(12, 100.0), 0.95), bound)
        assert state.evidence.tolist() == [0] * 10 + [1] * 2


def test_an_interval_with_no_arm_towards_the_bound_uses_its_other_one():
    scores = np.array([0.5])
    lopsided = cusum(scores, scores - 0.1, scores, 0.7)
    assert lopsided.evidence == pytest.approx(cusum(scores, scores - 0.1, scores + 0.1, 0.7)[0])
    assert 0 < lopsided.evidence[0] < 1


def test_an_undefined_bound_gathers_nothing():
    assert not cusum(*wavy(3, (50,)), np.nan).evidence.any()
