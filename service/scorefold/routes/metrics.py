from fastapi import APIRouter, Response

from scorefold.render import lay_out
from scorefold.reports import as_html
from scorefold.web.endpoint import HTML, AppContext, page, reply
from scorefold.web.route import Route
from scorefold.workflows.scoring import drift, metrics
from scorefold_schemas.drift import DriftRequest, DriftResponse
from scorefold_schemas.metrics import MetricCatalogue

router = APIRouter(tags=["metrics"], route_class=Route)


@router.get("/metrics")
async def list_metrics() -> MetricCatalogue:
    """Each score's name, meaning, range, direction and needed input."""
    return metrics.list_metrics()


@router.post("/metrics/drift", response_model=DriftResponse)
def measure_drift(body: DriftRequest, context: AppContext) -> Response:
    """How far each column of one table has moved from another's."""
    return reply(drift.measure_drift(body, context))


@router.post("/metrics/drift/report", **HTML)
def report_on_drift(body: DriftRequest, context: AppContext) -> Response:
    """As `/metrics/drift`, as a self-contained page."""
    return page(as_html(lay_out(drift.measure_drift(body, context))))
