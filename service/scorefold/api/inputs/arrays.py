"""One column of any library, as Arrow. Numbers are not copied."""

from collections.abc import Mapping, Sized
from datetime import datetime
from math import isnan
from numbers import Real
from typing import Any

import numpy as np
from pydantic import BaseModel

from scorefold.api.errors import RefusedError
from scorefold.deferred import pa, pc
from scorefold.tables.files.cells import Array
from scorefold.tables.files.formats.plain import is_list
from scorefold.tables.labels import as_text
from scorefold_schemas.codes import Code


def is_from(library: str, value: object) -> bool:
    """Whether its class or a base is from that library, which may not be installed."""
    return any(kind.__module__.partition(".")[0] == library for kind in type(value).__mro__)


def length_of(values: Any, place: str) -> int:
    if shape := getattr(values, "shape", None):
        return int(shape[0])
    if isinstance(values, Sized) and not isinstance(
        values, str | bytes | set | frozenset | Mapping | np.ndarray
    ):
        return len(values)
    message = (
        f"{place}: is of type {type(values).__name__}. Pass a list or an array, one value a row."
    )
    raise RefusedError(message)


def to_arrow(values: Any, place: str, *, may_mix: bool = False) -> Array:
    """Convert a column; a 2-D array gives a list a row. Types that `may_mix` become text."""
    try:
        found = _convert(values)
    except (pa.ArrowException, OverflowError, TypeError) as error:
        if may_mix:
            cells = (None if _is_gap(cell) else as_text(plain(cell)) for cell in values)
            return pa.chunked_array([list(cells)], pa.large_string())
        kinds = sorted({type(cell).__name__ for cell in values if not _is_gap(cell)})
        held = f"mixes {' and '.join(kinds)}" if len(kinds) > 1 else f"cannot be read ({error})"
        message = f"{place}: {held}. Give all its values one type."
        raise RefusedError(message, Code.MIXED_LABEL_TYPES) from None
    if pa.types.is_timestamp(found.type) and not is_from("pyarrow", values):
        _check_zones(values, place)
    return found if isinstance(found, pa.ChunkedArray) else pa.chunked_array([found])


def _check_zones(values: Any, place: str) -> None:
    """Refuse a mix of naive and zoned times, as Arrow would take the naive ones as UTC."""
    if str(getattr(values, "dtype", "object")) != "object":
        return
    times = (cell for cell in values if isinstance(cell, datetime) and not _is_gap(cell))
    if len({time.tzinfo is None for time in times}) > 1:
        message = f"{place}: mixes times with and without a zone. Give each one its zone."
        raise RefusedError(message, Code.INVALID_TIME)


def _is_gap(cell: Any) -> bool:
    is_nan = isinstance(cell, float) and isnan(cell)
    return is_nan or cell is None or type(cell).__name__ in ("NAType", "NaTType")


def _convert(values: Any) -> Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if is_from("polars", values):
        return values.to_arrow()
    # Arrow is slow to look for NaN among pandas' plain numbers, so those go as numpy's do.
    if is_from("pandas", values) and values.ndim == 1 and not is_plain_number(values.dtype):
        return pa.array(_from_pandas(values), from_pandas=True)
    if hasattr(values, "toarray"):
        values = values.toarray()
    if not hasattr(values, "__array__"):
        return pa.array(without_tensors(values), from_pandas=True)
    array = as_numpy(values)
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.ndim > 2:
        raise pa.ArrowInvalid(f"it has {array.ndim} dimensions")
    # Looking for NaN among floats is left to `to_plain`, which does it for every library.
    flat = pa.array(array.ravel(), from_pandas=array.dtype == object)
    if array.ndim == 1:
        return flat
    return pa.LargeListArray.from_arrays(np.arange(len(array) + 1) * array.shape[1], flat)


def _is_tensor(values: Any) -> bool:
    # A frame has its columns as attributes too.
    return callable(getattr(values, "detach", None))


def as_numpy(values: Any) -> Any:
    """An array of any library. A tensor may have a gradient, lie on a GPU, or be of bfloat16."""
    is_bfloat = "bfloat16" in str(getattr(values, "dtype", ""))
    if _is_tensor(values):
        values = values.detach().cpu().to_dense()
        return np.asarray(values.float() if is_bfloat else values)
    if isinstance(values, np.ma.MaskedArray):
        return values
    return np.asarray(values, np.float32 if is_bfloat else None)


def without_tensors(values: Any) -> Any:
    """A tensor, or a list of them as a loop appends to it, with numpy's numbers in their place."""
    if _is_tensor(values):
        return as_numpy(values)
    first = next(iter(values), None) if isinstance(values, list | tuple) else None
    if not hasattr(first, "__array__") or isinstance(first, np.generic):
        return values
    return [as_numpy(each)[()] if hasattr(each, "__array__") else each for each in values]


def is_one_column(values: Any) -> bool:
    """Whether it has one number a row. A series may hold a list in each."""
    if isinstance(values, list | tuple):
        first = next(iter(values), None)
        return isinstance(first, Real) or getattr(first, "shape", None) in ((), (1,))
    holds_numbers = str(getattr(values, "dtype", "")).lower().rstrip("0123456789").endswith("float")
    return holds_numbers and tuple(values.shape[1:]) in ((), (1,))


def is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _from_pandas(values: Any) -> Any:
    """Convert what Arrow has no type for: intervals and periods to text, sparse to dense."""
    kind = getattr(values.dtype, "categories", values).dtype.name
    if kind.startswith(("interval", "period")):
        return values.astype("string")
    return np.asarray(values) if kind.startswith("Sparse") else values


def flattened(values: Array, place: str) -> Array:
    """Turn an (n, 1) array into a column, and refuse a wider one."""
    if not is_list(values.type):
        return values
    widths = pc.min_max(pc.list_value_length(values).fill_null(0)).as_py()
    if widths["min"] == widths["max"] == 1:
        return pc.list_flatten(values)
    message = (
        f"{place}: has {widths['max']} values a row, but takes one. "
        "Rows of probabilities go in `y_proba`, and sets of labels to `multilabel`."
    )
    raise RefusedError(message, Code.SHAPE_MISMATCH)


def plain(value: Any) -> Any:
    """An option as JSON would carry it."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(plain, value))
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return value
