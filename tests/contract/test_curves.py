"""Curves, against scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from tests.contract.calls import post


def scored(rows=300, digits=2):
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.2).astype(int)
    scores = 1 / (1 + np.exp(1 - 2 * truth - random.normal(size=rows)))
    return truth, scores.round(digits)


def ask(client, **columns):
    body = {name: np.asarray(column).tolist() for name, column in columns.items()}
    return post(client, "/metrics", body | {"curves": True})


def assert_exact(curves, actual, scores, weights):
    options = {"sample_weight": weights, "drop_intermediate": False}
    fpr, tpr, cuts = metrics.roc_curve(actual, scores, **options)
    assert curves["roc"]["thresholds"] == [None, *cuts[1:]]
    np.testing.assert_allclose([curves["roc"]["fpr"], curves["roc"]["tpr"]], [fpr, tpr])

    kept = weights > 0
    actual, scores, weights = actual[kept], scores[kept], weights[kept]
    precision, recall, cuts = metrics.precision_recall_curve(actual, scores, sample_weight=weights)
    drawn = curves["precision_recall"]
    assert drawn["thresholds"] == curves["lift"]["thresholds"] == list(cuts[::-1])
    np.testing.assert_allclose(drawn["precision"], precision[-2::-1])
    np.testing.assert_allclose(drawn["recall"], recall[-2::-1])
    shares = [np.average(scores >= cut, weights=weights) for cut in cuts[::-1]]
    base_rate = np.average(actual, weights=weights)
    np.testing.assert_allclose(curves["lift"]["share"], shares)
    np.testing.assert_allclose(curves["lift"]["lift"], precision[-2::-1] / base_rate)

    seen, claimed = calibration_curve(actual.repeat(weights), scores.repeat(weights), n_bins=10)
    np.testing.assert_allclose(curves["calibration"]["observed_rate"], seen)
    np.testing.assert_allclose(curves["calibration"]["mean_probability"], claimed)
    assert sum(curves["calibration"]["support"]) == weights.sum()


@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_with_ties(client, positive):
    truth, scores = scored()
    [curves] = ask(client, y_true=truth, y_score=scores, positive_label=positive)["curves"]
    assert curves["label"] == positive
    assert_exact(curves, truth == positive, scores, np.ones(len(truth), dtype=int))


def test_each_weighted_class_against_the_rest_in_the_order_of_labels(client):
    random, labels = np.random.default_rng(1), ["c", "a", "b"]
    truth, proba = random.choice(labels, 200), random.dirichlet(np.ones(3), 200)
    weights = random.integers(0, 4, 200)
    answer = ask(client, y_true=truth, y_proba=proba, labels=labels, sample_weight=weights)
    for label, column, curves in zip(labels, proba.T, answer["curves"], strict=True):
        assert curves["label"] == label
        assert_exact(curves, truth == label, column, weights)


@pytest.mark.parametrize("points", [2, 3, 40, None])
def test_thinning_keeps_exact_points_and_both_ends_and_changes_no_area(client, points):
    truth, scores = scored(3000, digits=9)
    whole = ask(client, y_true=truth, y_score=scores, curve_points=4000)
    thin = ask(client, y_true=truth, y_score=scores, curve_points=points)
    assert thin["scores"] == whole["scores"]
    most = points or 500
    for name in ("roc", "precision_recall", "lift"):
        every, kept = (
            list(zip(*a["curves"][0][name].values(), strict=True)) for a in (whole, thin)
        )
        assert most / 2 < len(set(kept)) == len(kept) <= most
        assert set(kept) <= set(every)
        assert (kept[0], kept[-1]) == (every[0], every[-1])
    roc = thin["curves"][0]["roc"]
    area = metrics.auc(roc["fpr"], roc["tpr"])
    assert area == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1 / most)


@pytest.mark.parametrize(
    ("truth", "scores", "missing"),
    [
        ([0, 0], [0.1, 0.7], {"roc", "precision_recall", "lift"}),
        ([1, 1], [0.1, 0.7], {"roc"}),
        ([0, 1], [-4, 9], {"calibration"}),
    ],
)
def test_a_curve_that_does_not_exist_is_null(client, truth, scores, missing):
    [curves] = ask(client, y_true=truth, y_score=scores)["curves"]
    assert {name for name, curve in curves.items() if curve is None} == missing
