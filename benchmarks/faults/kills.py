"""kill -9 of the server and its workers, on SQLite."""

from collections import Counter
from time import sleep

from benchmarks.faults.traffic import Traffic
from benchmarks.faults.trial import (
    Row,
    Trial,
    check_sqlite,
    kill_server,
    listed,
    log_lines,
    wait_for,
    workers_of,
)
from tests.server import Server

_LONGEST_PAUSE = 0.6
_NOTICE_SECONDS = 0.3


def kill_at_random(trial: Trial) -> Row:
    """A kill counts only if the log or a client shows that it cut work short."""
    wanted = trial.options.kills
    # One job may be hit by any number of kills, and a short lease saves waiting.
    settings = {"pool_workers": 1, "job_lease_seconds": 3, "max_job_attempts": 3 * wanted}
    server = trial.serve(**settings)
    traffic = Traffic(trial, [server])
    hits: Counter[str] = Counter()
    misses = 0
    while hits.total() < wanted and misses <= wanted:
        traffic.wait_for_headway()
        sleep(trial.random.uniform(0, _LONGEST_PAUSE))
        if (victim := trial.random.randrange(3)) == 2:
            hit = _kill_the_server(server, traffic)
            server = trial.serve(**settings)
            traffic.servers = [server]
        else:
            hit = _kill_a_worker(server, victim)
        if hit is None:
            misses += 1
        else:
            hits[hit] += 1
    traffic.finish()

    trial.claim(hits.total() == wanted, f"{wanted} kills cut work short")
    codes = {code for _, code in traffic.setbacks}
    trial.claim(codes <= {"no_answer", "worker_died"}, "the only 503 is `worker_died`")
    retried = sum(path == "/models" for path, _ in traffic.setbacks)
    restarted = sum(job["attempts"] - 1 for job in listed(server, "/jobs"))
    fault = (
        f"{hits.total()} `kill -9`s in mid-work: {hits['server']} of the server, {hits['pool']} of "
        f"its pool worker, {hits['job']} of its job worker; {misses} more hit no work"
    )
    outcome = (
        f"{traffic.audit(server)}; {retried} trainings sent again, {restarted} job restarts; "
        f"{check_sqlite(trial, server.data_dir)}"
    )
    return fault, outcome


def _kill_the_server(server: Server, traffic: Traffic) -> str | None:
    seen = len(traffic.setbacks)
    traffic.servers = []
    kill_server(server)
    sleep(_NOTICE_SECONDS)
    of_jobs = [line["message"] for line in log_lines(server) if "job_id" in line]
    cut_a_training = ("/models", "no_answer") in traffic.setbacks[seen:]
    return "server" if cut_a_training and of_jobs[-1:] == ["job started"] else None


def _kill_a_worker(server: Server, place: int) -> str | None:
    wait_for(lambda: len(workers_of(server)) == 2, "both workers")
    victim, seen = workers_of(server)[place], len(log_lines(server))
    victim.kill()
    wait_for(lambda: not victim.is_running(), "the server to reap its worker")
    sleep(_NOTICE_SECONDS)
    for line in log_lines(server)[seen:]:
        # Logged only if the worker had a call.
        if line["message"] == "worker lost":
            return "pool" if "request_id" in line else "job"
    return None
