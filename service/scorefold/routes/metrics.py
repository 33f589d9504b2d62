from fastapi import APIRouter

from scorefold.web.route import Route
from scorefold.workflows.scoring import metrics
from scorefold_schemas.metrics import MetricCatalogue

router = APIRouter(tags=["metrics"], route_class=Route)


@router.get("/metrics")
async def list_metrics() -> MetricCatalogue:
    """Each score's name, meaning, range, direction and needed input."""
    return metrics.list_metrics()
