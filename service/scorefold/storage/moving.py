"""Copying a data folder to PostgreSQL, and its datasets to where the settings keep them.

The files go first, and then all rows in one transaction. So after a kill the target lists nothing
or everything, and a second run does what is left.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from alembic.migration import MigrationContext
from sqlalchemy import Connection, select

from scorefold.errors import ConflictError, InvalidInputError, UnavailableError
from scorefold.storage.copying import Contents, contents, copy_rows, holds_rows
from scorefold.storage.database import Database
from scorefold.storage.files import Files, Folder
from scorefold.storage.loose_files import LISTED, file_of
from scorefold.storage.schema import loose_files
from scorefold_schemas.codes import Code

_DATABASE = "scorefold.db"


@dataclass(frozen=True)
class Moved:
    """What the target now holds, and how much of it this run had to copy."""

    rows: dict[str, int]
    rows_copied: bool
    files: int
    files_copied: int


def move(folder: Path, url: str, files: Files, scratch: Path) -> Moved:
    """Copies a data folder, and changes nothing in it. `scratch` takes a copy of its SQLite."""
    with ExitStack() as stack:
        source = stack.enter_context(_snapshot(folder, scratch))
        with source.reading() as connection:
            expected, revision = contents(connection), _revision(connection)
            listed = connection.scalars(LISTED).all()
            loose = connection.scalars(select(loose_files.c.id)).all()
        # Before its tables are touched: an older release may be serving it.
        with closing(Database(scratch, url, migrate=False)) as target, target.reading() as found:
            if holds_rows(found) and (_revision(found) != revision or contents(found) != expected):
                raise _occupied("SCOREFOLD_DATABASE_URL", "database")
        own = Folder(folder / "datasets")
        in_place = isinstance(files, Folder) and files.path.resolve() == own.path.resolve()
        known = set(map(file_of, [*listed, *loose]))
        if not in_place and {n for n in files.names() if n.endswith(".parquet")} - known:
            raise _occupied(files.setting, "place")
        target = stack.enter_context(closing(Database(scratch, url)))
        files_copied = sum(_copy_file(each, own, files) for each in listed)
        rows_copied = _copy_tables(source, target, expected)
    counts = {name: found.rows for name, found in expected.items()}
    return Moved(counts, rows_copied, len(listed), files_copied)


@contextmanager
def _snapshot(folder: Path, scratch: Path) -> Iterator[Database]:
    """A copy of the database, which may need upgrading. Even a reader may write beside one."""
    path = folder / _DATABASE
    if not path.is_file():
        remedy = "Name the data folder in SCOREFOLD_DATA_DIR or --from."
        raise InvalidInputError(Code.UNUSABLE_PATH, "Does not exist.", remedy, subject=str(path))
    writable = os.access(path, os.W_OK)
    with path.open("r+b" if writable else "rb") as file:
        try:
            # SQLite holds a shared lock while it has the file open. This also keeps a server out.
            if writable:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            cause, remedy = "Is in use, so a copy would miss later writes.", "Stop the service."
            raise InvalidInputError(Code.UNUSABLE_PATH, cause, remedy, subject=str(path)) from None
        # From the open file, as closing any other descriptor of it would drop the lock.
        with (scratch / _DATABASE).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        # After a crash, the latest commits are only there.
        with suppress(FileNotFoundError):
            shutil.copyfile(folder / f"{_DATABASE}-wal", scratch / f"{_DATABASE}-wal")
        with closing(Database(scratch)) as database:
            yield database


def _revision(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def _digest(files: Files, name: str) -> bytes | None:
    if (file := files.open(name)) is None:
        return None
    digest = sha256()
    with file:
        while chunk := file.read(2**20):
            digest.update(chunk)
    return digest.digest()


def _copy_file(dataset_id: str, source: Folder, target: Files) -> bool:
    """Copies a dataset's file and checks the copy. False if it was there already."""
    name = file_of(dataset_id)
    if (file := source.open(name)) is None:
        # The service may have kept its datasets in S3 all along.
        if target.exists(name):
            return False
        cause = f"The file of dataset or run {dataset_id} is gone from {source.path}."
        raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, "Restore it, or delete its owner.")
    with file:
        digest = _digest(source, name)
        if _digest(target, name) == digest:
            return False
        target.write(name, file)
    if _digest(target, name) != digest:
        raise _differs(f"dataset {dataset_id}", target.setting)
    return True


def _copy_tables(source: Database, target: Database, expected: dict[str, Contents]) -> bool:
    """Copies the tables and checks the copy. False if they were there already."""
    with source.reading() as reading, target.writing() as writing:
        if empty := not holds_rows(writing):
            copy_rows(reading, writing)
        found = contents(writing)
        if unlike := [name for name in expected if found[name] != expected[name]]:
            setting = "SCOREFOLD_DATABASE_URL"
            raise (
                _differs(f"table {unlike[0]}", setting) if empty else _occupied(setting, "database")
            )
    return empty


def _occupied(setting: str, what: str) -> ConflictError:
    cause = "holds other data than the source's, and is left as it is."
    return ConflictError(Code.TARGET_NOT_EMPTY, cause, f"Name an empty {what}.", subject=setting)


def _differs(what: str, setting: str) -> UnavailableError:
    cause = f"The copy of {what} differs from the source."
    return UnavailableError(
        Code.STORAGE_UNAVAILABLE, cause, f"Check {setting}, and run this again."
    )
