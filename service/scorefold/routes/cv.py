from fastapi import APIRouter

from scorefold import operations
from scorefold.web.endpoint import AppContext
from scorefold.web.route import Route
from scorefold_schemas.cv import (
    CvCompareRequest,
    CvCompareResponse,
    CvRequest,
    CvResponse,
    SplitsRequest,
    SplitsResponse,
)

router = APIRouter(tags=["cross-validation"], route_class=Route)


@router.post("/cv")
def cross_validate(body: CvRequest, context: AppContext) -> CvResponse:
    """Fit an estimator on each fold's training rows, and score it on the rest."""
    return operations.CROSS_VALIDATE(body, context)


@router.post("/cv/compare")
def compare_estimators(body: CvCompareRequest, context: AppContext) -> CvCompareResponse:
    """Cross-validate estimators on the same folds, and test their differences."""
    return operations.COMPARE_ESTIMATORS(body, context)


@router.post("/cv/splits")
def list_splits(body: SplitsRequest, context: AppContext) -> SplitsResponse:
    """The rows of each fold, for cross-validating a model of your own."""
    return operations.LIST_SPLITS(body, context)
