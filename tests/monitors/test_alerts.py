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
    assert opened == "06-11" and closed > "06-14"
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


def test_waiting_truth_is_counted_and_matched_when_its_day_opens(lone):
    lone.put(open_days=5)
    lone.truth(**lone.day(20, n=4, labelled=False))
    lone.compact()
    assert (lone.alerts()["unmatched_truth"], codes(lone.alerts())) == (4, {"unmatched_truth"})
    lone.put(open_days=30)
    assert (lone.alerts()["unmatched_truth"], lone.windows()[0]["n_labelled"]) == (0, 4)
