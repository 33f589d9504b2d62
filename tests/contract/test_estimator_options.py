"""Which estimators are refused, what is echoed, and that no odd table breaks one."""

import numpy as np
import pytest

from scorefold.compute.estimators.algorithms import ALGORITHMS
from tests.contract.calls import post, problem, refused
from tests.contract.odd_tables import odd_estimator, odd_plan, odd_table
from tests.contract.samples import TINY, locations, numeric_table, predict

WNB, AUTO, COMPLEMENT = ({"algorithm": name} for name in ("wnb", "auto", "complement_nb"))
COSTS = {"threshold_costs": {"fp": 1, "fn": 2}}
THREE_CLASSES = {"y": [0, 0, 1, 1, 2, 2]}


@pytest.mark.parametrize(
    ("estimator", "table", "code", "option"),
    [
        ({"algorithm": "nb", "sharpening": "none"}, {}, "no_effect", ["sharpening"]),
        ({"algorithm": "knn", "C": 2}, {}, "no_effect", ["C"]),
        ({**AUTO, "priors": "empirical"}, {}, "no_effect", ["priors"]),
        ({"seed": 1, "calibrate": False}, {}, "no_effect", ["seed"]),
        ({**WNB, "weights": [1, 2]}, {}, "length_mismatch", ["weights"]),
        ({**WNB, "weights": {}}, {}, "length_mismatch", ["weights"]),
        ({**WNB, "weights": {"x1": 1}}, {}, "unknown_feature", ["weights"]),
        ({**AUTO, "metric": "acuracy"}, {}, "unknown_metric", ["metric"]),
        ({**AUTO, "metric": "roc_auc"}, THREE_CLASSES, "unknown_metric", ["metric"]),
        ({"threshold_objective": "roc_auc"}, {}, "unknown_metric", ["threshold_objective"]),
        ({"threshold_objective": "f1", **COSTS}, {}, "conflicting_fields", ["threshold_costs"]),
        (COSTS, THREE_CLASSES, "not_binary", ["threshold_costs"]),
        ({"calibrate": True}, {}, "too_few_rows", []),
        (AUTO, {"groups": [0, 0, 1, 1, 0, 1]}, "too_few_rows", []),
        ({"algorithm": "knn"}, {"sample_weight": [1, 2] * 3}, "unsuitable_estimator", []),
        ({"algorithm": "decision_tree"}, {"X": [[1e39]] * 6}, "unsuitable_estimator", []),
        (COMPLEMENT, {"X": [[-1]] * 6}, "unsuitable_estimator", []),
        (COMPLEMENT, {"X": [[0]] * 3 + [[1e17]] * 3}, "unsuitable_estimator", []),
    ],
)
def test_an_estimator_that_does_not_suit_is_refused(client, estimator, table, code, option):
    answer = refused(client, "/cv", {**TINY, **table, "estimator": estimator, "cv": {"folds": 2}})
    assert (answer["code"], locations(answer)) == (code, [["body", "estimator", *option]])


@pytest.mark.parametrize(
    "estimator",
    [
        {"algorithm": "sklearn.svm.SVC"},
        {"algorithm": "random_forest", "n_jobs": 2},
        {"algorithm": "random_forest", "n_estimators": 1001},
        {"algorithm": "logistic_regression", "C": 0},
        *({**WNB, "weights": weights} for weights in ([-1], [1e7], [True], "1", {"x0": "1"})),
        *({"threshold_costs": {"fp": fp, "fn": 0}} for fp in (0, -1)),
    ],
)
def test_an_option_out_of_bounds_is_located(client, estimator):
    (loc,) = locations(refused(client, "/cv", {**numeric_table(), "estimator": estimator}))
    assert loc[:3] == ["body", "estimator", list(estimator)[-1]]


def test_a_standard_estimator_cannot_be_stored(client):
    answer = refused(client, "/models", {**TINY, "estimator": {"algorithm": "knn"}})
    assert answer["code"] == "unsuitable_estimator"
    assert "/cv" in answer["detail"]


@pytest.mark.parametrize(
    "estimator",
    [
        *({"algorithm": name} for name in ALGORITHMS),
        {**WNB, "weights": {"x0": 2}, "name": "mine", "calibrate": False},
        {"feature_auc": "out_of_fold"},
        {"resampling": "smote", "calibrate": True, **COSTS},
    ],
    ids=str,
)
def test_an_echoed_estimator_can_be_sent_back(client, estimator):
    table = {
        "X": [[row % 7] for row in range(30)],
        "y": [0, 0, 1] * 10,
        "cv": {"strategy": "holdout"},
    }
    first = post(client, "/cv", {**table, "estimator": estimator})
    assert first["estimator"].items() >= estimator.items()
    assert post(client, "/cv", {**table, "estimator": first["estimator"]}) == first


def answered(response):
    if response.is_success:
        return response.json(parse_constant=pytest.fail)
    causes = {
        "too_few_rows",
        "unsuitable_estimator",
        "impossible_split",
        "one_class",
        "empty_input",
    }
    assert problem(response)["code"] in causes
    return None


def assert_probabilities(rows):
    assert np.min(rows) >= 0
    assert np.sum(rows, axis=1) == pytest.approx(1)


def assert_predicts_and_explains(client, model, X):
    for value in (None, 1e100, -1e100):
        X = [*X, [value if f["type"] == "numeric" else "new" for f in model["features"]]]
    answer = predict(client, model, X, explain=True)
    assert_probabilities(answer["probabilities"])
    for score, found in zip(answer.get("y_score") or [], answer["explanations"], strict=False):
        terms = [found["base"], *found["contributions"].values()]
        assert sum(terms) == pytest.approx(score, abs=1e-6 * (1 + np.abs(terms).sum()))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_odd_table_gets_a_sound_answer_or_a_clear_refusal(client, algorithm):
    random, answers = np.random.default_rng(list(algorithm.encode())), 0
    for _ in range(5 if algorithm == "auto" else 12):
        table = odd_table(random) | {"as_is": ["target_among_features", "numbers_as_text"]}
        body = {**table, "estimator": odd_estimator(random, algorithm, table)}
        plan = {**odd_plan(random, table), "return_predictions": True}
        if answer := answered(client.post("/cv", json=body | plan)):
            assert_probabilities([p["probabilities"] for p in answer["predictions"]])
            answers += 1
        if ALGORITHMS[algorithm].storable:
            body["validate"] = algorithm != "auto"
            if model := answered(client.post("/models", json=body)):
                assert_predicts_and_explains(client, model, table["X"])
    assert answers
