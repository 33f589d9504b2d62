"""Every operation, declared once. Routes, access, jobs and the command all read this table."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any, Generic, NamedTuple, TypeVar

from scorefold import reports
from scorefold.context import Context
from scorefold.errors import ForbiddenError
from scorefold.workflows.datasets.rows import Answer, Request, Workflow
from scorefold.workflows.experiments.cv import compare_estimators, cross_validate
from scorefold.workflows.experiments.splitting import list_splits
from scorefold.workflows.models import batch
from scorefold.workflows.models.candidates import compare_candidates, pin_models
from scorefold.workflows.models.predict import predict
from scorefold.workflows.models.training import train_model
from scorefold.workflows.scoring.by_parts.folders import run_on_any
from scorefold.workflows.scoring.detailed import detailed
from scorefold.workflows.scoring.metrics import score_predictions
from scorefold.workflows.scoring.multilabel import score_label_sets
from scorefold.workflows.scoring.regression import score_estimates
from scorefold.workflows.scoring.thresholds import find_threshold
from scorefold.workflows.scoring.weak_slices import find_weak_slices
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.cv import CvCompareRequest, CvRequest, SplitsRequest
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.models import TrainRequest
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.predict import BatchPredictRequest, PredictRequest
from scorefold_schemas.regression import RegressionRequest
from scorefold_schemas.thresholds import ThresholdRequest
from scorefold_schemas.weak_slices import WeakSlicesRequest


class Access(Flag):
    """What a key must allow. SCORE works on rows that are sent, and READ sees what is stored."""

    OPEN = 0
    SCORE = auto()
    READ = auto()
    APPEND = auto()
    WRITE = auto()

    @property
    def stores(self) -> bool:
        return bool(self & (Access.APPEND | Access.WRITE))


ROLES = {
    "read": Access.SCORE | Access.READ,
    "append": Access.SCORE | Access.APPEND,
    "write": ~Access.OPEN,
}


class JobForm(NamedTuple):
    """`POST /jobs/{kind}`, with `name` as its operationId. The `note` ends its description.

    `accept` checks a request when it is sent, and gives the one to run.
    """

    kind: str
    name: str
    note: str = ""
    accept: Callable[[Any, Context], Any] = lambda request, _context: request


@dataclass(frozen=True)
class Operation:
    """`name` is the endpoint's, and the operationId. No endpoint is served without one."""

    name: str
    access: Access


@dataclass(frozen=True)
class OnRows(Operation, Generic[Request, Answer]):
    """Takes rows: as lists or a dataset when called, or from a file through its `workflow`."""

    request: type[Request]
    workflow: Workflow[Request, Answer]
    report: Callable[..., str] | None = None
    job: JobForm | None = None

    def __call__(self, request: Request, context: Context) -> Answer:
        if not context.caller.may_read and getattr(request, "dataset", None) is not None:
            remedy = "Send the rows themselves, or use a key with the role `read`."
            raise ForbiddenError("append_only_key", "This key may not read a dataset.", remedy)
        return run_on_any(self.workflow, request, context)


@dataclass(frozen=True)
class JobOnly(Operation, Generic[Request, Answer]):
    """Has no plain route."""

    request: type[Request]
    workflow: Callable[[Request, Context], Answer]
    job: JobForm

    def __call__(self, request: Request, context: Context) -> Answer:
        return self.workflow(request, context)


Declared = TypeVar("Declared", bound=Operation)
OPERATIONS: dict[str, Operation] = {}
JOBS: dict[str, OnRows[Any, Any] | JobOnly[Any, Any]] = {}
OPEN, (SCORING, READ, APPEND, WRITE) = Access.OPEN, Access


def declare(operation: Declared) -> Declared:
    if OPERATIONS.setdefault(operation.name, operation) is not operation:
        raise ValueError(f"The operation {operation.name} is declared twice.")
    if isinstance(operation, OnRows) and operation.job is not None:
        JOBS[operation.job.kind] = operation
        declare(Operation(operation.job.name, WRITE))
    elif isinstance(operation, JobOnly):
        JOBS[operation.job.kind] = operation
    return operation


_PINNED = "Each `model` is the version that it means when the job is accepted."
_PREDICTS = "Predict every row of a dataset. A new one is stored once, together with the result."
# fmt: off
CROSS_VALIDATE = declare(OnRows(
    "cross_validate", READ, CvRequest, cross_validate, reports.cv_report,
    JobForm("cv", "submit_cv", "Once accepted, a job survives a crash."),
))
COMPARE_ESTIMATORS = declare(OnRows(
    "compare_estimators", READ, CvCompareRequest, compare_estimators, reports.cv_comparison_report,
    JobForm("cv/compare", "submit_comparison"),
))
TRAIN = declare(OnRows(
    "train_model", WRITE, TrainRequest, train_model, reports.model_report,
    JobForm("models", "submit_training", "The model is stored once, together with the result."),
))
SCORE = declare(OnRows(
    "score", SCORING, MetricsRequest, score_predictions, reports.metrics_report,
    JobForm("metrics", "submit_scoring"),
))
COMPARE = declare(OnRows(
    "compare_predictions", SCORING, CompareRequest, compare_candidates, reports.comparison_report,
    JobForm("metrics/compare", "submit_candidates", _PINNED, pin_models),
))
FIND_WEAK_SLICES = declare(OnRows(
    "find_weak_slices", SCORING, WeakSlicesRequest, find_weak_slices, reports.weak_slices_report,
    JobForm("metrics/weak-slices", "submit_slice_search"),
))
PREDICT_DATASET = declare(JobOnly(
    "submit_prediction", WRITE, BatchPredictRequest, batch.predict_dataset,
    JobForm("predict", "submit_prediction", _PREDICTS, batch.accept),
))
SCORE_REGRESSION = declare(OnRows(
    "score_regression", SCORING, RegressionRequest, score_estimates, None,
    JobForm("metrics/regression", "submit_regression"),
))
# fmt: on
SCORE_IN_DETAIL = declare(OnRows("report_on_predictions", SCORING, MetricsRequest, detailed))
FIND_THRESHOLD = declare(OnRows("find_threshold", SCORING, ThresholdRequest, find_threshold))
SCORE_MULTILABEL = declare(OnRows("score_multilabel", SCORING, MultilabelRequest, score_label_sets))
LIST_SPLITS = declare(OnRows("list_splits", READ, SplitsRequest, list_splits))
PREDICT = declare(OnRows("predict", SCORING, PredictRequest, predict))

_OTHERS = {
    OPEN: ("health", "ready", "front_page", "api_description", "api_reference", "asset"),
    SCORING: (
        "list_metrics",
        "score_file",
        "report_on_file",
        "preview_file",
        "search_file",
        "report_on_slices",
    ),
    READ: (
        *("telemetry", "list_monitors", "get_monitor", "list_windows", "list_alerts"),
        *("list_models", "get_model", "export_model", "report_on_model", "report_on_monitor"),
        *("list_aliases", "get_alias", "list_datasets", "get_dataset", "download_dataset"),
        *("list_jobs", "get_job", "get_job_result", "get_job_outcome", "list_audit_entries"),
    ),
    APPEND: ("append_predictions", "append_truth"),
    WRITE: (
        *("put_monitor", "erase_ids", "delete_monitor"),
        *("import_model", "delete_model", "set_alias", "delete_alias"),
        *("create_dataset", "link_dataset", "delete_dataset", "cancel_job"),
    ),
}
for _access, _names in _OTHERS.items():
    for _name in _names:
        declare(Operation(_name, _access))
