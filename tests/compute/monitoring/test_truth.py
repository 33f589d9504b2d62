import numpy as np
import pytest
from scipy.stats import chi2_contingency

from service.compute.metrics.confusion import Confusion
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.table import label_scores, score
from service.compute.monitoring.shares import differ
from service.compute.monitoring.truth import SURVIVE_UNEVEN, is_uneven

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("rows", "labelled", "expected"),
    [
        ([900, 100], [45, 90], True),
        ([900, 100], [0, 100], True),
        ([10**6, 10**6], [10_000, 20_000], True),
        ([10**6, 10**6], [990_000, 980_000], False),
        ([10, 10], [4, 7], False),
        ([900, 100], [900, 100], False),
        ([900, 100], [0, 0], False),
        ([900, 0], [450, 0], False),
        ([0, 0], [0, 0], False),
        ([500, 0, 500, 50], [250, 0, 250, 50], True),
    ],
)
def test_truth_is_uneven_when_the_gap_is_both_sure_and_large(rows, labelled, expected):
    assert is_uneven(np.array(rows), np.array(labelled)) is expected


def test_many_classes_do_not_make_even_truth_look_uneven():
    random, rows = np.random.default_rng(0), np.full(500, 100)
    assert sum(is_uneven(rows, random.binomial(rows, 0.5)) for _ in range(200)) <= 6


def test_shares_differ_as_by_scipys_g_test():
    tables = np.random.default_rng(1).integers(1, 40, (2, 2, 200)).astype(float)
    tests = [chi2_contingency(t, False, "log-likelihood") for t in tables.transpose(2, 0, 1)]
    expected = [test.pvalue < 0.05 / 200 for test in tests]
    assert any(expected)
    assert differ(*tables, 0.05).tolist() == expected


def test_the_survivors_are_the_scores_that_uneven_truth_leaves_alone():
    matrix = np.array([[800.0, 30], [50, 120]])
    whole, thinned = (
        score(Evidence(1, Confusion.of_matrix(matrix * shares)), label_scores())
        for shares in (1, [0.05, 0.9])
    )
    unmoved = {name for name in whole if whole[name] == pytest.approx(thinned[name])}
    assert unmoved == SURVIVE_UNEVEN | {"precision_macro"}
