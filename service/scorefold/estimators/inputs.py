"""A classifier's `X` as features, read as the scoring calls read a table."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_array

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.arrays import is_from, is_plain_number, to_arrow, without_tensors
from scorefold.api.inputs.call_table import CallTable
from scorefold.api.inputs.frames import collected, columns_of, has_names, is_categorical
from scorefold.deferred import pa, pl
from scorefold.errors import invalid
from scorefold.limits import NoLimits
from scorefold.tables.feature_schema import Schema
from scorefold.tables.feature_table import CATEGORY_TYPES, Feature, Table
from scorefold.tables.files.cells import Array
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.files.features import FileFeatures
from scorefold.tables.numbers import NUMBER_TYPES
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code


def split_columns(X: Any) -> tuple[list[Any], Any]:
    """The columns, each in its own type, and what scikit-learn is to take their names from."""
    X = without_tensors(collected(X))
    if is_from("pandas", X) and X.ndim == 2 and X.size:
        return list(columns_of(X, "X").values()), X
    if has_names(X) and (columns := columns_of(X, "X")):
        CallTable.of(columns, "X")  # Refuses columns that are empty or of unequal length.
        return list(columns.values()), pl.DataFrame(schema=list(columns))
    # NumPy would turn the numbers in a list of mixed rows into strings.
    dtype = object if isinstance(X, list | tuple) else None
    return list(check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X").T), X


def find_categorical(given: Any, columns: list[Any], names: list[str]) -> list[str]:
    """The features that `given` names or numbers, and those whose type is a category."""
    if given is not None and (isinstance(given, str) or not isinstance(given, Iterable)):
        raise invalid(Code.WRONG_TYPE, ("categorical",), "must be a list of names or indices.")
    found = []
    for index, key in enumerate(() if given is None else given):
        if isinstance(key, str):
            found.append(key)
        elif isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < len(names):
            found.append(names[int(key)])
        else:
            remedy = f"Give a feature's name, or its index below {len(names)}."
            raise invalid(Code.UNKNOWN_FEATURE, ("categorical", index), f"is {key!r}.", remedy)
    typed = zip(names, columns, strict=True)
    return found + [name for name, each in typed if not _is_numeric(each) and is_categorical(each)]


def to_table(columns: list[Any], names: list[str], known: Schema | list[str]) -> Table:
    """`known` is a fitted model's schema, or else the names of the categorical features.

    In training, a column of an unsupported type is all missing, and the table has a warning of it.
    """
    categories: Mapping[str, Any] = (
        known.categories if isinstance(known, Schema) else dict.fromkeys(known, ())
    )
    n_rows, table, read = len(columns[0]), CallTable(), dict[str, Feature]()
    for index, (name, values) in enumerate(zip(names, columns, strict=True)):
        if name not in categories and _is_numeric(values):
            # Arrow would cost more than a small prediction does.
            numbers: Any = np.array(values, float)
            read[name] = Feature("X", index, name, numbers, NUMBER_TYPES)
        elif _are_objects(categories.get(name, ())):
            read[name] = Feature("X", index, name, list(values), frozenset())
        else:
            table.add(name, values, f"X[{name!r}]", _as_category if name in categories else _as_is)
    source, warnings = table.source(), list[Notice]()
    usable = table.names
    if not isinstance(known, Schema):
        usable, warnings = source.usable(usable)
    if usable:
        found = FileFeatures([FileColumn(source, n) for n in usable], n_rows, categories, True, ())
        model = None
        if isinstance(known, Schema):
            model = Schema(usable, {n: categories[n] for n in usable if n in categories})
        read |= found.read(NoLimits(()), model).columns
    features = {
        name: read[name]._replace(key=index)
        if name in read
        else Feature("X", index, name, [None] * n_rows, frozenset({type(None)}))
        for index, name in enumerate(names)
    }
    return Table("X", n_rows, features, is_named=False, warnings=warnings)


def _is_numeric(values: Any) -> bool:
    return is_plain_number(getattr(values, "dtype", None)) and values.dtype.kind != "b"


def _are_objects(categories: Iterable[Any]) -> bool:
    """Classifiers that were pickled by a release hold dates and intervals as they came."""
    return type(next(iter(categories), "")) not in CATEGORY_TYPES | NUMBER_TYPES


def _as_category(values: Any, place: str) -> Array:
    return _in_one_unit(to_arrow(values, place, may_mix=True))


def _as_is(values: Any, place: str) -> Array:
    try:
        return _in_one_unit(to_arrow(values, place))
    except RefusedError:
        # scikit-learn's checks ask for this error, in these words.
        if any(isinstance(cell, dict) for cell in values):
            remedy = "each cell of the argument must be a string, a number, a boolean or missing"
            raise TypeError(f"{place}: holds a dict, but {remedy}.") from None
        raise


def _in_one_unit(values: Array) -> Array:
    """A time becomes text, which must be the same at `predict` whatever unit that frame has."""
    kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    if not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
        return values
    return values.cast(kind).cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
