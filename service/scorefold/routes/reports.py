from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi import Path as InPath

from scorefold import operations, reports
from scorefold.context import Context
from scorefold.web.endpoint import HTML, REF_ALONE, AppContext, PlaceInPool, Ref, page
from scorefold.web.route import Route
from scorefold.web.terms import terms_of
from scorefold.web.upload import TAKES_A_FILE, Upload
from scorefold.wording import Terms
from scorefold.workflows.models import registry
from scorefold.workflows.monitors import reading
from scorefold.workflows.scoring.file_query import roles_of, score_file
from scorefold_schemas.files import FileReporting
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.monitor_results import PeriodQuery
from scorefold_schemas.weak_slices import WeakSlicesRequest

router = APIRouter(tags=["reports"], route_class=Route)

_MONITOR = InPath(description="The monitor's name.", examples=["fraud"])


def _origin(body: MetricsRequest | WeakSlicesRequest) -> reports.Origin:
    if (dataset := body.dataset) is None:
        fields = ("y_true", "y_pred", "y_score", "y_proba", "confusion_matrix", "sample_weight")
        sent = [
            name for name in (*fields, "groups", "X", "records") if vars(body).get(name) is not None
        ]
        return reports.Origin({"Sent in the request": ", ".join(sent)})
    tables = {"Dataset": dataset.id}
    if dataset.join is not None:
        tables |= {"Joined with": dataset.join.id, "On": dataset.join.on}
    return reports.Origin(tables, dataset.model_dump(), vars(body))


@router.post("/metrics/report", **HTML)
def report_on_predictions(body: MetricsRequest, context: AppContext) -> Response:
    """As `/metrics`, as a self-contained page. Adds curves and intervals where it can."""
    return page(reports.metrics_report(operations.SCORE_IN_DETAIL(body, context), _origin(body)))


@router.post("/metrics/weak-slices/report", **HTML)
def report_on_slices(body: WeakSlicesRequest, context: AppContext) -> Response:
    """As `/metrics/weak-slices`, as a self-contained page."""
    return page(
        reports.weak_slices_report(operations.FIND_WEAK_SLICES(body, context), _origin(body))
    )


def _file_report(path: Path, query: FileReporting, context: Context, terms: Terms) -> Response:
    answer = score_file(operations.SCORE_IN_DETAIL.workflow, path, query, context, terms)
    name = query.file_name or "(sent without a name)"
    origin = reports.Origin({"File": name}, roles_of(query), vars(query))
    return page(reports.metrics_report(answer, origin))


@router.post("/metrics/file/report", openapi_extra=TAKES_A_FILE, **HTML)
async def report_on_file(
    query: Annotated[FileReporting, Query()], file: Upload, request: Request
) -> Response:
    """As `/metrics/file`, as a self-contained page. Nothing is stored."""
    return await file.read_with(partial(_file_report, terms=terms_of(request)), query)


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
