"""Two tables' way to a server: as datasets that are then deleted, or else as JSON."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from scorefold.api.inputs.two_tables import Opened
from scorefold.client.calling import directly_or_in_job, run_job
from scorefold.client.connection import Answer, Connection
from scorefold.client.sending import MOST_INLINE_CELLS, delete_upload, if_allowed, upload
from scorefold.limits import NoLimits
from scorefold.operations import MEASURE_DRIFT
from scorefold.tables.drift_tables import SIDES, Side, shared_names
from scorefold.tables.files.source import Source
from scorefold_schemas.base import Notice
from scorefold_schemas.drift import DriftOptions


def ask_drift(
    connection: Connection, kind: type[Answer], tables: Sequence[Opened], options: DriftOptions
) -> Answer:
    here = {side: t for side, t in zip(SIDES, tables, strict=True) if isinstance(t, Source)}
    body: dict[str, Any] = options.model_dump()
    sent: dict[str, list[str]] = {}
    warnings: list[Notice] = []
    if len(here) == len(SIDES):
        # Only the columns that are compared leave this machine.
        sides = [Side(side, table, NoLimits(())) for side, table in here.items()]
        names, warnings = shared_names(sides, options)
        sent = dict.fromkeys(here, names)
        body.pop("ignore", None)
        body["categorical"] = [name for name in options.categorical or () if name in names]
    with ExitStack() as uploads:
        for side, table in zip(SIDES, tables, strict=True):
            if not isinstance(table, Source):
                body[side] = table.model_dump()
                continue
            own = (
                sent.get(side) or table.usable([n for n in table.names if n not in table.index])[0]
            )
            body[side] = _send(connection, table, own, uploads)
            declared = [name for name in table.categorical if name in own]
            body["categorical"] = [*body.get("categorical", ()), *declared]
        directly = partial(connection.ask, kind, "POST", MEASURE_DRIFT.path, body=body)
        in_job = partial(run_job, connection, MEASURE_DRIFT.path, kind, body, uploads)
        answer = directly_or_in_job(directly, in_job)
    vars(answer)["warnings"][:0] = warnings
    return answer


def _send(connection: Connection, table: Source, names: list[str], uploads: ExitStack) -> Any:
    is_large = table.n_rows * len(names) > MOST_INLINE_CELLS
    if is_large and (dataset := if_allowed(partial(upload, connection, table, names))):
        uploads.callback(delete_upload, connection, dataset)
        return {"id": dataset.id}
    return {"columns": {name: table.values(name).to_pylist() for name in names}}
