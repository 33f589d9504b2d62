from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import ks_2samp

from scorefold.errors import ConflictError, UnavailableError
from scorefold.tables.monitors.rows import HOUR, QUARTER, micros
from scorefold.workflows.monitors import describing, reading
from scorefold.workflows.monitors.calendar import Calendar
from scorefold_schemas.monitor_results import PeriodQuery, WindowQuery
from tests.monitors.driver import ago, codes


@pytest.mark.parametrize("window", ["hour", "day", "week"])
@pytest.mark.parametrize(
    "zone", ["Europe/Berlin", "America/Santiago", "America/Havana", "Australia/Lord_Howe"]
)
def test_windows_follow_each_other_through_every_change_of_the_clocks(window, zone):
    calendar = Calendar(window, zone)
    windows = [calendar.around(micros(datetime(2026, 1, 1, tzinfo=UTC)))]
    for _ in range({"hour": 7_500, "day": 366, "week": 53}[window]):
        windows.append(calendar.around(windows[-1][1]))
    for (start, end), (following, _) in pairwise(windows):
        assert end == following and start % QUARTER == 0
        assert calendar.ordinal(following) == calendar.ordinal(start) + 1
        assert calendar.around(end - 1) == (start, end)
    hours = {(end - start) / HOUR for start, end in windows}
    assert len(hours) == (1 if window == "hour" else 3)


def test_pages_periods_and_slicings(lone):
    lone.put()
    for day in range(5):
        lone.day(day, n=4, slices={"shop": [2, 1, 1, None]}, model_version="v")
    whole, first = lone.windows(), lone.page(limit=3)
    rest = lone.page(limit=3, cursor=first["next_cursor"])
    assert (first["items"] + rest["items"], rest["next_cursor"]) == (whole, None)
    assert lone.windows(start=ago(3), end=ago(1, hours=12)) == whole[1:3]
    assert [s["value"] for s in whole[0]["slices"]] == ["v", 1, 2, None]
    assert lone.windows(slice="shop")[0]["slices"] == whole[0]["slices"][1:]


def test_only_a_window_whose_rows_changed_is_scored_again(lone, monkeypatch):
    scored, describe = [], describing.describe
    monkeypatch.setattr(describing, "describe", lambda *a: scored.append(a[0].n) or describe(*a))
    lone.put(window="hour")
    lone.predictions(ids=[1, 2, 3], y_pred=[0, 1, 1], times=[ago(hours=2), *[ago(hours=3)] * 2])
    lone.windows()
    lone.compact()
    lone.windows()
    lone.truth(ids=[1], y_true=[0])
    assert [w["n_labelled"] for w in lone.windows()] == [0, 1]
    assert scored == [2, 1, 1]


def test_a_long_read_stops_and_goes_on(lone):
    lone.put(alerts=[{"metric": "recall", "min": 0.5}])
    for day in (1, 2, 3):
        lone.day(day, n=10)
    page = reading.list_windows(lone.name, WindowQuery(), lone.context, patience=0)
    assert len(page.items) == 1 and page.next_cursor
    for _ in range(3):
        with pytest.raises(UnavailableError, match="catching up"):
            reading.list_alerts(lone.name, PeriodQuery(), lone.context, patience=0)
    assert reading.list_alerts(lone.name, PeriodQuery(), lone.context, patience=0).passed


def test_a_window_too_large_to_resample_is_still_read(lone):
    lone.put()
    rng = np.random.default_rng(0)
    rows = {"y_true": rng.integers(2, size=500).tolist(), "y_score": rng.random(500).tolist()}
    expected = lone.metrics(**rows, confidence={})
    lone.limit(max_work=100_000)
    lone.predictions(ids=list(range(500)), **rows)
    (window,) = lone.windows()
    assert window["scores"] == pytest.approx(expected["scores"])
    assert window["intervals"]["roc_auc"] == expected["intervals"]["roc_auc"]
    assert "average_precision" not in window["intervals"] and "no_interval" in codes(window)


def test_a_window_is_judged_once_it_has_its_truth_or_has_waited(lone):
    lone.put(truth_delay_hours=48)
    lone.day(0)
    lone.day(1)
    rows = lone.day(2, labelled=False)
    lone.truth(ids=rows["ids"][:100], y_true=rows["y_true"][:100])
    assert [w["judged"] for w in lone.windows()] == [False, True, False]
    lone.wait(hours=12)
    assert [w["judged"] for w in lone.windows()] == [True, True, True]
    assert "partial_truth" in codes(lone.windows()[0])


def test_the_default_truth_comes_after_the_wait_and_gives_way_to_real_truth(lone):
    lone.put(truth_delay_hours=24, default_y_true=0)
    lone.predictions(ids=list("abcd"), y_pred=[1, 1, 0, 0], times=[ago(1)] * 4)
    lone.truth(ids=["a"], y_true=[1])
    assert lone.windows()[0]["n_labelled"] == 1
    lone.wait(days=1)
    (window,) = lone.windows()
    assert (window["n_labelled"], window["scores"]["precision"]) == (4, 0.5)
    assert "default_truth" in codes(window)
    lone.truth(ids=["b"], y_true=[1])
    assert lone.windows()[0]["scores"]["precision"] == 1


def test_scores_of_the_other_class_are_doubted(lone):
    lone.put()
    lone.predictions(ids=list(range(40)), y_true=[0, 1] * 20, y_score=[0.9, 0.1] * 20)
    assert "scores_look_inverted" in codes(lone.windows()[0])


def test_an_estimate_foretells_the_scores_and_drift_names_what_moved(lone):
    rng, n = np.random.default_rng(0), 3_000

    def send(day, shift, **more):
        chance, amounts = rng.beta(1 + shift, 2, n), rng.normal(shift, size=n)
        rows = {
            "ids": [f"{day}-{i}" for i in range(n)],
            "y_true": (rng.random(n) < chance).tolist(),
        }
        records = [
            {"amount": each, "shop": "ab"[i % 2], **more} for i, each in enumerate(amounts.tolist())
        ]
        lone.predictions(
            ids=rows["ids"], times=[ago(day)] * n, y_score=chance.tolist(), records=records
        )
        return rows, amounts

    lone.put()
    rows, usual = send(9, 0, age=30)
    lone.truth(**rows)
    lone.put(reference={"start": ago(10), "end": ago(8)})
    rows, moved = send(1, 1)
    (before,) = lone.windows(start=ago(1))
    assert before["scores"]["accuracy"] is None and "assumes_calibration" in codes(before)
    drift = {(each["column"], each["kind"]): each for each in before["drift"]}
    assert {key for key, each in drift.items() if each["drifted"]} == {
        *[
            ("amount", "numbers"),
            ("age", "missing"),
            ("y_score", "numbers"),
            ("y_pred", "categories"),
        ]
    }
    assert drift["amount", "numbers"]["distance"] == pytest.approx(ks_2samp(usual, moved).statistic)
    lone.truth(**rows)
    (after,) = lone.windows(start=ago(1))
    assert after["estimate"] is None
    for name in ("accuracy", "recall", "precision", "roc_auc"):
        estimate = before["estimate"][name]
        assert estimate["value"] == pytest.approx(after["scores"][name], abs=0.05)
        # One window cannot tell how windows vary.
        assert (estimate["low"], estimate["high"]) == (None, None)
    assert "no_interval" in codes(before)


@pytest.mark.parametrize("count_as", ["wrong", "skip"])
def test_non_answers_and_ordered_classes_are_scored_as_by_metrics(lone, count_as):
    labels = ["low", "mid", "high"]
    options = {"abstain": {"undeclared": True, "count_as": count_as}, "ordinal": True}
    lone.put(labels, **options, alerts=[{"metric": "coverage", "min": 0.9}])
    rows = {"y_true": labels * 40, "y_pred": ["low", "high", None, "mid", "no idea"] * 24}
    lone.predictions(ids=[f"{row:03}" for row in range(120)], times=[ago(1)] * 120, **rows)
    (window,), expected = (
        lone.windows(),
        lone.metrics(**rows, **options, labels=labels, confidence={}),
    )
    assert window["scores"] == pytest.approx(expected["scores"])
    assert window["intervals"] == expected["intervals"]
    assert lone.alert()["evidence"] > 0
    with pytest.raises(ConflictError):
        lone.put(labels)
