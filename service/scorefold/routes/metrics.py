from fastapi import APIRouter

from scorefold import operations
from scorefold.web.endpoint import AppContext
from scorefold.web.route import Route, quick
from scorefold.workflows.scoring import metrics
from scorefold_schemas.compare import CompareRequest, CompareResponse
from scorefold_schemas.metrics import MetricCatalogue, MetricsRequest, MetricsResponse
from scorefold_schemas.multilabel import MultilabelRequest, MultilabelResponse
from scorefold_schemas.regression import RegressionRequest, RegressionResponse
from scorefold_schemas.thresholds import ThresholdRequest, ThresholdResponse
from scorefold_schemas.weak_slices import WeakSlicesRequest, WeakSlicesResponse

router = APIRouter(tags=["metrics"], route_class=Route)


@router.post("/metrics")
@quick()
def score(body: MetricsRequest, context: AppContext) -> MetricsResponse:
    """Score predictions against the truth."""
    return operations.SCORE(body, context)


@router.get("/metrics")
async def list_metrics() -> MetricCatalogue:
    """Each score's name, meaning, range, direction and needed input."""
    return metrics.list_metrics()


@router.post("/metrics/compare")
def compare_predictions(body: CompareRequest, context: AppContext) -> CompareResponse:
    """Test whether one model's predictions beat another's on the same rows."""
    return operations.COMPARE(body, context)


@router.post("/metrics/thresholds")
def find_threshold(body: ThresholdRequest, context: AppContext) -> ThresholdResponse:
    """The best threshold for a score or for costs, under constraints."""
    return operations.FIND_THRESHOLD(body, context)


@router.post("/metrics/weak-slices")
def find_weak_slices(body: WeakSlicesRequest, context: AppContext) -> WeakSlicesResponse:
    """Find where a model is weak on half of the rows, and confirm it on the other half."""
    return operations.FIND_WEAK_SLICES(body, context)


@router.post("/metrics/regression")
@quick()
def score_regression(body: RegressionRequest, context: AppContext) -> RegressionResponse:
    """Score numeric estimates."""
    return operations.SCORE_REGRESSION(body, context)


@router.post("/metrics/multilabel")
def score_multilabel(body: MultilabelRequest, context: AppContext) -> MultilabelResponse:
    """Score predictions that are sets of labels."""
    return operations.SCORE_MULTILABEL(body, context)
