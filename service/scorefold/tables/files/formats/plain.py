"""A column of any Arrow type, in one of the few types that `Cells` hold."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from scorefold.deferred import pa, pc, pl
from scorefold.tables.files.cells import Array
from scorefold.tables.files.sizes import BYTES_A_CELL, Budget
from scorefold.wording import show

_TEXT = ("string", "large_string", "string_view")
_AS_TEXT = ("arrow.uuid", "arrow.json")
_SPARK_VECTOR = ["type", "size", "indices", "values"]
_SPARSE = 0
_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)")
_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_SECONDS_A_DAY = 86_400
# polars panics on a date much further from 1970.
_MOST_YEARS = 250_000


class UnsupportedError(Exception):
    """A column that cannot be used. The message is the reason."""


def is_list(kind: Any) -> bool:
    return type(kind).__name__.endswith(("ListType", "ListViewType"))


def _is_vector(kind: Any) -> bool:
    if not pa.types.is_struct(kind) or kind.names != _SPARK_VECTOR:
        return False
    form, size, indices, values = (field.type for field in kind)
    return (
        is_list(indices)
        and is_list(values)
        and all(map(pa.types.is_signed_integer, (form, size, indices.value_type)))
        and pa.types.is_floating(values.value_type)
    )


def why_unsupported(field: Any) -> str | None:
    kind, types = field.type, pa.types
    if getattr(kind, "extension_name", None) in _AS_TEXT:
        return None
    # A period, for one, is stored as integers that mean something else.
    if extension := (field.metadata or {}).get(b"ARROW:extension:name"):
        return f"its type is {extension.decode(errors='replace')[:60]}"
    if is_list(kind):
        inner = why_unsupported(kind.value_field)
        return inner and inner.replace("its type is", "its type is list of", 1)
    if types.is_dictionary(kind):
        return why_unsupported(field.with_type(kind.value_type))
    numbers = types.is_floating, types.is_integer, types.is_decimal, types.is_null, _is_vector
    others = types.is_boolean, types.is_date, types.is_time, types.is_timestamp
    if any(test(kind) for test in (*numbers, *others)) or str(kind) in _TEXT:
        return None
    name = getattr(kind, "extension_name", None) or re.split(r"[<\[(]", str(kind))[0]
    return f"its type is {'binary' if 'binary' in name else name}"


def to_plain(values: Array, budget: Budget) -> Array:
    """A supported ChunkedArray in a plain type. What may grow is counted before it does."""
    kind, types = values.type, pa.types
    if isinstance(kind, pa.BaseExtensionType):
        stored = pa.chunked_array([chunk.storage for chunk in values.chunks], kind.storage_type)
        return to_plain(_uuids_as_text(stored) if kind == pa.uuid() else stored, budget)
    if types.is_floating(kind):
        return _floats(values)
    if types.is_integer(kind):
        return values if types.is_int64(kind) else _integers(values)
    if types.is_dictionary(kind):
        return _decoded(values, budget)
    if is_list(kind):
        lengths = _lengths(values)
        budget.add_contents(_total(lengths) * BYTES_A_CELL)
        return _lists(values, lengths, to_plain(pc.list_flatten(values), budget))
    if types.is_struct(kind):
        return _dense_vectors(values, budget)
    if types.is_temporal(kind):
        return times_as_text(values)
    if types.is_decimal(kind):
        # Arrow's own cast does not give the nearest float.
        numbers = (digits := values.cast(pa.large_string())).cast(pa.float64())
        # Warehouses export their ids so, and as floats neighbours would become one.
        is_inexact = kind.scale == 0 and (pc.max(pc.abs(numbers)).as_py() or 0) >= 2**53
        return _integers(digits) if is_inexact else numbers
    if types.is_null(kind):
        return values.cast(pa.float64())
    if not types.is_boolean(kind):
        budget.add_contents(sum(_total(text_lengths(chunk)) for chunk in values.chunks))
        return pa.chunked_array(map(_as_strings, values.chunks), pa.large_string())
    return values


def _total(sizes: Any) -> int:
    # As floats, which cannot wrap around to a small sum.
    return int(np.sum(sizes, dtype=np.float64))


def _views(text: Array) -> Any:
    """String views as four numbers each, length first. A null's may be anything, so are cleared."""
    views = np.frombuffer(text.buffers()[1] or b"", np.uint32, 4 * len(text), 16 * text.offset)
    if not text.null_count:
        return views
    return views * text.is_valid().to_numpy(zero_copy_only=False).repeat(4)


def text_lengths(text: Array) -> Any:
    """Lengths in bytes. Views are measured without being followed, and so may be unchecked."""
    if pa.types.is_string_view(text.type):
        return _views(text)[::4]
    return pc.binary_length(text).fill_null(0).to_numpy()


def _as_strings(text: Array) -> Array:
    if pa.types.is_string_view(text.type) and text.null_count:
        # Arrow's cast follows the view of a null, which its validation does not check.
        buffers = [text.is_valid().buffers()[1], pa.py_buffer(_views(text)), *text.buffers()[2:]]
        text = pa.Array.from_buffers(text.type, len(text), buffers)
    return text.cast(pa.large_string())


def _decoded(values: Array, budget: Budget) -> Array:
    kind = values.type.value_type
    if str(kind) not in _TEXT:
        if pa.types.is_nested(kind):
            raise UnsupportedError("its categories are lists")
        return to_plain(values.cast(kind), budget)
    for chunk in values.chunks:
        budget.add_contents(
            _total(text_lengths(chunk.dictionary)[chunk.indices.drop_null().to_numpy()])
        )
    decoded = [_as_strings(chunk.dictionary).take(chunk.indices) for chunk in values.chunks]
    return pa.chunked_array(decoded, pa.large_string())


def _integers(values: Array) -> Array:
    try:
        return values.cast(pa.int64())
    except pa.ArrowInvalid:
        # Integers this long are identifiers, as in a text file.
        return values.cast(pa.large_string())


def _uuids_as_text(values: Array) -> Array:
    """UUIDs as `str` writes them, so that an id is the same whether it comes as one or as text."""
    digits = pl.Series(values.cast(pa.large_binary())).bin.encode("hex").str
    groups = [digits.slice(start, end - start) for start, end in pairwise((0, 8, 12, 16, 20, 32))]
    return pa.chunked_array(pl.select(pl.concat_str(groups, separator="-")).to_series().to_arrow())


def _floats(values: Array) -> Array:
    if values.type.bit_width == 16:
        bits = pa.chunked_array([chunk.view(pa.uint16()) for chunk in values.chunks], pa.uint16())
        values = pc.take(_widened_halves(), bits)
    # numpy is the quicker on a table of many short columns.
    if values.null_count or any(np.isnan(chunk.to_numpy()).any() for chunk in values.chunks):
        is_nan = pc.is_nan(values)
        return pc.if_else(is_nan, None, values) if pc.any(is_nan).as_py() else values
    return values


@cache
def _widened_halves() -> Array:
    """Each float16 as it is printed. 0.9 is held as 0.8999, and must meet a threshold of 0.9."""
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        is_whole = halves == np.floor(halves)
        return pa.array(np.where(is_whole, halves, halves.astype(str).astype(np.float32)))


def times_as_text(values: Array) -> Array:
    """Times as polars writes them, which is how stored models and datasets hold them."""
    kind, suffix = values.type, ""
    if not pa.types.is_time(kind):
        _check_years(values)
    if offset := _OFFSET.fullmatch(getattr(kind, "tz", None) or ""):
        # polars knows no zone by an offset such as +05:30.
        values, suffix = pc.local_timestamp(values), "{}{}:{}".format(*offset.groups())
    try:
        text = pl.Series(values).cast(pl.String)
    except pl.exceptions.ComputeError:
        raise UnsupportedError(f"its time zone, {show(kind.tz)}, is unknown") from None
    return pa.chunked_array((text + suffix if suffix else text).to_arrow())


def _check_years(values: Array) -> None:
    in_days = pa.types.is_date32(values.type)
    a_day = 1 if in_days else _SECONDS_A_DAY * _A_SECOND[getattr(values.type, "unit", "ms")]
    ends = pc.min_max(values.cast(pa.int32() if in_days else pa.int64())).as_py()
    if any(abs(end or 0) > _MOST_YEARS * 365 * a_day for end in ends.values()):
        raise UnsupportedError(f"it holds a date over {_MOST_YEARS:,} years away")


def _lengths(lists: Array) -> Any:
    return pc.list_value_length(lists).fill_null(0).to_numpy().astype(np.int64)


def _lists(rows: Array, lengths: Any, items: Array) -> Array:
    """Lists of `items` with these `lengths`, null where `rows` are."""
    offsets, nulls = np.append(0, lengths.cumsum()), rows.is_null().combine_chunks()
    lists = pa.LargeListArray.from_arrays(offsets, items.combine_chunks(), mask=nulls)
    return pa.chunked_array(lists)


def _dense_vectors(vectors: Array, budget: Budget) -> Array:
    """Spark ML's vectors as lists. A sparse one has a `size`, and `values` at its `indices`."""
    form, size, indices, values = vectors.flatten()
    is_sparse = pc.equal(form, _SPARSE).fill_null(False).to_numpy()
    given = _lengths(values)
    lengths = np.where(is_sparse, size.fill_null(0).to_numpy(), given)
    indices = indices.filter(is_sparse)
    places = pc.list_flatten(indices).fill_null(-1).to_numpy()
    if not (
        np.array_equal(_lengths(indices), given[is_sparse])
        and (lengths >= 0).all()
        and ((places >= 0) & (places < np.repeat(lengths[is_sparse], given[is_sparse]))).all()
    ):
        raise UnsupportedError("a sparse vector's indices do not fit its size or its values")
    budget.add_contents(_total(lengths) * BYTES_A_CELL)
    numbers = _floats(pc.list_flatten(values)).to_numpy()
    within = np.arange(len(numbers)) - np.repeat(given.cumsum() - given, given)
    within[np.repeat(is_sparse, given)] = places
    dense = np.zeros(lengths.sum(), numbers.dtype)
    dense[np.repeat(lengths.cumsum() - lengths, given) + within] = numbers
    return _lists(vectors, lengths, _floats(pa.chunked_array([dense])))
