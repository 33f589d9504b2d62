from dataclasses import dataclass
from functools import partial
from inspect import Signature, signature
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Path, Query, Response

from scorefold.context import Context
from scorefold.operations import ADD_QUEUED_RUN, ADD_RUN, JOBS, OnRows
from scorefold.web.endpoint import (
    AppContext,
    EvaluationName,
    IdempotencyKey,
    JsonAnswer,
    creates,
    reply,
)
from scorefold.web.openapi import one_of
from scorefold.web.route import Route, quick
from scorefold.workflows import jobs
from scorefold.workflows.repeats import fingerprint, store_once
from scorefold_schemas.evaluations import QueuedRun, RunRequest
from scorefold_schemas.job_results import JobOutcome
from scorefold_schemas.jobs import Job, JobPage, JobQuery

router = APIRouter(tags=["jobs"], route_class=Route)

JobId = Annotated[str, Path(description="From the answer that accepted the job.")]


@dataclass(frozen=True)
class _Submit:
    """The endpoint for one kind of job. Unlike a closure, it can be sent to a worker."""

    kind: str

    def __call__(self, body: Any, context: AppContext, key: IdempotencyKey = None) -> Response:
        work = partial(self._queue, body)
        job = store_once(work, Job, key, partial(fingerprint, body, self.kind), context)
        return reply(job, 202, {"Location": f"/jobs/{job.id}"})

    def _queue(self, body: Any, context: Context) -> Job:
        form = JOBS[self.kind].job
        assert form is not None
        return jobs.submit(self.kind, form.accept(body, context), context)

    @property
    def __signature__(self) -> Signature:
        body, *others = signature(self.__call__).parameters.values()
        return Signature([body.replace(annotation=JOBS[self.kind].request), *others])


for _kind, _operation in JOBS.items():
    if _operation is ADD_QUEUED_RUN:
        continue
    _plain = f"`POST /{_kind}` as a job. " if isinstance(_operation, OnRows) else ""
    _about = f"{_plain}{_operation.job and _operation.job.note}".rstrip()
    _name = _operation.job_name
    _serve = router.post(f"/jobs/{_kind}", name=_name, description=_about, **creates(Job, 202))
    _serve(quick("to write")(_Submit(_kind)))


@router.post(f"/jobs{ADD_RUN.path}", **creates(Job, 202))
@quick("to write")
def submit_run(
    body: RunRequest, context: AppContext, name: EvaluationName, key: IdempotencyKey = None
) -> Response:
    """`POST /evaluations/{name}/runs` as a job. The run is stored once, with the result."""
    queued = QueuedRun.model_construct(evaluation=name, **dict(body))
    return _Submit(ADD_QUEUED_RUN.path.removeprefix("/"))(queued, context, key)


@router.get("/jobs")
def list_jobs(query: Annotated[JobQuery, Query()], context: AppContext) -> JobPage:
    """Jobs that have not expired, newest first."""
    return jobs.list_jobs(query, context)


@router.get("/jobs/{id}")
def get_job(id: JobId, context: AppContext) -> Job:
    """A job's status and progress."""
    return jobs.get_job(id, context)


_RESULTS = one_of(get_type_hints(each.workflow)["return"].__name__ for each in JOBS.values())
_RESULT = f"""The plain route's answer; 409 until there is one.

By the job's `kind`, it is a {_RESULTS}. An erasure's is an `Appended`, which counts its ids.
`GET /jobs/{{id}}/outcome` has the same in a typed field, for generated clients."""


@router.get("/jobs/{id}/result", response_model=dict[str, Any], description=_RESULT)
def get_job_result(id: JobId, context: AppContext) -> Response:
    return JsonAnswer(jobs.get_result(id, context))


@router.get("/jobs/{id}/outcome", response_model=JobOutcome)
def get_job_outcome(id: JobId, context: AppContext) -> Response:
    """The job's result, in a typed field named after its `kind`; 409 until there is one."""
    return JsonAnswer(jobs.get_outcome(id, context))


@router.delete("/jobs/{id}")
def cancel_job(id: JobId, context: AppContext) -> Job:
    """Stop a job; 409 if it has succeeded or failed. A cancelled job stores nothing."""
    return jobs.cancel_job(id, context)
