"""`X` or `records` to encoded features."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, repeat
from typing import Any, cast

import numpy as np

from api_schemas.tables import FeatureRows
from service.compute.arrays import Floats, Ints
from service.compute.features import MISSING, Features
from service.errors import InvalidInputError, Location, invalid, no_effect, show, show_some
from service.settings import Settings
from service.tables.files.features import name_for_model, read_cells
from service.tables.files.source import FileColumns
from service.tables.labels import encode
from service.tables.numbers import (
    LARGEST_MAGNITUDE,
    NUMBER_TYPES,
    check_not_empty,
    first_outside,
    row_width,
)

_NULL = frozenset({type(None)})
_CATEGORY_TYPES = frozenset({str, bool})
_CELL_TYPES = NUMBER_TYPES | _CATEGORY_TYPES | _NULL
# The parser reads integers past 64 bits as floats, which would merge neighbouring codes.
_INEXACT_FROM = 2.0**63
_NUMBER_AS_TEXT = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Column:
    """One feature's cells as sent. `key` finds the cell within a row."""

    field: str
    key: str | int
    name: str
    cells: Sequence[Any]
    types: frozenset[type]

    def refuse(self, code: str, row: int, mend: str) -> InvalidInputError:
        loc: Location = (self.field, row, self.key)
        return invalid(code, loc, f"is {show(self.cells[row])}{mend}")


@dataclass(frozen=True)
class Table:
    field: str
    n_rows: int
    columns: dict[str, Column]
    is_named: bool


@dataclass(frozen=True)
class Schema:
    """Feature names in the caller's order, and each categorical one's code for each category."""

    names: list[str]
    categories: dict[str, dict[Any, int]]

    @property
    def numeric(self) -> list[str]:
        return [name for name in self.names if name not in self.categories]

    @property
    def computed_order(self) -> list[str]:
        """The order of `Features`: numeric ones first."""
        return [*self.numeric, *self.categories]


def read_table(request: FeatureRows, settings: Settings, model: Schema | None = None) -> Table:
    """`model` is the schema that the table is to be matched to, if any."""
    rows: object = request.X
    if isinstance(rows, FileColumns):
        return _read_file(rows, getattr(request, "categorical", None) or [], model, settings)
    if request.X is not None and request.records is not None:
        raise invalid("conflicting_fields", ("records",), "cannot go with `X`. Send one of them.")
    if request.records is not None:
        if request.feature_names is not None:
            raise no_effect(("feature_names",), "beside `records`, whose keys are the names")
        return _read_records(request.records, settings)
    if request.X is None:
        raise invalid("missing_field", ("X",), "is needed, or else `records`.")
    return _read_rows(request.X, request.feature_names, settings)


def _check_size(field: str, rows: int, width: int, settings: Settings) -> None:
    if width == 0:
        raise invalid("empty_input", (field,), "has no columns. Send at least one feature.")
    settings.check("max_features", width, "features", (field,))
    settings.check("max_cells", rows * width, "cells (rows x features)", (field,))


def _column(field: str, key: str | int, name: str, cells: Sequence[Any]) -> Column:
    column = Column(field, key, name, cells, frozenset(map(type, cells)))
    if not column.types <= _CELL_TYPES:
        mend = ". Send a number, a string, a boolean or null."
        raise column.refuse("invalid_cell", first_outside(cells, _CELL_TYPES), mend)
    return column


def _read_rows(rows: list[Any], names: list[str] | None, settings: Settings) -> Table:
    width = row_width("X", rows)
    _check_size("X", len(rows), width, settings)
    if names is not None and len(names) != width:
        raise invalid(
            "length_mismatch",
            ("feature_names",),
            f"has {len(names):,} names, but `X` has {width:,} columns. Send one name a column.",
        )
    if names is not None and len(set(names)) < width:
        repeated = show(Counter(names).most_common(1)[0][0])
        raise invalid("duplicate_feature", ("feature_names",), f"repeats {repeated}. Rename one.")
    cells = list(chain.from_iterable(rows))
    columns = {
        name: _column("X", index, name, cells[index::width])
        for index, name in enumerate(names or [f"x{index}" for index in range(width)])
    }
    return Table("X", len(rows), columns, is_named=names is not None)


def _read_records(records: list[Any], settings: Settings) -> Table:
    check_not_empty("records", records)
    if set(map(type, records)) != {dict}:
        row = first_outside(records, {dict})
        mend = "Send each record as an object; lists go in `X`."
        raise invalid("not_a_row", ("records", row), f"is {show(records[row])}. {mend}")
    names = dict.fromkeys(chain.from_iterable(records))
    _check_size("records", len(records), len(names), settings)
    columns = {
        name: _column("records", name, name, list(map(dict.get, records, repeat(name))))
        for name in names
    }
    return Table("records", len(records), columns, is_named=True)


def _read_file(
    table: FileColumns, categorical: list[str], model: Schema | None, settings: Settings
) -> Table:
    _check_size("X", len(table), len(table.columns), settings)
    if model is None:
        found = {column.name: column for column in table.columns}
        categories: dict[str, Any] = dict.fromkeys(categorical, ())
    else:
        found, categories = name_for_model(table, model.names), model.categories
    wanted, columns = set(found if model is None else model.names), {}
    for name, column in found.items():
        cells = read_cells(column, categories.get(name)) if name in wanted else []
        if isinstance(cells, np.ndarray):
            columns[name] = Column("X", column.name, name, cast(Any, cells), NUMBER_TYPES)
        else:
            columns[name] = _column("X", column.name, name, cells)
    return Table("X", len(table), columns, is_named=True)


def _read_numeric(column: Column, mend: str) -> Floats:
    if column.types & _CATEGORY_TYPES:
        row = first_outside(column.cells, NUMBER_TYPES | _NULL)
        raise column.refuse("mixed_feature_types", row, mend)
    values = np.array(column.cells, dtype=np.float64)
    extreme = np.abs(values) > LARGEST_MAGNITUDE
    if extreme.any():
        mend = ", beyond 1e100. Rescale the feature, or send null if the value is missing."
        raise column.refuse("out_of_range", int(extreme.argmax()), mend)
    return values


def _check_exact(column: Column) -> None:
    for value in dict.fromkeys(column.cells) if float in column.types else ():
        if isinstance(value, float) and abs(value) >= _INEXACT_FROM:
            mend = ", too large to be exact. Send such categories as strings."
            raise column.refuse("out_of_range", column.cells.index(value), mend)


def _assemble(n_rows: int, numeric: list[Floats], codes: list[Ints], schema: Schema) -> Features:
    return Features(
        np.array(numeric, dtype=np.float64).reshape(len(numeric), n_rows),
        np.array(codes, dtype=np.intp).reshape(len(codes), n_rows),
        tuple(map(len, schema.categories.values())),
    )


def learn_features(table: Table, categorical: list[str], rows: Ints) -> tuple[Schema, Features]:
    """Decide each column's type, and encode `rows` of it."""
    for index, name in enumerate(categorical):
        if name not in table.columns:
            nearest = show(get_close_matches(name[:100], table.columns, n=1, cutoff=0)[0])
            message = f"is {show(name)}, which is no feature. The nearest is {nearest}."
            raise invalid("unknown_feature", ("categorical", index), message)
    declared = set(categorical)
    numeric, codes, categories = [], [], {}
    for name, column in table.columns.items():
        if name in declared or (column.types & _CATEGORY_TYPES and not column.types & NUMBER_TYPES):
            _check_exact(column)
            cells = column.cells
            if len(rows) < table.n_rows:
                cells = np.array(cells, dtype=object)[rows].tolist()
            seen = (value for value in dict.fromkeys(cells) if value is not None)
            categories[name] = {value: code for code, value in enumerate(seen)}
            codes.append(encode(cells, {**categories[name], None: MISSING}))
        else:
            mend = (
                f", but feature {show(name)} also holds numbers. Send null for a missing value, "
                "or name the feature in `categorical`."
            )
            numeric.append(_read_numeric(column, mend)[rows])
    schema = Schema(list(table.columns), categories)
    return schema, _assemble(len(rows), numeric, codes, schema)


def find_numbers_as_text(schema: Schema, categorical: list[str]) -> list[str]:
    """Features that are categorical only because their numbers came in quotes, as from a CSV."""
    declared = set(categorical)
    return [
        name
        for name, categories in schema.categories.items()
        if name not in declared
        and len(categories) > 1
        and all(isinstance(value, str) and _NUMBER_AS_TEXT.fullmatch(value) for value in categories)
    ]


@dataclass(frozen=True)
class Matched:
    """Features for a trained model. `unseen` has a count and an example for each feature."""

    features: Features
    extra: list[str]
    unseen: dict[str, tuple[int, Any]]


def match_features(table: Table, schema: Schema) -> Matched:
    columns = _match_columns(table, schema.names)
    mend = ", but the model learned {} as numeric. Send a number, or null if missing."
    numeric = [_read_numeric(columns[name], mend.format(show(name))) for name in schema.numeric]
    codes, unseen = [], {}
    for name, known in schema.categories.items():
        cells = columns[name].cells
        codes.append(np.fromiter(map(known.get, cells, repeat(MISSING)), np.intp, len(cells)))
        if count := int((codes[-1] == MISSING).sum()) - cells.count(None):
            example = next(cell for cell in cells if cell is not None and cell not in known)
            unseen[name] = (count, example)
    expected = set(schema.names)
    extra = [name for name in columns if name not in expected]
    return Matched(_assemble(table.n_rows, numeric, codes, schema), extra, unseen)


def _match_columns(table: Table, names: list[str]) -> dict[str, Column]:
    if not table.is_named:
        if len(table.columns) != len(names):
            raise invalid(
                "shape_mismatch",
                (table.field,),
                f"has {len(table.columns):,} columns, but the model takes {len(names):,}: "
                f"{show_some(names)}. Send those in order, or name yours in `feature_names`.",
            )
        return dict(zip(names, table.columns.values(), strict=True))
    if absent := [name for name in names if name not in table.columns]:
        raise invalid(
            "missing_feature",
            (table.field,),
            f"lacks {show_some(absent)}, which the model was trained on. "
            "Send every feature, as null where it is missing.",
        )
    return table.columns
