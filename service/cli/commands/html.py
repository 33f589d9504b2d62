"""Which report shows which answer."""

from collections.abc import Callable

from pydantic import BaseModel

from api_schemas.compare import CompareResponse
from api_schemas.cv import CvCompareResponse, CvResponse
from api_schemas.metrics import MetricsResponse
from api_schemas.models import Model
from service.reports import (
    comparison_report,
    cv_comparison_report,
    cv_report,
    metrics_report,
    model_report,
)

_REPORTS: dict[type[BaseModel], Callable[..., str]] = {
    MetricsResponse: metrics_report,
    CompareResponse: comparison_report,
    CvResponse: cv_report,
    CvCompareResponse: cv_comparison_report,
    Model: model_report,
}


def report_of(answer: BaseModel, **more: object) -> str:
    return _REPORTS[type(answer)](answer, **more)
