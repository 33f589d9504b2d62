"""A quick form of `make simulation`. Its few runs leave room for chance in each bound."""

import numpy as np
import pytest

from benchmarks.simulation.trials import coverage, false_alarms, kept_promises

pytestmark = pytest.mark.slow


def test_intervals_cover_the_truth_with_twenty_positives():
    covered, _ = coverage("ROC AUC 0.86", 20, 100)
    assert len(covered) > 30
    assert np.median(list(covered.values())) >= 0.92
    assert min(covered.values()) >= 0.88


def test_equal_candidates_seldom_differ():
    alarms = list(false_alarms("ROC AUC 0.86", 20, 100).values())
    assert 0 < np.mean(alarms) <= 0.07
    assert max(alarms) <= 0.1


def test_a_threshold_chosen_on_the_interval_keeps_its_precision():
    found, kept = kept_promises(3.5, 20, on_interval=True)
    assert found >= 0.9
    assert kept >= 0.9
    assert kept_promises(3.5, 5, on_interval=False)[1] < 0.8
