"""Losing a replica, a Dask worker or PostgreSQL."""

from collections import Counter
from os import getpid
from time import monotonic, sleep

from distributed import Client

from benchmarks.faults import bodies
from benchmarks.faults.traffic import Traffic
from benchmarks.faults.trial import (
    Json,
    Row,
    Trial,
    ask,
    job_once,
    kill_server,
    log_lines,
    refusal,
    wait_for,
)
from benchmarks.speed.parts import ROLES, write_folder
from tests.dask_cluster import DaskCluster
from tests.postgres import Postgres, find_programs
from tests.server import Server

_OUTAGE_SECONDS = 2
_SCORED_ROWS = 10_000_000


def start_postgres(trial: Trial) -> Postgres:
    if find_programs() is None:
        raise RuntimeError("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    return trial.stack.enter_context(Postgres())


def _slow_cv(trial: Trial, folds: int = 10) -> Json:
    return bodies.forest_cv(trial.seed, rows=2000, trees=60, folds=folds)


def _under_way(trial: Trial, server: Server, job_id: str) -> str:
    job = job_once(server, job_id, progress=0.2)
    trial.claim(job["status"] == "running", "the fault comes in mid-job")
    return f"{job['progress']:.0%}"


def _compare_with_plain_route(trial: Trial, server: Server, job: Json, body: Json) -> str:
    same = ask(server, f"/jobs/{job['id']}/result") == ask(server, "/cv", body)
    trial.claim(same, "the job's result equals the plain route's")
    likeness = "equal to" if same else "unlike"
    return f"{job['status']} on attempt {job['attempts']}, {likeness} `POST /cv`"


def kill_a_replica(trial: Trial) -> Row:
    """With the default lease, as the wait for it is what a user would see."""
    url = start_postgres(trial).new_database()
    replicas = [trial.serve(database_url=url) for _ in range(2)]
    body = _slow_cv(trial)
    job_id = ask(replicas[0], "/jobs/cv", body)["id"]
    progress = _under_way(trial, replicas[0], job_id)

    def has_started(replica: Server) -> bool:
        return any(line["message"] == "job started" for line in log_lines(replica))

    survivor, holder = sorted(replicas, key=has_started)
    trial.claim(not has_started(survivor), "one replica alone runs the job")
    killed_at = monotonic()
    kill_server(holder)
    wait_for(lambda: has_started(survivor), "the other replica to take the job")
    waited = monotonic() - killed_at
    job = job_once(survivor, job_id)
    trial.claim(job["attempts"] == 2, "the job is taken up once")
    trial.claim(waited < 32, "the job is taken up when its lease ends")
    return (
        f"of two replicas on PostgreSQL, the one with a job killed at {progress}",
        f"the other took it up after {waited:.1f} s (the lease is 30 s); "
        f"it {_compare_with_plain_route(trial, survivor, job, body)}",
    )


def kill_a_dask_worker(trial: Trial) -> Row:
    cluster = DaskCluster(workers=2)
    trial.stack.callback(cluster.stop)
    observer = trial.stack.enter_context(Client(cluster.address, set_as_default=False))
    pids = observer.run(getpid)
    server = trial.serve(dask_scheduler=cluster.address)
    body = _slow_cv(trial, folds=16)
    job_id = ask(server, "/jobs/cv", body)["id"]
    progress = _under_way(trial, server, job_id)

    def fitting() -> list[int]:
        return [pids[at] for at, frames in observer.call_stack().items() if "forest" in str(frames)]

    pid = wait_for(fitting, "a worker to be inside a forest")[0]
    next(worker for worker in cluster.workers if worker.pid == pid).kill()
    killed_at = monotonic()
    job = job_once(server, job_id)
    waited = monotonic() - killed_at
    trial.claim(len(observer.nthreads()) == 1, "one Dask worker is left")
    return (
        f"one of two Dask workers killed inside a fold, at {progress} of a job",
        f"{waited:.1f} s later the job {_compare_with_plain_route(trial, server, job, body)}",
    )


def kill_a_scoring_worker(trial: Trial) -> Row:
    """Once the parts are counted, so that it takes pieces of every range with it."""
    cluster = DaskCluster(workers=2)
    trial.stack.callback(cluster.stop)
    observer = trial.stack.enter_context(Client(cluster.address, set_as_default=False))
    pids = observer.run(getpid)
    folder = write_folder(trial.folder / "parts", _SCORED_ROWS)
    server = trial.serve(dask_scheduler=cluster.address, link_prefixes=f"default={folder}")
    dataset = ask(server, "/datasets/link", {"url": str(folder)})
    body = {"dataset": {"id": dataset["id"], **ROLES}, "curves": True, "confidence": {}}
    undisturbed = job_once(server, ask(server, "/jobs/metrics", body)["id"])
    job_id = ask(server, "/jobs/metrics", body)["id"]

    def sweeping() -> list[str]:
        return [at for at, frames in observer.call_stack().items() if "sorting.py" in str(frames)]

    victim = wait_for(sweeping, "a worker to be inside a range")[0]
    lost = sum("piece" in key for key in observer.has_what()[victim])
    next(worker for worker in cluster.workers if worker.pid == pids[victim]).kill()
    killed_at = monotonic()
    job = job_once(server, job_id)
    waited = monotonic() - killed_at
    first, second = (ask(server, f"/jobs/{each['id']}/result") for each in (undisturbed, job))
    trial.claim(lost and len(observer.nthreads()) == 1, "a worker is lost, and pieces with it")
    trial.claim(first == second, "the result equals that of an undisturbed job")
    return (
        f"one of two Dask workers killed while it sorts, holding {lost} pieces of "
        f"{_SCORED_ROWS:,} rows",
        f"{waited:.1f} s later the job {job['status']} on attempt {job['attempts']}, "
        f"{'equal to' if first == second else 'unlike'} an undisturbed one",
    )


def restart_postgres(trial: Trial) -> Row:
    postgres = start_postgres(trial)
    url = postgres.new_database()
    replicas = [trial.serve(database_url=url, pool_workers=1) for _ in range(2)]
    traffic = Traffic(trial, replicas)
    body = _slow_cv(trial)
    job_id = ask(replicas[0], "/jobs/cv", body)["id"]
    _under_way(trial, replicas[0], job_id)
    recoveries = []
    for crash in (True, False):
        postgres.stop(crash)
        for replica in replicas:
            unready = refusal(replica.client.get("/ready")) == "storage_unavailable"
            trial.claim(unready, "`/ready` is a 503 in the outage")
            trial.claim(replica.client.get("/health").is_success, "`/health` is 200 in the outage")
            is_told = "\nscorefold_store_up 0.0\n" in replica.client.get("/telemetry").text
            trial.claim(is_told, "`scorefold_store_up` is 0 in the outage")
        sleep(_OUTAGE_SECONDS)
        postgres.start()
        back_at = monotonic()
        wait_for(lambda: all(r.client.get("/ready").is_success for r in replicas), "`/ready`")
        recoveries.append(monotonic() - back_at)
        traffic.wait_for_headway()
    traffic.finish()

    job = job_once(replicas[0], job_id)
    codes = Counter(code for _, code in traffic.setbacks)
    trial.claim(set(codes) == {"storage_unavailable"}, "every failure is `storage_unavailable`")
    return (
        f"PostgreSQL down twice for {_OUTAGE_SECONDS} s (a crash in mid-job, then a shutdown), "
        "under two busy replicas",
        f"{codes['storage_unavailable']} answers were 503 `storage_unavailable`; ready "
        f"{max(recoveries):.2f} s after it; {traffic.audit(replicas[1], frozenset([job_id]))}; "
        f"the long job {_compare_with_plain_route(trial, replicas[1], job, body)}",
    )
