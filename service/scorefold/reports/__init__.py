"""Answers as self-contained HTML pages, which run no script and fetch nothing."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from scorefold.compute.metrics.table import METRICS
from scorefold.render import lay_out, monitors, sections, terms, text, windows, words
from scorefold.render.origin import Origin
from scorefold.reports import plots, shapes, timelines
from scorefold.version import __version__
from scorefold_schemas.assessment import GateResult
from scorefold_schemas.calibration import CalibrationResponse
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
    from markupsafe import Markup

__all__ = [
    "CONTENT_POLICY",
    "Origin",
    "calibration_report",
    "comparison_report",
    "cv_comparison_report",
    "cv_report",
    "metrics_report",
    "model_report",
    "monitor_report",
    "multilabel_report",
    "regression_report",
    "threshold_report",
    "weak_slices_report",
]

# An answer as `response.json()` gives it.
Json = dict[str, Any]

CONTENT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'none'"
)


@cache
def environment() -> "Environment":
    """The templates and their filters. A page with its own templates takes an overlay."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    made = Environment(
        loader=PackageLoader("scorefold.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("amount", "brief_amount", "label", "number"):
        made.filters[name] = getattr(text, name)
    made.filters |= {"plain": sections.plain, "kind": lambda each: type(each).__name__}
    made.filters["score_name"] = lambda metric: words.capital(words.score_name(metric))
    made.filters["values"] = lambda mapping: list(mapping.values())
    made.globals |= {
        "CONTENT_POLICY": CONTENT_POLICY,
        "METRICS": METRICS,
        "VERSION": __version__,
        "plots": plots,
        "shapes": shapes,
        "summary": windows,
        "terms": terms,
        "timelines": timelines,
    }
    return made


def as_html(document: sections.Document) -> str:
    return environment().get_template("page.html").render(document=document)


def embedded(blocks: Sequence[sections.Block]) -> "Markup":
    """Sections for another page, which links to `assets/style.css`."""
    show: Any = environment().get_template("blocks.html").module
    return cast("Markup", show.all(blocks))


def metrics_report(answer: MetricsResponse | Json, origin: Origin | None = None) -> str:
    """The report of a classifier's scores."""
    return as_html(lay_out(MetricsResponse.model_validate(answer), origin))


def comparison_report(answer: CompareResponse | Json, origin: Origin | None = None) -> str:
    """The report of a comparison of predictions."""
    return as_html(lay_out(CompareResponse.model_validate(answer), origin))


def threshold_report(answer: ThresholdResponse | Json, origin: Origin | None = None) -> str:
    """The report of a search for a threshold."""
    return as_html(lay_out(ThresholdResponse.model_validate(answer), origin))


def calibration_report(answer: CalibrationResponse | Json, origin: Origin | None = None) -> str:
    """The report of a recalibration."""
    return as_html(lay_out(CalibrationResponse.model_validate(answer), origin))


def weak_slices_report(answer: WeakSlicesResponse | Json, origin: Origin | None = None) -> str:
    """The report of a search for weak slices."""
    return as_html(lay_out(WeakSlicesResponse.model_validate(answer), origin))


def regression_report(answer: RegressionResponse | Json, origin: Origin | None = None) -> str:
    """The report of the scores of numeric estimates."""
    return as_html(lay_out(RegressionResponse.model_validate(answer), origin))


def multilabel_report(answer: MultilabelResponse | Json, origin: Origin | None = None) -> str:
    """The report of the scores of label sets."""
    return as_html(lay_out(MultilabelResponse.model_validate(answer), origin))


def cv_comparison_report(answer: CvCompareResponse | Json, origin: Origin | None = None) -> str:
    """The report of a comparison of estimators."""
    return as_html(lay_out(CvCompareResponse.model_validate(answer), origin))


def model_report(answer: Model | Json, origin: Origin | None = None) -> str:
    """The report of a stored model."""
    return as_html(lay_out(Model.model_validate(answer), origin))


def cv_report(
    answer: CvResponse | Json, gates: Sequence[GateResult] = (), origin: Origin | None = None
) -> str:
    """The report of a cross-validation. `gates` stand in for the answer's own."""
    answer = CvResponse.model_validate(answer)
    return as_html(lay_out(answer.model_copy(update={"gates": gates or answer.gates}), origin))


def monitor_report(
    monitor: Monitor,
    windows: Sequence[Window],
    alerts: Alerts,
    earlier: int = 0,
    period: PeriodQuery | None = None,
) -> str:
    """The report of a monitor. `earlier` counts the windows of the `period` before these."""
    return as_html(monitors.overview(monitor, windows, alerts, earlier, period or PeriodQuery()))
