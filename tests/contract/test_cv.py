import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn import model_selection as sk
from sklearn.naive_bayes import GaussianNB

from tests.contract.calls import post
from tests.contract.samples import (
    ESTIMATORS,
    PAPER,
    estimator_id,
    mixed_table,
    numeric_table,
    predict,
    row_weights,
    train,
    warnings_about,
)

GAUSSIAN = {"algorithm": "gaussian_nb"}
SCORERS = ["accuracy", "balanced_accuracy", "f1_macro", "recall_weighted", "neg_log_loss"]
FOUR_POSITIVES = {
    "X": [[i / 10] for i in range(12)] + [[5], [5.5], [6], [6.5]],
    "y": [0] * 12 + [1] * 4,
}


def cv(client, table, **options):
    return post(client, "/cv", {**table, **options})


@pytest.mark.parametrize(
    ("classes", "scorers"),
    [(2, [*SCORERS, "f1", "roc_auc", "average_precision"]), (3, [*SCORERS, "roc_auc_ovr"])],
)
def test_gaussian_nb_equals_cross_validate(client, classes, scorers):
    table = numeric_table(classes=classes)
    splitter = sk.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=4)
    oracle = sk.cross_validate(GaussianNB(), **table, cv=splitter, scoring=scorers)
    answer = cv(client, table, estimator=GAUSSIAN, cv={"folds": 3, "repeats": 2, "seed": 4})
    for scorer in scorers:
        name, expected = scorer.removeprefix("neg_"), np.abs(oracle[f"test_{scorer}"])
        assert_allclose([fold["scores"][name] for fold in answer["folds"]], expected, atol=1e-9)
        assert answer["mean"][name] == pytest.approx(expected.mean(), abs=1e-9)
        assert answer["std"][name] == pytest.approx(expected.std(), abs=1e-9)
    assert [(fold["n_train"], fold["n_test"]) for fold in answer["folds"]] == [(60, 30)] * 6


def test_weights_count_in_fitting_and_in_scoring(client):
    table, weights = numeric_table(), np.array(row_weights())
    X, y = np.array(table["X"]), np.array(table["y"])
    answer = cv(client, table, estimator=GAUSSIAN, sample_weight=weights.tolist())
    for fold, (fit, test) in zip(answer["folds"], sk.StratifiedKFold().split(X, y), strict=True):
        positive = GaussianNB().fit(X[fit], y[fit], weights[fit]).predict_proba(X[test])[:, 1]
        for name, score, output in [
            ("accuracy", metrics.accuracy_score, positive > 0.5),
            ("roc_auc", metrics.roc_auc_score, positive),
            ("log_loss", metrics.log_loss, positive),
        ]:
            expected = score(y[test], output, sample_weight=weights[test])
            assert fold["scores"][name] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
def test_pooled_is_the_metrics_answer_for_the_first_repeat(client, classes):
    table, weights = numeric_table(classes=classes), row_weights()
    options = {"cv": {"repeats": 2}, "sample_weight": weights, "return_predictions": True}
    answer = cv(client, table, estimator=GAUSSIAN, **options)
    first = sorted((p for p in answer["predictions"] if p["repeat"] == 0), key=lambda p: p["row"])
    body = {
        "y_true": table["y"],
        "y_pred": [p["y_pred"] for p in first],
        "y_proba": [p["probabilities"] for p in first],
        "labels": list(range(classes)),
        "sample_weight": weights,
    }
    expected = post(client, "/metrics", body)
    assert len(answer["predictions"]) == 180
    assert answer["pooled"]["n"] == 90
    assert answer["pooled"]["scores"] == pytest.approx(expected["scores"], abs=1e-9)
    assert_allclose(answer["pooled"]["confusion_matrix"], expected["confusion_matrix"])


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=estimator_id)
def test_a_fold_predicts_as_a_model_trained_on_its_training_rows(client, estimator):
    table = {**mixed_table(60, 3), "sample_weight": row_weights(60)}
    # A category that one training fold never sees must not enter that fold's smoothing.
    table["X"][0][3] = "once"
    answer = cv(client, table, estimator=estimator, cv={"folds": 3}, return_predictions=True)
    for fold in range(3):
        tested = {p["row"]: p for p in answer["predictions"] if p["fold"] == fold}
        rest = {
            key: [value for row, value in enumerate(values) if row not in tested]
            for key, values in table.items()
        }
        model = train(client, rest, estimator=estimator)
        expected = predict(client, model, [table["X"][row] for row in tested])
        assert [p["y_pred"] for p in tested.values()] == expected["predictions"]
        found = [p["probabilities"] for p in tested.values()]
        assert_allclose(found, expected["probabilities"], atol=1e-9)


def test_pure_noise_scores_at_chance(client):
    # Many-levelled categories make each in-sample AUC high, so any leak would show.
    # One table's AUC varies by about 0.06, hence the mean of several.
    aucs = []
    for random in map(np.random.default_rng, range(10)):
        X = np.c_[random.normal(size=(200, 100)), random.integers(20, size=(200, 50))].tolist()
        table = {"X": X, "y": [0, 1] * 100, "categorical": [f"x{i}" for i in range(100, 150)]}
        aucs.append(cv(client, table)["mean"]["roc_auc"])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)
    in_sample = predict(client, train(client, table), X)["y_score"]
    assert metrics.roc_auc_score(table["y"], in_sample) > 0.95


@pytest.mark.parametrize(
    ("classes", "tested", "score", "expected"),
    [
        (2, {100: 0, 200: 1}, "roc_auc", 1),
        # Class 0 ranks its own row second of three, and the other classes theirs first.
        (3, {100: 0, 200: 2, 10: 1}, "roc_auc_ovr", (0.5 + 1 + 1) / 3),
    ],
)
def test_ranking_survives_probabilities_that_round_to_one(client, classes, tested, score, expected):
    trained = {10 * label + offset: label for label in range(classes) for offset in (-1, 1)}
    rows = trained | tested
    table = {"X": [[x] for x in rows], "y": list(rows.values())}
    plan = {"strategy": "predefined", "assignments": [-1] * len(trained) + [0] * len(tested)}
    answer = cv(client, table, estimator=PAPER, cv=plan, return_predictions=True)
    assert [p["probabilities"][-1] for p in answer["predictions"][:2]] == [1, 1]
    assert answer["mean"][score] == pytest.approx(expected)


def test_a_fold_with_no_positive_is_left_out_of_the_positive_scores(client):
    answer = cv(client, FOUR_POSITIVES)
    assert answer["pooled"]["scores"]["f1"] == 1
    for name in ["f1", "recall", "precision", "roc_auc"]:
        assert [fold["scores"][name] for fold in answer["folds"]].count(None) == 1
        assert (answer["mean"][name], answer["std"][name]) == (1, 0)
    assert any("4" in warning["message"] for warning in warnings_about(answer, label=1))


def test_a_class_missing_from_a_training_fold_is_not_predicted_there(client):
    table = {"X": [[0], [1], [2], [3], [10], [11], [12], [13], [50]], "y": list("aaaabbbbc")}
    answer = cv(client, table, cv={"folds": 2}, return_predictions=True)
    (lonely,) = (p for p in answer["predictions"] if p["row"] == 8)
    assert (lonely["y_pred"], lonely["probabilities"][2]) == ("b", 0)
    assert warnings_about(answer, label="c")


def test_a_training_fold_of_one_class_is_answered_with_a_warning(client):
    table = {"X": [[i] for i in range(8)], "y": [0] * 4 + [1] * 4}
    answer = cv(client, table, cv={"strategy": "kfold", "folds": 2})
    assert answer["mean"]["accuracy"] == 0
    assert answer["mean"]["roc_auc"] is None
    assert answer["warnings"]


def test_leave_one_out_reports_pooled_scores(client):
    table = numeric_table(30)
    answer = cv(client, table, estimator=GAUSSIAN, cv={"strategy": "leave_one_out"})
    predicted = sk.cross_val_predict(GaussianNB(), **table, cv=sk.LeaveOneOut())
    assert answer["folds"] == []
    assert answer["mean"] == answer["pooled"]["scores"]
    assert answer["mean"]["f1"] == pytest.approx(metrics.f1_score(table["y"], predicted))


def test_defaults_are_echoed(client):
    answer = cv(client, numeric_table())
    assert answer["estimator"] == {"algorithm": "da_wnb", "variant": "binned"}
    assert {"strategy": "stratified", "folds": 5, "shuffle": False}.items() <= answer["cv"].items()
    assert answer.get("predictions") is None
    assert cv(client, numeric_table(), cv={"shuffle": True})["cv"]["seed"] == 0


def test_the_rarer_class_is_positive_unless_another_is_named(client):
    table = numeric_table()
    named = {**table, "y": [["ok", "fraud"][label] for label in table["y"]]}
    default, other = cv(client, named), cv(client, named, positive_label="ok")
    assert default["pooled"]["positive_label"] == "fraud"
    assert default["mean"] == pytest.approx(cv(client, table)["mean"])
    assert other["mean"]["recall"] == pytest.approx(default["mean"]["specificity"])
    assert other["mean"]["roc_auc"] == pytest.approx(default["mean"]["roc_auc"])


@pytest.mark.parametrize("plan", [{"seed": 3}, {"strategy": "stratified_holdout", "seed": 3}])
def test_the_order_of_labels_moves_no_row_to_another_fold(client, plan):
    table = numeric_table(classes=3)
    reordered = cv(client, table, cv=plan, labels=[2, 0, 1])
    assert reordered["pooled"]["labels"] == [2, 0, 1]
    assert reordered["mean"] == pytest.approx(cv(client, table, cv=plan)["mean"])


@pytest.mark.parametrize("factor", [1e-90, 1e90])
def test_scaled_weights_change_no_score(client, factor):
    table, weights = mixed_table(), np.array(row_weights())
    scaled = cv(client, table, sample_weight=(weights * factor).tolist())
    assert scaled["mean"] == pytest.approx(
        cv(client, table, sample_weight=weights.tolist())["mean"]
    )


def test_rows_of_weight_zero_are_dropped_and_the_rest_keep_their_index(client):
    table = numeric_table()
    longer = {"X": [[9, 9, 9], *table["X"]], "y": [1, *table["y"]], "sample_weight": [0] + [1] * 90}
    answer, expected = (cv(client, t, return_predictions=True) for t in (longer, table))
    assert answer["mean"] == pytest.approx(expected["mean"])
    assert [p["row"] - 1 for p in answer["predictions"]] == [
        p["row"] for p in expected["predictions"]
    ]


def test_assignments_and_groups_keep_their_rows_when_others_are_dropped(client):
    table = {**numeric_table(12), "sample_weight": [0, 0] + [1] * 10, "return_predictions": True}
    thirds = [0, 1, 2] * 4
    answer = cv(client, table, cv={"strategy": "predefined", "assignments": thirds})
    assert {p["row"]: p["fold"] for p in answer["predictions"]} == {r: r % 3 for r in range(2, 12)}
    answer = cv(client, table, groups=thirds, cv={"strategy": "group", "folds": 3})
    assert len({(p["row"] % 3, p["fold"]) for p in answer["predictions"]}) == 3
