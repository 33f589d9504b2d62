"""`X` or `records` to encoded features."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import chain, count, repeat
from typing import Any, NamedTuple, cast

import numpy as np

from api_schemas.tables import FeatureRows
from service.compute.arrays import Floats, Ints
from service.compute.features import MISSING, Features
from service.errors import InvalidInputError, Location, invalid, no_effect, show, show_some
from service.settings import Settings
from service.tables.distinct import factorise_list
from service.tables.files.features import name_for_model, read_cells
from service.tables.files.source import FileColumns
from service.tables.numbers import (
    LARGEST_MAGNITUDE,
    NUMBER_TYPES,
    check_not_empty,
    first_outside,
    row_width,
)

_NULL = frozenset({type(None)})
_CATEGORY_TYPES = frozenset({str, bool})
_NUMERIC_TYPES = NUMBER_TYPES | _NULL
_CELL_TYPES = _NUMERIC_TYPES | _CATEGORY_TYPES
# The parser reads integers past 64 bits as floats, which would merge neighbouring codes.
_INEXACT_FROM = 2.0**63
_NUMBER_AS_TEXT = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


class Column(NamedTuple):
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
    """`numbers` is the whole table, (columns, rows), if it is known to hold nothing else."""

    field: str
    n_rows: int
    columns: Mapping[str, Column]
    is_named: bool
    numbers: Floats | None = None


@dataclass(frozen=True)
class _RowCells(Mapping[str, Column]):
    """Cells row after row. A column is cut out only when asked for, as that is slow."""

    field: str
    places: Mapping[str, int]
    cells: list[Any]

    def __getitem__(self, name: str) -> Column:
        place = self.places[name]
        key = place if self.field == "X" else name
        return _column(self.field, key, name, self.cells[place :: len(self.places)])

    def __contains__(self, name: object) -> bool:
        return name in self.places

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


@dataclass(frozen=True)
class Schema:
    """Feature names in the caller's order, and each categorical one's code for each category."""

    names: list[str]
    categories: dict[str, dict[Any, int]]

    @cached_property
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
    places = _default_places(width) if names is None else _places(names)
    return _to_table(_RowCells("X", places, list(chain.from_iterable(rows))), names is not None)


def _places(names: Iterable[str]) -> dict[str, int]:
    return dict(zip(names, count()))


@lru_cache(maxsize=16)
def _default_places(width: int) -> Mapping[str, int]:
    return _places(f"x{index}" for index in range(width))


def _to_table(columns: _RowCells, is_named: bool) -> Table:
    cells, width = columns.cells, len(columns)
    n_rows = len(cells) // width
    # The first row alone gives most tables with categories away.
    if all(_NUMERIC_TYPES.issuperset(map(type, part)) for part in (cells[:width], cells)):
        numbers = np.fromiter(cells, np.float64, len(cells)).reshape(n_rows, width)
        return Table(columns.field, n_rows, columns, is_named, numbers.T)
    return Table(columns.field, n_rows, {name: columns[name] for name in columns}, is_named)


def _read_records(records: list[Any], settings: Settings) -> Table:
    check_not_empty("records", records)
    if set(map(type, records)) != {dict}:
        row = first_outside(records, {dict})
        mend = "Send each record as an object; lists go in `X`."
        raise invalid("not_a_row", ("records", row), f"is {show(records[row])}. {mend}")
    names = dict.fromkeys(chain.from_iterable(records))
    _check_size("records", len(records), len(names), settings)
    cells = list(chain.from_iterable(map(record.get, names) for record in records))
    return _to_table(_RowCells("records", _places(names), cells), is_named=True)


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


def _read_numeric(table: Table, names: list[str], mend: str) -> Floats:
    """(names, rows). `mend` is for a cell that is no number, with {} for its feature."""
    if table.numbers is None:
        values = np.empty((len(names), table.n_rows))
        for place, name in enumerate(names):
            column = table.columns[name]
            if not column.types <= _NUMERIC_TYPES:
                row = first_outside(column.cells, _NUMERIC_TYPES)
                raise column.refuse("mixed_feature_types", row, mend.format(show(name)))
            values[place] = column.cells
    elif names == list(table.columns):
        values = np.ascontiguousarray(table.numbers)
    else:
        places = _places(table.columns)
        values = table.numbers.take([places[name] for name in names], 0)
    highest, lowest = (
        np.fmax.reduce(values, None, initial=0),
        np.fmin.reduce(values, None, initial=0),
    )
    if max(highest, -lowest) > LARGEST_MAGNITUDE:
        place, row = np.argwhere(np.abs(values) > LARGEST_MAGNITUDE)[0].tolist()
        mend = ", beyond 1e100. Rescale the feature, or send null if the value is missing."
        raise table.columns[names[place]].refuse("out_of_range", row, mend)
    return values


def _check_exact(column: Column) -> None:
    for value in dict.fromkeys(column.cells) if float in column.types else ():
        if isinstance(value, float) and abs(value) >= _INEXACT_FROM:
            mend = ", too large to be exact. Send such categories as strings."
            raise column.refuse("out_of_range", column.cells.index(value), mend)


def _assemble(numeric: Floats, codes: list[Ints], schema: Schema) -> Features:
    categorical = np.array(codes, dtype=np.intp).reshape(len(codes), numeric.shape[1])
    return Features(numeric, categorical, tuple(map(len, schema.categories.values())))


def _holds_categories(table: Table, name: str) -> bool:
    types = NUMBER_TYPES if table.numbers is not None else table.columns[name].types
    return bool(types & _CATEGORY_TYPES) and not types & NUMBER_TYPES


def _learn_categories(column: Column, rows: Ints) -> tuple[dict[Any, int], Ints]:
    """Each category's code, in order of appearance, and the codes of `rows`."""
    _check_exact(column)
    cells = column.cells
    if len(rows) < len(cells):
        cells = np.array(cells, dtype=object)[rows].tolist()
    distinct, narrow, _ = factorise_list(cells)
    codes = narrow.astype(np.intp, copy=False)
    if None in distinct:
        null = distinct.index(None)
        del distinct[null]
        codes = np.where(codes == null, MISSING, codes - (codes > null))
    return dict(zip(distinct, count())), codes


def learn_features(table: Table, categorical: list[str], rows: Ints) -> tuple[Schema, Features]:
    """Decide each column's type, and encode `rows` of it."""
    for index, name in enumerate(categorical):
        if name not in table.columns:
            nearest = show(get_close_matches(name[:100], table.columns, n=1, cutoff=0)[0])
            message = f"is {show(name)}, which is no feature. The nearest is {nearest}."
            raise invalid("unknown_feature", ("categorical", index), message)
    declared = set(categorical)
    codes, categories = [], {}
    for name in table.columns:
        if name in declared or _holds_categories(table, name):
            categories[name], encoded = _learn_categories(table.columns[name], rows)
            codes.append(encoded)
    schema = Schema(list(table.columns), categories)
    mend = (
        ", but feature {} also holds numbers. Send null for a missing value, "
        "or name the feature in `categorical`."
    )
    numeric = _read_numeric(table, schema.numeric, mend)
    kept = numeric if len(rows) == table.n_rows else numeric.take(rows, 1)
    return schema, _assemble(kept, codes, schema)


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
    table = _match_columns(table, schema.names)
    mend = ", but the model learned {} as numeric. Send a number, or null if missing."
    numeric = _read_numeric(table, schema.numeric, mend)
    codes, unseen = [], {}
    for name, known in schema.categories.items():
        cells = table.columns[name].cells
        codes.append(np.fromiter(map(known.get, cells, repeat(MISSING)), np.intp, len(cells)))
        if strays := int(np.count_nonzero(codes[-1] == MISSING)) - cells.count(None):
            example = next(cell for cell in cells if cell is not None and cell not in known)
            unseen[name] = (strays, example)
    extra = []
    if len(table.columns) > len(schema.names):
        expected = set(schema.names)
        extra = [name for name in table.columns if name not in expected]
    return Matched(_assemble(numeric, codes, schema), extra, unseen)


def _match_columns(table: Table, names: list[str]) -> Table:
    """The table, with a column under each of `names`."""
    if list(table.columns) == names:
        return table
    if not table.is_named:
        if len(table.columns) != len(names):
            raise invalid(
                "shape_mismatch",
                (table.field,),
                f"has {len(table.columns):,} columns, but the model takes {len(names):,}: "
                f"{show_some(names)}. Send those in order, or name yours in `feature_names`.",
            )
        if isinstance(table.columns, _RowCells):
            return replace(table, columns=replace(table.columns, places=_places(names)))
        return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))
    if absent := [name for name in names if name not in table.columns]:
        raise invalid(
            "missing_feature",
            (table.field,),
            f"lacks {show_some(absent)}, which the model was trained on. "
            "Send every feature, as null where it is missing.",
        )
    return table
