"""A call's way to a server: as JSON if it is small, or else as a dataset that is then deleted."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import Any

from scorefold.api.errors import RefusedError, ServiceError, warn
from scorefold.api.inputs.calls import Call
from scorefold.client.connection import Connection, path_of
from scorefold.client.inline import Inline, needs_names
from scorefold.deferred import pa
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.source import Source
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.files import Dataset

# Below this, the two further requests of an upload cost more than JSON does.
MOST_INLINE_CELLS = 100_000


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


@contextmanager
def body_of(connection: Connection, call: Call) -> Iterator[dict[str, Any]]:
    """The request's body. Any dataset that it names lasts as long as this context."""
    if call.path is not None:
        raise RefusedError(
            "data: is a path or an id, not a table. Pass what `client.datasets.get(id)`, "
            "`.upload(path)` or `.link(url)` returns."
        )
    declared = [name for name in call.table.source().categorical if name in call.features]
    if declared and "categorical" in call.request.model_fields:
        named = call.options.get("categorical", ())
        call.options["categorical"] = list(dict.fromkeys([*named, *declared]))
    elif "records" in call.roles:
        call.warnings += lost_categories(call.table.source(), call.roles["records"])
    # A misspelt option should not cost an upload.
    call.validated()
    if not call.has_rows:
        yield call.options
    elif (dataset := _upload_if_better(connection, call)) is None:
        yield Inline(call).body()
    else:
        try:
            yield call.options | {"dataset": {"id": dataset.id, **call.roles}}
        finally:
            _delete(connection, dataset)


def _upload_if_better(connection: Connection, call: Call) -> Dataset | None:
    # Beside the truth and other predictions, a dataset's features cannot go by position.
    if "candidates" in call.roles and not call.features_have_names:
        return None
    source = call.table.source()
    cells = sum(_count(source, name) for name in source.usable(source.names)[0])
    if cells <= MOST_INLINE_CELLS and not needs_names(call):
        return None
    optional = () if "features" in call.roles else call.features
    left_out = source.usable([name for name in optional if name in source.names])[1]
    names = [name for name in source.names if name not in {each.feature for each in left_out}]
    try:
        dataset = upload(connection, source, names)
    except RefusedError as error:
        # A key that only reads or appends stores no dataset, but may send JSON.
        if error.status == 403:
            return None
        raise
    call.warnings += left_out
    return dataset


def _count(source: Source, name: str) -> int:
    values = source.values(name)
    return sum(len(c.flatten() if values.type.num_fields else c) for c in values.chunks)


def _delete(connection: Connection, dataset: Dataset) -> None:
    """Delete a temporary dataset. A failure only warns, so as to hide no answer or error."""
    try:
        connection.read("DELETE", path_of("datasets", dataset.id))
    except (RefusedError, ServiceError) as error:
        warn(f"The temporary dataset {dataset.id} could not be deleted: {error}")
