from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import HTMLResponse

from api_schemas.files import FileScoring
from api_schemas.metrics import MetricsRequest
from service import reports
from service.context import Context
from service.routes.models import Ref
from service.web.endpoint import AppContext, PlaceInPool, refuse_query
from service.web.json_route import JsonRoute
from service.web.upload import TAKES_A_FILE, Upload
from service.workflows.datasets import files
from service.workflows.models import registry
from service.workflows.scoring.detailed import detailed

router = APIRouter(tags=["reports"], route_class=JsonRoute)

_HEADERS = {"Content-Security-Policy": reports.CONTENT_POLICY, "X-Content-Type-Options": "nosniff"}
_HTML: dict[str, Any] = {"response_class": HTMLResponse, "response_description": "One HTML page."}


@router.post("/metrics/report", **_HTML)
def report_on_predictions(body: MetricsRequest, context: AppContext) -> Response:
    """As `/metrics`, as a self-contained page. Adds curves and intervals where it can."""
    return HTMLResponse(reports.metrics_report(detailed(body, context)), headers=_HEADERS)


def _file_report(path: Path, query: FileScoring, context: Context) -> Response:
    answer = files.score_file(path, query, context, detailed)
    return HTMLResponse(reports.metrics_report(answer), headers=_HEADERS)


@router.post("/metrics/file/report", openapi_extra=TAKES_A_FILE, **_HTML)
async def report_on_file(query: Annotated[FileScoring, Query()], file: Upload) -> Response:
    """As `/metrics/file`, as a self-contained page. Nothing is stored."""
    return await file.read_with(_file_report, query)


def _model_report(ref: str, context: Context) -> Response:
    return HTMLResponse(reports.model_report(registry.get_model(ref, context)), headers=_HEADERS)


@router.get("/models/{ref}/report", dependencies=[Depends(refuse_query)], **_HTML)
async def report_on_model(ref: Ref, in_worker: PlaceInPool) -> Response:
    """A model's feature weights, validation and warnings, as a self-contained page."""
    return await in_worker(partial(_model_report, ref))
