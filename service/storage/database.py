"""The SQLite database: opened, migrated, and written one transaction at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from sqlite3 import Connection as SqliteConnection

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError

from service.errors import UnavailableError

_LOCK_WAIT_SECONDS = 30


def _configure(connection: SqliteConnection, _record: object) -> None:
    # `writing` begins transactions itself; the driver would begin them too late to lock.
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    # A model is on disk before its 201 is sent.
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")


def _unavailable(cause: object) -> UnavailableError:
    return UnavailableError(
        "storage_unavailable", f"The model store failed: {cause}. Check SCOREFOLD_DATA_DIR."
    )


class Database:
    def __init__(self, data_dir: Path) -> None:
        url = URL.create("sqlite", database=str(data_dir / "scorefold.db"))
        self._engine = create_engine(
            url,
            connect_args={"timeout": _LOCK_WAIT_SECONDS},
            # No cap on connections: a reader must not queue behind writers that wait for the lock.
            max_overflow=-1,
            # Older SQLite does not find a JSON key that was written with escapes.
            json_serializer=partial(json.dumps, ensure_ascii=False),
        )
        event.listen(self._engine, "connect", _configure)
        try:
            data_dir.mkdir(parents=True, exist_ok=True)
            self._migrate()
        except OSError as error:
            raise _unavailable(error) from error
        except CommandError as error:
            self.close()
            raise _unavailable(f"a newer release wrote it ({error})") from error

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "service.storage:migrations")
        with self.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DatabaseError as error:
            raise _unavailable(error.orig) from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One writer at a time, across processes. Commits unless the block raises."""
        with self.reading() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def close(self) -> None:
        self._engine.dispose()
