from collections import Counter

import numpy as np
import pytest
from scipy.stats import ks_2samp, kstwobign

from scorefold.compute.monitoring import drift
from scorefold.compute.monitoring.drift import Drift, of_numbers


def of_categories(reference, values):
    return drift.of_categories(np.unique(reference, return_counts=True), values)


@pytest.mark.parametrize("digits", [0, 1, 9])
@pytest.mark.parametrize("shift", [-0.4, 0, 0.4, 50])
@pytest.mark.parametrize("sizes", [(1, 1), (5, 300), (300, 40)])
def test_numbers_are_scipys_distance_apart(digits, shift, sizes):
    random = np.random.default_rng(0)
    reference = np.sort(random.normal(size=sizes[0]).round(digits))
    values = random.normal(shift, size=sizes[1]).round(digits)
    found = of_numbers(reference, values)
    assert found.distance == pytest.approx(ks_2samp(reference, values).statistic)
    margin = kstwobign.isf(0.05) * (sum(sizes) / np.prod(sizes)) ** 0.5
    assert found.margin == pytest.approx(margin, rel=1e-3)


def test_categories_are_half_the_summed_gaps_apart():
    random = np.random.default_rng(1)
    codes = random.integers(-(2**63), 2**63 - 1, 12)
    reference, values = random.choice(codes[:9], 500), random.choice(codes[2:], 200)
    old, new = Counter(reference.tolist()), Counter(values.tolist())
    gaps = [abs(old[code] / 500 - new[code] / 200) for code in old | new]
    margin = ((1 / 500 + 1 / 200) * np.log(2**12 / 0.05) / 2) ** 0.5
    assert of_categories(reference, values)[:2] == pytest.approx((sum(gaps) / 2, margin))


def test_a_copy_has_not_moved():
    values = np.arange(700) % 7
    assert of_categories(values, np.tile(values, 3)).distance == 0
    assert of_numbers(np.sort(values * 1.0), np.tile(values * 1.0, 3)).distance == 0


def test_ids_that_never_repeat_are_not_drift():
    assert not of_categories(np.arange(5000), np.arange(5000, 5200)).drifted


def test_drift_is_what_remains_after_the_margin():
    assert Drift(0.16, 0.05).drifted
    assert not Drift(0.14, 0.05).drifted
    assert not Drift(0.16, 0.05, usual=0.17).drifted
