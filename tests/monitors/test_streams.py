"""Any stream of batches gives the windows that `/metrics` gives on the rows joined by hand."""

from collections import defaultdict
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.monitors.driver import NOON, Driver

OPEN_DAYS = 4
LABELS = {"y_score": [0, 1], "y_pred": ["a", "b", "c"], "y_proba": [3, 1, 2]}
SHARES = [[0.5, 0.25, 0.25], [0.1, 0.7, 0.2], [0.0, 0.4, 0.6], [0.3, 0.3, 0.4]]
IDS = st.integers(0, 11).flatmap(lambda n: st.sampled_from([n, str(n)]))
# Some are at the very edge of a day, and some in days that are closed.
AGES = st.sampled_from([0, 1, 12, 12.25, 17.5, 30, 60, 100, 108, 108.01, 150])


def streams(output):
    label = st.sampled_from(LABELS[output])
    outputs = {
        "y_score": st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0]),
        "y_pred": label,
        "y_proba": st.sampled_from(SHARES),
    }
    truth, region = st.none() | label, st.sampled_from(["north", "south", None])
    rows = st.lists(st.tuples(IDS, AGES, outputs[output], truth, region), min_size=1, max_size=8)
    steps = [
        *[st.tuples(st.just("predictions"), st.tuples(rows, st.sampled_from([None, "1", "2"])))]
        * 3,
        *[st.tuples(st.just("truth"), st.lists(st.tuples(IDS, truth), min_size=1, max_size=8))] * 2,
        st.tuples(st.just("erase"), st.lists(IDS, min_size=1, max_size=2)),
        st.tuples(st.just("repeat"), st.integers(0, 20)),
        st.tuples(st.sampled_from(["compact", "compact", "read", "wait"]), st.just(None)),
    ]
    return st.tuples(st.just(output), st.lists(st.one_of(*steps), min_size=8, max_size=20))


class ByHand:
    """One row at a time, in dictionaries."""

    def __init__(self, monitor):
        self.monitor, self.rows, self.waiting = monitor, [], {}

    def is_open(self, time):
        return (self.monitor.now.date() - time.date()).days <= OPEN_DAYS

    def lapse(self):
        self.waiting = {k: (came, y) for k, (came, y) in self.waiting.items() if self.is_open(came)}

    def predict(self, key, time, truth, **fields):
        def is_replaced(row):
            both_open = self.is_open(row["time"]) and self.is_open(time)
            return row["id"] == key and (both_open or row["time"].date() == time.date())

        known = next((row["truth"] for row in self.rows if is_replaced(row)), None)
        if self.is_open(time) and key in self.waiting:
            known = self.waiting.pop(key)[1]
        self.rows = [row for row in self.rows if not is_replaced(row)]
        self.rows.append(
            {"id": key, "time": time, "truth": known if truth is None else truth, **fields}
        )

    def label(self, key, truth):
        row = next((r for r in self.rows if r["id"] == key and self.is_open(r["time"])), None)
        if row is not None:
            row["truth"] = truth
        elif truth is None:
            self.waiting.pop(key, None)
        else:
            self.waiting[key] = (self.monitor.now, truth)

    def erase(self, key):
        self.rows = [row for row in self.rows if row["id"] != key]
        self.waiting.pop(key, None)

    def windows(self, window, zone):
        found = defaultdict(list)
        for row in sorted(self.rows, key=lambda row: (row["time"], row["id"])):
            start = row["time"].astimezone(ZoneInfo(zone)).replace(minute=0, second=0)
            if window != "hour":
                back = start.weekday() if window == "week" else 0
                start = start.replace(hour=0) - timedelta(days=back)
            found[start].append(row)
        return found


def send(monitor, oracle, output, kind, content):
    if kind == "predictions":
        rows, version = content
        times = [NOON - timedelta(hours=row[1]) for row in rows]
        ids, _, values, truths, regions = map(list, zip(*rows, strict=True))
        monitor.predictions(
            ids=ids,
            times=[time.isoformat() for time in times],
            y_true=truths,
            slices={"region": regions},
            model_version=version,
            **{output: values},
        )
        for key, time, value, truth, region in zip(
            ids, times, values, truths, regions, strict=True
        ):
            oracle.predict(str(key), time, truth, value=value, region=region, model_version=version)
    elif kind == "truth":
        monitor.truth(ids=[key for key, _ in content], y_true=[truth for _, truth in content])
        for key, truth in content:
            oracle.label(str(key), truth)
    else:
        monitor.erase(*content)
        for key in content:
            oracle.erase(str(key))


def check_scores(monitor, output, found, rows):
    known = [row for row in rows if row["truth"] is not None]
    assert (found["n"], found["n_labelled"]) == (len(rows), len(known))
    if not known:
        assert found["scores"] == found["intervals"] == {}
        return
    sent = {"y_true": [row["truth"] for row in known], output: [row["value"] for row in known]}
    expected = monitor.metrics(**sent, labels=LABELS[output], confidence={})
    assert found["scores"] == pytest.approx(expected["scores"], abs=1e-12)
    assert found["intervals"] == expected["intervals"]


def check(monitor, oracle, output, window, zone):
    found, expected = monitor.windows(), oracle.windows(window, zone)
    assert [datetime.fromisoformat(each["start"]) for each in found] == list(expected)
    for each, rows in zip(found, expected.values(), strict=True):
        check_scores(monitor, output, each, rows)
        slices = {(part["name"], part["value"]): part for part in each["slices"]}
        for name in ("model_version", "region"):
            values = {row[name] for row in rows}
            for value in values if values != {None} else ():
                own = [row for row in rows if row[name] == value]
                check_scores(monitor, output, slices.pop((name, value)), own)
        assert not slices
    assert monitor.alerts()["unmatched_truth"] == len(oracle.waiting)


def run_stream(context, stream, window, zone):
    output, steps = stream
    monitor, sent = Driver(context), []
    oracle = ByHand(monitor)
    monitor.put(LABELS[output], window=window, time_zone=zone, open_days=OPEN_DAYS)
    for kind, content in steps:
        if kind == "wait":
            monitor.wait(days=2)
            oracle.lapse()
        elif kind == "compact":
            monitor.compact()
        elif kind == "read":
            monitor.windows()
        elif kind != "repeat":
            sent.append((kind, content))
            send(monitor, oracle, output, kind, content)
        elif sent:
            send(monitor, oracle, output, *sent[content % len(sent)])
    check(monitor, oracle, output, window, zone)
    before = monitor.windows()
    monitor.compact()
    assert monitor.stored_ids() == {row["id"] for row in oracle.rows} | oracle.waiting.keys()
    # A definition that changes the windows and changes back leaves no answer that was kept.
    monitor.put(LABELS[output], window=window, time_zone="Asia/Tokyo", open_days=OPEN_DAYS)
    monitor.put(LABELS[output], window=window, time_zone=zone, open_days=OPEN_DAYS)
    assert monitor.windows() == before
    context.monitors.delete(monitor.name)


ANY = {
    "stream": st.sampled_from(list(LABELS)).flatmap(streams),
    "window": st.sampled_from(["day", "hour", "week"]),
    "zone": st.sampled_from(["UTC", "Asia/Kathmandu", "America/Los_Angeles"]),
}
SHARED = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]


@settings(max_examples=6, suppress_health_check=SHARED)
@given(**ANY)
def test_every_window_equals_metrics_on_the_joined_rows(context, stream, window, zone):
    run_stream(context, stream, window, zone)


@pytest.mark.slow
@settings(max_examples=50, suppress_health_check=SHARED)
@given(**ANY)
def test_so_it_does_for_many_more_streams(context, stream, window, zone):
    run_stream(context, stream, window, zone)
