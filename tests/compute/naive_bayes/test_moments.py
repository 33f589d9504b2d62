"""Merged moments, against exact rational arithmetic."""

from fractions import Fraction
from math import sqrt

import numpy as np
import pytest

from scorefold.compute.naive_bayes.moments import Moments


@pytest.mark.parametrize("n_groups", [2, 3, 7, 16])
@pytest.mark.parametrize(("offset", "outlier"), [(0, 0), (1e12, 0), (0, 1e100), (1e6, -1e15)])
def test_each_group_gets_the_moments_of_the_others(n_groups, offset, outlier):
    random = np.random.default_rng(n_groups)
    values, weights = random.normal(size=40) + offset, random.random(40) + 0.1
    values[0] += outlier
    values[5::7] = np.nan
    rows, groups = np.arange(40), random.integers(n_groups, size=40)
    own = Moments.of_groups(values[None], weights, rows, groups, n_groups)
    others = own.without_each(Moments.empty(1))
    for group in range(n_groups):
        kept = (groups != group) & ~np.isnan(values)
        pairs = [(Fraction(x), Fraction(w)) for x, w in np.c_[values, weights][kept].tolist()]
        total = sum(w for _, w in pairs)
        mean = sum(x * w for x, w in pairs) / total
        std = sqrt(sum((x - mean) ** 2 * w for x, w in pairs) / total)
        assert others.std()[group, 0] == pytest.approx(std, rel=1e-13)
        assert others.mean()[group, 0] == pytest.approx(float(mean), rel=1e-15, abs=1e-13 * std)
