import pytest

from tests.monitors.driver import ago, codes

RECALL = {"metric": "recall", "min": 0.8}


def days(episodes):
    return [(each["start"][5:10], each["end"] and each["end"][5:10]) for each in episodes]


def test_a_drop_opens_an_alert_that_takes_good_windows_to_close(lone):
    lone.put(alerts=[RECALL])
    for day in range(16, 0, -1):
        lone.day(day, recall=0.3 if day in (6, 5) else 0.95)
    assert lone.alert(end=ago(7))["evidence"] == 0
    during = lone.alerts(end=ago(5))
    assert not during["passed"] and days(during["alerts"][0]["episodes"]) == [("06-11", None)]
    after = lone.alert()
    assert (after["status"], after["bound"]) == ("passed", 0.8)
    ((opened, closed),) = days(after["episodes"])
    assert opened == "06-11" and closed > "06-14" and after["episodes"][0]["ended"] == "recovered"
    assert lone.alert(start=ago(0))["episodes"] == []


def test_a_dip_within_chance_opens_nothing(lone):
    lone.put(alerts=[RECALL])
    for day in range(12, 0, -1):
        lone.day(day, recall=0.76 if day == 1 else 0.85)
    alert = lone.alert()
    assert alert["status"] == "passed" and 0 < alert["evidence"] < 1


def test_corrected_truth_takes_an_episode_back(lone):
    lone.put(alerts=[RECALL])
    rows = lone.day(1, recall=0)
    assert lone.alert()["status"] == "failed"
    lone.truth(ids=rows["ids"], y_true=[1 - each for each in rows["y_true"]])
    assert (lone.alert()["status"], lone.alert()["episodes"]) == ("passed", [])


def test_either_bound_of_two_can_open_it(lone):
    lone.put(alerts=[{"metric": "recall", "min": 0.2, "max": 0.4}, {"metric": "fnr", "max": 0.5}])
    lone.day(1, recall=0.95)
    assert [(a["status"], a["bound"]) for a in lone.alerts()["alerts"]] == [
        ("failed", 0.4),
        ("passed", 0.5),
    ]


def test_silence_is_not_health(lone):
    lone.put(alerts=[RECALL, {"metric": "roc_auc", "min": 0.5}, RECALL | {"slice": "typo"}])

    def reasons():
        return [
            each["reason"] and each["reason"].split(", ", 2)[2] for each in lone.alerts()["alerts"]
        ]

    assert reasons()[0] == "has no rows."
    rows = lone.day(1, labelled=False)
    assert reasons()[0] == "has no truth."
    lone.truth(**rows)
    assert reasons() == [
        None,
        "lacks the scores or probabilities that roc_auc needs.",
        'has no rows sliced by "typo".',
    ]
    lone.wait(days=1)
    assert reasons()[0] == "has no rows." and not lone.alerts()["passed"]


def test_truth_for_the_flagged_rows_alone_judges_only_precision(lone):
    lone.put(alerts=[RECALL, {"metric": "precision", "min": 0.8}])
    rows = lone.day(1, recall=1, labelled=False)
    lone.truth(ids=rows["ids"][1::2], y_true=rows["y_true"][1::2])
    assert [each["status"] for each in lone.alerts()["alerts"]] == ["inconclusive", "passed"]
    (window,) = lone.windows()
    assert not window["judged"] and "uneven_truth" in codes(window)


def test_each_slice_is_held_to_its_own_reference(lone):
    def send(day, **recalls):
        for region, recall in recalls.items():
            lone.day(day, recall, n=2_000, tag=region, slices={"region": [region] * 2_000})

    lone.put()
    send(3, easy=0.99, hard=0.6)
    alerts = [{"metric": "recall", "slice": "region"}]
    lone.put(reference={"start": ago(4), "end": ago(2)}, alerts=alerts)
    send(2, easy=0.99, hard=0.6)
    send(1, easy=0.7, hard=0.6, new=0.9)
    answer = lone.alerts()
    (alert,) = answer["alerts"]
    assert (alert["status"], alert["not_passed"]) == ("failed", ["easy"]) and alert["bound"] > 0.97
    assert [each["value"] for each in alert["episodes"]] == ["easy"]
    assert '"new"' in answer["warnings"][0]["message"]


def test_a_model_version_that_was_replaced_is_let_go(lone):
    lone.put(alerts=[RECALL | {"slice": "model_version"}])
    lone.day(10, model_version="1")
    lone.day(9, recall=0, model_version="2")
    for day in range(8, 0, -1):
        lone.day(day, model_version="3")
    assert lone.alert(end=ago(8))["not_passed"] == ["2"]
    alert = lone.alert()
    assert (alert["status"], days(alert["episodes"])) == ("passed", [("06-08", "06-09")])
    assert alert["episodes"][0]["ended"] == "replaced"


@pytest.mark.parametrize("n", [60, 400])
def test_three_windows_wholly_past_a_stated_bound_open_a_new_monitors_alert(lone, n):
    lone.put(alerts=[RECALL])
    for day, recall in ((3, 0.53), (2, 0.36), (1, 0.42)):
        lone.day(day, recall, n=n)
    assert "passed" not in [lone.alert(end=ago(day))["status"] for day in (3, 2)]
    assert lone.alert()["status"] == "failed"


def test_a_noisy_history_excuses_no_window_that_is_wholly_past_a_stated_bound(lone):
    lone.put(alerts=[RECALL])
    for day in range(15, 0, -1):
        lone.day(day, 0.7 if day <= 3 else 0.78 + 0.2 * (day % 2 == 0))
    statuses = [lone.alert(end=ago(day))["status"] for day in (4, 3, 2, 1)]
    assert statuses == ["passed", "inconclusive", "inconclusive", "failed"]
    assert "whole interval past 0.8" in lone.alert(end=ago(3))["reason"]


def test_a_failed_slice_that_stops_has_not_recovered(lone):
    def send(day, region, **more):
        lone.day(day, tag=region, n=100, slices={"region": [region] * 100}, **more)

    lone.put(alerts=[RECALL | {"slice": "region"}], open_days=30)
    send(12, "south", recall=0)
    send(12, "east", labelled=False)
    for day in range(12, 0, -1):
        send(day, "north", recall=0.95)
    during, after = lone.alert(end=ago(12)), lone.alert()
    assert (during["failed"], during["inconclusive"]) == (["south"], ["east"])
    assert (after["status"], after["failed"]) == ("inconclusive", [])
    assert after["inconclusive"] == ["south"] and "rows stopped" in after["reason"]
    assert [each["ended"] for each in after["episodes"]] == ["no_rows"]
    lone.wait(days=30)
    send(-29, "north", recall=0.95)
    assert lone.alert()["status"] == "passed"


def test_an_alert_names_a_score_that_is_computed_on_request(lone):
    lone.put(alerts=[{"metric": "selection_rate", "min": 0.15}], extra_scores=["recall@top=50%"])
    lone.day(1, recall=0.95)
    assert lone.alert()["status"] == "passed"
    lone.put(alerts=[{"metric": "selection_rate", "max": 0.01}])
    assert lone.alert()["status"] == "failed"
