"""Any stream of batches gives the windows that `/metrics` gives on the rows joined by hand."""

from datetime import datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scorefold.storage import schema
from scorefold.tables.monitors.rows import micros
from scorefold.workflows.monitors.history import FOREVER, History
from tests.monitors.by_hand import ByHand
from tests.monitors.driver import NOON, Driver

OPEN_DAYS = 4
LABELS = {"y_score": [0, 1], "y_pred": ["a", "b", "c"], "y_proba": [3, 1, 2]}
SHARES = [[0.5, 0.25, 0.25], [0.1, 0.7, 0.2], [0.0, 0.4, 0.6], [0.3, 0.3, 0.4]]
IDS = st.integers(0, 5).flatmap(lambda n: st.sampled_from([n, str(n)]))
# Some are at the very edge of a day, and some in days that are closed.
AGES = st.sampled_from([0, 1, 12, 12.25, 17.5, 30, 108, 108.01, 150, 2_300, 120_000])


def streams(output):
    label = st.sampled_from(LABELS[output])
    outputs = {
        "y_score": st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0]),
        "y_pred": label,
        "y_proba": st.sampled_from(SHARES),
    }
    truth, region = st.none() | label, st.sampled_from(["north", "south", None])
    rows = st.lists(st.tuples(IDS, AGES, outputs[output], truth, region), min_size=1, max_size=8)
    versions, is_timed = st.sampled_from([None, "1", "2"]), st.sampled_from([True, True, False])
    truths = st.lists(st.tuples(IDS, AGES, truth), min_size=1, max_size=8)
    steps = [
        *[st.tuples(st.just("predictions"), st.tuples(rows, versions, is_timed))] * 3,
        *[st.tuples(st.just("truth"), st.tuples(truths, st.booleans()))] * 2,
        st.tuples(st.just("erase"), st.lists(IDS, min_size=1, max_size=2)),
        st.tuples(st.just("repeat"), st.integers(0, 20)),
        st.tuples(st.sampled_from(["compact", "compact", "read", "wait"]), st.just(None)),
    ]
    return st.tuples(st.just(output), st.lists(st.one_of(*steps), min_size=8, max_size=20))


def send(monitor, oracle, output, kind, content):
    labels = LABELS[output]
    if kind != "erase":
        rows, *version, is_timed = content
        ids, ages, *columns = map(list, zip(*rows, strict=True))
        times = [NOON - timedelta(hours=age) if is_timed else None for age in ages]
        sent = {"ids": ids, "times": [time.isoformat() for time in times] if is_timed else None}
        truths = columns[kind == "predictions"]
        places = [None if truth is None else labels.index(truth) for truth in truths]
    if kind == "predictions":
        values, _, regions = columns
        sent |= {output: values, "slices": {"region": regions}, "model_version": version[0]}
        monitor.predictions(**sent, y_true=truths)
        oracle.predict(zip(map(str, ids), times, values, places, regions, strict=True), *version)
    elif kind == "truth":
        monitor.truth(**sent, y_true=truths)
        oracle.label(zip(map(str, ids), times, places, strict=True))
    else:
        monitor.erase(*content)
        for key in content:
            oracle.erase(str(key))


def check_scores(monitor, output, found, rows):
    known = [row for row in rows if row["truth"] >= 0]
    assert (found["n"], found["n_labelled"]) == (len(rows), len(known))
    if not known:
        assert set(found["scores"].values()) <= {None} and not found["intervals"]
        return
    y_true = [LABELS[output][row["truth"]] for row in known]
    sent = {"y_true": y_true, output: [row["value"] for row in known]}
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


def feed(context, stream, **fields):
    output, steps = stream
    monitor, sent = Driver(context), []
    oracle = ByHand(monitor, OPEN_DAYS)
    monitor.put(LABELS[output], **fields, open_days=OPEN_DAYS)
    for kind, content in steps:
        if kind == "wait":
            monitor.wait(hours=47)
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
    return monitor, oracle


def run_stream(context, stream, window, zone):
    output = stream[0]
    monitor, oracle = feed(context, stream, window=window, time_zone=zone)
    check(monitor, oracle, output, window, zone)
    before = monitor.windows()
    monitor.compact()
    assert monitor.stored_ids() == {row["id"] for row in oracle.rows} | {
        k for k, _ in oracle.waiting
    }
    # A definition that changes the windows and changes back leaves no answer that was kept.
    monitor.put(LABELS[output], window=window, time_zone="Asia/Tokyo", open_days=OPEN_DAYS)
    monitor.put(LABELS[output], window=window, time_zone=zone, open_days=OPEN_DAYS)
    assert monitor.windows() == before
    context.monitors.delete(monitor.name)


ANY = {
    "stream": st.sampled_from(list(LABELS)).flatmap(streams),
    "window": st.sampled_from(["day", "hour", "week", "month"]),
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


@pytest.mark.parametrize("examples", [25, pytest.param(200, marks=pytest.mark.slow)])
def test_each_row_has_the_truth_that_the_rule_for_ids_gives_it(lone, examples):
    """Nothing is scored here, so many more streams can be tried."""

    @settings(max_examples=examples, suppress_health_check=SHARED)
    @given(ANY["stream"])
    def check_rows(stream):
        output, steps = stream
        monitor, oracle = feed(lone.context, (output, [s for s in steps if s[0] != "read"]))
        with lone.context.monitors.snapshot(monitor.name) as snapshot:
            history = History(snapshot)
            rows = history.rows(0, FOREVER).fill_null(-1).to_dicts()
            unmatched = history.unmatched_truth
        lone.context.monitors.delete(monitor.name)
        # No worker runs the erasures' jobs, which would fill the queue.
        with lone.context.database.writing() as connection:
            connection.execute(schema.jobs.delete())
        assert unmatched == len(oracle.waiting)
        expected = [row for day in oracle.windows("day", "UTC").values() for row in day]
        assert [(r["id"], r["time"], r["truth"]) for r in rows] == [
            (r["id"], micros(r["time"]), r["truth"]) for r in expected
        ]

    check_rows()
