"""The database: opened, migrated, and written one transaction at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from scorefold.errors import UnavailableError
from scorefold.storage.engines import LOCK_WAIT_SECONDS, Postgres, Sqlite
from scorefold_schemas.codes import Code

# Stores something in the given transaction, and returns the answer as JSON.
Write = Callable[[Connection], str]
# Runs a write and commits it, with whatever must be stored beside it.
Commit = Callable[[Write], str]


class Database:
    def __init__(self, data_dir: Path, url: str | None = None, *, migrate: bool = True) -> None:
        """Connects to PostgreSQL at `url`, or else to SQLite in `data_dir`."""
        self._backend: Sqlite | Postgres = Sqlite(data_dir) if url is None else Postgres(url)
        self.now = self._backend.now
        self._turn_to_write = Lock()
        try:
            data_dir.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise _unavailable(error, Sqlite.setting) from error
        try:
            with self.reading() as connection:
                self._backend.prepare(connection)
            if migrate:
                self._migrate()
        except BaseException:
            self.close()
            raise

    def _migrate(self) -> None:
        """Upgrades the schema under the write lock, so that only one replica does."""
        # Imported here: worker processes leave migrating to their server.
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "scorefold.storage:migrations")
        try:
            with self.writing() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
        except CommandError as error:
            cause = f"a newer release, or another program, wrote it ({error})"
            raise _unavailable(cause, self._backend.setting) from error

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._backend.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            # PostgreSQL's further lines can quote a row.
            cause = str(error.orig).partition("\n")[0]
            raise _unavailable(cause, self._backend.setting) from error
        except PoolTimeoutError as error:
            raise _unavailable("no connection came free", self._backend.setting) from error

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A transaction whose queries all see the same state. It holds up no writer."""
        with self.reading() as connection:
            connection.exec_driver_sql(self._backend.begin_snapshot)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that excludes all other writers. Commits unless the block raises."""
        # Writers wait here first. At the database's lock each would hold a connection that readers
        # need, and SQLite's would poll, ever more slowly.
        if not self._turn_to_write.acquire(timeout=LOCK_WAIT_SECONDS):
            raise _unavailable("no turn to write came free", self._backend.setting)
        try:
            with self.reading() as connection:
                self._backend.lock(connection)
                yield connection
                connection.commit()
        finally:
            self._turn_to_write.release()

    def drop_deleted_bytes(self) -> None:
        """Erases deleted rows from the database's own files, as far as a client can."""
        with self.reading() as connection:
            self._backend.drop_deleted_bytes(connection)

    def close(self) -> None:
        self._backend.engine.dispose()


def _unavailable(cause: object, setting: str) -> UnavailableError:
    remedy = f"Check {setting}."
    return UnavailableError(Code.STORAGE_UNAVAILABLE, f"The store failed: {cause}.", remedy)
