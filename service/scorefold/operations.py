"""Every operation, declared once. Routes, access, jobs, the command and Python read this table."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from enum import Flag, auto
from functools import partial
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar, get_type_hints

from pydantic import BaseModel

from scorefold import reports
from scorefold.context import Context
from scorefold.errors import ForbiddenError
from scorefold.run import Answer, Request, Work, run
from scorefold.sources import RowSource, Stored, TableSource, source_of
from scorefold.tables.columns import Columns
from scorefold.tables.files.features import FileFeatures
from scorefold.tables.id_features import LOOKS_LIKE_ID
from scorefold.workflows.evaluations.adding import add_run
from scorefold.workflows.experiments.cv import compare_estimators, cross_validate
from scorefold.workflows.experiments.splitting import list_splits
from scorefold.workflows.models import batch
from scorefold.workflows.models.candidates import compare_candidates, pin_models
from scorefold.workflows.models.predict import predict
from scorefold.workflows.models.training import train_model
from scorefold.workflows.scoring.by_parts import answers as merged
from scorefold.workflows.scoring.by_parts.folders import score_folder
from scorefold.workflows.scoring.calibration import recalibrate
from scorefold.workflows.scoring.detailed import with_details
from scorefold.workflows.scoring.drift import measure_drift
from scorefold.workflows.scoring.label_plan import plan_labels
from scorefold.workflows.scoring.labels_needed import count_labels
from scorefold.workflows.scoring.metrics import score_predictions
from scorefold.workflows.scoring.multilabel import score_label_sets
from scorefold.workflows.scoring.regression import score_estimates
from scorefold.workflows.scoring.thresholds import find_threshold
from scorefold.workflows.scoring.weak_slices import find_weak_slices
from scorefold_schemas.base import Notice
from scorefold_schemas.calibration import CalibrationRequest
from scorefold_schemas.codes import Code
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.cv import CvCompareRequest, CvRequest, SplitsRequest
from scorefold_schemas.drift import DriftRequest
from scorefold_schemas.evaluations import QueuedRun, Run, RunRequest
from scorefold_schemas.labels import NeededRequest, PlanRequest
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


@dataclass(frozen=True)
class Operation:
    """`name` is the endpoint's, and the operationId. No endpoint is served without one."""

    name: str
    access: Access


def _as_sent(request: Any, _context: Context) -> Any:
    return request


class JobForm(NamedTuple):
    """`note` ends the job's description. `accept` checks a request, and gives the one to run."""

    note: str = ""
    accept: Callable[[Any, Context], Any] = _as_sent


@dataclass(frozen=True)
class OnRows(Operation, Work[Request, Answer]):
    """An operation that takes rows, as JSON at its `path` or as a file at `path`/file.

    The operationIds of its other routes are made from `noun`. `quick` is its use of the database,
    if small requests may run in the server's own process.
    """

    path: str
    noun: str
    request: type[Request]
    _: KW_ONLY
    summary: str
    tag: str = "metrics"
    quick: Literal["never", "to read"] | None = None
    report: Callable[..., str] | None = None
    job: JobForm | None = JobForm()  # noqa: RUF009

    def __call__(
        self, request: Request, context: Context, source: RowSource | None = None
    ) -> Answer:
        """By default, on the request's own lists or its `dataset`."""
        source = source or source_of(request)
        if isinstance(source, Stored) and not context.caller.may_read:
            remedy = "Send the rows themselves, or use a key with the role `read`."
            raise ForbiddenError(Code.APPEND_ONLY_KEY, "This key may not read a dataset.", remedy)
        return run(self, request, source, context)

    @property
    def answer(self) -> Any:
        """The type of its answer."""
        return get_type_hints(getattr(self.workflow, "func", self.workflow))["return"]

    @property
    def routes(self) -> dict[str, str]:
        """The operationId at each ending of `path`. What is stored has its report where it lies."""
        names = {"": self.name, "/file": f"{self.noun}_from_file"}
        if self.report is not None and not self.access.stores:
            names["/report"] = f"report_on_{self.noun}"
            names["/file/report"] = f"{self.noun}_file_report"
        return {ending: _RELEASED.get(name, name) for ending, name in names.items()}

    @property
    def job_name(self) -> str:
        return _RELEASED.get(name := f"submit_{self.noun}", name)

    @property
    def in_detail(self) -> Self:
        """The same, with all that its report can show."""
        return replace(self, wrapper=with_details)

    def traced(
        self, request: Request, source: RowSource, context: Context
    ) -> tuple[Answer, reports.Origin]:
        """The answer, and the table and columns that it came from."""
        roles = source.roles.given() if isinstance(source, TableSource) else {}

        def noting_features(request: Request, columns: Columns, context: Context) -> Answer:
            answer = self.workflow(request, columns, context)
            if "target" in roles and isinstance(columns.features, FileFeatures):
                left_out = _left_out(request, getattr(answer, "warnings", ()), "features" in roles)
                roles["features"] = [
                    c.name for c in columns.features.columns if c.name not in left_out
                ]
            return answer

        answer = replace(self, workflow=noting_features)(request, context, source)
        return answer, reports.Origin(source.describe(request), roles, vars(request))


def _left_out(request: BaseModel, warnings: Iterable[Notice], are_named: bool) -> set[str | None]:
    """The columns that the warnings say were not taken as features."""
    codes = {Code.INDEX_LEFT_OUT, Code.UNSUPPORTED_COLUMN}
    if not are_named and LOOKS_LIKE_ID not in (getattr(request, "as_is", None) or ()):
        codes.add(LOOKS_LIKE_ID)
    return {each.feature for each in warnings if each.code in codes}


@dataclass(frozen=True)
class JobOnly(Operation, Generic[Request, Answer]):
    """A job that takes no one table of rows, and so is given no route but that under /jobs."""

    path: str
    request: type[Request]
    workflow: Callable[[Request, Context], Answer]
    job: JobForm

    def __call__(self, request: Request, context: Context) -> Answer:
        return self.workflow(request, context)

    @property
    def job_name(self) -> str:
        """One that stores nothing has a plain route of its own, which takes its `name`."""
        return self.name if self.access.stores else f"submit_{self.path.rpartition('/')[2]}"


Declared = TypeVar("Declared", bound=Operation)
OPERATIONS: dict[str, Operation] = {}
ON_ROWS: dict[str, OnRows[Any, Any]] = {}
# By the job's kind, which is the operation's path.
JOBS: dict[str, OnRows[Any, Any] | JobOnly[Any, Any]] = {}
OPEN, (SCORING, READ, APPEND, WRITE) = Access.OPEN, Access
# Generated clients name their methods after these.
_RELEASED = {
    "scoring_from_file": "score_file",
    "report_on_scoring": "report_on_predictions",
    "scoring_file_report": "report_on_file",
    "slices_from_file": "search_file",
    "submit_slices": "submit_slice_search",
}


def declare(operation: Declared) -> Declared:
    if OPERATIONS.setdefault(operation.name, operation) is not operation:
        raise ValueError(f"The operation {operation.name} is declared twice.")
    if isinstance(operation, OnRows):
        ON_ROWS[operation.name] = operation
        for name in set(operation.routes.values()) - {operation.name}:
            declare(Operation(name, operation.access))
    if isinstance(operation, OnRows | JobOnly) and operation.job is not None:
        JOBS[operation.path.removeprefix("/")] = operation
        if operation.job_name != operation.name:
            declare(Operation(operation.job_name, WRITE))
    return operation


# fmt: off
SCORE = declare(OnRows(
    "score", SCORING, "/metrics", "scoring", MetricsRequest,
    summary="Score predictions against the truth.",
    workflow=score_predictions, by_parts=partial(score_folder, merged.score_predictions),
    report=reports.metrics_report, quick="never",
))
COMPARE = declare(OnRows(
    "compare_predictions", SCORING, "/metrics/compare", "candidates", CompareRequest,
    summary="Test whether one model's predictions beat another's on the same rows.",
    workflow=compare_candidates, report=reports.comparison_report,
    job=JobForm("Each `model` is the version that it means when the job is accepted.", pin_models),
))
FIND_THRESHOLD = declare(OnRows(
    "find_threshold", SCORING, "/metrics/thresholds", "thresholds", ThresholdRequest,
    summary="The best threshold for a score or for costs, under constraints.",
    workflow=find_threshold, report=reports.threshold_report,
))
RECALIBRATE = declare(OnRows(
    "recalibrate", SCORING, "/metrics/calibration", "calibration", CalibrationRequest,
    summary="Fit a map from a model's scores or probabilities to honest probabilities.",
    workflow=recalibrate, report=reports.calibration_report,
))
FIND_WEAK_SLICES = declare(OnRows(
    "find_weak_slices", SCORING, "/metrics/weak-slices", "slices", WeakSlicesRequest,
    summary="Find where a model is weak on half of the rows, and confirm it on the other half.",
    workflow=find_weak_slices, report=reports.weak_slices_report,
))
SCORE_REGRESSION = declare(OnRows(
    "score_regression", SCORING, "/metrics/regression", "regression", RegressionRequest,
    summary="Score numeric estimates.",
    workflow=score_estimates, by_parts=partial(score_folder, merged.score_estimates),
    report=reports.regression_report, quick="never",
))
SCORE_MULTILABEL = declare(OnRows(
    "score_multilabel", SCORING, "/metrics/multilabel", "multilabel", MultilabelRequest,
    summary="Score predictions that are sets of labels.",
    workflow=score_label_sets, report=reports.multilabel_report,
))
PLAN_LABELS = declare(OnRows(
    "plan_labels", SCORING, "/labels/plan", "plan", PlanRequest, tag="labels",
    summary="Choose the rows whose labels tell most about a model's scores.",
    workflow=plan_labels, job=None,
))
COUNT_LABELS = declare(OnRows(
    "labels_needed", SCORING, "/labels/needed", "needed", NeededRequest, tag="labels",
    summary="How many labels it takes to know a score so closely, going by a pilot.",
    workflow=count_labels, job=None,
))
CROSS_VALIDATE = declare(OnRows(
    "cross_validate", READ, "/cv", "cv", CvRequest, tag="cross-validation",
    summary="Fit an estimator on each fold's training rows, and score it on the rest.",
    workflow=cross_validate, report=reports.cv_report,
    job=JobForm("Once accepted, a job survives a crash."),
))
COMPARE_ESTIMATORS = declare(OnRows(
    "compare_estimators", READ, "/cv/compare", "comparison", CvCompareRequest,
    summary="Cross-validate estimators on the same folds, and test their differences.",
    workflow=compare_estimators, report=reports.cv_comparison_report, tag="cross-validation",
))
LIST_SPLITS = declare(OnRows(
    "list_splits", READ, "/cv/splits", "splits", SplitsRequest, tag="cross-validation",
    summary="The rows of each fold, for cross-validating a model of your own.",
    workflow=list_splits, job=None,
))
TRAIN = declare(OnRows(
    "train_model", WRITE, "/models", "training", TrainRequest, tag="models",
    summary="Train a model and store it. Once answered, it survives a crash.",
    workflow=train_model, report=reports.model_report,
    job=JobForm("The model is stored once, together with the result."),
))
PREDICT = declare(OnRows(
    "predict", SCORING, "/predict", "predict", PredictRequest, tag="models",
    summary="Classify rows with a stored model.",
    workflow=predict, quick="to read", job=None,
))
MEASURE_DRIFT = declare(JobOnly(
    "measure_drift", SCORING, "/metrics/drift", DriftRequest, measure_drift,
    JobForm("`POST /metrics/drift` as a job."),
))
PREDICT_DATASET = declare(JobOnly(
    "submit_prediction", WRITE, "/predict", BatchPredictRequest, batch.predict_dataset,
    JobForm(
        "Predict every row of a dataset. A new one is stored once, together with the result.",
        batch.accept,
    ),
))
# fmt: on


def adding_to(evaluation: str) -> OnRows[RunRequest, Run]:
    """Its path holds a name, and so its routes are not made from `ON_ROWS`."""
    return OnRows(
        "add_run",
        APPEND,
        "/evaluations/{name}/runs",
        "run",
        RunRequest,
        summary="Score predictions as `/metrics` does, and store the answer and the rows as a run.",
        workflow=partial(add_run, evaluation),
    )


def _add_queued_run(request: QueuedRun, context: Context) -> Run:
    # A run's rows are stored whole, so a linked dataset is read whole.
    return adding_to(request.evaluation)(request, context)


ADD_RUN = adding_to("")
ADD_QUEUED_RUN = declare(
    JobOnly(
        "submit_run",
        WRITE,
        "/evaluations/runs",
        QueuedRun,
        _add_queued_run,
        JobForm("The run is stored once, together with the result."),
    )
)

_OTHERS = {
    OPEN: ("health", "ready", "front_page", "api_description", "api_reference", "asset"),
    SCORING: ("list_metrics", "preview_file", "report_on_drift"),
    READ: (
        *("telemetry", "list_monitors", "get_monitor", "list_windows", "list_alerts"),
        *("list_models", "get_model", "export_model", "report_on_model", "report_on_monitor"),
        *("list_aliases", "get_alias", "list_datasets", "get_dataset", "download_dataset"),
        *("list_jobs", "get_job", "get_job_result", "get_job_outcome", "list_audit_entries"),
        *("list_evaluations", "get_evaluation", "list_runs", "get_run"),
        *("compare_runs", "get_leaderboard"),
        *("list_webhooks", "get_webhook", "list_webhook_failures"),
    ),
    APPEND: ("append_predictions", "append_truth", "add_run", "run_from_file"),
    WRITE: (
        *("put_monitor", "erase_ids", "delete_monitor"),
        *("import_model", "delete_model", "set_alias", "delete_alias"),
        *("create_dataset", "link_dataset", "delete_dataset", "cancel_job"),
        *("set_baseline", "delete_run", "delete_evaluation"),
        *("create_webhook", "delete_webhook"),
    ),
}
for _access, _names in _OTHERS.items():
    for _name in _names:
        declare(Operation(_name, _access))
