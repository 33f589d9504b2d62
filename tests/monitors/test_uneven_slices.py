"""Truth that comes sooner for some slices, whose predictions look like the others'."""

import numpy as np
import pytest

from tests.monitors.driver import ago, codes

ALERTS = [{"metric": "accuracy", "min": 0.8}, {"metric": "accuracy", "min": 0.8, "slice": "shop"}]
ROW = np.arange(2000)
Y_PRED, IS_NORTH = ROW % 2, ROW < 1000
# The model is always right in the north, and half of the time in the south.
Y_TRUE = np.where(IS_NORTH | (ROW % 4 < 2), Y_PRED, 1 - Y_PRED)


def feed(monitor, is_known, shops=IS_NORTH, **fields):
    monitor.put(alerts=ALERTS, **fields)
    ids = ROW.tolist()
    slices = {"shop": shops.tolist(), "till": (ROW % 3).tolist()}
    monitor.predictions(ids=ids, y_pred=Y_PRED.tolist(), times=[ago(1)] * 2000, slices=slices)
    monitor.truth(ids=ROW[is_known].tolist(), y_true=Y_TRUE[is_known].tolist())
    return monitor.windows()[0]


@pytest.mark.parametrize("shops", [IS_NORTH, ROW // 40])
def test_one_half_of_the_shops_does_not_pass_for_the_whole(lone, shops):
    window = feed(lone, IS_NORTH & (ROW % 40 < 36), shops)
    assert (window["judged"], window["scores"]["accuracy"]) == (False, None)
    assert any('"shop"' in each["message"] for each in window["warnings"])
    shown = {(each["name"], each["scores"]["accuracy"]) for each in window["slices"]}
    assert shown == {("shop", 1), ("shop", None), ("till", None)}
    assert lone.alerts()["alerts"][0]["status"] == "inconclusive"
    lone.truth(ids=ROW.tolist(), y_true=Y_TRUE.tolist())
    assert lone.windows()[0]["scores"]["accuracy"] == 0.75


@pytest.mark.parametrize(
    ("is_known", "shops", "fields"),
    [
        (np.random.default_rng(0).random(2000) < 0.1, ROW // 10, {}),
        (ROW >= 80, ROW // 80, {}),
        (IS_NORTH, IS_NORTH, {"truth_delay_hours": 1}),
    ],
    ids=["at random", "but for a small shop", "after the stated delay"],
)
def test_other_partial_truth_is_judged(lone, is_known, shops, fields):
    window = feed(lone, is_known, shops, **fields)
    assert window["judged"] and "uneven_truth" not in codes(window)
