from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import BaseModel

from scorefold.context import Context
from scorefold.web.endpoint import (
    AppContext,
    IdempotencyKey,
    PlaceInPool,
    creates,
    refuse_body,
    refusing_query,
    reply,
)
from scorefold.web.route import Route, quick
from scorefold.workflows.monitors import defining, feeding, reading, registry
from scorefold.workflows.repeats import Answer, fingerprint, store_once
from scorefold_schemas.jobs import Job
from scorefold_schemas.models import Name
from scorefold_schemas.monitor_batches import Appended, Erasure, PredictionBatch, TruthBatch
from scorefold_schemas.monitor_results import Alerts, PeriodQuery, WindowPage, WindowQuery
from scorefold_schemas.monitors import Monitor, MonitorPage, MonitorQuery, MonitorRequest

router = APIRouter(tags=["monitors"], route_class=Route)

_NAMED = Path(description="The monitor's name, spelled as a model's is.", examples=["fraud"])
MonitorName = Annotated[str, _NAMED]
NewName = Annotated[Name, _NAMED]
Period = Annotated[PeriodQuery, Query()]
_NAME_ALONE = [Depends(refuse_body), refusing_query("To delete some rows, erase their ids")]


@router.put("/monitors/{name}")
def put_monitor(body: MonitorRequest, context: AppContext, name: NewName) -> Monitor:
    """Create a monitor, or change it; 409 for a change that its stored rows cannot take."""
    return defining.put_monitor(name, body, context)


@router.get("/monitors")
def list_monitors(query: Annotated[MonitorQuery, Query()], context: AppContext) -> MonitorPage:
    """Monitors, newest first."""
    return registry.list_monitors(query, context)


@router.get("/monitors/{name}")
def get_monitor(name: MonitorName, context: AppContext) -> Monitor:
    """A monitor's definition, and how it stood when last refreshed."""
    return registry.get_monitor(name, context)


def _once(
    work: Callable[[Context], Answer],
    schema: type[Answer],
    name: str,
    body: BaseModel,
    key: str | None,
    context: Context,
) -> Answer:
    def identify() -> str:
        # By id: a monitor that was deleted and made again has not had the batch.
        return fingerprint(body, type(body).__name__ + context.monitors.get(name)[0].id)

    return store_once(work, schema, key, identify, context)


@router.post("/monitors/{name}/predictions")
@quick("to append")
def append_predictions(
    body: PredictionBatch, context: AppContext, name: MonitorName, key: IdempotencyKey = None
) -> Appended:
    """Add predictions, or replace those with the same ids. Once answered, they survive a crash."""
    work = partial(feeding.feed, partial(feeding.append_predictions, name), body)
    return _once(work, Appended, name, body, key, context)


@router.post("/monitors/{name}/truth")
@quick("to append")
def append_truth(
    body: TruthBatch, context: AppContext, name: MonitorName, key: IdempotencyKey = None
) -> Appended:
    """Add, correct or withdraw truth by id. Once answered, it survives a crash."""
    work = partial(feeding.feed, partial(feeding.append_truth, name), body)
    return _once(work, Appended, name, body, key, context)


@router.post("/monitors/{name}/erase", **creates(Job, 202))
@quick("to write")
def erase_ids(
    body: Erasure, context: AppContext, name: MonitorName, key: IdempotencyKey = None
) -> Response:
    """Hide these ids' rows and truth at once. When the job has succeeded, they are removed."""
    job = _once(partial(feeding.erase, name, body), Job, name, body, key, context)
    return reply(job, 202, {"Location": f"/jobs/{job.id}"})


def _patiently(read: Callable[..., Any], name: str, query: PeriodQuery, context: Context) -> Any:
    return read(name, query, context, reading.patience_of(context))


@router.get("/monitors/{name}/windows", response_model=WindowPage)
async def list_windows(
    name: MonitorName, query: Annotated[WindowQuery, Query()], in_worker: PlaceInPool
) -> Response:
    """Each window's scores, intervals, estimate, drift and slices, oldest first."""
    return await in_worker(partial(_patiently, reading.list_windows, name, query))


@router.get("/monitors/{name}/alerts", response_model=Alerts)
async def list_alerts(name: MonitorName, query: Period, in_worker: PlaceInPool) -> Response:
    """How each alert stands now, or stood at `end`, and its episodes since `start`."""
    return await in_worker(partial(_patiently, reading.list_alerts, name, query))


@router.delete("/monitors/{name}", status_code=204, dependencies=_NAME_ALONE)
def delete_monitor(name: MonitorName, context: AppContext) -> None:
    """Delete a monitor, with all its rows and windows."""
    registry.delete_monitor(name, context)
