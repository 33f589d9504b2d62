import numpy as np
import pytest
from hypothesis import example, given, settings
from sklearn import metrics

from service.compute.metrics.table import METRICS
from tests.compute.metrics.bodies import (
    any_requests,
    label_requests,
    probability_requests,
    score,
    score_requests,
)
from tests.compute.metrics.oracles import ORACLE_NAMES, Rows, expected_scores


def close_to(expected):
    return pytest.approx(expected, abs=1e-9)


def test_every_metric_has_an_oracle():
    assert set(METRICS) == ORACLE_NAMES


# Skipping "a" leaves a weighted average with no support.
@example(body={"labels": ["a", "b"], "y_true": ["a"], "y_pred": ["b"], "zero_division": "skip"})
@given(body=label_requests())
def test_scores_of_labels(context, body):
    assert score(body, context)["scores"] == close_to(expected_scores(body))


@given(body=score_requests())
def test_scores_of_y_score(context, body):
    assert score(body, context)["scores"] == close_to(expected_scores(body))


@given(body=probability_requests())
def test_scores_of_y_proba(context, body):
    assert score(body, context)["scores"] == close_to(expected_scores(body))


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


@given(body=any_requests)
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


@settings(max_examples=40)
@given(body=any_requests)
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
