"""A job's result, in the type that its kind gives it."""

from pydantic import BaseModel, Field

from scorefold_schemas.base import optional
from scorefold_schemas.calibration import CalibrationResponse
from scorefold_schemas.compare import CompareResponse
from scorefold_schemas.cv import CvCompareResponse, CvResponse
from scorefold_schemas.drift import DriftResponse
from scorefold_schemas.evaluations import Run
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.models import Model
from scorefold_schemas.monitor_batches import Appended
from scorefold_schemas.multilabel import MultilabelResponse
from scorefold_schemas.predict import PredictedDataset
from scorefold_schemas.regression import RegressionResponse
from scorefold_schemas.thresholds import ThresholdResponse
from scorefold_schemas.weak_slices import WeakSlicesResponse


# A field for each kind, as generated clients cannot take a union.
class JobOutcome(BaseModel):
    """It has one field besides `kind`: the one named after it, with `_` for `/` and `-`."""

    kind: str = Field(description="The job's `kind`.")
    cv: CvResponse | None = optional("The result of `POST /jobs/cv`.")
    cv_compare: CvCompareResponse | None = optional("The result of `POST /jobs/cv/compare`.")
    models: Model | None = optional("The result of `POST /jobs/models`.")
    metrics: MetricsResponse | None = optional("The result of `POST /jobs/metrics`.")
    metrics_compare: CompareResponse | None = optional(
        "The result of `POST /jobs/metrics/compare`."
    )
    metrics_weak_slices: WeakSlicesResponse | None = optional(
        "The result of `POST /jobs/metrics/weak-slices`."
    )
    metrics_regression: RegressionResponse | None = optional(
        "The result of `POST /jobs/metrics/regression`."
    )
    metrics_thresholds: ThresholdResponse | None = optional(
        "The result of `POST /jobs/metrics/thresholds`."
    )
    metrics_calibration: CalibrationResponse | None = optional(
        "The result of `POST /jobs/metrics/calibration`."
    )
    metrics_multilabel: MultilabelResponse | None = optional(
        "The result of `POST /jobs/metrics/multilabel`."
    )
    metrics_drift: DriftResponse | None = optional("The result of `POST /jobs/metrics/drift`.")
    predict: PredictedDataset | None = optional("The result of `POST /jobs/predict`.")
    evaluations_runs: Run | None = optional("The result of `POST /jobs/evaluations/{name}/runs`.")
    monitors_erase: Appended | None = optional("The result of a monitor's erasure.")
