"""The rule for ids, case by case, and histories that come long after their time."""

from datetime import UTC, datetime, timedelta

import pytest

from scorefold.storage import schema
from scorefold.storage.monitors import rewriting
from scorefold.tables.monitors.times import parse_time
from scorefold.workflows.monitors import upkeep
from tests.monitors.driver import ago, codes
from tests.monitors.test_feeding import refusal


@pytest.fixture(params=["pending", "compacted"])
def fed(lone, request):
    """Sends one id's predictions and truths, and gives each window's counts and accuracy."""
    lone.put()

    def send(*batches):
        for batch in batches:
            body = {k: v if k == "model_version" else [v] for k, v in batch.items()}
            (lone.predictions if "y_pred" in batch else lone.truth)(ids=["a"], **body)
            if request.param == "compacted":
                lone.compact()
            lone.wait(seconds=1)
        return [(w["n"], w["n_labelled"], w["scores"].get("accuracy")) for w in lone.windows()]

    return send


def made(y_pred, days_ago=None, version=None, **more):
    timed = {} if days_ago is None else {"times": ago(days_ago)}
    return {"y_pred": y_pred, "model_version": version, **timed, **more}


def true(y_true, days_ago=None):
    return {"y_true": y_true} | ({} if days_ago is None else {"times": ago(days_ago)})


RIGHT, WRONG, UNLABELLED = (1, 1, 1), (1, 1, 0), (1, 0, None)
CASES = {
    "a correction": ([made(0, 7), true(1), made(1, 7)], [RIGHT]),
    "a retry without its time": ([made(1, 7), true(1), made(1)], [RIGHT]),
    "a retry of what had no time": ([made(1), made(1), true(1)], [RIGHT]),
    "other outputs without a time": ([made(1), true(1), made(0)], [(2, 1, 1)]),
    "a reused id": ([made(1, 14), true(1), made(0, 7)], [RIGHT, UNLABELLED]),
    "and its own truth": ([made(1, 14), true(1), made(0, 7), true(0)], [RIGHT, RIGHT]),
    "reused by a successor": ([made(1, 14, "1"), true(1), made(0, 7, "2")], [RIGHT, UNLABELLED]),
    "which has its own": ([made(1, 14, "1"), true(1), made(0, 7, "2"), true(0)], [RIGHT, RIGHT]),
    "two versions": ([made(1, None, "1"), made(0, None, "2"), true(1)], [(2, 2, 0.5)]),
    "with equal outputs": ([made(1, None, "1"), true(1), made(1, None, "2")], [(2, 2, 1)]),
    "days apart, corrected": ([made(1, 3, "1"), made(0, 2, "2"), true(0), true(1)], [RIGHT, WRONG]),
    "a version backfilled": (
        [made(1, 14, "1", y_true=1), made(1, 7, "1", y_true=0), made(1, 14, "2")],
        [(2, 2, 1), WRONG],
    ),
    "truth by time": ([true(0, 7), made(1, 14), made(0, 7), true(1, 14)], [RIGHT, RIGHT]),
    "truth after a year": ([made(1, 365), true(1)], [RIGHT]),
}


@pytest.mark.parametrize(("batches", "windows"), CASES.values(), ids=CASES)
def test_the_rule_for_ids(fed, batches, windows):
    assert fed(*batches) == windows


def test_an_id_twice_in_a_batch_without_times_keeps_both_truths(lone):
    lone.put()
    assert codes(lone.predictions(ids=[7, 7], y_pred=[0, 1], y_true=[0, 1])) == {"repeated_ids"}
    assert [(w["n"], w["scores"]["accuracy"]) for w in lone.windows()] == [(2, 1)]


def test_a_truth_for_another_time_waits_and_is_counted(lone):
    lone.put()
    lone.predictions(ids=["a"], y_pred=[1], times=[ago(7)])
    lone.truth(ids=["a"], y_true=[1], times=[ago(6)])
    assert (lone.alerts()["unmatched_truth"], codes(lone.alerts())) == (1, {"unmatched_truth"})


def test_a_batch_without_times_is_doubted_once_ids_are_reused(lone):
    lone.put()
    for days_ago, expected in ((14, set()), (7, {"reused_ids"})):
        lone.predictions(ids=["a"], y_pred=[1], times=[ago(days_ago)])
        lone.compact()
        assert codes(lone.truth(ids=["a"], y_true=[1])) == expected
    assert codes(lone.predictions(ids=["a"], y_pred=[1])) == {"reused_ids"}
    assert not codes(lone.truth(ids=["a"], y_true=[1], times=[ago(7)]))


@pytest.mark.parametrize("is_compacted", [False, True])
def test_alerts_tell_of_truth_that_may_be_for_an_earlier_prediction(lone, is_compacted):
    def doubts():
        if is_compacted:
            lone.compact()
        return codes(lone.alerts())

    lone.put()
    lone.predictions(ids=["a"], y_pred=[1], times=[ago(14)])
    lone.truth(ids=["a"], y_true=[1])
    lone.predictions(ids=["a"], y_pred=[0], times=[ago(7)])
    assert not doubts()
    lone.truth(ids=["a"], y_true=[0], times=[ago(7)])
    assert not doubts()
    lone.truth(ids=["a"], y_true=[0])
    assert doubts() == {"reused_ids"}
    lone.compact()
    lone.wait(days=91)
    assert not doubts()


def test_an_old_history_is_kept_from_its_arrival_whatever_the_order(lone):
    lone.put(window="month", time_zone="America/New_York")
    times = ["2013-03-01T04:59:59Z", "2013-03-01T05:00:00Z", "2013-12-31T23:00:00Z"]
    lone.truth(ids=[0], y_true=[1])
    for place in (2, 0, 1):
        assert not lone.predictions(ids=[place], times=[times[place]], y_pred=[1])["warnings"]
        lone.keep_up()
    lone.wait(days=400)
    lone.keep_up()
    lone.truth(ids=[1, 2], y_true=[0, 1])
    windows = lone.windows()
    assert [(w["start"], w["end"], w["scores"]["accuracy"]) for w in windows] == [
        ("2013-02-01T00:00:00-05:00", "2013-03-01T00:00:00-05:00", 1),
        ("2013-03-01T00:00:00-05:00", "2013-04-01T00:00:00-04:00", 0),
        ("2013-12-01T00:00:00-05:00", "2014-01-01T00:00:00-05:00", 1),
    ]
    lone.wait(days=1)
    lone.keep_up()
    assert (lone.stored_ids(), lone.windows()) == (set(), windows)
    assert refusal(lone.predictions, ids=[3], times=times[:1], y_pred=[1]).code == "out_of_range"


def test_old_rows_that_come_during_an_expiry_are_not_lost(lone, monkeypatch):
    lone.put(retention_days=5)
    lone.day(1, n=2)
    lone.wait(days=9)

    def interrupted(*arguments):
        monkeypatch.undo()
        lone.day(5_000, n=4)
        rewriting.expire(*arguments)

    monkeypatch.setattr(upkeep, "expire", interrupted)
    lone.keep_up()
    assert [w["n"] for w in lone.windows()] == [4, 2]


def test_erasure_takes_the_slices_values_that_no_other_row_has(lone):
    lone.limit(max_monitor_slices=3)
    lone.put(alerts=[{"metric": "accuracy", "min": 0.5, "slice": "user"}])
    rows = {"times": [ago(1)] * 3, "y_pred": [1] * 3, "y_true": [1] * 3}
    lone.predictions(ids=[1, 2, 3], slices={"user": ["ann@x.org", "bob@x.org", "cy"]}, **rows)
    lone.keep_up()
    lone.windows()
    lone.predictions(ids=[4], y_pred=[1], model_version="new")
    lone.erase(1, 2)
    lone.keep_up()
    files = lone.context.settings.data_dir.glob("scorefold.db*")
    assert not any(b"@x.org" in file.read_bytes() for file in files)
    lone.predictions(ids=[5, 6, 7], slices={"user": ["cy", "di", "ed"]}, **rows)
    assert [s["value"] for s in lone.windows()[0]["slices"]] == ["cy", "di", "ed"]


def test_what_an_append_rewrites_does_not_grow_with_the_slices_values(lone):
    lone.put()
    for week in range(3):
        lone.day(7 * week, n=100, slices={"order": [f"{week}-{n}" for n in range(100)]})
    lone.compact()
    assert len(lone.record().inventory) < 300


def test_an_expired_window_keeps_its_slices_for_as_long_again(lone):
    lone.put(retention_days=5, alerts=[{"metric": "recall", "min": 0.8, "slice": "shop"}])
    for day in (3, 2, 1):
        lone.day(day, recall=0, slices={"shop": [1] * 400})
    episodes = []
    for days, slices in ((7, 1), (5, 0)):
        lone.wait(days)
        lone.keep_up()
        assert [(w["n"], len(w["slices"])) for w in lone.windows()] == [(400, slices)] * 3
        episodes.append([each["start"] for each in lone.alert()["episodes"]])
    assert episodes[0] == episodes[1] != []
    assert lone.count(schema.monitor_windows) == 2 * 3


@pytest.mark.parametrize("retention_days", [30, 3])
def test_a_refresh_goes_on_where_its_turn_ended(lone, retention_days):
    lone.put(retention_days=retention_days, alerts=[{"metric": "recall", "min": 0.8}])
    for day in (3, 2, 1):
        lone.day(day, recall=0)
    lone.wait(days=4)
    turns = 0
    while "status" not in lone.state():
        assert lone.record().rests_until <= lone.now and turns < 9
        upkeep.keep_up(lone.name, lone.context, patience=0)
        turns += 1
    assert (turns > 3, lone.state()["status"]) == (True, "failed")


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("2026-12-01 21:15:00 UTC", 0),
        ("2026-12-01 21:15:00.000 +0000 UTC", 0),
        ("2026-12-01 21:15:00 +0100", 1),
        ("2026/12/1 21:15:00Z", 0),
        ("Tue, 1 Dec 2026 21:15:00 GMT", 0),
        ("01/Dec/2026:21:15:00 -0800", -8),
        ("December 1, 2026 9:15 pm UTC", 0),
    ],
)
def test_a_time_is_read_in_each_form_that_has_one_meaning(text, hours):
    assert parse_time(text) == datetime(2026, 12, 1, 21, 15, tzinfo=UTC) - timedelta(hours=hours)


def test_no_zone_and_no_date_is_guessed():
    assert parse_time("1 Dec 2026 12:15:00 AM").isoformat() == "2026-12-01T00:15:00"
    unclear = ["01/12/2026 09:15Z", "2026-12-01 09:15 CST", "2026-12-01 09:15 GMT+1", "1 Foo 2026"]
    assert list(map(parse_time, unclear)) == [None] * 4


def test_a_feature_of_numbers_takes_booleans(lone):
    lone.put()
    for key, value in enumerate((1, True)):
        assert lone.predictions(ids=[key], y_pred=[1], records=[{"vip": value}])["n"] == 1
