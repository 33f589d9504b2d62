from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi import Path as InPath

from scorefold import reports
from scorefold.context import Context
from scorefold.web.endpoint import HTML, REF_ALONE, PlaceInPool, Ref, page
from scorefold.web.route import Route
from scorefold.workflows.models import registry
from scorefold.workflows.monitors import reading
from scorefold_schemas.monitor_results import PeriodQuery

router = APIRouter(tags=["reports"], route_class=Route)

_MONITOR = InPath(description="The monitor's name.", examples=["fraud"])


def _model_report(ref: str, context: Context) -> Response:
    return page(reports.model_report(registry.get_model(ref, context)))


@router.get("/models/{ref}/report", dependencies=REF_ALONE, **HTML)
async def report_on_model(ref: Ref, in_worker: PlaceInPool) -> Response:
    """A model's feature weights, shapes, validation and warnings, as a self-contained page."""
    return await in_worker(partial(_model_report, ref))


def _monitor_report(name: str, query: PeriodQuery, context: Context) -> Response:
    found = reading.overview(name, query, context, reading.patience_of(context))
    return page(reports.monitor_report(*found, query))


@router.get("/monitors/{name}/report", **HTML)
async def report_on_monitor(
    name: Annotated[str, _MONITOR], query: Annotated[PeriodQuery, Query()], in_worker: PlaceInPool
) -> Response:
    """A monitor's alerts, and its scores and drift over time, as a self-contained page."""
    return await in_worker(partial(_monitor_report, name, query))
