"""An answer as sections, which `scorefold.reports` renders as HTML and the command as text."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from scorefold.render import calibration, comparisons, drift, labels, models, predictions, runs
from scorefold.render.origin import Origin
from scorefold.render.sections import Document
from scorefold_schemas.calibration import CalibrationResponse
from scorefold_schemas.compare import CompareResponse
from scorefold_schemas.cv import CvCompareResponse, CvResponse
from scorefold_schemas.drift import DriftResponse
from scorefold_schemas.evaluations import EvaluationPage, Leaderboard, Run, RunPage
from scorefold_schemas.labels import NeededResponse, PlanResponse
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.models import Model
from scorefold_schemas.multilabel import MultilabelResponse
from scorefold_schemas.regression import RegressionResponse
from scorefold_schemas.thresholds import ThresholdResponse
from scorefold_schemas.weak_slices import WeakSlicesResponse

_LAYOUTS: dict[type[BaseModel], Callable[[Any, Origin], Document]] = {
    MetricsResponse: predictions.classification,
    ThresholdResponse: predictions.threshold,
    CalibrationResponse: calibration.recalibration,
    WeakSlicesResponse: predictions.weak_slices,
    RegressionResponse: predictions.regression,
    MultilabelResponse: predictions.multilabel,
    CompareResponse: comparisons.candidates,
    CvCompareResponse: comparisons.estimators,
    DriftResponse: drift.drift,
    CvResponse: models.cross_validation,
    Model: models.model,
    PlanResponse: labels.plan,
    NeededResponse: labels.needed,
    Run: runs.run,
    RunPage: runs.history,
    EvaluationPage: runs.evaluations,
    Leaderboard: runs.leaderboard,
}


def lay_out(answer: BaseModel, origin: Origin | None = None) -> Document:
    """The sections of any operation's answer."""
    kind = next(each for each in type(answer).__mro__ if each in _LAYOUTS)
    return _LAYOUTS[kind](answer, origin or Origin({}))
