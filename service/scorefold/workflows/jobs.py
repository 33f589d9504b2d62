"""Accepting jobs, and telling how they stand."""

from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import ConflictError
from scorefold.workflows.experiments.first_defaults import with_first_defaults
from scorefold.workflows.repeats import as_sent
from scorefold_schemas.codes import Code
from scorefold_schemas.cv import CvCompareRequest, CvRequest
from scorefold_schemas.drift import DriftRequest
from scorefold_schemas.jobs import Job, JobPage, JobQuery
from scorefold_schemas.models import TrainRequest
from scorefold_schemas.problems import Problem

if TYPE_CHECKING:
    from scorefold.storage.database import Write
    from scorefold.storage.jobs import JobRecord

Stored = TypeVar("Stored", bound=BaseModel)
_FITTING = (CvRequest, CvCompareRequest, TrainRequest)
# The key of a queued request that numbers its estimator defaults. Release 0.1.0 wrote none.
_DEFAULTS = "estimator_defaults"


def _describe(record: "JobRecord") -> Job:
    error = None if record.error is None else Problem.model_validate_json(record.error)
    return Job(**vars(record) | {"error": error})


def submit(kind: str, request: BaseModel, context: Context) -> Job:
    """The rows are checked when the job runs: a fault in them fails it with the usual error."""
    if (dataset := getattr(request, "dataset", None)) is not None:
        for named in filter(None, (dataset, getattr(dataset, "join", None))):
            context.datasets.get(named.id)
    for table in (request.reference, request.current) if isinstance(request, DriftRequest) else ():
        if table.id is not None:
            context.datasets.get(table.id)
    stored = as_sent(request)
    if isinstance(request, _FITTING):
        stored = f'{{"{_DEFAULTS}":2{"," * (stored != "{}")}{stored[1:]}'
    return Job.model_validate_json(context.commit(queueing(kind, stored, context)))


def read_request(schema: type[Stored], stored: dict[str, Any]) -> Stored:
    """A queued request, with the estimator defaults of the release that accepted it."""
    is_first = stored.pop(_DEFAULTS, 1) == 1
    request = schema.model_validate(stored)
    if is_first and isinstance(request, CvCompareRequest):
        request.estimators = list(map(with_first_defaults, request.estimators))
    elif is_first and isinstance(request, CvRequest | TrainRequest):
        request.estimator = with_first_defaults(request.estimator)
    return request


def queueing(kind: str, request: str, context: Context) -> "Write":
    return partial(context.jobs.insert, kind, request, lambda job: _describe(job).model_dump_json())


def get_job(job_id: str, context: Context) -> Job:
    return _describe(context.jobs.get(job_id))


def list_jobs(query: JobQuery, context: Context) -> JobPage:
    records, last = context.jobs.page(query.status, query.before, query.size)
    return JobPage(items=list(map(_describe, records)), next_cursor=str(last) if last else None)


def get_result(job_id: str, context: Context) -> str:
    """The plain route's answer, as JSON."""
    return _finished(job_id, context)[1]


def get_outcome(job_id: str, context: Context) -> str:
    """A `JobOutcome`, as JSON. The result may be large, and so is not parsed."""
    kind, result = _finished(job_id, context)
    field = kind.replace("/", "_").replace("-", "_")
    return f'{{"kind":"{kind}","{field}":{result}}}'


def _finished(job_id: str, context: Context) -> tuple[str, str]:
    record, result = context.jobs.result(job_id)
    if result is not None:
        return record.kind, result
    job = _describe(record)
    if job.error is not None:
        raise ConflictError(Code.JOB_FAILED, "The job failed, and has no result.", job.error.detail)
    if job.status == "cancelled":
        raise ConflictError(Code.JOB_CANCELLED, "The job was cancelled, and has no result.")
    remedy = f"Poll GET /jobs/{job.id} until it has succeeded."
    raise ConflictError(Code.JOB_NOT_FINISHED, f"The job is {job.status}.", remedy)


def cancel_job(job_id: str, context: Context) -> Job:
    job = _describe(context.jobs.cancel(job_id))
    if job.status != "cancelled":
        raise ConflictError(
            Code.JOB_FINISHED, f"The job has {job.status}, and cannot be cancelled."
        )
    return job
