"""How the bootstrap's work is arranged must not change what a seed gives."""

from dataclasses import replace

import numpy as np
import pytest

from service.compute.inference import bootstrap, paired
from service.compute.inference.bootstrap import Confidence, merge_labels, resample
from service.compute.inference.tallies import tally
from service.compute.metrics.evidence import gather
from service.compute.metrics.rows import Predictions
from service.compute.metrics.table import METRICS

CONFIDENCE = Confidence(resamples=45, seed=3)


def ranked(n, seed=0):
    true = np.arange(n) % 2
    scores = np.random.default_rng(seed).normal(size=n) + true
    return Predictions(n_classes=2, true=true, ranking=scores, positive=1)


def resampled(rows, part, *fields):
    batches = [getattr(batch, part) for (batch,) in resample(rows, [tally(rows, part)], CONFIDENCE)]
    return np.concatenate([np.hstack([getattr(b, field) for field in fields]) for b in batches])


@pytest.mark.parametrize(("n_classes", "merges"), [(2, True), (5, True), (40, False)])
def test_merged_labels_resample_as_their_rows_do(n_classes, merges):
    true, predicted = np.random.default_rng(0).integers(n_classes, size=(2, 4000))
    rows = Predictions(n_classes=n_classes, true=true, predicted=predicted)
    merged = merge_labels(rows, gather(rows).confusion)
    assert len(merged) == (n_classes**2 if merges else len(rows))
    counts = ("confusion", "tp", "fp", "fn")
    np.testing.assert_array_equal(resampled(merged, *counts), resampled(rows, *counts))


@pytest.mark.parametrize("n", [300, 3000])
def test_bands_and_shared_products_change_no_resample(monkeypatch, n):
    monkeypatch.setattr(bootstrap, "_CHUNK_VALUES", 4 * n)
    drawn = []
    for band, together in ((10**6, 1), (97, 16)):
        monkeypatch.setattr(bootstrap, "_BAND", band)
        monkeypatch.setattr(bootstrap, "_PRODUCT_RESAMPLES", together)
        drawn.append(resampled(ranked(n), "sweep", "positives", "negatives"))
    assert len(drawn[0]) == CONFIDENCE.resamples
    np.testing.assert_array_equal(*drawn)


def test_the_second_tally_gets_wrong_the_imaginary_rows_that_the_first_gets_right():
    true = np.arange(40) % 2
    rows = Predictions(n_classes=2, true=true, predicted=true)
    ((first, second),) = resample(rows, [tally(rows, "confusion")] * 2, CONFIDENCE)
    gained = first.confusion.total - len(rows)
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
