"""The check that `y` was not left in `X` under its own name."""

from collections.abc import Sequence
from typing import Any

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.frames import columns_of, has_names
from scorefold_schemas.codes import Code


def check(features: Sequence[str], y: Any) -> None:
    name = next(iter(columns_of(y, "y"))) if has_names(y) else getattr(y, "name", None)
    if name in features:
        raise RefusedError(
            f"X: still has the column {name!r}, which `y` is named after, so a model would be "
            "told the answer. Drop it from `X`, or rename `y` if it is something else.",
            Code.CONFLICTING_FIELDS,
        )
