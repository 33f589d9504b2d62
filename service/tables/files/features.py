"""A file's columns as features."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, cast

import numpy as np

from service.errors import invalid
from service.limits import Limits
from service.tables.feature_schema import Schema
from service.tables.feature_table import Feature, Table, check_size, to_feature
from service.tables.files.source import FileColumn, FileColumns, matching_names
from service.tables.numbers import NUMBER_TYPES
from service.wording import Words, show


def read_features(
    table: FileColumns, categorical: list[str], limits: Limits, model: Schema | None
) -> Table:
    check_size("X", len(table), len(table.columns), limits)
    if model is None:
        found = {column.name: column for column in table.columns}
        categories: dict[str, Any] = dict.fromkeys(categorical, ())
    else:
        found, categories = _name_for_model(table, model.names), model.categories
    wanted, columns = set(found if model is None else model.names), {}
    for name, column in found.items():
        cells = _read_cells(column, categories.get(name)) if name in wanted else []
        if isinstance(cells, np.ndarray):
            columns[name] = Feature("X", column.name, name, cast(Any, cells), NUMBER_TYPES)
        else:
            columns[name] = to_feature("X", column.name, name, cells)
    return Table("X", len(table), columns, is_named=True)


def _name_for_model(table: FileColumns, features: list[str]) -> dict[str, FileColumn]:
    """Columns under the model's names: whatever their letter case, or in order if unnamed."""
    columns = {column.name: column for column in table.columns}
    known, unnamed = set(features), [f"c{place}" for place in range(len(features))]
    if list(columns) == unnamed and columns.keys() != known:
        return dict(zip(features, table.columns, strict=True))
    for name in (name for name in features if name not in columns):
        if len(found := matching_names(name, columns.keys() - known)) == 1:
            columns[name] = columns.pop(found[0])
    return columns


def _read_cells(column: FileColumn, categories: Collection[Any] | None) -> Any:
    """`categories` if the feature is known to be categorical: a model's, or empty in training."""
    if categories is None:
        row = column.first_stray_text() if column.type == "text" else None
        if row is not None:
            cause = f"is {show(column.series()[row])}, among numbers."
            remedy = Words(
                "Make it a plain number, list it in {null_values}, or name the column in "
                "{categorical}."
            )
            raise invalid("mixed_feature_types", ("X", row, column.name), cause, remedy)
        # An array takes a quarter of the memory of a list of floats.
        if column.type in ("integer", "number"):
            return column.series().cast(float).to_numpy()
    elif column.type == "integer" and any(isinstance(category, str) for category in categories):
        # Training saw 2, 3 and "5more" as text; this file happens to lack the word.
        return replace(column, as_text=True).cells()
    return column.cells()
