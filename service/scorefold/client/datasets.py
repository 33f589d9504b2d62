"""A server's datasets."""

from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.inputs.frames import columns_of
from scorefold.api.inputs.sheet import Sheet
from scorefold.client.connection import Connection, id_of, path_of
from scorefold.client.sending import lost_categories, upload
from scorefold.results import warn_of
from scorefold_schemas.codes import Code
from scorefold_schemas.files import Dataset, DatasetPage


class Datasets:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def upload(self, table: Any, **read_options: Any) -> Dataset:
        """Store a table, or the file at a path. Pass the result as any call's `data`."""
        if isinstance(table, str | PathLike):
            with Path(table).open("rb") as file:
                request = {"file": file, "query": read_options}
                return warn_of(self._connection.ask(Dataset, "POST", "/datasets", **request))
        for name in read_options:
            raise RefusedError(f"{name}: has no effect on a table, only on a file.", Code.NO_EFFECT)
        with as_value_errors():
            source = Sheet.of(columns_of(table, "table"), "table").source()
            names, left_out = source.usable(source.names)
            doubts = left_out + lost_categories(source, names)
            return warn_of(upload(self._connection, source, names), doubts)

    def link(self, url: str | PathLike[str]) -> Dataset:
        """Register a folder of Parquet files, on the server's disk or in S3, without copying it."""
        body = {"url": fspath(url)}
        return warn_of(self._connection.ask(Dataset, "POST", "/datasets/link", body=body))

    def get(self, id: Dataset | str) -> Dataset:
        return self._connection.ask(Dataset, "GET", path_of("datasets", id_of(id)))

    def download(self, dataset: Dataset | str, path: str | PathLike[str]) -> None:
        """To a .csv or .parquet file, which is replaced only once all of it has come."""
        path = Path(path)
        if (form := path.suffix[1:].lower()) not in ("csv", "parquet"):
            raise RefusedError(f"path: is {path.name!r}. End it with .csv or .parquet.")
        with TemporaryDirectory(dir=path.parent) as folder:
            with (draft := Path(folder, path.name)).open("wb") as file:
                self._copy(dataset, form, file)
            draft.replace(path)

    def read(self, dataset: Dataset | str) -> Any:
        """Its rows as an Arrow table, which pandas and polars both take."""
        from pyarrow import parquet

        with TemporaryFile() as file:
            self._copy(dataset, "parquet", file)
            return parquet.read_table(file)

    def _copy(self, dataset: Dataset | str, form: str, file: IO[bytes]) -> None:
        path = path_of("datasets", id_of(dataset), "content")
        with self._connection.open("GET", path, query={"format": form}) as response:
            file.writelines(response.iter_bytes())

    def delete(self, dataset: Dataset | str) -> None:
        self._connection.read("DELETE", path_of("datasets", id_of(dataset)))

    def list(self, **query: Any) -> list[Dataset]:
        """Newest first."""
        return self._connection.pages(DatasetPage, "/datasets", query)
