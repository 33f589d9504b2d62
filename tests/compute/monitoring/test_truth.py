import numpy as np
import pytest
from scipy.stats import chi2_contingency

from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import label_scores, score
from scorefold.compute.monitoring.shares import z_scores
from scorefold.compute.monitoring.truth import (
    OF_ONE_SIDE,
    SelectionTests,
    bias_of,
    is_partial,
    is_unfair,
)

pytestmark = pytest.mark.filterwarnings("error")


def is_uneven(rows, labelled):
    """From counts by predicted class. Labels alternate, and so say nothing themselves."""
    predicted = np.repeat(np.arange(len(rows)), rows)
    is_known = np.concatenate([np.arange(n) < k for n, k in zip(rows, labelled, strict=True)])
    true = np.where(is_known, np.arange(len(predicted)) % len(rows), -1)
    found = Predictions(n_classes=len(rows), true=true, predicted=predicted)
    return is_partial(found) and is_unfair(SelectionTests.of(found))


def window(seed, chance, n=2000):
    """`chance` of a label comes from a row's truth and score."""
    random = np.random.default_rng(seed)
    true = random.random(n) < 0.3
    scores = random.normal(size=n) + true - 1
    known = np.where(random.random(n) < chance(true, scores), true, -1)
    flagged = (scores > 0).astype(int)
    return Predictions(n_classes=2, positive=1, true=known, predicted=flagged, ranking=scores)


@pytest.mark.parametrize(
    ("chance", "by_prediction", "sound"),
    [
        (lambda true, scores: 0.5 * true, False, set()),
        (lambda true, scores: 1 - 0.5 * true, False, set()),
        (lambda true, scores: 0.1 + 0.4 * true, False, set()),
        (lambda true, scores: scores > 0, True, {"precision"}),
        (lambda true, scores: 0.1 + 0.5 * (scores > 0), True, {"precision", "npv"}),
        (lambda true, scores: scores > 0.7, True, set()),
    ],
)
def test_a_side_is_sound_only_if_its_labels_are_a_sample_of_it(chance, by_prediction, sound):
    rows = window(0, chance)
    assert is_unfair(SelectionTests.of(rows))
    assert (bias_of(rows).by_prediction, bias_of(rows).unbiased) == (by_prediction, sound)


def test_faint_signs_add_up_over_neighbours_and_chance_does_not():
    def unfair(chance, reach):
        signs = [SelectionTests.of(window(seed, chance, 300)) for seed in range(107)]
        return sum(is_unfair(signs[at], signs[at + 1 : at + 1 + reach]) for at in range(100))

    def slow(true, _scores):
        return 1 - 0.2 * true

    assert unfair(slow, 0) < 50 and unfair(slow, 7) > 95
    assert unfair(lambda true, scores: 0.5, 7) <= 3


def test_labels_of_one_class_are_unfair_though_predictions_cannot_tell():
    true, predicted = np.repeat([1, -1], 100), np.arange(200) % 2
    assert is_unfair(SelectionTests.of(Predictions(n_classes=2, true=true, predicted=predicted)))
    rarely = (np.arange(200) % 50 == 0).astype(int)
    assert not is_unfair(
        SelectionTests.of(Predictions(n_classes=2, true=true // 2, predicted=rarely))
    )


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
    assert z_scores(*tables) ** 2 == pytest.approx([test.statistic for test in tests])


def test_the_survivors_are_the_scores_that_uneven_truth_leaves_alone():
    matrix = np.array([[800.0, 30], [50, 120]])
    whole, thinned = (
        score(Evidence(1, Confusion.of_matrix(matrix * shares)), label_scores())
        for shares in (1, [0.05, 0.9])
    )
    unmoved = {name for name in whole if whole[name] == pytest.approx(thinned[name])}
    assert unmoved == {*OF_ONE_SIDE, "precision_macro"}
