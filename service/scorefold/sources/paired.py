"""Several tables with one model's predictions each, as the candidates of one comparison."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.sources.base import Request, RowSource, TableSource
from scorefold.tables.columns import Columns
from scorefold.tables.files.join import Join
from scorefold.tables.files.source import Source
from scorefold.tables.pairing import pair_by_id


@dataclass(frozen=True)
class Side(TableSource):
    """A `table` whose errors bear its `title`. `outputs` are options of its predictions alone."""

    table: TableSource
    title: str
    outputs: Mapping[str, Any]

    def open(self, context: Context, stack: ExitStack) -> tuple[Source, Join | None]:
        source, join = replace(self.table, roles=self.roles).open(context, stack)
        return replace(source, title=f"file {self.title}"), join


@dataclass(frozen=True)
class Paired(RowSource):
    """The `sides` go by their candidates' names."""

    sides: Mapping[str, Side]

    def read(self, request: Request, context: Context, stack: ExitStack) -> tuple[Request, Columns]:
        found, read = {}, request
        for name, side in self.sides.items():
            # Like the truth itself, the request's labels take their type from the last.
            read, columns = side.read(request, context, stack)
            found[name] = replace(columns, outputs=replace(columns.outputs, **side.outputs))
        return read, pair_by_id(found)

    def describe(self, request: BaseModel) -> dict[str, str]:
        *_, last = self.sides.values()
        pairing = {"Paired": "by position"} if last.roles.ids is None else {"On": last.roles.ids}
        return {"Files": ", ".join(side.title for side in self.sides.values())} | pairing
