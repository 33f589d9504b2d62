from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from api_schemas.files import FileScoring
from api_schemas.metrics import MetricsRequest
from service import operations, reports
from service.context import Context
from service.web.endpoint import HTML, AppContext, PlaceInPool, Ref, page, refuse_query
from service.web.route import Route
from service.web.upload import TAKES_A_FILE, Upload
from service.workflows.models import registry
from service.workflows.scoring.file_query import score_file

router = APIRouter(tags=["reports"], route_class=Route)


@router.post("/metrics/report", **HTML)
def report_on_predictions(body: MetricsRequest, context: AppContext) -> Response:
    """As `/metrics`, as a self-contained page. Adds curves and intervals where it can."""
    return page(reports.metrics_report(operations.SCORE_IN_DETAIL(body, context)))


def _file_report(path: Path, query: FileScoring, context: Context) -> Response:
    answer = score_file(operations.SCORE_IN_DETAIL.workflow, path, query, context)
    return page(reports.metrics_report(answer))


@router.post("/metrics/file/report", openapi_extra=TAKES_A_FILE, **HTML)
async def report_on_file(query: Annotated[FileScoring, Query()], file: Upload) -> Response:
    """As `/metrics/file`, as a self-contained page. Nothing is stored."""
    return await file.read_with(_file_report, query)


def _model_report(ref: str, context: Context) -> Response:
    return page(reports.model_report(registry.get_model(ref, context)))


@router.get("/models/{ref}/report", dependencies=[Depends(refuse_query)], **HTML)
async def report_on_model(ref: Ref, in_worker: PlaceInPool) -> Response:
    """A model's feature weights, validation and warnings, as a self-contained page."""
    return await in_worker(partial(_model_report, ref))
