"""Tables of sums, and their resamples, against plain numpy and a bootstrap of the rows."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn import metrics

from scorefold.compute.inference import paired, samples
from scorefold.compute.inference.bootstrap import Confidence, resample
from scorefold.compute.inference.intervals import CLASS_RATES, find_intervals
from scorefold.compute.inference.pseudo_rows import pseudo_rows_for
from scorefold.compute.inference.samples import BUNDLES, RowSample, paired_tables
from scorefold.compute.inference.sizes import Sizes
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import Estimates, PredictedSets, Predictions
from scorefold.compute.metrics.table import METRICS
from scorefold.compute.metrics.tally import Tally, Term

CONFIDENCE = Confidence(resamples=45, seed=3)


def ranked(n, seed=0, separation=1.0):
    true = np.arange(n) % 2
    scores = np.random.default_rng(seed).normal(size=n) + separation * true
    return Predictions(n_classes=2, true=true, ranking=scores, positive=1)


def interval(rows, name, seed=0):
    found = find_intervals(
        rows, gather(rows), [METRICS[name]], Confidence(seed=seed), per_class=False
    )
    return found.scores[name]


def test_a_tally_sums_alike_in_every_form():
    random = np.random.default_rng(0)
    values, weights, factors = random.random(50), random.random(50), random.random(5)
    cells, by = random.integers(3, size=50), random.integers(4, size=50)
    tally = Tally(50, [Term(), Term(values), Term(values, cells, 3)])
    each = np.column_stack([np.ones(50), values, np.eye(3)[cells] * values[:, None]])
    expected = (np.eye(4)[by].T * weights) @ each
    np.testing.assert_allclose(tally.sums(weights, by, 4), expected)
    np.testing.assert_allclose(tally.sparse_sums(weights, by, 4).toarray(), expected)
    np.testing.assert_allclose(tally.sums(None), each.sum(0, keepdims=True))
    np.testing.assert_allclose(tally.dot(factors), each @ factors)


def test_a_table_does_not_grow_with_the_rows():
    for n in (2_000, 200_000):
        table = RowSample(ranked(n)).table("sweep", 0)
        assert table.sums.shape[0] == BUNDLES and table.sums.shape[1] <= 256
        assert table.total.sum() == n


@pytest.mark.parametrize(("separation", "decimals"), [(1, 9), (3.5, 9), (1, 0)])
def test_bins_give_the_interval_of_a_bootstrap_of_the_rows(monkeypatch, separation, decimals):
    monkeypatch.setattr(samples, "pseudo_rows_for", lambda *_: None)
    rows, random = ranked(3000, separation=separation), np.random.default_rng(1)
    rows = replace(rows, ranking=rows.ranking.round(decimals))
    picks = random.integers(3000, size=(200, 3000))
    drawn = [metrics.average_precision_score(rows.true[i], rows.ranking[i]) for i in picks]
    value = metrics.average_precision_score(rows.true, rows.ranking)
    found = interval(rows, "average_precision")
    assert (found.high - found.low) / (3.92 * np.std(drawn)) == pytest.approx(1, abs=0.2)
    assert (found.high + found.low) / 2 == pytest.approx(value, abs=np.std(drawn))


def test_the_median_gets_the_interval_of_its_order_statistics():
    errors = np.random.default_rng(0).exponential(size=10_000)
    found = interval(Estimates(true=np.zeros(10_000), predicted=errors), "median_absolute_error")
    # The ranks of the bounds are binomial: 98 from the middle.
    assert np.sort(errors).searchsorted([found.low, found.high]) == pytest.approx(
        [4902, 5098], abs=20
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_a_period_in_the_rows_leaves_the_median_its_interval(weighted):
    random, n = np.random.default_rng(0), 96_000
    errors = random.exponential(size=n) * np.tile([0.01, *[1] * 11], n // 12)
    weights = random.uniform(1, 2, n) if weighted else None
    rows = Estimates(true=np.zeros(n), predicted=errors, weights=weights)
    found = interval(rows, "median_absolute_error")
    low, high = np.sort(errors).searchsorted([found.low, found.high])
    assert high - low == pytest.approx(1.96 * n**0.5, rel=0.2)


def test_a_median_between_two_ties_may_be_either():
    errors = np.repeat([0.0, 1.0], [995, 1005])
    found = interval(Estimates(true=np.zeros(2000), predicted=errors), "median_absolute_error")
    assert (found.low, found.high) == (0, 1)


def cells(*kinds):
    """Each kind is a true class, a predicted one, their weight, and so many rows."""
    true, predicted, weights = (
        np.repeat(c, [k[3] for k in kinds]) for c in list(zip(*kinds, strict=True))[:3]
    )
    return Predictions(
        n_classes=2, positive=1, true=true, predicted=predicted, weights=weights * 1.0
    )


def test_positives_may_hide_among_the_heavy_rows_that_were_seldom_sampled():
    rows = cells((1, 1, 1, 60), (0, 1, 1, 40), (0, 0, 50, 100))
    # Were 2% of the unflagged rows positive, 13% of samples would hold none of them.
    assert interval(rows, "recall").low < 60 / (60 + 0.02 * 5000)


def test_a_label_may_hide_among_heavy_rows_however_many_labels_there_are():
    labels = sparse.csr_array(np.vstack([np.tile(np.eye(80), (5, 1)), np.zeros((100, 80))]))
    rows = PredictedSets(true=labels, predicted=labels, weights=np.repeat([1.0, 50], [400, 100]))
    found = find_intervals(
        rows, gather(rows), [METRICS["recall_micro"]], Confidence(), per_class=True
    )
    assert found.scores["recall_micro"].low < 400 / 450
    assert (found.per_class[0, CLASS_RATES.index("recall")] < 5 / 55).all()


@pytest.mark.parametrize("kinds", [[(0, 1, 50, 5), (1, 0, 1, 6)], [(1, 0, 1, 6)]])
def test_weights_by_class_hide_no_positive(kinds):
    rows = cells((1, 1, 1, 60), (0, 0, 50, 100), *kinds)
    weights = pseudo_rows_for(rows, Sizes.of_rows(rows), "confusion").weights
    np.testing.assert_allclose(weights / weights[1], [50, 1, 50, 1])
    assert interval(rows, "recall").low > 0.75


def test_log_loss_allows_for_a_confident_mistake_that_the_sample_lacks():
    true = np.arange(400) % 2
    sure = expit(7 * (2 * true - 1))
    rows = Predictions(n_classes=2, true=true, probabilities=np.column_stack([1 - sure, sure]))
    # A calibrated model would be wrong in one row of 1,100, at a loss of 7.
    assert interval(rows, "log_loss").high > 8 / 1100


def test_the_second_table_gets_wrong_the_pseudo_rows_for_that_the_first_gets_right():
    true = np.arange(40) % 2
    rows = RowSample(Predictions(n_classes=2, true=true, predicted=true))
    ((first, second),) = resample(paired_tables(rows, rows, "confusion", 0), CONFIDENCE)
    gained = first.confusion.total - len(true)
    assert gained.any()
    np.testing.assert_array_equal(first.confusion.support, second.confusion.support)
    np.testing.assert_array_equal((first.confusion.fn + second.confusion.fn).sum(-1), gained)


def test_compare_uses_the_evidence_that_it_is_given(monkeypatch):
    a = ranked(200)
    b = replace(a, ranking=ranked(200, seed=1).ranking)
    arguments = a, b, [METRICS["roc_auc"], METRICS["average_precision"]], CONFIDENCE
    expected = paired.compare(*arguments)
    monkeypatch.delattr(paired, "gather")
    assert paired.compare(*arguments, (gather(a), gather(b))) == expected
