"""Costs and savings, against a count row by row."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scorefold
from tests.contract.calls import post

pytestmark = pytest.mark.filterwarnings("ignore::scorefold.ScorefoldWarning")
NAMES = {(0, 0): "tn", (0, 1): "fp", (1, 0): "fn", (1, 1): "tp"}


def drawn(seed, n=60):
    """Scores tie, some weights are 0, and each cost is a number or a column."""
    random = np.random.default_rng(seed)
    scores = random.integers(1, 8, n) / 8
    truth = np.append([0, 1], random.random(n - 2) < scores[2:]).astype(int)
    weights = np.append([1, 1], random.integers(0, 4, n - 2) / 2) if seed % 2 else np.ones(n)
    ranges = {"tn": (-3, 1), "tp": (-3, 1), "fp": (1, 5), "fn": (1, 9)}
    costs = {
        name: random.integers(*ends, n if random.random() < 0.5 else None)
        for name, ends in ranges.items()
    }
    return truth, scores, weights, costs


def cost(costs, row, true, flagged):
    given = costs[NAMES[true, flagged]]
    return given[row] if np.ndim(given) else given


def total(truth, flagged, weights, costs):
    rows = enumerate(zip(truth, flagged, weights, strict=True))
    return sum(weight * cost(costs, row, true, said) for row, (true, said, weight) in rows)


@settings(max_examples=30, deadline=None)
@given(st.integers(0, 10**6))
def test_each_figure_is_a_count(seed):
    truth, scores, weights, costs = drawn(seed)
    sent = {"y_score": scores, "sample_weight": weights}
    found = scorefold.metrics(truth, costs=costs, slices={"half": np.arange(60) // 30}, **sent)
    own, best = scores >= 0.5, []
    for row, p in enumerate(scores):
        expected = [p * cost(costs, row, 1, d) + (1 - p) * cost(costs, row, 0, d) for d in (0, 1)]
        best.append(own[row] if expected[0] == expected[1] else expected[1] < expected[0])
    first = weights * (np.arange(60) < 30)
    for scores_of, counted in ((found.scores, weights), (found.slices[0].scores, first)):
        spent = total(truth, own, counted, costs)
        for name, value in (
            ("cost", spent),
            ("saving", spent - total(truth, best, counted, costs)),
        ):
            assert scores_of[f"total_{name}"] == pytest.approx(value, abs=1e-9)
            assert scores_of[f"mean_{name}"] == pytest.approx(value / counted.sum(), abs=1e-9)


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 10**6))
def test_no_threshold_is_cheaper_than_the_one_found(seed):
    truth, scores, weights, costs = drawn(seed)
    found = scorefold.thresholds(truth, scores, sample_weight=weights, costs=costs)
    least = min(total(truth, scores >= cut, weights, costs) for cut in [*set(scores), 2])
    assert found.cost * weights.sum() == pytest.approx(least, abs=1e-9)
    assert total(truth, scores >= found.threshold, weights, costs) == pytest.approx(least)


def test_a_total_has_the_interval_of_its_mean_times_the_weight():
    truth, scores, weights, costs = drawn(1, 5000)
    sent = {"sample_weight": 7 * weights, "costs": costs, "confidence": 0.95}
    found = scorefold.metrics(truth, y_score=scores, **sent)
    mean, whole = found.intervals["mean_cost"], found.intervals["total_cost"]
    assert mean.low < found.scores["mean_cost"] < mean.high
    assert [whole.low, whole.high] == pytest.approx(
        np.array([mean.low, mean.high]) * 7 * sum(weights)
    )
    pair = {"a": {"y_score": scores}, "b": {"y_score": scores, "threshold": 0.2}}
    tests = scorefold.compare(truth, pair, metrics=["mean_cost", "total_cost"], **sent).comparisons
    assert tests[1].low == pytest.approx(tests[0].low * 7 * sum(weights))


def test_a_large_loan_that_was_judged_right_could_have_been_missed():
    truth, amounts = np.arange(200) % 2, np.append(np.ones(199), 1000)
    said = np.where(np.arange(200) < 20, 1 - truth, truth)
    found = scorefold.metrics(truth, said, costs={"fp": 1, "fn": amounts}, confidence=0.95)
    assert found.scores["total_cost"] == 20 and 1000 < found.intervals["total_cost"].high < 10_000


def test_a_confusion_matrix_costs_as_its_rows_do():
    sent = {"costs": {"fp": 1, "fn": 10, "tp": -2}, "confidence": 0.95, "labels": [0, 1]}
    cells = scorefold.metrics(confusion_matrix=[[700, 100], [50, 150]], **sent)
    sizes = [700, 100, 50, 150]
    rows = scorefold.metrics(np.repeat([0, 0, 1, 1], sizes), np.repeat([0, 1, 0, 1], sizes), **sent)
    assert cells.scores["total_cost"] == rows.scores["total_cost"] == 300
    for end in ("low", "high"):
        ends = [getattr(each.intervals["total_cost"], end) for each in (cells, rows)]
        assert ends[0] == pytest.approx(ends[1], abs=30)


@pytest.mark.parametrize(("count_as", "expected"), [("wrong", 11 + 1), ("skip", 1)])
def test_a_row_without_an_answer_costs_its_mistake_or_is_skipped(count_as, expected):
    sent = {"abstain": {"count_as": count_as}, "costs": {"fp": 1, "fn": 10}}
    found = scorefold.metrics([0, 1, 0, 1], [None, None, 1, 1], **sent)
    assert found.scores["total_cost"] == expected


def test_dropped_rows_take_their_costs_with_them(client):
    body = {"y_true": [1, None, 1], "y_pred": [0, 0, 0], "costs": {"fp": 1, "fn": [3, None, 40]}}
    assert post(client, "/metrics", body | {"missing": "drop"})["scores"]["total_cost"] == 43


@pytest.mark.parametrize(
    ("costs", "said"),
    [
        ({"fn": [1, 2]}, "has 2"),
        ({"fn": [1, None, 2]}, "null"),
        ({"fn": [1, -1, 2]}, "from 0"),
        ({"fn": "amount"}, "no table"),
        ({"fn": True}, "Give a number"),
        ({"fn": 5, "tp": 100}, "negative cost"),
    ],
)
def test_a_bad_cost_is_refused(client, costs, said):
    body = {"y_true": [0, 1, 1], "y_pred": [0, 0, 1], "costs": {"fp": 1} | costs}
    answer = client.post("/metrics", json=body)
    assert answer.status_code == 422 and said in answer.text and "costs" in answer.text
