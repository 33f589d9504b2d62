"""A look into the servers' database, through its driver alone."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

import psycopg

from benchmarks.faults.cluster import start_postgres
from benchmarks.faults.trial import Json, Trial, workers_of
from tests.server import Server

# The byte of its shared-memory file that SQLite's one writer locks.
_WRITE_LOCK = "120"


class Store(Protocol):
    name: str

    def settings(self, replica: int) -> Json: ...

    def rows(self, query: str) -> list[Any]: ...

    def is_writing(self, server: Server, table: str) -> bool:
        """Whether it has a transaction open that has written to the table."""


class InPostgres:
    name = "PostgreSQL"

    def __init__(self, trial: Trial) -> None:
        self._url = start_postgres(trial).new_database()
        connection = psycopg.connect(self._url, autocommit=True, prepare_threshold=None)
        self._connection = trial.stack.enter_context(closing(connection))

    def settings(self, replica: int) -> Json:
        return {"database_url": f"{self._url}?application_name=replica{replica}"}

    def rows(self, query: str) -> list[Any]:
        return self._connection.execute(query.encode()).fetchall()

    def is_writing(self, server: Server, table: str) -> bool:
        written = self.rows(
            "SELECT relation::regclass::text FROM pg_locks JOIN pg_stat_activity USING (pid) "
            "WHERE mode = 'RowExclusiveLock' AND state = 'idle in transaction' "
            f"AND application_name = '{server.database_url.rpartition('=')[2]}'"
        )
        # A swap writes to the batches too.
        is_swap = ("monitor_days",) in written
        return (table,) in written and is_swap == (table == "monitor_days")


class InSqlite:
    name = "one SQLite folder"

    def __init__(self, trial: Trial) -> None:
        self._path = trial.folder / "data" / "scorefold.db"

    def settings(self, replica: int) -> Json:
        return {}

    def rows(self, query: str) -> list[Any]:
        with closing(sqlite3.connect(self._path)) as connection:
            return connection.execute(query).fetchall()

    def is_writing(self, server: Server, table: str) -> bool:
        """Only the lock's holder shows: small appends run in the server, and swaps in a worker."""
        inode = Path(f"{self._path}-shm").stat().st_ino
        for lock in Path("/proc/locks").read_text().splitlines():
            *_, kind, pid, file, first, _ = lock.split()
            if (kind, first) == ("WRITE", _WRITE_LOCK) and file.endswith(f":{inode}"):
                if table == "monitor_batches":
                    return int(pid) == int(server.process.pid)
                return int(pid) in [worker.pid for worker in workers_of(server)]
        return False
