"""The two tables of a drift call."""

from collections.abc import Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from scorefold.api.inputs.call_table import CallTable
from scorefold.api.inputs.frames import collected, columns_of
from scorefold.api.inputs.tokens import depth
from scorefold.api.unstored import Unstored
from scorefold.sources import open_path
from scorefold.tables.files.source import Source
from scorefold_schemas.drift import DriftTable
from scorefold_schemas.files import Dataset, ReadOptions

Opened = Source | DriftTable


def _is_one_column(given: Any) -> bool:
    return depth(given) == 1 and not isinstance(next(iter(given), None), Mapping)


def open_table(given: Any, title: str, files: ExitStack) -> Opened:
    """A frame, one column, a path or a stored dataset. `files` closes what was opened."""
    if isinstance(given, Dataset):
        return DriftTable(id=given.id)
    if isinstance(given, str | PathLike):
        return open_path(Path(given).expanduser(), ReadOptions()).open(Unstored(), files)[0]
    table = CallTable()
    if _is_one_column(given):
        # Two bare columns are paired whatever they are called.
        given = {"x0": given}
    for name, values in columns_of(collected(given), title).items():
        table.add_as(name, values, f"{title}[{name!r}]")
    return table.source()
