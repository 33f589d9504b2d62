"""Previewing files, and storing, listing and deleting them as datasets."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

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
from service.deferred import pl
from service.tables.files.reader import open_file
from service.tables.files.source import Assumption, Source
from service.wording import API, Terms

_EXAMPLES = 10
_ROWS_FOR_EXAMPLES = 10_000


def _summarise(source: Source) -> list[ColumnSummary]:
    missing = source.collect(pl.all().null_count()).row(0)
    return [
        ColumnSummary(name=name, type=kind, missing=count)
        for (name, kind), count in zip(source.types.items(), missing, strict=True)
    ]


def _examples(series: pl.Series) -> list[Any]:
    if series.dtype == pl.List:
        return []
    values = series.filter(series.is_finite()) if series.dtype.is_float() else series.drop_nulls()
    return values.unique(maintain_order=True).head(_EXAMPLES).to_list()


def preview_file(
    path: Path, options: ReadOptions, context: Context, terms: Terms = API
) -> FilePreview:
    with open_file(path, options, context.settings, expendable=context.expendable) as source:
        head = source.collect(pl.all().head(_ROWS_FOR_EXAMPLES))
        columns = [
            ColumnPreview(**dict(summary), examples=_examples(series.rename("cells")))
            for summary, series in zip(_summarise(source), head, strict=True)
        ]
        warnings = [w.worded(terms) if isinstance(w, Assumption) else w for w in source.warnings]
        return FilePreview(rows=source.n_rows, columns=columns, warnings=warnings)


def create_dataset(path: Path, options: ReadOptions, context: Context) -> Dataset:
    with open_file(path, options, context.settings, expendable=context.expendable) as source:
        dataset = Dataset(
            id=uuid4().hex,
            created_at=datetime.now(UTC),
            rows=source.n_rows,
            columns=_summarise(source),
            warnings=list(source.warnings),
        )
        write = source.collect(pl.all()).write_parquet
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
