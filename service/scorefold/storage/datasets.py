"""Datasets: a Parquet file each, which counts as stored once the database lists it."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import BinaryIO

from sqlalchemy import Connection

from scorefold.errors import NotFoundError
from scorefold.storage.database import Commit
from scorefold.storage.loose_files import LooseFiles
from scorefold.storage.paging import newest_first
from scorefold.storage.project import Project
from scorefold.storage.schema import datasets
from scorefold.wording import show
from scorefold_schemas.codes import Code


class DatasetStore:
    def __init__(self, project: Project, loose: LooseFiles, patience: float) -> None:
        """`open` waits out an outage for `patience` seconds."""
        self._project, self._loose, self._patience = project, loose, patience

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

        with self._loose.adding(dataset_id, content):
            return commit(record)

    def open(self, dataset_id: str) -> BinaryIO:
        """The dataset's file, which stays readable whatever becomes of the dataset."""
        (check_listed := partial(self.get, dataset_id))()
        return self._loose.open(dataset_id, f"dataset {dataset_id}", check_listed, self._patience)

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
        self._loose.discard([dataset_id])
