import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn import metrics

from scorefold.compute.metrics.risk_table import money_metrics
from scorefold.compute.metrics.table import METRICS
from tests.compute.metrics.bodies import (
    abstaining_requests,
    class_requests,
    label_requests,
    multilabel_requests,
    probability_requests,
    regression_requests,
    score,
    score_requests,
    take_rows,
)
from tests.compute.metrics.oracles import ORACLE_NAMES, Rows, expected_scores
from tests.compute.metrics.other_oracles import Sets


def close_to(expected):
    return pytest.approx(expected, abs=1e-9)


def test_every_metric_has_an_oracle():
    declared = {(task, metric.name) for metric in METRICS.values() for task in metric.tasks}
    # Those of money are held to a count in tests/risk.
    declared -= {(task, metric.name) for metric in money_metrics() for task in metric.tasks}
    assert declared == {(task, name) for task, names in ORACLE_NAMES.items() for name in names}


# Skipping "a" leaves a weighted average with no support.
@example(body={"labels": ["a", "b"], "y_true": ["a"], "y_pred": ["b"], "zero_division": "skip"})
@settings(max_examples=60)
@given(body=label_requests())
def test_scores_of_labels(context, body):
    assert score(body, context)["scores"] == close_to(expected_scores(body))


@settings(max_examples=50)
@given(body=score_requests())
def test_scores_of_y_score(context, body):
    assert score(body, context)["scores"] == close_to(expected_scores(body))


@settings(max_examples=50)
@given(body=probability_requests())
def test_scores_of_y_proba(context, body):
    assert score(body, context)["scores"] == close_to(expected_scores(body))


@settings(max_examples=30)
@given(body=label_requests())
def test_scores_of_ordered_classes(context, body):
    body |= {"ordinal": True}
    assert score(body, context)["scores"] == close_to(expected_scores(body))


@settings(max_examples=50)
@given(body=abstaining_requests())
def test_no_answer_counts_as_wrong_or_is_skipped(context, body):
    expected = expected_scores(body)
    assert score(body, context)["scores"] == close_to(expected)
    weights = body.get("sample_weight", [1] * len(body["y_true"]))
    answered = [row for row, y in enumerate(body["y_pred"]) if y is not None and weights[row]]
    alone = expected_scores(take_rows(body, answered)) if answered else dict.fromkeys(expected)
    skipping = score(body | {"abstain": {"count_as": "skip"}}, context)
    assert skipping["scores"] == close_to(alone | {"coverage": expected["coverage"]})
    assert skipping["n"] == len(answered)


@settings(max_examples=50)
@given(body=multilabel_requests())
def test_scores_of_label_sets(context, body):
    answer, sets = score(body, context), Sets(body)
    assert answer["scores"] == close_to(expected_scores(body))
    counts = [[[c["tn"], c["fp"]], [c["fn"], c["tp"]]] for c in answer["per_class"]]
    expected = metrics.multilabel_confusion_matrix(sets.true, sets.pred, sample_weight=sets.weight)
    assert np.array(counts) == close_to(expected)


@settings(max_examples=25)
@given(body=multilabel_requests(), seed=st.integers(0, 99))
def test_scores_that_rank_label_sets(context, body, seed):
    shape = len(body["y_true"]), len(body["labels"])
    body |= {"y_score": np.random.default_rng(seed).integers(-2, 3, shape).tolist()}
    assert score(body, context)["scores"] == close_to(expected_scores(body))


@given(body=regression_requests())
def test_scores_of_estimates(context, body):
    expected, found = expected_scores(body), score(body, context)["scores"]
    if expected["mape"] is None:
        assert expected.pop("mape") is found.pop("mape")
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("k", [1, 2, 3])
def test_top_k_without_ties_is_scikit_learns(context, k):
    random = np.random.default_rng(k)
    truth, weights = random.integers(4, size=200), random.random(200)
    proba = random.dirichlet(np.ones(4), size=200)
    body = {"labels": [0, 1, 2, 3], "y_true": truth.tolist(), "y_proba": proba.tolist()}
    answer = score(body | {"top_k": k, "sample_weight": weights.tolist()}, context)
    expected = metrics.top_k_accuracy_score(truth, proba, k=k, sample_weight=weights)
    assert answer["scores"]["top_k_accuracy"] == close_to(expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_many_weighted_rows_with_predictions_that_disagree_with_the_probabilities(context, classes):
    random = np.random.default_rng(classes)
    truth = random.integers(classes, size=20_000)
    votes = random.integers(1, 30, size=(len(truth), classes)) + 9 * np.eye(classes)[truth]
    body = {
        "labels": list(range(classes)),
        "positive_label": 0,
        "y_true": truth.tolist(),
        "y_pred": np.where(random.random(len(truth)) < 0.7, truth, 1).tolist(),
        "y_proba": (votes / votes.sum(axis=1, keepdims=True)).tolist(),
        "sample_weight": random.lognormal(size=len(truth)).tolist(),
    }
    assert score(body, context)["scores"] == close_to(expected_scores(body))


@given(body=class_requests)
def test_matrix_and_per_class(context, body):
    answer, rows = score(body, context), Rows(body)
    options = {"labels": rows.classes, "sample_weight": rows.weight}
    matrix = metrics.confusion_matrix(rows.true, rows.pred, **options)
    precision, recall, f1, support = metrics.precision_recall_fscore_support(
        rows.true, rows.pred, zero_division=rows.fill, **options
    )
    assert answer["n"] == len(rows.true)
    assert answer["labels"] == [entry["label"] for entry in answer["per_class"]] == body["labels"]
    assert np.array(answer["confusion_matrix"]) == close_to(matrix)
    for i in rows.present:
        expected = dict(zip(("tp", "fp", "fn", "tn"), rows.counts(i), strict=True))
        expected |= {"precision": precision[i], "recall": recall[i], "f1": f1[i]}
        expected |= {"support": support[i]}
        expected = {name: None if np.isnan(value) else value for name, value in expected.items()}
        assert {name: answer["per_class"][i][name] for name in expected} == close_to(expected)


@settings(max_examples=30)
@given(body=class_requests)
def test_the_baseline_scores_the_largest_class_and_the_class_shares(context, body):
    answer, rows = score(body, context), Rows(body)
    shares = np.bincount(rows.true, rows.weight, len(rows.classes)) / rows.weight.sum()
    assert shares[body["labels"].index(answer["baseline_label"])] == close_to(shares.max())
    n = len(body["y_true"])
    constant = {name: value for name, value in body.items() if name != "y_score"}
    constant |= {"y_pred": [answer["baseline_label"]] * n, "y_proba": [shares.clip(0, 1)] * n}
    expected = expected_scores(constant | {"zero_division": "zero"})
    assert "accuracy" in answer["baseline"]
    assert answer["baseline"] == close_to({name: expected[name] for name in answer["baseline"]})
