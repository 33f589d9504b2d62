from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response

from api_schemas.cv import CvCompareRequest, CvRequest
from api_schemas.jobs import Job, JobPage, JobQuery
from api_schemas.metrics import MetricsRequest
from api_schemas.models import TrainRequest
from service.web.endpoint import AppContext, IdempotencyKey, creates, reply
from service.web.json_route import JsonRoute, quick
from service.workflows import jobs

router = APIRouter(tags=["jobs"], route_class=JsonRoute)

JobId = Annotated[str, Path(description="From the answer that accepted the job.")]


def _accepted(job: Job) -> Response:
    return reply(job, 202, {"Location": f"/jobs/{job.id}"})


@router.post("/jobs/cv", **creates(Job, 202))
@quick("to write")
def submit_cv(body: CvRequest, context: AppContext, key: IdempotencyKey = None) -> Response:
    """`POST /cv` as a job. Once accepted, a job survives a crash."""
    return _accepted(jobs.submit("cv", body, context, key))


@router.post("/jobs/cv/compare", **creates(Job, 202))
@quick("to write")
def submit_comparison(
    body: CvCompareRequest, context: AppContext, key: IdempotencyKey = None
) -> Response:
    """`POST /cv/compare` as a job."""
    return _accepted(jobs.submit("cv/compare", body, context, key))


@router.post("/jobs/models", **creates(Job, 202))
@quick("to write")
def submit_training(
    body: TrainRequest, context: AppContext, key: IdempotencyKey = None
) -> Response:
    """`POST /models` as a job. The model is stored once, together with the result."""
    return _accepted(jobs.submit("models", body, context, key))


@router.post("/jobs/metrics", **creates(Job, 202))
@quick("to write")
def submit_scoring(
    body: MetricsRequest, context: AppContext, key: IdempotencyKey = None
) -> Response:
    """`POST /metrics` as a job."""
    return _accepted(jobs.submit("metrics", body, context, key))


@router.get("/jobs")
def list_jobs(query: Annotated[JobQuery, Query()], context: AppContext) -> JobPage:
    """Jobs that have not expired, newest first."""
    return jobs.list_jobs(query, context)


@router.get("/jobs/{id}")
def get_job(id: JobId, context: AppContext) -> Job:
    """A job's status and progress."""
    return jobs.get_job(id, context)


@router.get("/jobs/{id}/result", response_model=dict[str, Any])
def get_job_result(id: JobId, context: AppContext) -> Response:
    """The plain route's answer; 409 until there is one.

    By the job's `kind`, it is a `CvResponse`, `CvCompareResponse`, `Model` or `MetricsResponse`.
    """
    return Response(jobs.get_result(id, context), media_type="application/json")


@router.delete("/jobs/{id}")
def cancel_job(id: JobId, context: AppContext) -> Job:
    """Stop a job; 409 if it has succeeded or failed. A cancelled job stores no model."""
    return jobs.cancel_job(id, context)
