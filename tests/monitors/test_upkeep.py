"""Compaction, expiry and refreshes, with others at work meanwhile."""

import pytest

from scorefold.errors import ConflictError, NotFoundError
from scorefold.storage import schema
from scorefold.storage.leases import Leases
from scorefold.storage.monitors import store
from scorefold.storage.monitors.rewriting import Compaction
from scorefold.storage.monitors.schedule import queue_refreshes
from scorefold.storage.monitors.snapshot import Snapshot
from scorefold.storage.monitors.sweeping import purge_deleted
from scorefold.workflows.monitors import upkeep
from scorefold.workflows.monitors.history import History
from tests.monitors.driver import ago
from tests.monitors.test_feeding import refusal

RECALL = {"metric": "recall", "min": 0.8}


class KilledError(Exception):
    pass


def die(*_arguments, **_options):
    raise KilledError


def before_first_swap(monkeypatch, action):
    swap = Compaction.swap

    def interrupted(*arguments, **options):
        monkeypatch.setattr(Compaction, "swap", swap)
        action()
        swap(*arguments, **options)

    monkeypatch.setattr(Compaction, "swap", interrupted)


def counts(monitor):
    return [(w["n"], w["n_labelled"]) for w in monitor.windows()]


def test_a_batch_that_comes_during_a_compaction_is_kept(monitor, monkeypatch):
    monitor.put()
    rows = monitor.day(1, n=4, labelled=False)
    before_first_swap(monkeypatch, lambda: monitor.truth(**rows))
    monitor.compact()
    assert (monitor.record().pending_batches, counts(monitor)) == (1, [(4, 4)])


def test_a_compaction_that_is_overtaken_does_not_bring_an_erased_id_back(monitor, monkeypatch):
    monitor.put()
    monitor.day(1, n=4)
    # It would wait for the snapshot of the compaction that it interrupts.
    monkeypatch.setattr(monitor.context.database, "drop_deleted_bytes", lambda: None)
    before_first_swap(monkeypatch, lambda: (monitor.erase("1-0"), monitor.compact()))
    monitor.compact()
    assert (monitor.stored_ids(), counts(monitor)) == ({"1-1", "1-2", "1-3"}, [(3, 3)])


def test_what_a_compaction_left_when_it_died_is_removed(monitor, monkeypatch):
    monitor.put()
    monitor.day(1, n=2)
    before_first_swap(monkeypatch, die)
    with pytest.raises(KilledError):
        monitor.compact()
    assert counts(monitor) == [(2, 2)]
    monitor.erase("1-0")
    monitor.keep_up()
    assert monitor.stored_ids() == {"1-1"}


def test_a_read_sees_one_moment_though_a_compaction_ends_in_the_middle(monitor):
    monitor.put()
    monitor.day(1, n=4)
    with monitor.context.monitors.snapshot(monitor.name) as snapshot:
        monitor.day(1, n=6)
        monitor.compact()
        assert History(snapshot).rows(0, 2**62).height == 4


def test_an_erased_id_is_in_no_byte_of_sqlites_files(lone):
    lone.put()
    secret, folder = "a-person@example.org", lone.context.settings.data_dir

    def is_on_disk():
        return any(secret.encode() in file.read_bytes() for file in folder.glob("scorefold.db*"))

    lone.predictions(ids=[secret, "other"], y_pred=[0, 1], times=[ago(200)] * 2)
    lone.compact()
    assert is_on_disk()
    lone.erase(secret)
    assert counts(lone) == [(1, 0)]
    lone.keep_up()
    assert not is_on_disk()


def test_days_before_a_truths_prediction_are_not_read(lone, monkeypatch):
    lone.put()
    for day in (1, 2, 50):
        lone.day(day, n=2, labelled=False)
    lone.compact()
    read, of_day = [], Snapshot._of_day
    monkeypatch.setattr(
        Snapshot, "_of_day", lambda s, d, c: read.append((d, c.name)) or of_day(s, d, c)
    )
    lone.truth(ids=["1-0"], y_true=[1])
    lone.compact()
    yesterday = max(day for day, _ in read)
    assert set(read) == {(yesterday, "hashes"), (yesterday, "content")}


@pytest.mark.parametrize(("window", "zone"), [("day", "America/New_York"), ("week", "UTC")])
def test_expired_windows_and_their_alerts_stay_as_they_were(monitor, window, zone):
    fields = {"window": window, "time_zone": zone, "retention_days": 20}
    monitor.put(**fields, alerts=[RECALL])
    for day in (19, 18, 10, 1):
        monitor.day(day, recall=0 if day > 10 else 1, slices={"shop": [day] * 400})
    monitor.wait(days=12)
    windows, alerts = monitor.windows(), monitor.alerts()
    assert alerts["alerts"][0]["episodes"]
    monitor.keep_up()
    assert {each.partition("-")[0] for each in monitor.stored_ids()} == {"1"}
    assert (monitor.windows(), monitor.alerts()) == (windows, alerts)
    monitor.put(
        **fields | {"retention_days": 90}, alerts=[{"metric": "fnr", "max": 0.2, "slice": "shop"}]
    )
    assert monitor.alert()["episodes"][0]["value"] in (18, 19)
    assert refusal(monitor.day, days_ago=19).code == "out_of_range"
    assert isinstance(refusal(monitor.put, **fields, threshold=0.3), ConflictError)


def test_truth_that_never_finds_its_prediction_lapses(lone):
    lone.put(open_days=3)
    lone.truth(ids=["lost"], y_true=[1])
    assert lone.keep_up()["unmatched_truth"] == 1
    lone.wait(days=4)
    assert (lone.keep_up()["unmatched_truth"], lone.stored_ids()) == (0, set())


def test_a_state_is_refreshed_when_rows_or_time_change_it_and_only_then(monitor):
    context = monitor.context
    leases = Leases(context.database, context.settings)

    def refreshed():
        queue_refreshes(context.database)
        queue_refreshes(context.database)
        assert leases.claim() is None and context.jobs.page(None, None, 9)[0] == []
        if (lease := leases.claim(upkeep=True)) is None:
            return None
        assert leases.claim(upkeep=True) is None
        upkeep.keep_up(monitor.name, context.but(commit=lambda write: leases.succeed(lease, write)))
        return monitor.state()["status"]

    monitor.put(alerts=[RECALL], truth_delay_hours=1)
    assert refreshed() == "inconclusive"
    monitor.day(1)
    monitor.compact()
    assert refreshed() is None
    monitor.wait(seconds=40)
    assert monitor.state()["stale_seconds"] == 40
    assert refreshed() == "passed"
    assert (monitor.state()["scores"]["recall"], monitor.state()["stale_seconds"]) == (0.9, 0)
    monitor.wait(hours=11)
    assert refreshed() is None
    monitor.wait(hours=1)
    assert refreshed() == "passed"
    monitor.wait(hours=1)
    assert refreshed() == "inconclusive"


def test_a_deletion_that_was_cut_short_frees_the_name_and_is_finished(monitor, monkeypatch):
    monitor.put()
    monitor.day(1, n=2)
    monitor.compact()
    monkeypatch.setattr(store, "purge", die)
    with pytest.raises(KilledError):
        monitor.context.monitors.delete(monitor.name)
    assert isinstance(refusal(monitor.windows), NotFoundError)
    monitor.put()
    assert monitor.windows() == []
    purge_deleted(monitor.context.database)
    assert (monitor.count(schema.monitor_parts), monitor.count(schema.monitors)) == (0, 1)
