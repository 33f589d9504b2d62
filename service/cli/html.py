"""Which report shows which answer."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from api_schemas.compare import CompareResponse
from api_schemas.cv import CvCompareResponse, CvResponse
from api_schemas.metrics import MetricsResponse
from api_schemas.models import Model
from service import reports

_REPORTS: dict[type[BaseModel], Callable[[Any], str]] = {
    MetricsResponse: reports.metrics_report,
    CompareResponse: reports.comparison_report,
    CvResponse: reports.cv_report,
    CvCompareResponse: reports.cv_comparison_report,
    Model: reports.model_report,
}


def report_of(answer: BaseModel) -> str:
    return _REPORTS[type(answer)](answer)
