"""Bounds, drift and estimates that follow windows, and truth that comes unevenly."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import f1_score

from tests.monitors.driver import ago, codes

F1 = [{"metric": "f1"}]


def day(random, level, n=300):
    """A calibrated model, on a day whose log-odds are about `level`."""
    scores = expit(random.normal(level, 1, n))
    return {"y_score": scores.tolist(), "y_true": (1 * (random.random(n) < scores)).tolist()}


def send(monitor, age, rows, **more):
    n = len(rows["y_score"])
    monitor.predictions(ids=[f"{age}-{i}" for i in range(n)], times=[ago(age)] * n, **rows, **more)


def period(first, last):
    return {"start": ago(first, hours=1), "end": ago(last, hours=-1)}


def test_days_like_the_references_own_neither_alert_nor_drift(lone):
    random = np.random.default_rng(0)
    days = {age: day(random, (-2, -2, -1, 1)[age % 4]) for age in range(60, 0, -1)}
    lone.put()
    for age, rows in days.items():
        send(lone, age, rows)
    lone.put(reference=period(60, 41), alerts=F1)
    usual = [(days[age]["y_true"], np.round(days[age]["y_score"])) for age in range(60, 40, -1)]
    each, pooled = [f1_score(*rows) for rows in usual], f1_score(*np.hstack(usual))
    alert = lone.alert()
    assert alert["bound"] == pytest.approx(np.mean(each) - np.std(each, ddof=1) / 20**0.5)
    assert alert["bound"] < pooled - 0.15 and alert["episodes"] == []

    send(lone, 0, day(random, 3))
    *later, moved = ([d for d in w["drift"] if d["column"] == "y_score"] for w in lone.windows())
    assert sum(d["distance"] > d["margin"] + 0.1 for (d,) in later) >= 15
    assert sum(d["drifted"] for (d,) in later) <= 4 and moved[0]["drifted"]


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ([0.1, 0.2, 0.3], np.float32([0.1, 0.2, 0.3]).tolist()),
        ([True, False, True], [1, 0, 1]),
        ([1, 0, 1], [True, False, True]),
        ([True, False, True], [1.0, 0.0, 1.0]),
    ],
)
def test_drift_does_not_depend_on_a_values_type(lone, first, then):
    rows = day(np.random.default_rng(0), 0)
    lone.put()
    send(lone, 9, rows, records=[{"x": value} for value in first * 100])
    lone.put(reference=period(9, 9))
    send(lone, 2, rows, records=[{"x": value} for value in then * 100])
    assert [d["distance"] for d in lone.windows()[-1]["drift"] if d["column"] == "x"] == [0]


def test_an_estimate_follows_truth_that_comes_for_earlier_windows(lone):
    random = np.random.default_rng(1)
    lone.put()
    for age in range(30, 18, -1):
        send(lone, age, day(random, 0))
    lone.put(reference=period(30, 19))
    # The same scores now mean much less.
    later = {age: day(random, -2) for age in range(18, 0, -1)}
    later = {
        age: rows | {"y_score": expit(logit(rows["y_score"]) + 2).tolist()}
        for age, rows in later.items()
    }
    for age, rows in later.items():
        send(lone, age, {"y_score": rows["y_score"]})
    blind = lone.windows(start=ago(1))[0]["estimate"]["precision"]
    for age in range(18, 2, -1):
        lone.truth(ids=[f"{age}-{i}" for i in range(300)], y_true=later[age]["y_true"])
    found = lone.windows(start=ago(1))[0]["estimate"]["precision"]
    final = np.mean(later[1]["y_true"], where=np.array(later[1]["y_score"]) >= 0.5)
    assert blind["value"] > final + 0.3 and blind["low"] is None
    assert abs(found["value"] - final) < 0.1 and found["low"] < final < found["high"]


@pytest.mark.parametrize(
    ("is_known", "is_fair"),
    [
        (lambda true, has_come: has_come, True),
        (lambda true, has_come: true & has_come, False),
        (lambda true, has_come: ~true | has_come, False),
    ],
)
def test_scores_of_labels_that_come_sooner_for_one_class_are_null(lone, is_known, is_fair):
    random, finals = np.random.default_rng(2), []
    lone.put()
    send(lone, 20, day(random, -1, 3000))
    lone.put(reference=period(20, 20), alerts=[{"metric": "accuracy"}])
    for age in range(8, 0, -1):
        rows = day(random, -1, 600)
        true = np.array(rows["y_true"]) == 1
        finals.append(np.mean(np.round(rows["y_score"]) == true))
        known = is_known(true, random.uniform(0, 10, 600) < age)
        rows["y_true"] = np.where(known, rows["y_true"], None).tolist()
        send(lone, age, rows, slices={"shop": ["a", "b", "c"] * 200})
    for window, final in zip(lone.windows(start=ago(8)), finals, strict=True):
        assert window["judged"] is is_fair
        assert window["estimate"]["accuracy"]["value"] == pytest.approx(final, abs=0.1)
        for part in (window, *window["slices"]):
            assert ("uneven_truth" in codes(part)) is not is_fair
            assert (part["scores"]["accuracy"] is not None) is is_fair
            assert (part["intervals"]["accuracy"]["low"] is not None) is is_fair
    alert = lone.alert()
    assert (alert["status"], alert["episodes"]) == ("passed" if is_fair else "inconclusive", [])


@pytest.mark.parametrize("order", ["time", "random", "class", "mistakes last"])
def test_runs_of_a_reference_without_times_stand_for_windows_only_if_they_are_alike(lone, order):
    random = np.random.default_rng(3)
    days = [day(random, (-2, 1)[index % 2], 150) for index in range(24)]
    scores, true = (np.hstack([each[name] for each in days[:16]]) for name in ("y_score", "y_true"))
    keys = {"time": 0 * true, "random": random.random(len(true)), "class": true}
    places = np.argsort(keys.get(order, scores.round() != true), kind="stable")
    lone.put()
    rows = {"y_score": scores[places].tolist(), "y_true": true[places].tolist()}
    lone.predictions(ids=[f"{i:04}" for i in range(len(true))], times=[ago(20)] * len(true), **rows)
    for age, rows in enumerate(days[16:], 1):
        send(lone, age, rows)
    lone.put(reference=period(20, 20), alerts=F1)
    below_pooled = f1_score(true, scores.round()) - lone.alert()["bound"]
    assert below_pooled > 0.15 if order == "time" else 0 < below_pooled < 0.04
