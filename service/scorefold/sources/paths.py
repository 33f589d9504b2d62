"""Rows in a file, in two joined files, or in a folder of Parquet files."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import no_effect
from scorefold.limits import NoLimits
from scorefold.sources.base import TableSource, describe_join, joined
from scorefold.storage.places import Disk
from scorefold.tables.files.binding import column_names
from scorefold.tables.files.folder import Folder, open_folder
from scorefold.tables.files.join import Join
from scorefold.tables.files.reader import open_either, refuse_idle_options
from scorefold.tables.files.source import Source
from scorefold.wording import Words
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.roles import Roles

# The least that any workflow holds for a row.
_CELLS_A_ROW = 3


@dataclass(frozen=True)
class Files(TableSource):
    """A file, and perhaps another whose rows `join` it, `on` a column or by position.

    Both take the `options`.
    """

    path: Path
    options: ReadOptions
    join: Path | None = None
    on: str | None = None
    # For a report, where the path is a temporary one.
    name: str | None = None

    def open(self, context: Context, stack: ExitStack) -> tuple[Source, Join | None]:
        wanted = [self.on] if self.on else column_names(self.roles)
        opened = [
            stack.enter_context(open_either(path, self.options, context.settings, wanted))
            for path in filter(None, (self.path, self.join))
        ]
        tables = [table for table, _ in opened]
        refuse_idle_options(self.options, tables, [kind for _, kind in opened])
        return tables[0], None if self.join is None else joined(tables[1], self.on, ("on",))

    def describe(self, request: BaseModel) -> dict[str, str]:
        joins = {} if self.join is None else describe_join(_name(self.join), self.on)
        return {"File": self.name or _name(self.path)} | joins


@dataclass(frozen=True)
class Parts(TableSource):
    """A folder of Parquet files."""

    folder: Folder
    name: str = ""

    def open(self, context: Context, stack: ExitStack) -> tuple[Source, Join | None]:
        """All rows in memory, which is refused before any is read if they cannot fit."""
        whole, limits = self.folder.whole, context.limits
        cells, what = _CELLS_A_ROW * len(whole), f"cells ({_CELLS_A_ROW} x rows)"
        limits.check("max_cells", cells, what, whole.loc)
        return whole.source(None if isinstance(limits, NoLimits) else context.settings), None

    def describe(self, request: BaseModel) -> dict[str, str]:
        return {"Folder": self.name}

    def as_parts(self, request: BaseModel, context: Context) -> "Parts":
        return self


def open_path(
    path: Path, options: ReadOptions, join: Path | None = None, on: str | None = None
) -> Files | Parts:
    """A file or a folder on the caller's own machine, as yet without roles."""
    if join is None and on is not None:
        raise no_effect(("on",), Words("without {join}"))
    if path.is_file():
        return Files(path, options, join, on, roles=Roles())
    for name, value in (*options, ("join", join)):
        if value is not None and path.is_dir():
            raise no_effect((name,), "on a folder of Parquet files")
    return Parts(open_folder(Disk(str(path))), _name(path), roles=Roles())


def _name(path: Path) -> str:
    """Without its folders, as reports are passed on."""
    return os.fsencode(path.name).decode(errors="replace")
