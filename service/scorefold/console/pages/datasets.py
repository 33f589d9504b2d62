"""Datasets, and each one's columns."""

from scorefold.console.routing import Paged, page
from scorefold.console.shell import View
from scorefold.context import Context
from scorefold.render.sections import Warnings
from scorefold.workflows.datasets import catalogue
from scorefold_schemas.files import DatasetQuery

_COLUMNS_A_PAGE = 100


@page("/datasets")
def dataset_list(filters: Paged, context: Context) -> View:
    found = catalogue.list_datasets(DatasetQuery(**filters.as_query()), context)
    values = {"datasets": found.items, "next": found.next_cursor, "filters": filters}
    return View("datasets", "Datasets", values, 30)


@page("/datasets/{dataset_id}")
def dataset_page(filters: Paged, context: Context, dataset_id: str) -> View:
    dataset = catalogue.get_dataset(dataset_id, context)
    columns, after = filters.cut(dataset.columns, _COLUMNS_A_PAGE)
    values = {"dataset": dataset, "columns": columns, "next": after, "filters": filters}
    values["warnings"] = Warnings(dataset.warnings)
    return View("dataset", f"Dataset {dataset.id[:8]}", values)
