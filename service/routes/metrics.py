from fastapi import APIRouter

from api_schemas.compare import CompareRequest, CompareResponse
from api_schemas.metrics import MetricCatalogue, MetricsRequest, MetricsResponse
from api_schemas.multilabel import MultilabelRequest, MultilabelResponse
from api_schemas.regression import RegressionRequest, RegressionResponse
from api_schemas.thresholds import ThresholdRequest, ThresholdResponse
from service.web.endpoint import AppContext
from service.web.json_route import JsonRoute, quick
from service.workflows.scoring import compare, metrics, multilabel, regression, thresholds

router = APIRouter(tags=["metrics"], route_class=JsonRoute)


@router.post("/metrics")
@quick()
def score(body: MetricsRequest, context: AppContext) -> MetricsResponse:
    """Score predictions against the truth."""
    return metrics.score_predictions(body, context)


@router.get("/metrics")
async def list_metrics() -> MetricCatalogue:
    """Each score's name, meaning, range, direction and needed input."""
    return metrics.list_metrics()


@router.post("/metrics/compare")
def compare_predictions(body: CompareRequest, context: AppContext) -> CompareResponse:
    """Test whether one model's predictions beat another's on the same rows."""
    return compare.compare_predictions(body, context)


@router.post("/metrics/thresholds")
def find_threshold(body: ThresholdRequest, context: AppContext) -> ThresholdResponse:
    """The best threshold for a score or for costs, under constraints."""
    return thresholds.find_threshold(body, context)


@router.post("/metrics/regression")
@quick()
def score_regression(body: RegressionRequest, context: AppContext) -> RegressionResponse:
    """Score numeric estimates."""
    return regression.score_estimates(body, context)


@router.post("/metrics/multilabel")
def score_multilabel(body: MultilabelRequest, context: AppContext) -> MultilabelResponse:
    """Score predictions that are sets of labels."""
    return multilabel.score_label_sets(body, context)
