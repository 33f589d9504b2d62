"""The levels of the ordered categories in a Parquet or Arrow file."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson

from scorefold.deferred import pa, pc
from scorefold.tables.files.cells import Array, Cells, kind_of

# More than any scale has, and few enough to keep in a dataset's metadata.
_MOST_LEVELS, _MOST_BYTES = 2_000, 2**18


def dictionary_of(values: Array) -> list[Any] | None:
    """The text or integers of an ordered dictionary, if all chunks agree on them."""
    if not pa.types.is_dictionary(values.type) or not values.type.ordered or not values.chunks:
        return None
    first, *rest = (chunk.dictionary for chunk in values.chunks)
    if len(first) > _MOST_LEVELS or first.nbytes > _MOST_BYTES or not all(map(first.equals, rest)):
        return None
    levels = first.to_pylist()
    return levels if all(isinstance(level, str | int) for level in levels) else None


def ordered_by_pandas(schema: Any) -> dict[str, int]:
    """How many levels each ordered category has."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        columns = orjson.loads(schema.metadata[b"pandas"])["columns"]
        about = {column["field_name"]: column["metadata"] or {} for column in columns}
        return {name: int(c["num_categories"]) for name, c in about.items() if c.get("ordered")}
    return {}


def levels_of(name: str, cells: Cells, ordered: Mapping[str, int]) -> list[Any] | None:
    """Parquet keeps no dictionary of integers, so there the rows must show the levels."""
    if cells.levels is not None or name not in ordered or cells.unsupported:
        return cells.levels
    if kind_of(cells.values) != "integer" or ordered[name] > _MOST_LEVELS:
        return None
    seen = pc.unique(cells.values).drop_null()
    if not 0 < len(seen) <= ordered[name]:
        return None
    levels = sorted(seen.to_pylist())
    if len(levels) == ordered[name]:
        return levels
    # Within a scale such as 1..5, the integers are their own steps.
    return None if levels[-1] - levels[0] < ordered[name] else []
