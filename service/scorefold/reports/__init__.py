"""Answers as self-contained HTML pages, which run no script and fetch nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from scorefold.compute.metrics.table import METRICS
from scorefold.reports import (
    bars,
    caveats,
    confusion,
    monitors,
    plots,
    selection,
    shapes,
    text,
    timelines,
)
from scorefold.reports.clock import Clock
from scorefold.reports.origin import Origin
from scorefold.version import __version__
from scorefold_schemas.assessment import GateResult
from scorefold_schemas.compare import CompareResponse
from scorefold_schemas.cv import CvCompareResponse, CvResponse
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.models import Model
from scorefold_schemas.monitor_results import Alerts, PeriodQuery, Window
from scorefold_schemas.monitors import Monitor
from scorefold_schemas.multilabel import MultilabelResponse
from scorefold_schemas.regression import RegressionResponse
from scorefold_schemas.thresholds import ThresholdResponse
from scorefold_schemas.weak_slices import WeakSlicesResponse

if TYPE_CHECKING:
    from jinja2 import Environment

__all__ = [
    "CONTENT_POLICY",
    "Origin",
    "comparison_report",
    "cv_comparison_report",
    "cv_report",
    "metrics_report",
    "model_report",
    "monitor_report",
    "tables_report",
    "weak_slices_report",
]

# An answer as `response.json()` gives it.
Json = dict[str, Any]

CONTENT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'"
)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("scorefold.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("amount", "brief_amount", "choice", "label", "number", "options", "p_value"):
        environment.filters[name] = getattr(text, name)
    environment.globals |= {
        "CONTENT_POLICY": CONTENT_POLICY,
        "METRICS": METRICS,
        "VERSION": __version__,
        "bars": bars,
        "caveats": caveats,
        "confusion": confusion,
        "monitors": monitors,
        "plots": plots,
        "selection": selection,
        "shapes": shapes,
        "timelines": timelines,
    }
    return environment


def _render(template: str, answer: BaseModel, **more: object) -> str:
    return _environment().get_template(template).render(answer=answer, **more)


def metrics_report(answer: MetricsResponse | Json, origin: Origin | None = None) -> str:
    return _render("metrics.html", MetricsResponse.model_validate(answer), origin=origin)


def cv_report(
    answer: CvResponse | Json, gates: Sequence[GateResult] = (), origin: Origin | None = None
) -> str:
    answer = CvResponse.model_validate(answer)
    return _render("cv.html", answer, gates=gates or answer.gates or (), origin=origin)


def cv_comparison_report(answer: CvCompareResponse | Json, origin: Origin | None = None) -> str:
    return _render("cv_comparison.html", CvCompareResponse.model_validate(answer), origin=origin)


def comparison_report(answer: CompareResponse | Json, origin: Origin | None = None) -> str:
    return _render("comparison.html", CompareResponse.model_validate(answer), origin=origin)


def weak_slices_report(answer: WeakSlicesResponse | Json, origin: Origin | None = None) -> str:
    answer, origin = WeakSlicesResponse.model_validate(answer), origin or Origin({})
    origin = replace(origin, roles={**origin.roles, "features": answer.features})
    return _render("weak_slices.html", answer, origin=origin)


def model_report(answer: Model | Json, origin: Origin | None = None) -> str:
    return _render("model.html", Model.model_validate(answer), origin=origin)


def threshold_report(answer: ThresholdResponse | Json, origin: Origin | None = None) -> str:
    answer = ThresholdResponse.model_validate(answer)
    return _render("scores.html", answer, origin=origin, title="Threshold")


def regression_report(answer: RegressionResponse | Json, origin: Origin | None = None) -> str:
    answer = RegressionResponse.model_validate(answer)
    return _render("scores.html", answer, origin=origin, title="Regression report")


def multilabel_report(answer: MultilabelResponse | Json, origin: Origin | None = None) -> str:
    answer = MultilabelResponse.model_validate(answer)
    return _render("scores.html", answer, origin=origin, title="Multilabel report")


def tables_report(
    answer: BaseModel, title: str, facts: Json, tables: Mapping[str, Sequence[Json]]
) -> str:
    """Plain tables, for an answer without a report of its own."""
    return _render("tables.html", answer, title=title, facts=facts, tables=tables)


def monitor_report(
    monitor: Monitor,
    windows: Sequence[Window],
    alerts: Alerts,
    earlier: int = 0,
    period: PeriodQuery | None = None,
) -> str:
    """`earlier` counts the windows of the `period` that come before these."""
    more = {"windows": windows, "alerts": alerts, "earlier": earlier, "clock": Clock.of(monitor)}
    return _render("monitor.html", monitor, period=period or PeriodQuery(), **more)
