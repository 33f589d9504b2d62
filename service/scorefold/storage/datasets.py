"""Datasets: a Parquet file each, which counts as stored once the database lists it."""

from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from time import monotonic, sleep
from typing import BinaryIO

from sqlalchemy import Connection

from scorefold.errors import NotFoundError, UnavailableError
from scorefold.storage.database import Commit, newest_first
from scorefold.storage.files import Files
from scorefold.storage.loose_files import LooseFiles, file_of
from scorefold.storage.project import Project
from scorefold.storage.schema import datasets
from scorefold.wording import show
from scorefold_schemas.codes import Code

_RETRY_SECONDS = 0.5


class DatasetStore:
    def __init__(self, project: Project, files: Files, loose: LooseFiles, patience: float) -> None:
        """`open` waits out an outage for `patience` seconds."""
        self._project, self._files, self._loose, self._patience = project, files, loose, patience

    def _description(self, connection: Connection, dataset_id: str) -> str:
        query = self._project.select(datasets, datasets.c.description).filter_by(id=dataset_id)
        if (found := connection.scalar(query)) is None:
            cause = f"There is no dataset {show(dataset_id)}."
            raise NotFoundError(Code.DATASET_NOT_FOUND, cause, "GET /datasets lists them.")
        return str(found)

    def add(
        self,
        dataset_id: str,
        description: str,
        write: Callable[[BytesIO], None],
        commit: Commit,
    ) -> str:
        # Through memory, as Arrow reports a full disk as a fault in the data.
        content = BytesIO()
        write(content)
        content.seek(0)
        return self.add_file(dataset_id, description, content, commit)

    def add_file(self, dataset_id: str, description: str, content: BinaryIO, commit: Commit) -> str:
        """Stores a dataset. Returns `description`, or the first answer if this is a repeat."""

        def record(connection: Connection) -> str:
            self._loose.check_wanted(connection, dataset_id)
            connection.execute(
                self._project.insert(datasets, id=dataset_id, description=description)
            )
            self._project.record(connection, "create_dataset", dataset_id)
            return description

        self._loose.announce(dataset_id)
        try:
            self._files.write(file_of(dataset_id), content)
            return commit(record)
        finally:
            self._tidy(dataset_id)

    def _tidy(self, dataset_id: str) -> None:
        # What cannot be done now is left to the sweep.
        with suppress(UnavailableError):
            self._loose.settle(dataset_id)

    def open(self, dataset_id: str) -> BinaryIO:
        """The dataset's file, which stays readable whatever becomes of the dataset."""
        self.get(dataset_id)
        deadline = monotonic() + self._patience
        while True:
            try:
                file = self._files.open(file_of(dataset_id))
                break
            except UnavailableError:
                # A 404 if it was deleted in mid-read.
                self.get(dataset_id)
                if monotonic() >= deadline:
                    raise
                sleep(_RETRY_SECONDS)
        if file is None:
            self.get(dataset_id)
            cause = f"The file of dataset {dataset_id} is gone from {self._files.setting}."
            raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, "Upload it again.")
        return file

    def get(self, dataset_id: str) -> str:
        with self._project.reading() as connection:
            return self._description(connection, dataset_id)

    def page(self, before: int | None, limit: int) -> tuple[list[str], int | None]:
        """A page of descriptions, newest first, and the `before` of any next page."""
        with self._project.reading() as connection:
            rows, last = newest_first(
                connection, self._project.select(datasets), datasets, before, limit
            )
        return [row.description for row in rows], last

    def delete(self, dataset_id: str) -> None:
        with self._project.writing() as connection:
            self._description(connection, dataset_id)
            connection.execute(self._project.delete(datasets).filter_by(id=dataset_id))
            self._project.record(connection, "delete_dataset", dataset_id)
            self._loose.give_up(connection, dataset_id)
        self._tidy(dataset_id)
