"""A table's columns to encoded features: as training finds them, or as a model knows them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count, repeat
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import MISSING, Features
from scorefold.errors import invalid
from scorefold.tables.distinct import factorise_list
from scorefold.tables.feature_schema import Schema
from scorefold.tables.feature_table import (
    CATEGORY_TYPES,
    NUMERIC_TYPES,
    Feature,
    Table,
    match_columns,
    places_of,
)
from scorefold.tables.labels import as_text
from scorefold.tables.numbers import LARGEST_MAGNITUDE, NUMBER_TYPES, first_outside
from scorefold.tables.spelling import plain_form
from scorefold.wording import Text, Words, show
from scorefold_schemas.codes import Code

# The parser reads integers past 64 bits as floats, which would merge neighbouring codes.
_INEXACT_FROM = 2.0**63
NUMBER_AS_TEXT = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_NO_NUMBER = {"", "?", "na", "n/a", "nan", "null", "none"}


def _read_numeric(table: Table, names: list[str], fault: str, remedy: Text) -> Floats:
    """Numbers as (names, rows). `fault` is for a cell that is none, with {} for its feature."""
    if table.numbers is None:
        values = np.empty((len(names), table.n_rows))
        for place, name in enumerate(names):
            column = table.columns[name]
            if not column.types <= NUMERIC_TYPES:
                row = first_outside(column.cells, NUMERIC_TYPES)
                raise column.refuse(Code.MIXED_FEATURE_TYPES, row, fault.format(show(name)), remedy)
            values[place] = column.cells
    elif names == list(table.columns):
        values = np.ascontiguousarray(table.numbers)
    else:
        places = places_of(table.columns)
        values = table.numbers.take([places[name] for name in names], 0)
    highest, lowest = (
        np.fmax.reduce(values, None, initial=0),
        np.fmin.reduce(values, None, initial=0),
    )
    if max(highest, -lowest) > LARGEST_MAGNITUDE:
        place, row = np.argwhere(np.abs(values) > LARGEST_MAGNITUDE)[0].tolist()
        mend = "Rescale the feature, or give null if the value is missing."
        raise table.columns[names[place]].refuse(Code.OUT_OF_RANGE, row, ", beyond 1e100", mend)
    return values


def _check_exact(column: Feature) -> None:
    for value in dict.fromkeys(column.cells) if float in column.types else ():
        if isinstance(value, float) and abs(value) >= _INEXACT_FROM:
            fault, mend = ", too large to be exact", "Give such categories as strings."
            raise column.refuse(Code.OUT_OF_RANGE, column.cells.index(value), fault, mend)


def _assemble(numeric: Floats, codes: list[Ints], schema: Schema) -> Features:
    categorical = np.array(codes, dtype=np.intp).reshape(len(codes), numeric.shape[1])
    return Features(numeric, categorical, tuple(map(len, schema.categories.values())))


def _holds_categories(table: Table, name: str) -> bool:
    types = NUMBER_TYPES if table.numbers is not None else table.columns[name].types
    return bool(types & CATEGORY_TYPES) and not types & NUMBER_TYPES


def _learn_categories(column: Feature, rows: Ints) -> tuple[dict[Any, int], Ints]:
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
            cause, remedy = f"is {show(name)}, which is no feature.", f"The nearest is {nearest}."
            raise invalid(Code.UNKNOWN_FEATURE, ("categorical", index), cause, remedy)
    declared = set(categorical)
    codes, categories = [], {}
    for name in table.columns:
        if name in declared or _holds_categories(table, name):
            categories[name], encoded = _learn_categories(table.columns[name], rows)
            codes.append(encoded)
    schema = Schema(list(table.columns), categories)
    mend = Words("Give null for a missing value, or name the feature in {categorical}.")
    numeric = _read_numeric(table, schema.numeric, ", but feature {} also holds numbers", mend)
    kept = numeric if len(rows) == table.n_rows else numeric.take(rows, 1)
    return schema, _assemble(kept, codes, schema)


def find_numbers_as_text(schema: Schema, categorical: list[str]) -> list[str]:
    """Features that are categorical only because their numbers came in quotes, as from a CSV."""
    declared = set(categorical)
    return [
        name
        for name, categories in schema.categories.items()
        if name not in declared and _are_quoted_numbers(categories)
    ]


def _are_quoted_numbers(categories: Iterable[Any]) -> bool:
    count = 0
    for value in categories:
        if not isinstance(value, str):
            return False
        if NUMBER_AS_TEXT.fullmatch(bare := value.strip()):
            count += 1
        elif bare.lower() not in _NO_NUMBER:
            return False
    return count > 1


# By UNSEEN or RESPELLED and a feature, how many rows hold a category that the model does not have
# as it is written, and one such category.
Strays = dict[tuple[str, str], tuple[int, Any]]
UNSEEN, RESPELLED = "unseen", "respelled"


@dataclass(frozen=True)
class Matched:
    """Features for a trained model. `extra` are the columns that it does not take."""

    features: Features
    extra: list[str]
    strays: Strays


def _match_categories(column: Feature, known: dict[Any, int]) -> tuple[Ints, Strays]:
    """A column's codes. A category that differs only in form from just one known is that one."""
    cells = column.cells
    codes = np.fromiter(map(known.get, cells, repeat(MISSING)), np.intp, len(cells))
    if np.count_nonzero(codes == MISSING) == cells.count(None):
        return codes, {}
    forms: dict[str, int] = {}
    for category, code in known.items():
        form = plain_form(as_text(category))
        forms[form] = MISSING if form in forms else code
    distinct, places, _ = factorise_list(cells)
    is_stray = np.array([each is not None and each not in known for each in distinct])[places]
    by_form = np.array([forms.get(plain_form(as_text(each)), MISSING) for each in distinct])
    codes = np.where(is_stray, by_form[places], codes)
    kinds = {UNSEEN: is_stray & (codes == MISSING), RESPELLED: is_stray & (codes != MISSING)}
    return codes, {
        (kind, column.name): (int(rows.sum()), cells[int(rows.argmax())])
        for kind, rows in kinds.items()
        if rows.any()
    }


def match_features(table: Table, schema: Schema) -> Matched:
    table = match_columns(table, schema.names)
    fault, mend = ", but the model learned {} as numeric", "Give a number, or null if missing."
    numeric = _read_numeric(table, schema.numeric, fault, mend)
    codes, strays = [], Strays()
    for name, known in schema.categories.items():
        matched, found = _match_categories(table.columns[name]._replace(name=name), known)
        codes.append(matched)
        strays |= found
    extra = []
    if len(table.columns) > len(schema.names):
        expected = set(schema.names)
        extra = [name for name in table.columns if name not in expected]
    return Matched(_assemble(numeric, codes, schema), extra, strays)
