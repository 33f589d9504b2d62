"""Intervals and tests of averages over many small classes."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from tests.contract.calls import post

CONFIDENCE = {"resamples": 400}


def labels(classes, rows, recall=0.8, seed=0):
    """Equal classes, whose mistakes go to any other. Precision and F1 are truly `recall` too."""
    random, true = np.random.default_rng(seed), np.arange(classes * rows) % classes
    wrong = (true + random.integers(1, classes, len(true))) % classes
    return true, np.where(random.random(len(true)) < recall, true, wrong)


def scored(client, true, predicted, **more):
    body = {"y_true": list(map(int, true)), "y_pred": list(map(int, predicted))}
    return post(client, "/metrics", body | {"confidence": CONFIDENCE} | more)


def rough(answer):
    return {w.get("metric") for w in answer["warnings"] if w["code"] == "rough_interval"}


def test_a_thousand_classes_of_five_rows_have_room_on_both_sides(client):
    row = np.arange(5000)
    answer = scored(client, row // 5, np.where(row % 5, row // 5, (row // 5 + 1) % 1000))
    interval = answer["intervals"]["f1_macro"]
    assert answer["scores"]["f1_macro"] == pytest.approx(0.8)
    assert 0.76 < interval["low"] < 0.795
    assert 0.81 < interval["high"] < 0.88


def test_biased_averages_hold_the_populations_value(client):
    answer = scored(client, *labels(600, 5))
    assert answer["scores"]["precision_macro"] > 0.82
    for name in ("precision_macro", "precision_weighted", "f1_macro", "g_mean"):
        assert answer["intervals"][name]["low"] < 0.8 < answer["intervals"][name]["high"], name
    assert answer["intervals"]["g_mean"]["high"] <= answer["intervals"]["balanced_accuracy"]["high"]
    assert rough(answer) == {"g_mean"}


def test_multilabel_averages_hold_the_populations_value(client):
    true, predicted = (column[:, None].tolist() for column in labels(600, 5))
    body = {"y_true": true, "y_pred": predicted, "confidence": CONFIDENCE}
    interval = post(client, "/metrics/multilabel", body)["intervals"]["f1_macro"]
    assert interval["low"] < 0.8 < interval["high"]


def test_large_classes_keep_the_percentiles_of_resampled_rows(client):
    true, predicted = labels(5, 300)
    picks = np.random.default_rng(1).integers(len(true), size=(400, len(true)))
    drawn = [f1_score(true[rows], predicted[rows], average="macro") for rows in picks]
    answer = scored(client, true, predicted)
    interval = answer["intervals"]["f1_macro"]
    expected = np.quantile(drawn, [0.025, 0.975])
    assert [interval["low"], interval["high"]] == pytest.approx(expected, abs=0.005)
    assert not rough(answer)


def test_the_pull_of_imaginary_rows_is_not_taken_for_bias(client):
    true = np.arange(100) % 5
    low = scored(client, true, true)["intervals"]["balanced_accuracy"]["low"]
    assert low <= stats.beta.ppf(0.025, 100, 1) + 0.005


@pytest.mark.parametrize(
    "more", [{}, {"sample_weight": [1, 2] * 160}, {"groups": list(range(320))}]
)
def test_classes_of_one_row_are_warned_of(client, more):
    true = [*np.arange(300) % 3, *range(3, 23)]
    answer = scored(client, true, true, **more)
    assert {"f1_macro", "balanced_accuracy"} <= rough(answer)
    assert not {"accuracy", "f1_weighted", None} & rough(answer)
    assert any("20 of 23" in warning["message"] for warning in answer["warnings"])


def test_a_difference_in_bias_alone_wins_no_comparison(client):
    """Both have a precision of 0.8 in every class, but only the first's looks higher."""
    true, scattered = labels(600, 5)
    even = np.where(np.arange(3000) < 600, (true + 1) % 600, true)
    candidates = [{"name": n, "y_pred": p.tolist()} for n, p in (("a", scattered), ("b", even))]
    metrics = ["precision_macro", "f1_macro", "jaccard_macro", "g_mean"]
    body = {"y_true": true.tolist(), "candidates": candidates, "metrics": metrics}
    answer = post(client, "/metrics/compare", body)
    assert answer["comparisons"][0]["difference"] > 0.02
    assert answer["winner"] is None
    for found in answer["comparisons"][:3]:
        assert (found["low"] < 0 < found["high"]) == (found["p_value"] > 0.05)
    assert rough(answer) == {"g_mean"}
