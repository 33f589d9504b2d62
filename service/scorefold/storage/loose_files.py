"""Files that a crash may leave behind, and their removal.

A file is never removed just for being unlisted, as it may be another database's. An upload first
leaves a row here and a marker beside its file, and the sweep needs both: a backup can hold the row
of an upload that then succeeded, but the marker has gone by then.
"""

from datetime import timedelta
from io import BytesIO

from sqlalchemy import Connection, delete, insert, select

from scorefold.errors import UnavailableError
from scorefold.storage.database import Database
from scorefold.storage.files import Files
from scorefold.storage.schema import datasets, loose_files
from scorefold_schemas.codes import Code

# Beyond the time that an upload is allowed. One that is slower still fails, and loses nothing.
GRACE_SECONDS = 3_600


def file_of(dataset_id: str) -> str:
    return f"{dataset_id}.parquet"


def _marker_of(dataset_id: str) -> str:
    return f"{dataset_id}.pending"


def _is_listed(connection: Connection, dataset_id: str) -> bool:
    return connection.scalar(select(datasets.c.id).filter_by(id=dataset_id)) is not None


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
