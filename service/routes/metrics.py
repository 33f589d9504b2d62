from fastapi import APIRouter

from api_schemas.metrics import MetricCatalogue, MetricsRequest, MetricsResponse
from service.routes.endpoint import AppContext, QuickJsonRoute
from service.workflows import metrics

router = APIRouter(tags=["metrics"], route_class=QuickJsonRoute)


@router.post("/metrics")
def score(body: MetricsRequest, context: AppContext) -> MetricsResponse:
    """Score predictions against the truth."""
    return metrics.score_predictions(body, context)


@router.get("/metrics")
async def list_metrics() -> MetricCatalogue:
    """Each score's name, meaning, range, direction and needed input."""
    return metrics.list_metrics()
