"""The two tables of a drift call."""

from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

from scorefold.api.inputs.call_table import CallTable
from scorefold.api.inputs.frames import collected, columns_of
from scorefold.api.unstored import Unstored
from scorefold.sources import open_path
from scorefold.tables.files.source import Source
from scorefold_schemas.drift import DriftTable
from scorefold_schemas.files import Dataset, ReadOptions

Opened = Source | DriftTable


def open_table(given: Any, title: str, files: ExitStack) -> Opened:
    """A frame, a path or a stored dataset. `files` closes what was opened."""
    if isinstance(given, Dataset):
        return DriftTable(id=given.id)
    if isinstance(given, str | PathLike):
        return open_path(Path(given).expanduser(), ReadOptions()).open(Unstored(), files)[0]
    table = CallTable()
    for name, values in columns_of(collected(given), title).items():
        table.add_as(name, values, f"{title}[{name!r}]")
    return table.source()
