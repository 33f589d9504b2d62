"""Datasets: a Parquet file each, which counts as stored once the database lists it."""

import os
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from time import time
from typing import BinaryIO

from sqlalchemy import Connection

from service.errors import NotFoundError, UnavailableError
from service.storage.database import Commit, newest_first
from service.storage.project import Project
from service.storage.schema import datasets
from service.wording import show

_SURELY_ABANDONED_SECONDS = 86_400


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class DatasetStore:
    def __init__(self, project: Project, folder: Path) -> None:
        self._project, self._folder = project, folder

    def _description(self, connection: Connection, dataset_id: str) -> str:
        query = self._project.select(datasets, datasets.c.description).filter_by(id=dataset_id)
        if (found := connection.scalar(query)) is None:
            cause = f"There is no dataset {show(dataset_id)}."
            raise NotFoundError("dataset_not_found", cause, "GET /datasets lists them.")
        return str(found)

    def _path(self, dataset_id: str) -> Path:
        return self._folder / f"{dataset_id}.parquet"

    def add(
        self,
        dataset_id: str,
        description: str,
        write: Callable[[BytesIO], None],
        commit: Commit,
    ) -> str:
        """Returns `description`; or the first answer, if `commit` finds this a repeat."""

        path, listed = self._path(dataset_id), False

        def record(connection: Connection) -> str:
            nonlocal listed
            connection.execute(
                self._project.insert(datasets, id=dataset_id, description=description)
            )
            self._project.record(connection, "create_dataset", dataset_id)
            # A commit that seems to fail may have gone through, so the file stays from here on.
            listed = True
            return description

        # Through memory, as Arrow reports a full disk as a fault in the data.
        content = BytesIO()
        write(content)
        partial = path.with_suffix(".partial")
        try:
            self._folder.mkdir(exist_ok=True)
            partial.write_bytes(content.getbuffer())
            _sync(partial)
            partial.replace(path)
            _sync(self._folder)
            return commit(record)
        except OSError as error:
            cause = f"The dataset could not be written: {error.strerror}."
            remedy = "Check SCOREFOLD_DATA_DIR."
            raise UnavailableError("storage_unavailable", cause, remedy) from error
        finally:
            if not listed and self._folder.is_dir():
                partial.unlink(missing_ok=True)
                path.unlink(missing_ok=True)

    def remove_unfinished(self) -> None:
        """Files whose writer was killed. An unlisted whole one may be another database's."""
        for partial in self._folder.glob("*.partial"):
            with suppress(FileNotFoundError):
                if time() - partial.stat().st_mtime > _SURELY_ABANDONED_SECONDS:
                    partial.unlink()

    def open(self, dataset_id: str) -> BinaryIO:
        """Once open, the file stays readable whatever becomes of the dataset."""
        try:
            return self.get(dataset_id)[1].open("rb")
        except FileNotFoundError:
            # A 404 if it was deleted just now.
            self.get(dataset_id)
            cause = f"The file of dataset {dataset_id} is gone from SCOREFOLD_DATA_DIR."
            raise UnavailableError("storage_unavailable", cause, "Upload it again.") from None

    def get(self, dataset_id: str) -> tuple[str, Path]:
        with self._project.reading() as connection:
            return self._description(connection, dataset_id), self._path(dataset_id)

    def page(self, before: int | None, limit: int) -> tuple[list[str], int | None]:
        """Newest first, and the `before` of the next page if there is one."""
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
        self._path(dataset_id).unlink(missing_ok=True)
