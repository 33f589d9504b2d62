"""Finding the target among the features, where it would make any model look perfect."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from api_schemas.base import Notice
from scorefold.errors import RefusedError
from scorefold.inputs.frames import columns_of, has_names
from scorefold.inputs.sheet import Sheet
from service.deferred import pa, pc
from service.tables.files.cells import Array

# With fewer rows, an honest feature may well tell the classes apart.
_LEAST_ROWS = 20
_GLANCE = 256


def check(sheet: Sheet, features: Sequence[str], y: Any, roles: Mapping[str, Any]) -> list[Notice]:
    """Refuses a feature with the name of `y`, and warns of one that spells out its classes."""
    name = next(iter(columns_of(y, "y"))) if has_names(y) else getattr(y, "name", None)
    if name in features:
        raise RefusedError(
            f"X: still has the column {name!r}, which `y` is named after, so a model would be "
            "told the answer. Drop it from `X`, or rename `y` if it is something else.",
            "conflicting_fields",
        )
    if sheet.n_rows < _LEAST_ROWS:
        return []
    target = sheet.read(roles["target"])
    message = (
        "Feature {!r} has exactly one value for each class, and so gives the answer away. If it "
        "is a copy of the target, these scores mean nothing: leave it out."
    )
    return [
        Notice(code="target_among_features", message=message.format(name), feature=name)
        for name in features
        if _is_copy(sheet, name, target)
    ]


def _is_copy(sheet: Sheet, name: str, target: Array) -> bool:
    try:
        values = sheet.read(name)
        return _match(values[:_GLANCE], target[:_GLANCE]) > 0 and _match(values, target) > 1
    except (RefusedError, pa.ArrowException):
        # A caller's own model may take columns that Arrow cannot hold, or cannot count.
        return False


def _match(*columns: Array) -> int:
    """How many values each has, if they pair off one to one; otherwise 0."""
    distinct = [pc.unique(each) for each in columns]
    if (count := len(distinct[0])) != len(distinct[1]):
        return 0
    first, second = (
        pc.index_in(each, values).to_numpy() for each, values in zip(columns, distinct, strict=True)
    )
    # Both are numbered in the order of first appearance.
    return count if np.array_equal(first, second) else 0
