"""The standard estimators, against scikit-learn pipelines."""

import numpy as np
import pytest
from imblearn.ensemble import BalancedRandomForestClassifier
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import ComplementNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from scorefold.compute.arrays import mean_one
from tests.contract.calls import post, warning_codes
from tests.contract.samples import mixed_table, numeric_table, row_weights, warnings_about

IMPUTED = SimpleImputer(strategy="median")
SCALED = make_pipeline(IMPUTED, StandardScaler())
BALANCED = {"class_weight": "balanced"}
CASES = {
    "logistic_regression": (LogisticRegression, SCALED, {"C": 0.3, **BALANCED}),
    "decision_tree": (DecisionTreeClassifier, IMPUTED, {"max_depth": 3, "seed": 1}),
    "random_forest": (RandomForestClassifier, IMPUTED, {"n_estimators": 7, "seed": 2, **BALANCED}),
    "balanced_random_forest": (
        BalancedRandomForestClassifier,
        IMPUTED,
        {"n_estimators": 4, "min_samples_leaf": 2, "seed": 3},
    ),
    "hist_gradient_boosting": (
        HistGradientBoostingClassifier,
        "passthrough",
        {"max_iter": 3, "learning_rate": 0.5, "min_samples_leaf": 5, "max_depth": 2},
    ),
    "knn": (KNeighborsClassifier, SCALED, {"n_neighbors": 7}),
    "complement_nb": (ComplementNB, IMPUTED, {"alpha": 0.5}),
    "dummy": (DummyClassifier, IMPUTED, {}),
}


@pytest.mark.parametrize(("classes", "weighted"), [(2, False), (2, True), (4, False)])
@pytest.mark.parametrize("algorithm", CASES)
def test_a_standard_estimator_equals_its_pipeline(client, algorithm, classes, weighted):
    model, numbers, options = CASES[algorithm]
    table = mixed_table(120, classes)
    table["X"] = [[v if v is None else v + 10 for v in row[:3]] + row[3:4] for row in table["X"]]
    weights = np.array(row_weights(120)) if weighted and algorithm != "knn" else None
    table["sample_weight"] = None if weights is None else weights.tolist()
    body = {**table, "estimator": {"algorithm": algorithm, **options}, "cv": {"folds": 2}}
    answer = post(client, "/cv", {**body, "return_predictions": True})

    seen = [c for c in dict.fromkeys(row[3] for row in table["X"]) if c is not None]
    X = np.array([[*row[:3], [*seen, None].index(row[3])] for row in table["X"]], dtype=float)
    y, found = np.array(table["y"]), np.array([p["probabilities"] for p in answer["predictions"]])
    arguments = {"random_state" if key == "seed" else key: value for key, value in options.items()}
    for fold, (fit, test) in zip(answer["folds"], StratifiedKFold(2).split(X, y), strict=True):
        known = sorted(set(X[fit, 3]) - {len(seen)})
        one_hot = OneHotEncoder(categories=[known], handle_unknown="ignore", sparse_output=False)
        encoder = make_column_transformer((numbers, [0, 1, 2]), (one_hot, [3])).fit(X[fit])
        # Scaled to the last bit as the service does, since rounding settles a tree's tied splits.
        given = {} if weights is None else {"sample_weight": mean_one(mean_one(weights)[fit])}
        fitted = model(**arguments).fit(encoder.transform(X[fit]), y[fit], **given)
        expected = fitted.predict_proba(encoder.transform(X[test]))
        assert_allclose(found[test], expected, atol=1e-6)

        scores = expected[:, 1] if classes == 2 else expected.round(12)
        tested_weights = None if weights is None else weights[test]
        auc = roc_auc_score(y[test], scores, multi_class="ovr", sample_weight=tested_weights)
        assert fold["scores"]["roc_auc" if classes == 2 else "roc_auc_ovr"] == pytest.approx(auc)


def test_a_class_that_a_training_fold_lacks_keeps_its_column(client):
    table = {"X": [[0], [1], [10], [11], [5], [10]], "y": [0, 0, 2, 2, 1, 2]}
    table["cv"] = {"strategy": "predefined", "assignments": [-1] * 4 + [0] * 2}
    body = {**table, "estimator": {"algorithm": "logistic_regression"}, "return_predictions": True}
    _, last = post(client, "/cv", body)["predictions"]
    assert (last["y_pred"], last["probabilities"][1]) == (2, 0)


@pytest.mark.parametrize(("max_iter", "warned"), [(1, True), (1000, False)])
def test_a_fit_that_stops_short_is_warned_of(client, max_iter, warned):
    estimator = {"algorithm": "logistic_regression", "max_iter": max_iter}
    answer = post(client, "/cv", {**numeric_table(), "estimator": estimator})
    assert ("not_converged" in warning_codes(answer)) == warned


@pytest.mark.parametrize(("levels", "warned"), [(100, False), (101, True)])
def test_categories_left_out_are_warned_of(client, levels, warned):
    table = {"X": [[f"c{row % levels}"] for row in range(300)], "y": [0, 1] * 150}
    answer = post(client, "/cv", {**table, "estimator": {"algorithm": "complement_nb"}})
    assert len(warnings_about(answer, code="many_categories", feature="x0")) == warned


def test_a_test_value_far_beyond_a_tiny_spread_gets_a_finite_answer(client):
    table = {"X": [[0], [1e-160], [2e-160], [3e-160], [3e38]], "y": [0, 0, 1, 1, 1]}
    table["cv"] = {"strategy": "predefined", "assignments": [-1] * 4 + [0]}
    body = {
        **table,
        "estimator": {"algorithm": "knn", "n_neighbors": 4},
        "return_predictions": True,
    }
    assert post(client, "/cv", body)["predictions"][0]["probabilities"] == [0.5, 0.5]
