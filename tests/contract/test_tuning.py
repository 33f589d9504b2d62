"""Calibration, tuned thresholds and resampling, and that none of them sees a test row."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm, rankdata
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB

from tests.contract.calls import post, refused
from tests.contract.inner_folds import inner_folds
from tests.contract.samples import (
    PAPER,
    estimator_id,
    mixed_table,
    numeric_table,
    predict,
    probabilities,
    row_weights,
    train,
)

GAUSSIAN = {"algorithm": "gaussian_nb"}
SELF_TUNING = [
    {"algorithm": "wnb"},
    {"algorithm": "d_wnb"},
    {"algorithm": "learned_wnb"},
    {"algorithm": "auto"},
    {"feature_auc": "out_of_fold"},
    {"calibrate": True},
    {"threshold_objective": "balanced_accuracy"},
    {"resampling": "over"},
    {"resampling": "under"},
    {"resampling": "smote"},
    {"algorithm": "logistic_regression"},
    {"algorithm": "decision_tree", "resampling": "over", "calibrate": True},
]


def odds_of(joint, label):
    return joint[:, label] - np.logaddexp.reduce(np.delete(joint, label, axis=1), axis=1)


def inner_joint(X, y, weights=None):
    joint = np.empty((len(y), len(set(y))))
    for fit, test in inner_folds(y):
        model = GaussianNB().fit(X[fit], y[fit], None if weights is None else weights[fit])
        joint[test] = model.predict_joint_log_proba(X[test])
    return joint


@pytest.mark.parametrize("classes", [2, 3])
def test_calibration_is_platts_on_the_normal_scores_of_out_of_fold_log_odds(client, classes):
    table = numeric_table(150, classes)
    X, y = np.array(table["X"]), np.array(table["y"])
    inner, final = inner_joint(X, y), GaussianNB().fit(X, y).predict_joint_log_proba(X)
    expected = np.empty(final.shape)
    for label in range(classes):
        raw, inside = odds_of(inner, label), (y == label).sum()
        normal = norm.ppf((rankdata(raw) - 0.5) / len(y))
        targets = np.where(y == label, (inside + 1) / (inside + 2), 1 / (len(y) - inside + 2))
        sigmoid = LogisticRegression(C=1e9, tol=1e-9).fit(
            np.tile(normal, 2)[:, None], np.repeat([1, 0], len(y)), np.r_[targets, 1 - targets]
        )
        placed = np.interp(
            np.arcsinh(odds_of(final, label)), np.arcsinh(np.sort(raw)), np.sort(normal)
        )
        expected[:, label] = sigmoid.predict_proba(placed[:, None])[:, 1]
    found = probabilities(client, table, table["X"], estimator={**GAUSSIAN, "calibrate": True})
    assert_allclose(found, expected / expected.sum(1, keepdims=True), atol=0.01)


def test_calibration_recovers_true_probabilities_and_keeps_the_ranking(client):
    random = np.random.default_rng(0)
    y = random.random(3000) < 0.2
    x = random.normal(size=3000) + y
    # Weights that even out the classes make the true log-odds x - 1/2.
    table = {"X": np.c_[x, x, x].tolist(), "y": y.tolist(), "validate": False}
    table["sample_weight"] = np.where(y, 4, 1).tolist()
    grid = np.linspace(-1, 2, 40)
    raw, calibrated = (
        predict(client, train(client, table, estimator=e), np.c_[grid, grid, grid].tolist())
        for e in (PAPER, PAPER | {"calibrate": True})
    )
    assert np.abs(expit(raw["y_score"]) - expit(grid - 0.5)).max() > 0.3
    assert_allclose(expit(calibrated["y_score"]), expit(grid - 0.5), atol=0.05)
    assert rankdata(calibrated["y_score"]).tolist() == rankdata(raw["y_score"]).tolist()


def saving(truth, called, sample_weight):
    missed, false_alarms = truth & ~called, ~truth & called
    return -np.average(5 * missed + false_alarms, weights=sample_weight)


@pytest.mark.parametrize(("positive", "weights"), [(1, None), (0, np.array(row_weights(60)))])
@pytest.mark.parametrize(
    ("option", "goodness"),
    [
        ({"threshold_objective": "f1"}, metrics.f1_score),
        ({"threshold_objective": "error_rate"}, metrics.accuracy_score),
        ({"threshold_costs": {"fp": 1, "fn": 5}}, saving),
    ],
)
def test_a_tuned_threshold_is_the_best_out_of_fold(client, option, goodness, positive, weights):
    table = numeric_table(60)
    X, y = np.array(table["X"]), np.array(table["y"])
    table |= {"positive_label": positive, "sample_weight": None if weights is None else [*weights]}
    model = train(client, table, estimator=GAUSSIAN | option, validate=False)
    threshold, odds = model["y_score_threshold"], odds_of(inner_joint(X, y, weights), positive)
    found, *others = (
        goodness(y == positive, odds >= cut, sample_weight=weights)
        for cut in (threshold - 1e-9, *odds)
    )
    assert found == pytest.approx(max(others))

    answer = predict(client, model, table["X"])
    expected = np.where(np.array(answer["y_score"]) >= threshold, positive, 1 - positive)
    assert answer["predictions"] == expected.tolist()
    overridden = predict(client, model, table["X"], threshold=0.5)
    assert overridden["predictions"] == np.argmax(answer["probabilities"], axis=1).tolist()


def test_a_threshold_for_costs_on_calibrated_odds_is_near_the_bayes_one(client):
    estimator = {"calibrate": True, "threshold_costs": {"fp": 1, "fn": 4}}
    model = train(client, numeric_table(3000), estimator=estimator, validate=False)
    assert expit(model["y_score_threshold"]) == pytest.approx(1 / 5, abs=0.06)


@pytest.mark.parametrize("option", [{"calibrate": True}, {"threshold_objective": "f1"}])
def test_a_class_within_one_training_group_cannot_be_tuned_for(client, option):
    y = [1] * 20 + [0] * 40
    table = {"X": numeric_table(60)["X"], "y": y, "groups": [row // 10 for row in range(60)]}
    answer = refused(client, "/cv", {**table, "estimator": option, "cv": {"folds": 2}})
    assert answer["code"] == "too_few_rows"
    assert "groups" in answer["detail"]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("method", "sampler"),
    [("over", RandomOverSampler), ("under", RandomUnderSampler), ("smote", SMOTE)],
)
def test_resampling_equals_an_imbalanced_learn_pipeline(client, method, sampler, classes):
    table = numeric_table(90, classes)
    estimator = {**GAUSSIAN, "resampling": method, "seed": 7}
    answer = post(client, "/cv", {**table, "estimator": estimator, "return_predictions": True})
    pipeline = make_pipeline(sampler(random_state=7), GaussianNB())
    expected = cross_val_predict(pipeline, np.array(table["X"]), table["y"], method="predict_proba")
    assert_allclose([p["probabilities"] for p in answer["predictions"]], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("columns", "sampler"), [([0, 1], SMOTENC([1], random_state=0)), ([1], SMOTEN(random_state=0))]
)
def test_smote_takes_categories(client, columns, sampler):
    table = numeric_table()
    X = np.array(table["X"])[:, :2]
    X[:, 1] = np.r_[0, 1, 2, np.digitize(X[3:, 1], [-0.5, 0.5])]
    X, kinds = X[:, columns], {"categorical": [f"x{len(columns) - 1}"], "validate": False}
    more_X, more_y = sampler.fit_resample(X, np.array(table["y"]))
    by_hand = {"X": more_X.tolist(), "y": more_y.tolist(), **kinds, "estimator": PAPER}
    asked = {
        "X": X.tolist(),
        "y": table["y"],
        **kinds,
        "estimator": PAPER | {"resampling": "smote"},
    }
    assert_allclose(*(probabilities(client, body, X.tolist()) for body in (asked, by_hand)))


@pytest.mark.parametrize("method", ["over", "under", "smote"])
def test_resampled_rows_keep_their_weights(client, method):
    table = mixed_table()
    table["sample_weight"] = [1 + 2 * label for label in table["y"]]
    priors = probabilities(client, table, [[None] * 5], estimator=PAPER | {"resampling": method})
    assert_allclose(priors, [[1 / 4, 3 / 4]])


def test_copies_of_a_row_do_not_flatter_an_out_of_fold_auc(client):
    X = np.random.default_rng(0).integers(60, size=(200, 15)).tolist()
    table = {"X": X, "y": [0] * 180 + [1] * 20, "categorical": [f"x{i}" for i in range(15)]}
    estimator = {"resampling": "over", "feature_auc": "out_of_fold"}
    model = train(client, table, estimator=estimator, validate=False)
    assert np.mean([f["auc"] for f in model["features"]]) == pytest.approx(0.5, abs=0.06)


def test_inner_folds_keep_the_requests_groups_whole(client):
    # Each group is one row ten times over, so a tree scores perfectly on a group that is split.
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 10)
    table = {"X": random.normal(size=(100, 3))[groups].tolist(), "y": (groups % 2).tolist()}
    estimator = {"algorithm": "decision_tree", "calibrate": True}
    answer = post(client, "/cv", {**table, "groups": groups.tolist(), "estimator": estimator})
    assert answer["mean"]["log_loss"] == pytest.approx(np.log(2), abs=0.05)


@pytest.mark.parametrize("estimator", SELF_TUNING, ids=estimator_id)
def test_a_prediction_depends_on_no_test_label_and_no_other_test_row(client, estimator):
    table = {**mixed_table(), "sample_weight": row_weights(), "estimator": estimator}
    table["cv"] = {"strategy": "predefined", "assignments": [-1] * 60 + [0] * 30}
    changed = {
        "X": table["X"][:75] + [[50.0, -50.0, 50.0, "z", None]] * 15,
        "y": table["y"][:60] + [1 - label for label in table["y"][60:]],
        "sample_weight": table["sample_weight"][:60] + [100] * 30,
    }
    before, after = (
        post(client, "/cv", {**table, **change, "return_predictions": True})["predictions"][:15]
        for change in ({}, changed)
    )
    assert [p["y_pred"] for p in before] == [p["y_pred"] for p in after]
    assert_allclose(*([p["probabilities"] for p in side] for side in (before, after)), atol=1e-6)


@pytest.mark.parametrize("estimator", SELF_TUNING, ids=estimator_id)
def test_noise_stays_at_chance(client, estimator):
    # 300 rows to overfit, and 3,000 to measure on: an AUC's standard error is then 0.012.
    random = np.random.default_rng(0)
    X = np.c_[random.normal(size=(3300, 3)).round(3), random.integers(30, size=(3300, 2))]
    table = {"X": X.tolist(), "y": [0, 0, 0, 1] * 825, "categorical": ["x3", "x4"]}
    cv = {"strategy": "predefined", "assignments": [-1] * 300 + [0] * 3000}
    mean = post(client, "/cv", {**table, "estimator": estimator, "cv": cv})["mean"]
    assert [mean["roc_auc"], mean["balanced_accuracy"]] == pytest.approx([0.5, 0.5], abs=0.04)
