import pytest

from scorefold.storage import schema
from tests.monitors.driver import Driver

RECALL = {"metric": "recall", "min": 0.8}


def watching(hooks, rule=RECALL, **more):
    monitor = Driver(hooks.context, "churn")
    hooks.add("alert.opened", "alert.closed", **more)
    monitor.put(alerts=[rule])
    return monitor


def told(hooks, monitor):
    monitor.keep_up()
    return [{"type": each.json()["type"], **each.json()["data"]} for each in hooks.send()]


def test_an_alert_is_told_once_as_it_opens_and_once_as_it_closes(hooks):
    monitor, events = watching(hooks), []
    for day, recall in enumerate([*[0.95] * 8, 0.3, 0.3, *[1] * 5]):
        monitor.day(-day, recall=recall)
        monitor.wait(days=1)
        events += told(hooks, monitor)
    (episode,) = monitor.alert()["episodes"]
    assert [(e["type"], e["start"], e["end"], e["ended"], e["score"]) for e in events] == [
        ("alert.opened", episode["start"], None, None, 0.3),
        ("alert.closed", episode["start"], episode["end"], "recovered", 1),
    ]
    assert (events[0]["min"], events[0]["url"]) == (0.8, "/ui/monitors/churn")


def test_time_alone_opens_it_when_its_window_ends(lone):
    monitor = watching(lone)
    monitor.day(0, recall=0.2)
    assert told(lone, monitor) == []
    monitor.wait(hours=12)
    assert [each["type"] for each in told(lone, monitor)] == ["alert.opened"]


@pytest.mark.parametrize("bad", [{9}, {9, 3, 2, 1}])
def test_history_sent_day_by_day_tells_only_of_what_is_open_now(lone, bad):
    monitor, events = watching(lone), []
    for day in range(10, 0, -1):
        monitor.day(day, recall=0 if day in bad else 1)
        events += told(lone, monitor)
    episodes = monitor.alert()["episodes"]
    assert len(episodes) == 1 + (1 in bad)
    assert [each["start"] for each in events] == [each["start"] for each in episodes[1:]]


def test_truth_that_comes_late_is_news_and_so_is_its_correction(lone):
    monitor = watching(lone)
    rows = monitor.day(0, recall=0, labelled=False)
    monitor.wait(days=5)
    monitor.truth(**rows)
    assert [each["type"] for each in told(lone, monitor)] == ["alert.opened"]
    monitor.truth(ids=rows["ids"], y_true=[1 - each for each in rows["y_true"]])
    assert [each["ended"] for each in told(lone, monitor)] == ["withdrawn"]


def test_a_new_definition_repeats_nothing_and_withdraws_what_it_drops(lone):
    monitor = watching(lone)
    monitor.day(1, recall=0.2)
    assert len(told(lone, monitor)) == 1
    monitor.put(alerts=[{"metric": "fpr", "max": 0.99}, RECALL])
    assert told(lone, monitor) == []
    monitor.put()
    assert [(e["metric"], e["ended"]) for e in told(lone, monitor)] == [("recall", "withdrawn")]


def test_each_value_of_a_slice_has_its_own_alert_and_is_not_kept(lone):
    monitor = watching(lone, RECALL | {"slice": "shop"}, format="slack")
    for shop, recall in (("<!here>", 0.2), ("good", 1), ("worse", 0.1)):
        monitor.day(1, recall=recall, tag=shop, slices={"shop": [shop] * 400})
    monitor.keep_up()
    assert [each.json()["text"] for each in lone.send()] == [
        f"Alert opened on churn: recall for shop = {shop}, in the window from 2026-06-16 00:00 UTC."
        f"\nIt was {score} in the last window judged, and should be at least 0.800."
        for shop, score in (("&lt;!here&gt;", "0.200"), ("worse", "0.100"))
    ]
    with lone.context.database.reading() as connection:
        assert "worse" not in str(connection.execute(schema.monitor_announcements.select()).all())
