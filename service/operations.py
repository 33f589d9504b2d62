"""Every operation, declared once. Routes, access, jobs and the command all read this table."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Generic, NamedTuple, TypeVar

from api_schemas.compare import CompareRequest
from api_schemas.cv import CvCompareRequest, CvRequest, SplitsRequest
from api_schemas.metrics import MetricsRequest
from api_schemas.models import TrainRequest
from api_schemas.multilabel import MultilabelRequest
from api_schemas.predict import PredictRequest
from api_schemas.regression import RegressionRequest
from api_schemas.thresholds import ThresholdRequest
from service import reports
from service.context import Context
from service.workflows.datasets.rows import Answer, Request, Workflow, run
from service.workflows.experiments.cv import compare_estimators, cross_validate
from service.workflows.experiments.splitting import list_splits
from service.workflows.models.predict import predict
from service.workflows.models.training import train_model
from service.workflows.scoring.compare import compare_predictions
from service.workflows.scoring.detailed import detailed
from service.workflows.scoring.metrics import score_predictions
from service.workflows.scoring.multilabel import score_label_sets
from service.workflows.scoring.regression import score_estimates
from service.workflows.scoring.thresholds import find_threshold


class Access(IntEnum):
    """The least key that will do. Whatever changes the store needs WRITE."""

    OPEN = 0
    READ = 1
    WRITE = 2


class JobForm(NamedTuple):
    """`POST /jobs/{kind}`, with `name` as its operationId. The `note` ends its description."""

    kind: str
    name: str
    note: str = ""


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
        return run(self.workflow, request, context)


Declared = TypeVar("Declared", bound=Operation)
OPERATIONS: dict[str, Operation] = {}
JOBS: dict[str, OnRows[Any, Any]] = {}
OPEN, READ, WRITE = Access


def declare(operation: Declared) -> Declared:
    if OPERATIONS.setdefault(operation.name, operation) is not operation:
        raise ValueError(f"The operation {operation.name} is declared twice.")
    if isinstance(operation, OnRows) and operation.job is not None:
        JOBS[operation.job.kind] = operation
        declare(Operation(operation.job.name, WRITE))
    return operation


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
    "score", READ, MetricsRequest, score_predictions, reports.metrics_report,
    JobForm("metrics", "submit_scoring"),
))
COMPARE = declare(OnRows(
    "compare_predictions", READ, CompareRequest, compare_predictions, reports.comparison_report,
))
# fmt: on
SCORE_IN_DETAIL = declare(OnRows("report_on_predictions", READ, MetricsRequest, detailed))
FIND_THRESHOLD = declare(OnRows("find_threshold", READ, ThresholdRequest, find_threshold))
SCORE_REGRESSION = declare(OnRows("score_regression", READ, RegressionRequest, score_estimates))
SCORE_MULTILABEL = declare(OnRows("score_multilabel", READ, MultilabelRequest, score_label_sets))
LIST_SPLITS = declare(OnRows("list_splits", READ, SplitsRequest, list_splits))
PREDICT = declare(OnRows("predict", READ, PredictRequest, predict))

_OTHERS = {
    OPEN: ("health", "ready", "front_page", "api_description", "api_reference", "asset"),
    READ: (
        *("telemetry", "list_metrics", "score_file", "report_on_file", "preview_file"),
        *("list_models", "get_model", "export_model", "report_on_model"),
        *("list_aliases", "get_alias", "list_datasets", "get_dataset"),
        *("list_jobs", "get_job", "get_job_result", "list_audit_entries"),
    ),
    WRITE: (
        *("import_model", "delete_model", "set_alias", "delete_alias"),
        *("create_dataset", "delete_dataset", "cancel_job"),
    ),
}
for _access, _names in _OTHERS.items():
    for _name in _names:
        declare(Operation(_name, _access))
