"""Files that a crash may leave behind, and their removal.

A file is never removed just for being unlisted, as it may be another database's. An upload first
leaves a row here and a marker beside its file, and the sweep needs both: a backup can hold the row
of an upload that then succeeded, but the marker has gone by then.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from io import BytesIO
from time import monotonic, sleep
from typing import BinaryIO

from sqlalchemy import Connection, delete, insert, select, union_all

from scorefold.errors import MisconfiguredError, UnavailableError
from scorefold.storage.database import Database
from scorefold.storage.files import Files
from scorefold.storage.schema import datasets, loose_files, runs
from scorefold_schemas.codes import Code

# Beyond the time that an upload is allowed. One that is slower still fails, and loses nothing.
GRACE_SECONDS = 3_600
_RETRY_SECONDS = 0.5
# The ids of the files that count as stored: those of datasets, and the rows of runs.
LISTED = union_all(select(datasets.c.id), select(runs.c.file).where(runs.c.file.is_not(None)))


def file_of(dataset_id: str) -> str:
    return f"{dataset_id}.parquet"


def _marker_of(dataset_id: str) -> str:
    return f"{dataset_id}.pending"


def _is_listed(connection: Connection, dataset_id: str) -> bool:
    return connection.scalar(select(LISTED.subquery()).filter_by(id=dataset_id)) is not None


class LooseFiles:
    """The files of all projects that are being written or removed."""

    def __init__(self, database: Database, files: Files, upload_seconds: float) -> None:
        self._database, self._files, self._upload_seconds = database, files, upload_seconds

    def _note(self, connection: Connection, dataset_id: str, *, unwanted: bool) -> None:
        wait = timedelta(seconds=0 if unwanted else self._upload_seconds + GRACE_SECONDS)
        due_at = self._database.now(connection) + wait
        connection.execute(delete(loose_files).filter_by(id=dataset_id))
        connection.execute(
            insert(loose_files).values(id=dataset_id, unwanted=unwanted, due_at=due_at)
        )

    def _forget(self, dataset_id: str, *, unwanted: bool) -> None:
        """Deletes the file's row if it is in that state: a later deletion's must stay."""
        with self._database.writing() as connection:
            connection.execute(delete(loose_files).filter_by(id=dataset_id, unwanted=unwanted))

    def announce(self, dataset_id: str) -> None:
        """Records a file that is about to be written."""
        with self._database.writing() as connection:
            self._note(connection, dataset_id, unwanted=False)
        self._files.write(_marker_of(dataset_id), BytesIO())

    @contextmanager
    def adding(self, file_id: str, content: BinaryIO) -> Iterator[None]:
        """Writes a file, which is removed again unless the block lists it."""
        self.announce(file_id)
        try:
            self._files.write(file_of(file_id), content)
            yield
        finally:
            # What cannot be done now is left to the sweep.
            with suppress(UnavailableError, MisconfiguredError):
                self.settle(file_id)

    def discard(self, file_ids: Sequence[str]) -> None:
        """Removes files that a committed transaction gave up, or else leaves them to the sweep."""
        with suppress(UnavailableError, MisconfiguredError):
            for file_id in file_ids:
                self._files.remove(file_of(file_id))
                self._files.remove(_marker_of(file_id))
            with self._database.writing() as connection:
                for file_id in file_ids:
                    connection.execute(delete(loose_files).filter_by(id=file_id, unwanted=True))

    def open(
        self, file_id: str, owner: str, check_listed: Callable[[], object], patience: float
    ) -> BinaryIO:
        """A listed file. It waits out an outage for `patience` seconds."""
        deadline = monotonic() + patience
        while True:
            try:
                file = self._files.open(file_of(file_id))
                break
            except UnavailableError:
                # A 404 if it was deleted in mid-read.
                check_listed()
                if monotonic() >= deadline:
                    raise
                sleep(_RETRY_SECONDS)
        if file is None:
            check_listed()
            self._files.check_place()
            cause = f"The file of {owner} is gone from {self._files.setting}."
            raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, "Upload it again.")
        return file

    def check_wanted(self, connection: Connection, dataset_id: str) -> None:
        """Refuses an upload that was given up.

        Call it in the transaction that lists the dataset, as the sweep decides under that lock too.
        """
        wanted = select(loose_files.c.id).filter_by(id=dataset_id, unwanted=False)
        if connection.scalar(wanted) is None:
            cause = "The upload took so long that it was taken for abandoned."
            raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, "Send it again.")

    def give_up(self, connection: Connection, dataset_id: str) -> None:
        self._note(connection, dataset_id, unwanted=True)

    def settle(self, dataset_id: str) -> None:
        """Keeps the file if its dataset is listed, and otherwise removes it."""
        # Under the lock, as a commit that seemed to fail may still be going through.
        with self._database.writing() as connection:
            if not (listed := _is_listed(connection, dataset_id)):
                self.give_up(connection, dataset_id)
        if not listed:
            self._files.remove(file_of(dataset_id))
        self._files.remove(_marker_of(dataset_id))
        self._forget(dataset_id, unwanted=not listed)

    def sweep(self) -> None:
        with self._database.reading() as connection:
            due = loose_files.c.due_at <= self._database.now(connection)
            rows = connection.execute(select(loose_files).where(due)).all()
        for row in rows:
            if row.unwanted or self._files.exists(_marker_of(row.id)):
                self.settle(row.id)
            else:
                self._files.remove(_marker_of(row.id))
                self._forget(row.id, unwanted=False)
