"""Corrected-t intervals on /cv, and /cv/compare."""

from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from tests.contract.calls import post, refused, warning_codes
from tests.contract.samples import TINY, locations, mixed_table, numeric_table, row_weights

NB, DUMMY = {"algorithm": "nb"}, {"algorithm": "dummy"}
REPEATED = {"folds": 4, "repeats": 3}


def by_fold(answer, metric):
    return np.array([fold["scores"][metric] for fold in answer["folds"]], dtype=float)


def corrected(values, test_to_train):
    """Bounds and p-value: scipy's plain t-test, on values spread to the corrected variance."""
    values = values[~np.isnan(values)]
    spread = values.mean() + (values - values.mean()) * np.sqrt(1 + len(values) * test_to_train)
    found = stats.ttest_1samp(spread, 0)
    return [*found.confidence_interval(), found.pvalue]


def compare(client, table, *estimators, **options):
    return post(client, "/cv/compare", {**table, "estimators": estimators, **options})


@pytest.mark.parametrize(
    ("options", "ratio"),
    [
        ({"cv": REPEATED, "sample_weight": row_weights(120)}, 1 / 3),
        ({"cv": {"strategy": "holdout", "test_size": 0.4, "repeats": 6}}, 2 / 3),
        ({"groups": [row // 4 for row in range(120)]}, 1 / 4),
    ],
)
def test_intervals_are_the_corrected_ts(client, options, ratio):
    answer = post(client, "/cv", {**numeric_table(120), "estimator": NB, **options})
    assert answer["intervals"].keys() == answer["mean"].keys()
    for metric, most in {"accuracy": 1, "roc_auc": 1, "log_loss": None}.items():
        low, high = np.clip(corrected(by_fold(answer, metric), ratio)[:2], 0, most)
        expected = {"low": low, "high": high, "method": "corrected_t"}
        assert answer["intervals"][metric] == pytest.approx(expected)


def test_an_interval_covers_the_folds_where_its_score_is_defined_and_stays_in_range(client):
    table = {"X": numeric_table(40)["X"], "y": [0] * 38 + [1] * 2}
    answer = post(client, "/cv", {**table, "estimator": NB})
    aucs = by_fold(answer, "roc_auc")
    assert np.isnan(aucs).sum() == 3
    low, high, _ = corrected(aucs, 1 / 4)
    assert low < 0 or high > 1
    interval = answer["intervals"]["roc_auc"]
    assert [interval["low"], interval["high"]] == pytest.approx(np.clip([low, high], 0, 1))


@pytest.mark.parametrize("strategy", ["holdout", "leave_one_out", "time_series"])
def test_some_plans_allow_a_difference_but_no_interval_or_test(client, strategy):
    answer = compare(client, numeric_table(30), NB, DUMMY, cv={"strategy": strategy})
    (comparison,), (first, second) = answer["comparisons"], answer["results"]
    difference = first["mean"]["balanced_accuracy"] - second["mean"]["balanced_accuracy"]
    assert comparison["difference"] == pytest.approx(difference)
    assert {comparison[key] for key in ("low", "high", "test", "p_value", "p_adjusted")} == {None}
    assert first["intervals"] is answer["winner"] is None
    assert warning_codes(answer) == {"no_test"}


@pytest.mark.parametrize("classes", [2, 3])
def test_comparisons_are_corrected_t_tests_adjusted_by_holm(client, classes):
    table = {**mixed_table(120, classes), "cv": REPEATED, "return_predictions": True}
    estimators = [{**NB, "name": "plain"}, {"algorithm": "a_wnb"}, DUMMY]
    answer = compare(client, table, *estimators, metrics=["accuracy", "log_loss"])
    results = dict(zip(["plain", "a_wnb", "dummy"], answer["results"], strict=True))
    for result in results.values():
        assert result == post(client, "/cv", {**table, "estimator": result["estimator"]})

    found = answer["comparisons"]
    cases = [(*pair, m) for m in ("accuracy", "log_loss") for pair in combinations(results, 2)]
    assert [(c["a"], c["b"], c["metric"]) for c in found] == cases
    for c, (a, b, metric) in zip(found, cases, strict=True):
        differences = by_fold(results[a], metric) - by_fold(results[b], metric)
        assert c["difference"] == pytest.approx(differences.mean())
        assert [c["low"], c["high"], c["p_value"]] == pytest.approx(corrected(differences, 1 / 3))
    adjusted = multipletests([c["p_value"] for c in found], method="holm")[1]
    assert [c["p_adjusted"] for c in found] == pytest.approx(adjusted)


@pytest.mark.parametrize("metric", ["roc_auc", "error_rate"])
def test_a_winner_beats_every_other_whichever_way_the_score_runs(client, metric):
    table = {**numeric_table(600), "cv": REPEATED, "metrics": [metric]}
    assert compare(client, table, DUMMY, NB)["winner"] == "nb"
    assert compare(client, table, DUMMY, NB, {"algorithm": "gaussian_nb"})["winner"] is None


def test_identical_estimators_get_distinct_names_and_a_p_value_of_one(client):
    answer = compare(client, numeric_table(), NB, NB)
    (found,) = answer["comparisons"]
    assert (found["a"], found["b"], found["difference"], found["p_value"]) == ("nb#1", "nb#2", 0, 1)
    assert answer["warnings"] == []


def test_the_same_outcome_in_every_fold_is_warned_of(client):
    answer = compare(client, TINY, NB, DUMMY, cv={"folds": 3})
    assert "zero_width_interval" in warning_codes(answer) & warning_codes(answer["results"][0])


@pytest.mark.parametrize(
    ("options", "code", "loc"),
    [
        ({"estimators": [{**NB, "name": "a"}, {"name": "a"}]}, "duplicate_name", ["estimators", 1]),
        ({"estimators": [NB, {**NB, "form": "da2"}]}, "no_effect", ["estimators", 1, "form"]),
        ({"estimators": [NB, {"calibrate": True}]}, "too_few_rows", ["estimators", 1]),
        ({"metrics": ["f1", "f1"]}, "duplicate_name", ["metrics", 1]),
        ({"metrics": ["roc_auc_ovr"]}, "unknown_metric", ["metrics", 0]),
    ],
)
def test_a_refusal_points_at_the_estimator_or_score(client, options, code, loc):
    body = {**TINY, "cv": {"folds": 2}, "estimators": [NB, DUMMY], **options}
    answer = refused(client, "/cv/compare", body)
    assert (answer["code"], locations(answer)) == (code, [["body", *loc]])


@pytest.mark.parametrize("count", [1, 21])
def test_a_comparison_takes_two_to_twenty_estimators(client, count):
    answer = refused(client, "/cv/compare", {**numeric_table(), "estimators": [NB] * count})
    assert locations(answer) == [["body", "estimators"]]
