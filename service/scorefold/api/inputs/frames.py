"""A table of any library, as its columns by name. None is converted until it is used."""

from collections import Counter
from collections.abc import Mapping
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.arrays import as_numpy, is_from, plain, to_arrow
from scorefold.deferred import pa, pl
from scorefold_schemas.codes import Code


def has_names(table: Any) -> bool:
    """Whether its columns are named. The 0 and 1 of a pandas frame are only positions."""
    if is_from("pandas", table):
        return table.ndim == 2 and not _only_count(table.columns)
    if isinstance(table, list | tuple):
        return bool(table) and isinstance(table[0], Mapping)
    if isinstance(table, np.ndarray):
        return table.dtype.names is not None
    is_arrow = hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")
    return is_arrow or _is_dict(table)


def _is_dict(table: Any) -> bool:
    """Whether it maps names to columns. SciPy's `dok_array` is a mapping too, but of cells."""
    return isinstance(table, Mapping) and not hasattr(table, "toarray")


def _only_count(columns: Any) -> bool:
    # `frame[[1, 0]]` has a range too, but one that says which column is which.
    return type(columns).__name__ == "RangeIndex" and (columns.start, columns.step) == (0, 1)


def collected(table: Any) -> Any:
    return table.collect() if is_from("polars", table) and hasattr(table, "collect") else table


def is_table(table: Any) -> bool:
    """Whether it has columns. Texts, images and sparse matrices are for a caller's own model."""
    is_dense = len(getattr(table, "shape", ())) == 2 and not hasattr(table, "toarray")
    return is_dense or has_names(table)


def select(table: Any, names: list[str]) -> Any:
    """The named columns, as a table of the same library."""
    columns = columns_of(table, "X")
    if isinstance(table, Mapping):
        return pl.DataFrame({name: pl.Series(to_arrow(columns[name], name)) for name in names})
    if names == list(columns):
        return table
    if isinstance(table, list | tuple) and has_names(table):
        return [{name: record[name] for name in names if name in record} for record in table]
    if is_from("polars", table) or is_from("pyarrow", table):
        return table.select(names)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return table[names]
    places = {name: place for place, name in enumerate(columns)}
    rows = table.iloc if is_from("pandas", table) else _matrix(table, "X")
    return rows[:, [places[name] for name in names]]


def columns_of(table: Any, place: str, unnamed: str = "x") -> dict[str, Any]:
    """The columns by name. Unnamed ones are x0, x1, ..., as over HTTP."""
    table = collected(table)
    if isinstance(table, str | PathLike):
        raise RefusedError(
            f"{place}: is a name, not a table. Read a file into a data frame first. For a server's "
            "dataset, pass what `client.datasets.get(id)` returns."
        )
    if is_from("pandas", table) and table.ndim == 2:
        pairs = list(table.items())
        if not has_names(table):
            pairs = [(f"{unnamed}{name}", column) for name, column in pairs]
    elif is_from("polars", table) and hasattr(table, "get_columns"):
        pairs = [(column.name, column) for column in table.get_columns()]
    elif _is_dict(table):
        pairs = list(table.items())
    elif isinstance(table, list | tuple) and has_names(table):
        names = dict.fromkeys(name for record in table for name in record)
        pairs = [(name, [record.get(name) for record in table]) for name in names]
    elif isinstance(table, np.ndarray) and table.dtype.names:
        pairs = [(name, table[name]) for name in table.dtype.names]
    elif hasattr(table, "__arrow_c_stream__") and len(getattr(table, "shape", "..")) == 2:
        pairs = _arrow_columns(table, place)
    else:
        pairs = [(f"{unnamed}{i}", column) for i, column in enumerate(_matrix(table, place).T)]
    counts = Counter(str(name) for name, _ in pairs)
    if repeated := [name for name, count in counts.items() if count > 1]:
        message = f"{place}: has several columns named {repeated[0]!r}. Rename or drop one."
        raise RefusedError(message, Code.DUPLICATE_FEATURE)
    return {str(name): column for name, column in pairs}


def _arrow_columns(table: Any, place: str) -> list[tuple[str, Any]]:
    try:
        table = pa.table(table)
    except pa.ArrowInvalid:
        raise _no_table(place) from None
    # What pandas left of its index is no feature.
    pairs = zip(table.column_names, table.columns, strict=True)
    return [(name, column) for name, column in pairs if not name.startswith("__index_level_")]


def _matrix(table: Any, place: str) -> Any:
    table = table.toarray() if hasattr(table, "toarray") else table
    # numpy would turn the numbers in a list of mixed rows into strings.
    matrix = np.asarray(table, object) if isinstance(table, list | tuple) else as_numpy(table)
    if matrix.ndim != 2:
        raise _no_table(place)
    return matrix


def _no_table(place: str) -> RefusedError:
    message = f"{place}: is no table. Pass a data frame, a 2-D array, or rows of one length."
    return RefusedError(message, Code.SHAPE_MISMATCH)


def is_categorical(column: Any) -> bool:
    """Whether its type is a category, even of numbers, which would otherwise be amounts."""
    kind = getattr(column, "type" if is_from("pyarrow", column) else "dtype", None)
    return str(kind).lower().startswith(("categor", "dictionary", "enum"))


def ordered_labels(column: Any, options: Mapping[str, Any]) -> list[Any]:
    """The classes of an ordered category, from the lowest. Empty for any other column."""
    dtype: Any = getattr(column, "dtype", None)
    if is_from("pyarrow", column) and getattr(column.type, "ordered", False):
        levels = pa.chunked_array(column if hasattr(column, "chunks") else [column])
        order = levels.combine_chunks().dictionary.to_pylist()
    else:
        order = declared_order(column) if getattr(dtype, "ordered", True) else []
    abstain = options.get("abstain")
    no_answers = abstain.get("values") if isinstance(abstain, Mapping) else None
    no_classes = [*(options.get("ignore_labels") or ()), *(no_answers or ())]
    # The bins of `pd.cut` are read as text.
    labels = [plain(each) if isinstance(each, Real) else str(each) for each in order]
    return [label for label in labels if label not in no_classes]


def declared_order(column: Any) -> list[Any]:
    """Its categories, where their order is the caller's choice: in pandas, or a polars `Enum`."""
    dtype: Any = getattr(column, "dtype", None)
    return list(dtype.categories) if type(dtype).__name__ in ("CategoricalDtype", "Enum") else []
