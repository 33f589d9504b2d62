"""`explain` on /predict."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.contract.plain_naive_bayes import PlainModel
from tests.contract.samples import estimator_id, mixed_table, predict, row_weights, train


def reversed_columns(X):
    """Categories first, which is not the order that the service computes in."""
    return [row[::-1] for row in X]


def shares(explanations):
    return np.array([list(e["contributions"].values()) for e in explanations])


@pytest.mark.parametrize(("classes", "positive"), [(2, 0), (2, 1), (3, None)])
@pytest.mark.parametrize(
    "estimator",
    [
        {"algorithm": "d_wnb"},
        {"algorithm": "da_wnb"},
        {"algorithm": "da_wnb", "calibrate": True},
        {"algorithm": "learned_wnb"},
        {"algorithm": "learned_wnb", "calibrate": True, "resampling": "over"},
    ],
    ids=estimator_id,
)
def test_an_explanation_sums_to_the_log_odds(client, estimator, classes, positive):
    table = {**mixed_table(90, classes), "sample_weight": row_weights(), "positive_label": positive}
    model = train(client, table, estimator=estimator, validate=False)
    X = [*mixed_table(30, classes, seed=1)["X"], [None, None, None, "unseen", None]]
    answer = predict(client, model, X, explain=True)
    by_share = "offsets" in client.get(f"/models/{model['id']}/export").json()["parameters"]
    shares = np.bincount(table["y"], table["sample_weight"]) if by_share else 1
    if classes > 2:
        assert [found["label"] for found in answer["explanations"]] == answer["predictions"]
    for row, chances, found in zip(X, answer["probabilities"], answer["explanations"], strict=True):
        ranked = np.argsort(np.divide(chances, shares))[:-3:-1].tolist()
        pair = [positive, 1 - positive] if classes == 2 else ranked
        assert [found["label"], found["against"]] == pair
        total = found["base"] + sum(found["contributions"].values())
        assert total == pytest.approx(np.log(chances[pair[0]] / chances[pair[1]]), abs=1e-9)
        skipped = [f"x{index}" for index, cell in enumerate(row) if cell in (None, "unseen")]
        assert all(found["contributions"][name] == 0 for name in skipped)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_contribution_is_what_the_feature_alone_adds_in_a_plain_reference(client, classes):
    table, estimator = mixed_table(48, classes), {"algorithm": "da_wnb", "variant": "paper"}
    table["X"] = reversed_columns(table["X"])
    plain, X = PlainModel(**table, estimator=estimator), table["X"][:6]
    answer = predict(client, train(client, table, estimator=estimator), X, explain=True)
    for row, found in zip(X, answer["explanations"], strict=True):
        alone = [[cell if i == kept else None for i, cell in enumerate(row)] for kept in range(6)]
        joint = plain.joint(alone)
        *odds, base = joint[:, found["label"]] - joint[:, found["against"]]
        assert found["base"] == pytest.approx(base)
        expected = {f"x{index}": value - base for index, value in enumerate(odds)}
        assert found["contributions"] == pytest.approx(expected, abs=1e-9)


def test_calibration_keeps_the_signs_and_proportions_of_contributions(client):
    table = mixed_table(missing=0)
    raw, calibrated = (
        predict(client, train(client, table, estimator=e), table["X"], explain=True)["explanations"]
        for e in ({}, {"calibrate": True})
    )
    unit = [rows / np.abs(rows).sum(1, keepdims=True) for rows in map(shares, (raw, calibrated))]
    assert_allclose(*unit, atol=1e-9)
    assert np.ptp([explanation["base"] for explanation in calibrated]) < 1e-9


def test_explanations_come_only_on_request(client):
    table = mixed_table()
    assert predict(client, train(client, table), table["X"]).get("explanations") is None
