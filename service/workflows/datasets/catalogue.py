"""Previewing files, and storing, listing and deleting them as datasets."""

from __future__ import annotations

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from api_schemas.base import Notice
from api_schemas.files import (
    ColumnPreview,
    ColumnSummary,
    Dataset,
    DatasetPage,
    DatasetQuery,
    FilePreview,
    ReadOptions,
)
from service.context import Context
from service.deferred import pc
from service.tables.files.cells import Array, kind_of
from service.tables.files.reader import open_file
from service.tables.files.source import Assumption, Source, all_or_refuse, unreadable
from service.tables.files.stored import write_table
from service.wording import API, Terms

_EXAMPLES = 10
_ROWS_FOR_EXAMPLES = 10_000


def _summarise(source: Source) -> tuple[list[ColumnSummary], list[Notice]]:
    """Every column that can be used, and the warnings of the whole."""
    names, left_out = source.usable(source.names)
    if not names:
        raise unreadable("The file holds no rows of plain values.", code="empty_input")
    columns = all_or_refuse(partial(source.values, name) for name in names)
    return [
        ColumnSummary(name=name, type=kind_of(values), missing=values.null_count)
        for name, values in zip(names, columns, strict=True)
    ], [*source.warnings, *left_out]


def _examples(values: Array) -> list[Any]:
    if kind_of(values) == "list":
        return []
    head = values[:_ROWS_FOR_EXAMPLES]
    head = head.filter(pc.is_finite(head)) if kind_of(head) == "number" else head.drop_null()
    return list(dict.fromkeys(head.unique()[: _EXAMPLES + 1].to_pylist()))[:_EXAMPLES]


def preview_file(
    path: Path, options: ReadOptions, context: Context, terms: Terms = API
) -> FilePreview:
    with open_file(path, options, context.settings) as source:
        summaries, warnings = _summarise(source)
        columns = [
            ColumnPreview(**dict(summary), examples=_examples(source.values(summary.name)))
            for summary in summaries
        ]
        warnings = [w.worded(terms) if isinstance(w, Assumption) else w for w in warnings]
        return FilePreview(rows=source.n_rows, columns=columns, warnings=warnings)


def create_dataset(path: Path, options: ReadOptions, context: Context) -> Dataset:
    with open_file(path, options, context.settings) as source:
        columns, warnings = _summarise(source)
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
    return Dataset.model_validate_json(context.datasets.get(dataset_id)[0])


def list_datasets(query: DatasetQuery, context: Context) -> DatasetPage:
    descriptions, last = context.datasets.page(query.before, query.size)
    items = list(map(Dataset.model_validate_json, descriptions))
    return DatasetPage(items=items, next_cursor=str(last) if last else None)


def delete_dataset(dataset_id: str, context: Context) -> None:
    context.datasets.delete(dataset_id)
