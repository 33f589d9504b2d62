"""Answers of /metrics, with values that can be checked on paper."""

import math

import pytest
from pytest import approx

from scorefold.compute.metrics.risk_table import OF_GROUPS, money_metrics
from tests.compute.metrics.oracles import ORACLE_NAMES
from tests.contract.calls import post

BINARY = {"y_true": [1, 0, 1, 0], "y_score": [0.7, 0.7, 0.4, 0.1]}
UNPREDICTED_C = {"y_true": ["a", "a", "b", "c"], "y_pred": ["a", "a", "b", "b"]}


@pytest.fixture
def score(client):
    return lambda **body: post(client, "/metrics", body)


def warned(answer, **fields):
    return any(fields.items() <= warning.items() for warning in answer["warnings"])


def rows_of(matrix):
    pairs = [
        (actual, called)
        for actual, row in zip("ABC", matrix, strict=True)
        for called, count in zip("ABC", row, strict=True)
        for _ in range(count)
    ]
    return {"y_true": [pair[0] for pair in pairs], "y_pred": [pair[1] for pair in pairs]}


def counts_of(matrix):
    return {"confusion_matrix": matrix, "labels": ["A", "B", "C"]}


@pytest.mark.parametrize("form", [rows_of, counts_of])
def test_the_tutorials_perfect_matrix(score, form):
    matrix = [[5, 0, 0], [0, 6, 0], [0, 0, 7]]
    answer = score(**form(matrix))
    assert (answer["n"], answer["confusion_matrix"], answer["warnings"]) == (18, matrix, [])
    assert answer["scores"].pop("error_rate") == 0
    assert set(answer["scores"].values()) == {1}


@pytest.mark.parametrize("form", [rows_of, counts_of])
def test_the_tutorials_imperfect_matrix(score, form):
    matrix = [[3, 1, 1], [0, 4, 2], [0, 0, 7]]
    answer = score(**form(matrix))
    assert (answer["n"], answer["labels"], answer["positive_label"]) == (18, ["A", "B", "C"], None)
    assert (answer["confusion_matrix"], answer["warnings"]) == (matrix, [])
    assert answer["scores"]["accuracy"] == approx(14 / 18)
    assert answer["scores"]["error_rate"] == approx(4 / 18)
    assert answer["scores"]["precision_macro"] == approx((1 + 4 / 5 + 7 / 10) / 3)
    assert [entry["recall"] for entry in answer["per_class"]] == approx([3 / 5, 4 / 6, 1])
    first = {"label": "A", "support": 5, "tp": 3, "fp": 0, "fn": 2, "tn": 13, "f1": 0.75}
    assert first.items() <= answer["per_class"][0].items()
    assert (answer["baseline_label"], answer["baseline"]["accuracy"]) == ("C", approx(7 / 18))


@pytest.mark.parametrize("form", [rows_of, counts_of])
def test_unweighted_counts_are_sent_as_integers(score, form):
    answer = score(**form([[3, 1, 1], [0, 4, 2], [0, 0, 7]]))
    counts = [answer["per_class"][0][name] for name in ("support", "tp", "fp", "fn", "tn")]
    assert {type(count) for count in [answer["n"], *answer["confusion_matrix"][0], *counts]} == {
        int
    }


@pytest.mark.parametrize("y_pred", [[1.0, 0.0, 1.0], [True, False, True], [True, 0, 1.0]])
def test_whole_floats_and_booleans_match_integers(score, y_pred):
    assert score(y_true=[1, 0, 1], y_pred=y_pred)["scores"]["accuracy"] == 1


@pytest.mark.parametrize(
    ("values", "labels", "positive"),
    [
        ([True, False], [False, True], True),
        ([True, True], [False, True], True),
        ([1, 0], [0, 1], 1),
        ([1.0, 0.0], [0, 1], 1),
        ([0, 0], [0, 1], 1),
        ([1, 1], [0, 1], 1),
        ([1, -1], [-1, 1], 1),
        ([2, 1], [1, 2], None),
        ([10, 9, -3], [-3, 9, 10], None),
        (["1", "0"], ["0", "1"], None),
        (["a ", "a", "a\0", "A", "", "猫"], ["", "A", "a", "a\0", "a ", "猫"], None),
        ([2**53 + 1, 2**53], [2**53, 2**53 + 1], None),
        ([2**64 - 1, -(2**63)], [-(2**63), 2**64 - 1], None),
    ],
)
def test_labels_come_back_sorted_and_in_their_type(score, values, labels, positive):
    meant = ["labels_differ_in_form", "label_looks_missing"]
    answer = score(y_true=values, y_pred=values, as_is=meant)
    # repr tells 1 from 1.0 and from True, which == does not.
    assert repr(answer["labels"]) == repr(labels)
    assert repr([entry["label"] for entry in answer["per_class"]]) == repr(labels)
    assert repr(answer["positive_label"]) == repr(positive)


def test_a_named_positive_label_orients_the_scores(score):
    answer = score(
        y_true=["fraud", "ok", "ok", "ok"], y_score=[0.9, 0.3, 0.2, 0.1], positive_label="fraud"
    )
    assert (answer["scores"]["roc_auc"], answer["scores"]["average_precision"]) == (1, 1)
    assert answer["confusion_matrix"] == [[1, 0], [0, 3]]


def test_scores_that_point_the_wrong_way_are_not_flipped(score):
    assert score(y_true=[1, 0], y_score=[0.1, 0.9])["scores"]["roc_auc"] == 0


def test_probability_columns_follow_labels(score):
    answer = score(y_true=["spam", "ham"], y_proba=[[0.9, 0.1], [0.2, 0.8]], labels=["spam", "ham"])
    assert answer["scores"]["log_loss"] == approx(-math.log(0.9 * 0.8) / 2)
    assert (answer["labels"], answer["scores"]["accuracy"]) == (["spam", "ham"], 1)


def test_rounded_probabilities_are_scored_with_a_warning(score):
    exact = score(y_true=[0, 1], y_proba=[[0.67, 0.33], [0.2, 0.8]])
    rounded = score(y_true=[0, 1], y_proba=[[0.66, 0.33], [0.2, 0.8]])
    assert exact["warnings"] == []
    assert "y_proba" in rounded["warnings"][0]["message"]


def test_f1_comes_from_counts_whatever_zero_division_is(score):
    assert score(y_true=[1, 1, 0, 0], y_pred=[0, 0, 1, 1], zero_division="one")["scores"]["f1"] == 0


@pytest.mark.parametrize(
    ("zero_division", "of_c", "macro"),
    [(None, 0, 0.5), ("zero", 0, 0.5), ("one", 1, 2.5 / 3), ("skip", None, 0.75)],
)
def test_a_class_that_is_never_predicted(score, zero_division, of_c, macro):
    answer = score(**UNPREDICTED_C, zero_division=zero_division)
    assert answer["per_class"][2]["precision"] == of_c
    assert answer["scores"]["precision_macro"] == approx(macro)
    assert answer["scores"]["f1_macro"] == approx(5 / 9)
    assert warned(answer, label="c")


def test_unused_classes_stay_in_the_matrix_and_out_of_the_averages(score):
    answer = score(y_true=[0, 1, 1], y_pred=[0, 1, 1], labels=[0, 1, 2, 3])
    assert answer["confusion_matrix"] == [[1, 0, 0, 0], [0, 2, 0, 0], [0] * 4, [0] * 4]
    assert answer["scores"]["f1_macro"] == 1
    assert warned(answer, label=2)


def test_ranking_scores_without_a_positive_row_are_null(score):
    answer = score(y_true=[0, 0, 0], y_score=[0.2, 0.5, 0.7])
    assert answer["confusion_matrix"] == [[1, 2], [0, 0]]
    for name in ("roc_auc", "average_precision", "matthews_corrcoef"):
        assert answer["scores"][name] is None
        assert warned(answer, metric=name)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 0, 2, 3), (3, 2, 1, 0)])
def test_tied_scores_count_half(score, order):
    body = {name: [values[i] for i in order] for name, values in BINARY.items()}
    assert score(**body)["scores"]["roc_auc"] == 0.625


def test_a_constant_score_has_the_prevalence_as_average_precision(score):
    answer = score(y_true=[1] + [0] * 9, y_score=[0.5] * 10)
    assert answer["scores"]["average_precision"] == approx(0.1)


def test_scores_that_are_not_probabilities_give_only_ranking_scores(score):
    answer = score(y_true=[0, 1], y_score=[40, 50])
    assert answer["scores"]["roc_auc"] == 1
    assert "log_loss" not in answer["scores"]
    assert (answer["scores"]["accuracy"], answer["threshold"]) == (None, None)
    assert (answer["confusion_matrix"], answer["per_class"]) == (None, [])
    assert any("threshold" in warning["message"] for warning in answer["warnings"])


def test_scores_at_the_ends_of_the_float_range(score):
    answer = score(y_true=[0, 1, 1], y_score=[-1.7e308, 1.7e308, 5e-324], threshold=0)
    assert (answer["scores"]["roc_auc"], answer["scores"]["accuracy"]) == (1, 1)


def test_a_score_equal_to_the_threshold_is_positive(score):
    answer = score(y_true=[0, 1], y_score=[40, 50], threshold=50)
    assert (answer["confusion_matrix"], answer["threshold"]) == ([[1, 0], [0, 1]], 50)


@pytest.mark.parametrize("scale", [1, 10**4, 10**9, 10**14])
def test_matthews_correlation_at_any_scale(score, scale):
    answer = score(confusion_matrix=[[9 * scale, scale], [scale, 9 * scale]], labels=[0, 1])
    assert answer["scores"]["matthews_corrcoef"] == approx(0.8, abs=1e-12)
    assert answer["n"] == 20 * scale


def test_a_matrix_of_fractions_gets_a_warning(score):
    answer = score(confusion_matrix=[[1.9, 0.1], [0.2, 0.8]], labels=[0, 1])
    assert warned(answer, code="fractional_counts")


def test_a_rare_class_keeps_its_digits_beside_a_huge_one(score):
    scores = score(confusion_matrix=[[10**15, 1], [1, 3]], labels=[0, 1])["scores"]
    assert scores["matthews_corrcoef"] == approx(0.75, abs=1e-9)
    assert scores["cohen_kappa"] == approx(0.75, abs=1e-9)


def test_a_light_class_keeps_its_digits_beside_a_heavy_one(score):
    answer = score(y_true=[1, 0, 0], y_pred=[1, 0, 1], sample_weight=[1e20, 3, 1])
    assert answer["scores"]["specificity"] == approx(0.75, abs=1e-9)


def test_weights(score):
    answer = score(y_true=[0, 0, 1, 1], y_pred=[0, 1, 1, 0], sample_weight=[3, 1, 5, 1])
    assert answer["scores"]["specificity"] == approx(0.75)
    assert (answer["n"], answer["confusion_matrix"]) == (4, [[3, 1], [1, 5]])


def test_a_class_with_only_weightless_rows_is_no_class(score):
    answer = score(y_true=["a", "b", "c"], y_pred=["a", "b", "d"], sample_weight=[1, 1, 0])
    assert (answer["n"], answer["labels"], answer["scores"]["f1_macro"]) == (2, ["a", "b"], 1)


@pytest.mark.parametrize(
    "body",
    [
        BINARY,
        UNPREDICTED_C,
        {"y_true": [True, True], "y_pred": [True, True]},
        {"y_true": [0, 1], "y_score": [40, 50]},
        {"y_true": [0, 1], "y_pred": [1, 1], "y_score": [0.2, 0.6]},
        {"y_true": [0, 1], "y_proba": [[0.6, 0.4], [0.5, 0.5]]},
        {"y_true": ["a", "b"], "y_proba": [[0.6, 0.4], [0.5, 0.5]]},
    ],
)
def test_echoed_defaults_can_be_sent_back(score, body):
    answer = score(**body)
    echoed = {name: answer[name] for name in ("labels", "positive_label", "threshold")}
    assert score(**body, **echoed) == answer


def test_null_means_not_given(client, score):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    nulls = dict.fromkeys(schemas["MetricsRequest"]["properties"])
    assert score(**nulls | BINARY) == score(**BINARY)


def test_the_catalogue_describes_every_score(client):
    items = client.get("/metrics").json()["items"]
    fixed = [item["name"] for item in items if "@" not in item["name"]]
    assert sorted(fixed) == sorted(
        {*OF_GROUPS, *(m.name for m in money_metrics())}.union(*ORACLE_NAMES.values())
    )
    assert len(items) == len(fixed) + 6
    for item in items:
        assert set(item) == {"name", "meaning", "min", "max", "direction", "needs", "tasks"}
        assert item["meaning"]
        assert item["needs"]
    by_name = {item["name"]: item for item in items}
    assert (by_name["matthews_corrcoef"]["min"], by_name["matthews_corrcoef"]["max"]) == (-1, 1)
    assert (by_name["log_loss"]["min"], by_name["log_loss"]["max"]) == (0, None)
    assert (by_name["r2"]["min"], by_name["r2"]["max"]) == (None, 1)
    losses = {"error_rate", "fpr", "fnr", "log_loss", "brier_score", "ece", "hamming_loss"}
    losses |= {"total_cost", "mean_cost", "equalized_odds_difference"}
    losses |= {
        "mae",
        "mse",
        "rmse",
        "mape",
        "median_absolute_error",
        "max_error",
        "mean_step_error",
    }
    directions = {name: "lower" if name in losses else "higher" for name in by_name}
    assert {item["name"]: item["direction"] for item in items} == directions | {
        "observed_over_expected": "one",
        "calibration_slope": "one",
        "calibration_intercept": "zero",
        "selection_rate": "neither",
        # A model that decides badly leaves more to save.
        "total_saving": "neither",
        "mean_saving": "neither",
        "mean_error": "zero",
    }
    # These have their oracles in tests/risk/.
    of_risk = {"total_cost", "mean_cost", "total_saving", "mean_saving"}
    of_risk |= {"demographic_parity_ratio", "equalized_odds_difference"}
    for task, names in ORACLE_NAMES.items():
        assert {name for name in fixed if task in by_name[name]["tasks"]} - of_risk == names
