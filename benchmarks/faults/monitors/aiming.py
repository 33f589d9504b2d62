"""Catching a server at a chosen moment of its work. Most last a few milliseconds."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic, sleep
from typing import NamedTuple

import psutil

from benchmarks.faults.monitors.stores import Store
from benchmarks.faults.monitors.writers import Writers
from benchmarks.faults.trial import workers_of
from tests.server import Server

Look = Callable[[Server], bool]

_AIM_SECONDS, _POLL_SECONDS = 20, 0.004
# A server runs for one step between two looks. What it had sent arrives while it settles.
_STEP_SECONDS, _SETTLE_SECONDS = 0.001, 0.003
_LOG_TAIL_BYTES = 2**16
_UNUSED_PARTS = """
    SELECT p.id, p.generation > m.generation FROM monitor_parts p, monitors m
    WHERE p.id NOT IN (SELECT part FROM monitor_days)
"""


class Moment(NamedTuple):
    is_near: Look
    has_come: Look


class Aim:
    def __init__(self, store: Store, writers: Writers) -> None:
        self._store, self._writers = store, writers
        self._left_over: set[str] = set()
        asked, compacting = self._is_asked, self._has_parts
        self.moments = {
            "inside an append's transaction": Moment(asked, self._is_appending),
            "between its commit and its answer": Moment(asked, self._has_not_answered),
            "while a compaction stored days": Moment(compacting, partial(compacting, staged=True)),
            "inside its swap": Moment(compacting, self._is_swapping),
            "before it had removed the old days": Moment(compacting, self._has_swapped),
        }

    def _is_asked(self, server: Server) -> bool:
        return bool(self._writers.keys_at(server))

    def _is_appending(self, server: Server) -> bool:
        return self._is_asked(server) and self._store.is_writing(server, "monitor_batches")

    def _has_not_answered(self, server: Server) -> bool:
        keys = ", ".join(f"'{key}'" for key in self._writers.keys_at(server))
        return bool(
            keys and self._store.rows(f"SELECT 1 FROM idempotency_keys WHERE key IN ({keys})")
        )

    def _has_parts(self, server: Server, *, staged: bool | None = None) -> bool:
        """Staged or replaced. They are this server's, as they are new and it runs the only job."""
        parts = self._store.rows(_UNUSED_PARTS)
        if not any(staged in (new, None) for part, new in parts if part not in self._left_over):
            return False
        running = self._store.rows("SELECT id, attempts FROM jobs WHERE status = 'running'")
        return running == [_job_under_way(server)]

    def _is_swapping(self, server: Server) -> bool:
        is_writing = self._store.is_writing(server, "monitor_days")
        return is_writing and self._has_parts(server, staged=True)

    def _has_swapped(self, server: Server) -> bool:
        return self._has_parts(server, staged=False)

    def freeze_at(self, name: str, servers: list[Server]) -> Server | None:
        """A server stopped at that moment, with its workers; or None, if none was caught."""
        moment, deadline = self.moments[name], monotonic() + _AIM_SECONDS
        self._left_over = {part for part, _ in self._store.rows(_UNUSED_PARTS)}
        while monotonic() < deadline:
            for server in servers:
                if moment.is_near(server) and step_to(moment, server, deadline):
                    return server
            sleep(_POLL_SECONDS)
        return None


def step_to(moment: Moment, server: Server, deadline: float) -> bool:
    """It is looked at only while it is stopped, so a kill then lands where the look says."""
    processes, has_come, is_near = processes_of(server), False, True
    while is_near and monotonic() < deadline:
        try:
            signal_all(processes, psutil.Process.suspend)
            sleep(_SETTLE_SECONDS)
            if has_come := moment.has_come(server):
                return True
            is_near = moment.is_near(server)
        finally:
            if not has_come:
                signal_all(processes, psutil.Process.resume)
        sleep(_STEP_SECONDS)
    return False


def processes_of(server: Server) -> list[psutil.Process]:
    return [psutil.Process(server.process.pid), *workers_of(server)]


def signal_all(processes: list[psutil.Process], send: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            send(process)


def _job_under_way(server: Server) -> tuple[str, int] | None:
    """Its id and attempt. Only an erasure's job is logged."""
    with server.log.open("rb") as log:
        log.seek(max(server.log.stat().st_size - _LOG_TAIL_BYTES, 0))
        of_jobs = [line for line in log.read().split(b"\n")[1:-1] if b'"job_id"' in line]
    last = json.loads(of_jobs[-1]) if of_jobs else {}
    return (last["job_id"], last["attempt"]) if last.get("message") == "job started" else None
