"""Shorter ways to a result agree with the general one."""

import numpy as np
import pytest

from scorefold.compute.metrics.baseline import score_baseline
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence, largest_class
from scorefold.compute.metrics.table import score


@pytest.mark.parametrize("classes", [1, 2, 7])
def test_unweighted_counts_are_exactly_those_of_any_matrix(classes):
    matrix = np.random.default_rng(0).poisson(2, (classes, classes)) * 1_000_003.0
    short, general = Confusion.of_unweighted_matrix(matrix, 0, 1), Confusion.of_matrix(matrix)
    for count in ("tp", "fp", "fn", "tn"):
        assert getattr(short, count).tolist() == getattr(general, count).tolist()


@pytest.mark.parametrize("positive", [None, 0, 1])
@pytest.mark.parametrize("support", [[5, 5], [9, 2], [0, 4], [3, 0, 8, 1], [1e90, 1e-90]])
def test_the_baseline_is_the_score_of_a_matrix_with_one_column(support, positive):
    support = np.array(support, dtype=float)
    matrix = np.zeros((len(support), len(support)))
    matrix[:, largest_class(support, positive)] = support
    general = score(Evidence(positive, Confusion.of_matrix(matrix)))
    baseline = score_baseline(support, Evidence(positive))
    assert len(baseline) == (7 if positive is None else 10)
    expected = {name: general[name] for name in baseline}
    assert baseline == pytest.approx(expected, rel=1e-12, abs=0, nan_ok=True)


@pytest.mark.parametrize("classes", [2, 9, 70])
def test_rounding_leaves_perfect_rates_at_exactly_one(classes):
    for weights in np.random.default_rng(0).random((50, classes)):
        confusion = Confusion.of_matrix(np.diag(weights), beta=0.3)
        for rates in (confusion.per_class, confusion.macro, confusion.micro, confusion.weighted):
            assert (rates == 1).all()
        assert confusion.accuracy() == confusion.cohen_kappa() == confusion.matthews_corrcoef() == 1
