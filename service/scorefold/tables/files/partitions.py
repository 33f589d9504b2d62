"""Hive partitions: columns whose values are in the names of folders, as in `region=north/`."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from scorefold.deferred import pa

_MISSING = "__HIVE_DEFAULT_PARTITION__"
# As a number is written: 007 stays text.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")
# Spark writes them in lower case, and Dask as Python does.
_BOOLEANS = {"true", "false", "True", "False"}


def partition_of(path: str) -> dict[str, str | None]:
    pairs = (step.split("=", 1) for step in path.split("/")[:-1] if "=" in step)
    return {unquote(name): None if text == _MISSING else unquote(text) for name, text in pairs}


def typed(texts: Sequence[str | None]) -> Any:
    """One column's value in each part, in the type that all of them have."""
    values = pa.array(texts, pa.large_string())
    present = {text for text in texts if text is not None}
    if all(map(_INTEGER.fullmatch, present)):
        return values.cast(pa.int64())
    # Spark's labels are 0.0 and 1.0. A version such as 1.10 stays text.
    if all(_DECIMAL.fullmatch(text) and repr(float(text)) == text for text in present):
        return values.cast(pa.float64())
    return values.cast(pa.bool_()) if present <= _BOOLEANS else values
