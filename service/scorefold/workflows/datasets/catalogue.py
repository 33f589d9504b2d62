"""Storing, listing and deleting datasets."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from uuid import uuid4

from scorefold.context import Context
from scorefold.tables.files.cells import kind_of
from scorefold.tables.files.reader import open_file
from scorefold.tables.files.source import Source, all_or_refuse, unreadable
from scorefold.tables.files.stored import write_table
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.files import (
    ColumnSummary,
    Dataset,
    DatasetPage,
    DatasetQuery,
    ReadOptions,
)


def summarise(source: Source) -> tuple[list[ColumnSummary], list[Notice]]:
    """Every column that can be used, and the warnings of the whole."""
    names, left_out = source.usable(source.names)
    if not names:
        raise unreadable("The file holds no rows of plain values.", code=Code.EMPTY_INPUT)
    columns = all_or_refuse(partial(source.values, name) for name in names)
    return [
        ColumnSummary(name=name, type=kind_of(values), missing=values.null_count)
        for name, values in zip(names, columns, strict=True)
    ], [*source.warnings, *left_out]


def create_dataset(path: Path, options: ReadOptions, context: Context) -> Dataset:
    with open_file(path, options, context.settings) as source:
        columns, warnings = summarise(source)
        dataset = Dataset(
            id=uuid4().hex,
            created_at=datetime.now(UTC),
            rows=source.n_rows,
            columns=columns,
            warnings=warnings,
        )
        write = partial(write_table, source, [column.name for column in columns])
        answer = context.datasets.add(dataset.id, dataset.model_dump_json(), write, context.commit)
    return Dataset.model_validate_json(answer)


def get_dataset(dataset_id: str, context: Context) -> Dataset:
    return Dataset.model_validate_json(context.datasets.get(dataset_id))


def list_datasets(query: DatasetQuery, context: Context) -> DatasetPage:
    descriptions, last = context.datasets.page(query.before, query.size)
    items = list(map(Dataset.model_validate_json, descriptions))
    return DatasetPage(items=items, next_cursor=str(last) if last else None)


def delete_dataset(dataset_id: str, context: Context) -> None:
    context.datasets.delete(dataset_id)
