"""Answers as self-contained HTML pages, which run no script and fetch nothing."""

from collections.abc import Sequence

from api_schemas.assessment import GateResult
from api_schemas.compare import CompareResponse
from api_schemas.cv import CvCompareResponse, CvResponse
from api_schemas.metrics import MetricsResponse
from api_schemas.models import Model
from service.reports.rendering import CONTENT_POLICY, render

__all__ = [
    "CONTENT_POLICY",
    "comparison_report",
    "cv_comparison_report",
    "cv_report",
    "metrics_report",
    "model_report",
]


def metrics_report(answer: MetricsResponse) -> str:
    return render("metrics.html", answer)


def cv_report(answer: CvResponse, gates: Sequence[GateResult] = ()) -> str:
    return render("cv.html", answer, gates=gates)


def cv_comparison_report(answer: CvCompareResponse) -> str:
    return render("cv_comparison.html", answer)


def comparison_report(answer: CompareResponse) -> str:
    return render("comparison.html", answer)


def model_report(answer: Model) -> str:
    return render("model.html", answer)
