"""Jobs, with their progress, and each one's result."""

from typing import Any, Literal, get_type_hints

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from scorefold.console.routing import Filters, NoFields, Paged, form, page
from scorefold.console.shell import View
from scorefold.console.visits import address
from scorefold.context import Context
from scorefold.operations import JOBS, Access
from scorefold.render import lay_out
from scorefold.workflows import jobs
from scorefold_schemas.evaluations import Run
from scorefold_schemas.files import Dataset
from scorefold_schemas.jobs import Job, JobQuery
from scorefold_schemas.models import Model

_WORK = {
    "cv": "Cross-validation",
    "cv/compare": "Comparison of estimators",
    "models": "Training",
    "predict": "Prediction",
    "metrics": "Scoring",
    "metrics/compare": "Comparison of predictions",
    "metrics/weak-slices": "Search for weak slices",
    "metrics/thresholds": "Search for a threshold",
    "metrics/calibration": "Recalibration",
    "metrics/drift": "Measuring drift",
    "metrics/regression": "Scoring of estimates",
    "metrics/multilabel": "Scoring of label sets",
    "evaluations/runs": "Saving a run",
    "monitors/erase": "Erasure from a monitor",
}


def work_of(job: Job) -> str:
    return _WORK.get(job.kind, job.kind)


def _page_of(answer: object) -> tuple[str, ...] | None:
    """What a job stored, if anything: its name, and then the steps to its page."""
    if isinstance(answer, Model):
        name = f"{answer.name}:{answer.version}" if answer.name else answer.id
        return name, "models", answer.id
    if isinstance(answer, Run):
        name = f"{answer.evaluation}:{answer.version}"
        return name, "evaluations", answer.evaluation, "runs", answer.version
    return (
        (f"Dataset {answer.id[:8]}", "datasets", answer.id) if isinstance(answer, Dataset) else None
    )


class _Filters(Paged):
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = None


@page("/jobs")
def job_list(filters: _Filters, context: Context) -> View:
    query = JobQuery(status=filters.status, **filters.as_query())
    found = jobs.list_jobs(query, context)
    values: dict[str, Any] = {
        "jobs": found.items,
        "next": found.next_cursor,
        "counts": context.jobs.counts(),
    }
    is_busy = any(each.finished_at is None for each in found.items)
    values |= {"filters": filters, "work_of": work_of}
    return View("jobs", "Jobs", values, 2 if is_busy else 15)


@page("/jobs/{job_id}", draws=True, shareable=True)
def job_page(filters: Filters, context: Context, job_id: str) -> View:
    job, answer = jobs.get_job(job_id, context), None
    if job.status == "succeeded" and job.kind in JOBS:
        schema = get_type_hints(JOBS[job.kind].workflow)["return"]
        answer = schema.model_validate_json(jobs.get_result(job_id, context))
    document = None if answer is None or isinstance(answer, Dataset) else lay_out(answer)
    values = {"job": job, "document": document, "made": _page_of(answer)}
    return View("job", work_of(job), values, 0 if job.finished_at else 2)


@form("/jobs/{job_id}/cancel", Access.WRITE)
def cancel(request: Request, fields: NoFields, context: Context, job_id: str) -> Response:
    return RedirectResponse(address("jobs", jobs.cancel_job(job_id, context).id), 303)
