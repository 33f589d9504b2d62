"""Where `wnb`, `d_wnb` and the AUC-weighted models get their weights."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from tests.contract.inner_folds import inner_folds
from tests.contract.plain_information import selected_by_cfs
from tests.contract.samples import PAPER, numeric_table, probabilities, train, warnings_about


def column(model, key):
    return [feature[key] for feature in model["features"]]


def test_given_weights_follow_the_callers_columns_by_place_or_by_name(client):
    numeric = numeric_table()
    X = [["ab"[label], row[0]] for row, label in zip(numeric["X"], numeric["y"], strict=True)]
    table = {"X": X, "y": numeric["y"], "feature_names": ["giveaway", "size"]}
    table["as_is"] = ["target_among_features"]
    sizes = np.array(numeric["X"])[:, :1]
    expected = GaussianNB().fit(sizes, numeric["y"]).predict_proba(sizes)
    for weights in ([0, 1], {"size": 1, "giveaway": 0}):
        estimator = {"algorithm": "wnb", "weights": weights}
        assert_allclose(probabilities(client, table, X, estimator=estimator), expected)


@pytest.mark.parametrize("seed", range(3))
def test_cfs_doubles_independent_evidence_but_neither_a_copy_nor_noise(client, seed):
    random = np.random.default_rng(seed)
    y = np.arange(300) % 2
    first, second, noise = random.normal(size=(3, 300)) + np.outer([2, 2, 0], y)
    X = np.c_[first, second, noise, first + random.normal(size=300) / 1e6].tolist()
    model = train(client, {"X": X, "y": y.tolist()}, estimator={"algorithm": "d_wnb"})
    assert selected_by_cfs(X, y, np.ones(300)) in ([0, 1], [1, 0])
    assert column(model, "weight") == [2, 2, 1, 1]


@pytest.mark.parametrize(("classes", "scoring"), [(2, "roc_auc"), (3, "roc_auc_ovr")])
def test_an_out_of_fold_auc_is_that_of_cross_validating_the_feature_alone(client, classes, scoring):
    table = numeric_table(120, classes)
    model = train(client, table, estimator={"feature_auc": "out_of_fold", "seed": 3})
    X, y, folds = np.array(table["X"]), table["y"], inner_folds(table["y"], seed=3)
    aucs = [cross_val_score(GaussianNB(), x[:, None], y, cv=folds, scoring=scoring) for x in X.T]
    aucs = np.mean(aucs, axis=1)
    assert_allclose(column(model, "auc"), aucs)
    assert_allclose(column(model, "weight"), np.where(aucs < 0.5, 0, 2 * aucs))


def test_noise_with_many_categories_is_warned_of_and_earns_nothing_out_of_fold(client):
    X = np.random.default_rng(0).integers(50, size=(200, 15)).astype(str)
    table = {"X": np.char.add("c", X).tolist(), "y": [0, 0, 0, 1] * 50}
    in_sample = train(client, table, estimator=PAPER)
    assert np.mean(column(in_sample, "auc")) > 0.75
    (warning,) = warnings_about(in_sample, code="small_sample", feature="x0")
    assert "out_of_fold" in warning["message"]

    out_of_fold = train(client, table, estimator={"feature_auc": "out_of_fold"})
    assert np.mean(column(out_of_fold, "auc")) == pytest.approx(0.5, abs=0.04)
    assert not warnings_about(out_of_fold, code="small_sample")


@pytest.mark.parametrize(
    ("rare", "algorithm", "warned"),
    [(10, "da_wnb", True), (10, "a_wnb", True), (10, "nb", False), (60, "da_wnb", False)],
)
def test_a_small_rare_class_is_warned_of_with_what_noise_would_score(
    client, rare, algorithm, warned
):
    X = np.random.default_rng(0).normal(size=(200, 60)).tolist()
    table = {"X": X, "y": [1] * rare + [0] * (200 - rare), "validate": False}
    variant = PAPER if algorithm == "da_wnb" else {}
    model = train(client, table, estimator={"algorithm": algorithm, **variant})
    assert len(warnings_about(train(client, table), code="small_sample")) == (rare < 25)
    warnings = warnings_about(model, code="small_sample")
    assert len(warnings) == warned
    for warning in warnings:
        stated = float(warning["message"].split("about ")[1][:4])
        assert stated == pytest.approx(np.mean(column(model, "auc")), abs=0.03)


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, 2]])
def test_an_outlier_that_favours_no_class_leaves_the_other_evidence_standing(client, labels):
    table = {**numeric_table(), "labels": labels, "estimator": {"algorithm": "nb"}}
    table["X"] = [[size, width / 1000] for size, width, _ in table["X"]]
    with_outlier, without = probabilities(client, table, [[3.0, 1e100], [3.0, None]])
    assert_allclose(with_outlier, without)
