"""The shortcuts that ranking and calibration take, against the plain way to do each."""

import numpy as np
import pytest

from scorefold.compute.metrics.probability import calibration_bins
from scorefold.compute.metrics.ranking import CachedSweep, Sweep, sort_with_order, steps_of_rows
from scorefold.compute.metrics.thresholds import Cuts

_random = np.random.default_rng(0)
_LARGEST = np.finfo(float).max
SCORES = {
    "one": np.array([0.3]),
    "both signs": _random.normal(size=500),
    "tied": _random.integers(-3, 4, 500).astype(float),
    "last bits": 1 + _random.integers(600, size=512) * np.finfo(float).eps,
    "last bits, negative": -1 - _random.integers(600, size=511) * np.finfo(float).eps,
    "extremes": _random.choice(
        [0.0, -0.0, 5e-324, -5e-324, _LARGEST, -_LARGEST, np.inf, -np.inf], 99
    ),
    "strided": _random.random((300, 3))[:, 1],
}
each_kind = pytest.mark.parametrize("scores", SCORES.values(), ids=SCORES)


@each_kind
def test_sort_with_order_sorts(scores):
    before = scores.copy()
    order, rising = sort_with_order(scores)
    assert sorted(order) == list(range(len(scores)))
    assert rising.tolist() == scores[order].tolist() == sorted(before)
    assert scores.tolist() == before.tolist()


@each_kind
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_steps_sweeps_and_cuts_match_comparing_every_pair(scores, share):
    random = np.random.default_rng(1)
    is_positive, weights = random.random(len(scores)) < share, random.uniform(1, 2, len(scores))
    distinct = np.unique(scores[is_positive])
    expected = (distinct > scores[:, None]).sum(1) + (distinct >= scores[:, None]).sum(1)
    steps, n_steps = steps_of_rows(is_positive, scores)
    assert (steps.tolist(), n_steps) == (expected.tolist(), 2 * len(distinct) + 1)

    sweep = Sweep.of_scores(is_positive, scores, weights)
    cuts = Cuts.of_scores(is_positive, scores, weights)
    assert cuts.scores.tolist() == sorted(set(scores), reverse=True)
    sides = (is_positive, sweep.positives, cuts.tp), (~is_positive, sweep.negatives, cuts.fp)
    for side, at_steps, flagged in sides:
        assert at_steps == pytest.approx(np.bincount(expected, weights * side, n_steps))
        assert flagged[1:] == pytest.approx((scores >= cuts.scores[:, None]) @ (weights * side))


def test_no_score_spoils_the_sums_that_a_cached_sweep_shares():
    counts = np.random.default_rng(2).integers(3, size=(2, 4, 30)).astype(float)
    cached = CachedSweep(*counts.copy())
    for formula in (Sweep.roc_auc, Sweep.average_precision, Sweep.ks, Sweep.gaps) * 2:
        np.testing.assert_array_equal(formula(cached), formula(Sweep(*counts)))


def test_a_probability_on_an_edge_is_in_the_lower_bin():
    edges = np.linspace(0, 1, 11)
    assert calibration_bins(edges).tolist() == [0, *range(10)]
    assert calibration_bins(np.nextafter(edges[:-1], 1)).tolist() == list(range(10))
