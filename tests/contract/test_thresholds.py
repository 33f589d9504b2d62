"""POST /metrics/thresholds."""

from operator import itemgetter
from sys import float_info

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from scorefold.compute.folds.splits import assign_folds
from tests.compute.inference import oracles
from tests.contract.calls import post, refused, warning_codes

PATH = "/metrics/thresholds"
Y, SCORE, _ = oracles.draw_rows(0, 200)
BODY = {"y_true": Y.tolist(), "y_score": SCORE.tolist()}
PRECISE = {"metric": "precision", "min": 0.7}
AIMS = [
    ({}, itemgetter("f1")),
    ({"objective": "recall"}, itemgetter("recall")),
    ({"objective": "precision"}, itemgetter("precision")),
    ({"objective": "balanced_accuracy"}, itemgetter("balanced_accuracy")),
    ({"objective": "error_rate"}, itemgetter("accuracy")),
    ({"objective": "fbeta", "beta": 2}, lambda s: s["tp"] / (5 * s["tp"] + 4 * s["fn"] + s["fp"])),
    ({"costs": {"fp": 1, "fn": 4}}, lambda s: -s["fp"] - 4 * s["fn"]),
    ({"costs": {"fp": 1, "fn": 0}}, lambda s: -s["fp"]),
]
CONSTRAINTS = [
    ([], lambda s: True),
    ([PRECISE], lambda s: s["precision"] >= 0.7),
    (
        [{"metric": "fpr", "max": 0.3}, {"metric": "recall", "min": 0.5, "max": 0.9}],
        lambda s: s["fpr"] <= 0.3 and 0.5 <= s["recall"] <= 0.9,
    ),
]


@pytest.mark.parametrize(("aim", "goodness"), AIMS)
@pytest.mark.parametrize(("constraints", "allowed"), CONSTRAINTS)
def test_the_threshold_is_the_best_of_all(client, aim, goodness, constraints, allowed):
    for seed in (0, 3):
        y, score, _ = oracles.draw_rows(seed, 60, digits=1 + seed // 2)
        weights = np.random.default_rng(seed).integers(1, 9, 60) / 4 if seed % 2 else None
        body = {
            "y_true": y.tolist(),
            "y_score": score.tolist(),
            "sample_weight": None if weights is None else weights.tolist(),
            "constraints": constraints,
        }
        answer = post(client, PATH, body | aim)
        expected = oracles.best_threshold(y, score, weights, goodness, allowed)
        assert (answer["threshold"], answer["feasible"]) == (expected, expected is not None)
        if expected is not None:
            at = oracles.label_scores(y, score >= expected, weights)
            assert answer["confusion_matrix"] == [[at["tn"], at["fp"]], [at["fn"], at["tp"]]]
            assert answer["scores"]["f1"] == pytest.approx(at["f1"])


def test_the_positive_class_may_come_first(client):
    named = {"y_true": np.where(Y, "fraud", "ok").tolist(), "positive_label": "fraud"}
    answer, plain = post(client, PATH, BODY | named), post(client, PATH, BODY)
    assert answer["threshold"] == plain["threshold"]
    assert answer["confusion_matrix"] == np.flip(plain["confusion_matrix"]).tolist()


def test_on_interval_holds_wilsons_bound_to_the_constraint(client):
    def allowed(s):
        flagged = s["tp"] + s["fp"]
        return flagged and proportion_confint(s["tp"], flagged, 0.1, "wilson")[0] >= 0.6

    constraints = [{"metric": "precision", "min": 0.6, "on_interval": True}]
    body = BODY | {"objective": "recall", "constraints": constraints, "confidence": {"level": 0.9}}
    answer = post(client, PATH, body)
    assert answer["feasible"]
    assert answer["threshold"] == oracles.best_threshold(
        Y, SCORE, None, itemgetter("recall"), allowed
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_threshold_chosen_on_a_bootstrap_passes_the_same_gate(client, seed):
    y, score, _ = oracles.draw_rows(seed, 400, digits=4)
    weights = np.random.default_rng(seed).lognormal(0, 0.4, len(y))
    body = {
        "y_true": y.tolist(),
        "y_score": score.tolist(),
        "sample_weight": weights.tolist(),
        "confidence": {"resamples": 100},
    }
    bounds = [{"metric": "precision", "min": 0.5, "on_interval": True}]
    answer = post(client, PATH, body | {"objective": "recall", "constraints": bounds})
    assert 0.5 <= answer["intervals"]["precision"]["low"] < 0.56
    gated = post(client, "/metrics", body | {"threshold": answer["threshold"], "gates": bounds})
    assert gated["passed"]


@pytest.mark.parametrize("groups", [None, np.arange(len(Y)) // 5])
def test_each_fold_is_cut_where_the_others_chose(client, groups):
    def goodness(s):
        return -s["fp"] - 3 * s["fn"]

    folds, flagged = assign_folds(Y, groups, 7), np.empty(len(Y), dtype=bool)
    for held in (folds == fold for fold in range(5)):
        threshold = oracles.best_threshold(Y[~held], SCORE[~held], None, goodness)
        flagged[held] = SCORE[held] >= threshold
    expected = oracles.label_scores(Y, flagged)
    options = {"costs": {"fp": 1, "fn": 3}, "confidence": {"seed": 7}}
    grouping = {"groups": None if groups is None else groups.tolist()}
    answer = post(client, PATH, BODY | options | grouping)
    for name in ("precision", "recall", "accuracy"):
        assert answer["cross_fitted_scores"][name] == pytest.approx(expected[name])
    assert answer["cross_fitted_cost"] == pytest.approx(-goodness(expected) / len(Y))
    own = oracles.label_scores(Y, answer["threshold"] <= SCORE)
    assert answer["cost"] == pytest.approx(-goodness(own) / len(Y))


def test_a_constraint_that_fails_out_of_fold_is_reported(client):
    outcomes = set()
    for seed in range(8):
        y, score, _ = oracles.draw_rows(seed, 200)
        body = {"y_true": y.tolist(), "y_score": score.tolist(), "constraints": [PRECISE]}
        answer = post(client, PATH, body | {"objective": "recall"})
        warned = "optimistic_threshold" in warning_codes(answer)
        assert warned == (answer["cross_fitted_scores"]["precision"] < 0.7)
        outcomes.add(warned)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    "change",
    [
        {"constraints": [{"metric": "precision", "min": 0.99}, {"metric": "recall", "min": 0.99}]},
        {"constraints": [{"metric": "f1", "min": 0.1, "on_interval": True}], "groups": [0] * 200},
    ],
)
def test_constraints_that_cannot_be_kept_give_no_threshold(client, change):
    answer = post(client, PATH, BODY | change)
    assert answer["feasible"] is False
    assert answer["threshold"] is answer["scores"] is answer["cross_fitted_scores"] is None
    assert "infeasible" in warning_codes(answer)


def test_one_group_cannot_be_cross_fitted(client):
    answer = post(client, PATH, BODY | {"groups": [0] * 200})
    assert answer["feasible"]
    assert answer["cross_fitted_scores"] is None
    assert "partly_cross_fitted" in warning_codes(answer)


def test_huge_scores_can_all_be_cut_off(client):
    body = {"y_true": [1, 0], "y_score": [-1e308, 1e308], "costs": {"fp": 1e100, "fn": 1}}
    answer = post(client, PATH, body)
    assert answer["threshold"] == np.nextafter(1e308, np.inf)
    assert answer["confusion_matrix"] == [[1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("change", "loc"),
    [
        ({"y_true": [1] * 200}, ["y_true"]),
        ({"sample_weight": Y.tolist()}, ["y_true"]),
        ({"y_true": [2, *Y[1:].tolist()]}, ["y_score"]),
        ({"y_true": ["a", "b"] * 100}, ["positive_label"]),
        ({"y_score": [0.5]}, ["y_score"]),
        ({"y_score": [0.5] * 199 + [float_info.max]}, ["y_score", 199]),
        ({"objective": "roc_auc"}, ["objective"]),
        ({"objective": ""}, ["objective"]),
        ({"objective": "fbeta"}, ["objective"]),
        ({"objective": "f1", "costs": {"fp": 1, "fn": 1}}, ["costs"]),
        ({"costs": {"fp": 0, "fn": 0}}, ["costs"]),
        ({"costs": {"fp": -1, "fn": 1}}, ["costs", "fp"]),
        ({"constraints": [{"metric": "f1"}]}, ["constraints", 0]),
        ({"constraints": [PRECISE | {"max": 0.1}]}, ["constraints", 0]),
        ({"constraints": [PRECISE | {"min": 70}]}, ["constraints", 0, "min"]),
        ({"constraints": [PRECISE, PRECISE | {"metric": "ks"}]}, ["constraints", 1, "metric"]),
    ],
)
def test_refusals_name_the_field(client, change, loc):
    assert refused(client, PATH, BODY | change)["errors"][0]["loc"] == ["body", *loc]
