"""The edges of /metrics/regression and /metrics/multilabel."""

import pytest
from sklearn.metrics import r2_score

from tests.contract.calls import post, warning_codes
from tests.contract.samples import warnings_about


def estimate(client, true, pred, **more):
    return post(client, "/metrics/regression", {"y_true": true, "y_pred": pred, **more})


def label(client, true, pred, **more):
    return post(client, "/metrics/multilabel", {"y_true": true, "y_pred": pred, **more})


@pytest.mark.parametrize(("offset", "scale"), [(1e15, 1), (0, 1e49), (0, 1e-100)])
def test_r2_is_the_same_anywhere_on_the_number_line(client, offset, scale):
    true, pred = [1, 2, 4, 8], [2, 2, 3, 9]
    moved = ([offset + scale * value for value in column] for column in (true, pred))
    assert estimate(client, *moved)["scores"]["r2"] == pytest.approx(r2_score(true, pred))


def test_light_rows_far_away_do_not_hide_the_variance(client):
    true, pred = [0, 0, 0, 1e9, 1e9 + 2], [0, 0, 0, 1e9, 1e9 + 1]
    answer = estimate(client, true, pred, sample_weight=[1e-40] * 3 + [1, 1])
    assert answer["scores"]["r2"] == pytest.approx(0.5)


def test_r2_is_null_where_squares_underflow(client):
    answer = estimate(client, [1e-200, 2e-200], [9e-200, 0])
    assert answer["scores"]["r2"] is None
    assert warnings_about(answer, code="undefined_score", metric="r2")


def test_a_constant_target_and_a_true_zero_are_warned_of(client):
    assert warning_codes(estimate(client, [1, 2], [1, 3])) == set()
    assert warning_codes(estimate(client, [0.1] * 3, [1, 3, 2])) == {"constant_target"}
    assert warnings_about(estimate(client, [0, 2], [1, 3]), code="undefined_score", metric="mape")


@pytest.mark.parametrize("labels", [[False, True], [-1, 7], ["", "猫"], [1]])
def test_labels_are_those_seen_sorted_and_in_their_own_type(client, labels):
    answer = label(client, [labels[::-1], []], [labels[:1], []], as_is=["label_looks_missing"])
    assert repr(answer["labels"]) == repr(labels)


def test_a_label_only_in_rows_of_weight_zero_is_no_label(client):
    answer = label(client, [["a"], ["z"]], [["b"], ["z"]], sample_weight=[1, 0])
    assert (answer["n"], answer["labels"], answer["scores"]["hamming_loss"]) == (1, ["a", "b"], 1)


def test_empty_predictions_are_scored_with_a_warning(client):
    answer = label(client, [["a"], ["b"]], [[], []])
    assert answer["scores"]["recall_micro"] == 0
    assert warnings_about(answer, code="zero_division", metric="precision_samples")


def test_two_columns_of_indicators_are_warned_of(client):
    meant = label(client, [[0, 1], [1, 0]], [[1, 0], [0, 1]], as_is=["indicator_rows"])
    assert "indicator_rows" in warning_codes(meant)
    assert "indicator_rows" not in warning_codes(label(client, [[0, 1], [1]], [[1], [0]]))


def test_more_label_sets_than_one_chunk_holds(client):
    true, pred = [[1]] * 70_000, [[1]] * 60_000 + [[]] * 10_000
    [counts] = label(client, true, pred, sample_weight=[1] * 69_000 + [3] * 1000)["per_class"]
    assert (counts["tp"], counts["fn"]) == (60_000, 12_000)
