"""Two replicas that feed and compact one monitor, killed in turn."""

import sys
from collections import Counter
from itertools import cycle

import psutil

from benchmarks.faults.monitors import audit
from benchmarks.faults.monitors.aiming import Aim, processes_of, signal_all
from benchmarks.faults.monitors.stores import InPostgres, InSqlite, Store
from benchmarks.faults.monitors.writers import PATH, Record, Writers
from benchmarks.faults.trial import Row, Trial, ask, check_sqlite, job_once, wait_for
from tests.server import Server

_HEADWAY_BATCHES = 20


def kill_in_appends_and_compactions(trial: Trial) -> Row:
    wanted = trial.options.kills
    store: Store = InSqlite(trial) if trial.options.sqlite else InPostgres(trial)
    # One job may be hit by any number of kills, and a short lease saves waiting.
    settings = {"pool_workers": 1, "job_lease_seconds": 3, "max_job_attempts": 3 * wanted}

    def serve(place: int) -> Server:
        return trial.serve(**settings, **store.settings(place))

    servers = [serve(place) for place in range(2)]
    servers[0].client.put(PATH, json={"labels": [0, 1]}).raise_for_status()
    writers = Writers(trial, servers.copy())
    aim, record = Aim(store, writers), writers.record
    hits: Counter[str] = Counter()
    lingering: set[str] = set()
    moments, misses = cycle(aim.moments), 0
    while hits.total() < wanted and misses <= wanted:
        _wait_for_headway(writers)
        if (victim := aim.freeze_at(moment := next(moments), servers)) is None:
            misses += 1
            continue
        writers.servers = [server for server in servers if server is not victim]
        signal_all(processes_of(victim), psutil.Process.kill)
        victim.kill()
        hits[moment] += 1
        print(f"monitors: kill {hits.total()}, {moment}", file=sys.stderr)
        # Checked as it goes, since a later compaction would clear up after a faulty one.
        lingering |= audit.erased_but_stored(store, record)
        place = servers.index(victim)
        servers[place] = serve(place)
        writers.servers = servers.copy()
    writers.finish()

    trial.claim(hits.total() == wanted, f"{wanted} kills land in appends and compactions")
    trial.claim(set(writers.setbacks) <= {"no_answer"}, "a living replica refuses nothing")
    ends = {job_once(servers[0], job)["status"] for job in record.erasures}
    trial.claim(ends == {"succeeded"}, "every erasure's job succeeds")
    lingering |= audit.erased_but_stored(store, record)
    trial.claim(not lingering, "erased ids are in no blob")
    outcome = (
        f"{_audit(trial, store, servers[1], record)}; {sum(map(len, record.erasures.values())):,} "
        f"ids erased, {len(lingering)} of them in a blob; {writers.setbacks.total()} batches sent "
        f"again for want of an answer, and {writers.repeats:,} repeated late"
    )
    if trial.options.sqlite:
        outcome += f"; {check_sqlite(trial, servers[0].data_dir)}"
    landed = ", ".join(f"{hits[moment]} {moment}" for moment in aim.moments)
    return f"{hits.total()} `kill -9`s of one of two replicas on {store.name}: {landed}", outcome


def _wait_for_headway(writers: Writers) -> None:
    goal = len(writers.record.batches) + _HEADWAY_BATCHES

    def has_come() -> bool:
        writers.check()
        return len(writers.record.batches) >= goal

    wait_for(has_come, "appends")


def _audit(trial: Trial, store: Store, server: Server, record: Record) -> str:
    # A batch stored twice in a row leaves the same rows, and shows in this count alone.
    ((stored, compactions),) = store.rows("SELECT changes, generation FROM monitors")
    trial.claim(stored == len(record.batches), "each acknowledged batch was stored once")
    windows, wrong = audit.compare_windows(server, record)
    trial.claim(not wrong, "each window has the acknowledged rows' counts and scores")
    unmatched = ask(server, f"{PATH}/alerts")["unmatched_truth"]
    trial.claim(unmatched == len(record.waiting()), "truth without a prediction still waits")
    # An erasure compacts whatever is pending.
    job_once(server, ask(server, f"{PATH}/erase", {"ids": ["nobody"]})["id"])
    found = audit.compare_blobs(store, record)
    trial.claim(not any(found), "the blobs hold the acknowledged rows, once each")
    return (
        f"{len(record.batches):,} batches acknowledged and {stored:,} stored, through "
        f"{compactions:,} compactions; of {len(record.rows()):,} rows, {found.lost} lost, "
        f"{found.doubled} doubled, {found.altered} altered; {wrong} of {windows} windows wrong"
    )
