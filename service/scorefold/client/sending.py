"""A call's way to a server: as JSON if it is small, or else as a dataset that is then deleted."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from scorefold.api.errors import RefusedError, ServiceError, warn
from scorefold.api.inputs.calls import Call
from scorefold.api.unstored import Unstored
from scorefold.client.columns import call_of, options_in
from scorefold.client.connection import Answer, Connection, path_of
from scorefold.client.inline import Inline, needs_names
from scorefold.compute.arrays import Ints
from scorefold.deferred import pa
from scorefold.notices import settle
from scorefold.sources import Files, RowSource
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.source import Source
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.files import Dataset

# Below this, the two further requests of an upload cost more than JSON does.
MOST_INLINE_CELLS = 100_000


class Sent(NamedTuple):
    """A request's body, and what reading its files here found, which its answer will lack."""

    body: dict[str, Any]
    warnings: Sequence[Notice] = ()
    unmatched: Mapping[str, int] | None = None
    # Where the rows are in their file, if a join left some out.
    places: Ints | None = None

    def restore(self, answer: Answer) -> Answer:
        """The answer as if the server had read the files, but for the `warnings`."""
        if self.unmatched is not None:
            vars(answer)["unmatched"] = dict(self.unmatched)
        if self.places is not None:
            _renumber(answer, self.places)
        return answer


def _renumber(part: object, places: Ints) -> None:
    if isinstance(part, BaseModel):
        if isinstance(row := vars(part).get("row"), int):
            vars(part)["row"] = int(places[row])
        part = list(vars(part).values())
    for each in part if isinstance(part, list) else ():
        _renumber(each, places)


def upload(connection: Connection, source: Source, names: list[str]) -> Dataset:
    from pyarrow import parquet

    with TemporaryFile() as file:
        parquet.write_table(pa.table({name: source.values(name) for name in names}), file)
        file.flush()
        return connection.ask(Dataset, "POST", "/datasets", file=file)


def lost_categories(source: Source, names: list[str]) -> list[Notice]:
    """Warnings for numeric categories, which neither Parquet nor JSON marks for a server."""
    message = (
        "Column {!r} has numbers as its categories, and a server takes numbers as amounts. "
        "Name it in `categorical` where a call has that, or convert it to text."
    )
    return [
        Notice(code=Code.CATEGORIES_AS_NUMBERS, message=message.format(name), feature=name)
        for name in source.categorical
        if name in names and kind_of(source.values(name)) in ("integer", "number")
    ]


def body_of(connection: Connection, call: Call, uploads: ExitStack) -> Sent:
    """The request's body. Closing `uploads` deletes any dataset that it names."""
    if call.path is None:
        return Sent(_body_of_table(connection, call, uploads))
    if re.fullmatch("[0-9a-f]{32}", str(call.path)) and not call.path.exists():
        raise RefusedError("data: is an id. Pass what `client.datasets.get(id)` returns.")
    request, source = call.validated(), call.source()
    assert source is not None
    sent = body_of_files(connection, request, source, uploads)
    call.warnings += sent.warnings
    return sent


def _body_of_table(
    connection: Connection, call: Call, uploads: ExitStack, *, as_dataset: bool | None = None
) -> dict[str, Any]:
    declared = [name for name in call.table.source().categorical if name in call.features]
    if declared and "categorical" in call.request.model_fields:
        named = call.options.get("categorical", ())
        call.options["categorical"] = list(dict.fromkeys([*named, *declared]))
    elif "records" in call.roles:
        call.warnings += lost_categories(call.table.source(), call.roles["records"])
    # A misspelt option should not cost an upload.
    call.validated()
    if not call.has_rows:
        return call.options
    dataset = None if as_dataset is False else _upload_if_better(connection, call, bool(as_dataset))
    if dataset is None:
        return Inline(call).body()
    uploads.callback(delete_upload, connection, dataset)
    return call.options | {"dataset": {"id": dataset.id, **call.roles}}


def body_of_files(
    connection: Connection, request: BaseModel, source: RowSource, uploads: ExitStack
) -> Sent:
    """One file goes as it is. Several are read here, and only the columns in use go."""
    may_upload = True
    if isinstance(source, Files) and source.join is None:
        with source.path.open("rb") as file:
            sent = {"file": file, "query": source.options.model_dump()}
            dataset = if_allowed(partial(connection.ask, Dataset, "POST", "/datasets", **sent))
        if dataset is not None:
            uploads.callback(delete_upload, connection, dataset)
            with ExitStack() as files:
                # JSON needs each label in the truth's type.
                if source.labels_are_text:
                    request, _ = source.read(request, Unstored(), files)
            body = options_in(request) | {"dataset": {"id": dataset.id, **source.roles.given()}}
            return Sent(body, [w for w in dataset.warnings if w.code != Code.UNSUPPORTED_COLUMN])
        may_upload = False
    with ExitStack() as files:
        request, columns = source.read(request, Unstored(), files)
        settle(columns.warnings, getattr(request, "as_is", None))
        call = call_of(request, columns)
        body = _body_of_table(connection, call, uploads, as_dataset=may_upload)
    uploads.enter_context(_saying_how_rows_count())
    places = None if columns.sent is None else np.flatnonzero(columns.sent)
    return Sent(body, [*columns.warnings, *call.warnings], columns.unmatched, places)


@contextmanager
def _saying_how_rows_count() -> Iterator[None]:
    """The server never saw the files, so it can name neither their lines nor their columns."""
    try:
        yield
    except RefusedError as error:
        if re.match(r"Row [\d,]+\b|[\w.]+\[\d+\]", str(error)):
            how = "Rows are counted among those that were sent, and a column may go by its role."
            error.args = (f"{error} {how}",)
        raise


def if_allowed(store: Callable[[], Dataset]) -> Dataset | None:
    """A key that only reads or appends stores no dataset, but may send JSON."""
    try:
        return store()
    except RefusedError as error:
        if error.status == 403:
            return None
        raise


def _upload_if_better(connection: Connection, call: Call, at_any_size: bool) -> Dataset | None:
    # Beside the truth and other predictions, a dataset's features cannot go by position.
    if "candidates" in call.roles and not call.features_have_names:
        return None
    source = call.table.source()
    cells = sum(_count(source, name) for name in source.usable(source.names)[0])
    if cells <= MOST_INLINE_CELLS and not needs_names(call) and not at_any_size:
        return None
    optional = () if "features" in call.roles else call.features
    left_out = source.usable([name for name in optional if name in source.names])[1]
    names = [name for name in source.names if name not in {each.feature for each in left_out}]
    if (dataset := if_allowed(partial(upload, connection, source, names))) is not None:
        call.warnings += left_out
    return dataset


def _count(source: Source, name: str) -> int:
    values = source.values(name)
    return sum(len(c.flatten() if values.type.num_fields else c) for c in values.chunks)


def delete_upload(connection: Connection, dataset: Dataset) -> None:
    """Delete a temporary dataset. A failure only warns, so as to hide no answer or error."""
    try:
        connection.read("DELETE", path_of("datasets", dataset.id))
    except (RefusedError, ServiceError) as error:
        warn(f"The temporary dataset {dataset.id} could not be deleted: {error}")
