"""A server's datasets."""

from __future__ import annotations

from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, Unpack

from scorefold.api.docstrings import documented
from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.inputs.call_table import CallTable
from scorefold.api.inputs.frames import columns_of
from scorefold.api.options import ReadingOptions
from scorefold.api.types import FilePath, Table
from scorefold.client.connection import Connection, id_of, path_of
from scorefold.client.options import PageOptions
from scorefold.client.sending import lost_categories, upload
from scorefold.results import warn_of
from scorefold_schemas.codes import Code
from scorefold_schemas.files import Dataset, DatasetPage
from scorefold_schemas.paging import PageQuery

_DATASET = "A stored dataset, or its id."


class Datasets:
    """A server's datasets, as `client.datasets`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @documented(table="A table, or the path of a file. Only a file takes the other options.")
    def upload(self, table: Table | FilePath, **read_options: Unpack[ReadingOptions]) -> Dataset:
        """Store a table, or the file at a path. Pass the result as any call's `data`.

        Examples
        --------
        >>> stored = client.datasets.upload({"truth": [0, 1, 1, 0], "predicted": [0, 1, 0, 0]})
        >>> client.metrics("truth", "predicted", data=stored).scores["accuracy"]
        0.75
        """
        if isinstance(table, str | PathLike):
            with Path(table).open("rb") as file:
                request = {"file": file, "query": read_options}
                return warn_of(self._connection.ask(Dataset, "POST", "/datasets", **request))
        for name in read_options:
            raise RefusedError(f"{name}: has no effect on a table, only on a file.", Code.NO_EFFECT)
        with as_value_errors():
            source = CallTable.of(columns_of(table, "table"), "table").source()
            names, left_out = source.usable(source.names)
            doubts = left_out + lost_categories(source, names)
            return warn_of(upload(self._connection, source, names), doubts)

    @documented(url="A folder or an `s3://` address that the server is allowed to read.")
    def link(self, url: FilePath) -> Dataset:
        """Register a folder of Parquet files, on the server's disk or in S3, without copying it.

        Examples
        --------
        >>> linked = client.datasets.link(folder)
        """
        body = {"url": fspath(url)}
        return warn_of(self._connection.ask(Dataset, "POST", "/datasets/link", body=body))

    @documented(id=_DATASET)
    def get(self, id: Dataset | str) -> Dataset:
        """Fetch a dataset's description.

        Examples
        --------
        >>> client.datasets.get(stored.id).id == stored.id
        True
        """
        return self._connection.ask(Dataset, "GET", path_of("datasets", id_of(id)))

    @documented(dataset=_DATASET, path="Where to write. It ends in .csv or .parquet.")
    def download(self, dataset: Dataset | str, path: FilePath) -> None:
        """Write a dataset to a file, which is replaced only once all of it has come.

        Examples
        --------
        >>> client.datasets.download(stored, "predictions.csv")
        """
        path = Path(path)
        if (form := path.suffix[1:].lower()) not in ("csv", "parquet"):
            raise RefusedError(f"path: is {path.name!r}. End it with .csv or .parquet.")
        with TemporaryDirectory(dir=path.parent) as folder:
            with (draft := Path(folder, path.name)).open("wb") as file:
                self._copy(dataset, form, file)
            draft.replace(path)

    @documented(dataset=_DATASET)
    def read(self, dataset: Dataset | str) -> Any:
        """Fetch a dataset's rows as an Arrow table, which pandas and polars both take.

        Examples
        --------
        >>> client.datasets.read(stored).column_names
        ['truth', 'predicted']
        """
        from pyarrow import parquet

        with TemporaryFile() as file:
            self._copy(dataset, "parquet", file)
            return parquet.read_table(file)

    def _copy(self, dataset: Dataset | str, form: str, file: IO[bytes]) -> None:
        path = path_of("datasets", id_of(dataset), "content")
        with self._connection.open("GET", path, query={"format": form}) as response:
            file.writelines(response.iter_bytes())

    @documented(PageQuery)
    def list(self, **query: Unpack[PageOptions]) -> list[Dataset]:
        """List the datasets, newest first.

        Examples
        --------
        >>> len(client.datasets.list(limit=1))
        1
        """
        return self._connection.pages(DatasetPage, "/datasets", query)

    @documented(dataset=_DATASET)
    def delete(self, dataset: Dataset | str) -> None:
        """Delete a dataset.

        Examples
        --------
        >>> client.datasets.delete(stored)
        """
        self._connection.read("DELETE", path_of("datasets", id_of(dataset)))
