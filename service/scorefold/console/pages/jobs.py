"""Jobs, with their progress, and each one's result."""

from typing import Literal

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from scorefold.console.routing import Filters, NoFields, Paged, form, page
from scorefold.console.shell import View
from scorefold.console.visits import address
from scorefold.context import Context
from scorefold.operations import ON_ROWS, Access
from scorefold.render import lay_out
from scorefold.workflows import jobs
from scorefold_schemas.files import Dataset
from scorefold_schemas.jobs import Job, JobQuery

_WORK = {
    "cv": "Cross-validation",
    "cv/compare": "Comparison of estimators",
    "models": "Training",
    "predict": "Prediction",
    "metrics": "Scoring",
    "metrics/compare": "Comparison of predictions",
    "metrics/weak-slices": "Search for weak slices",
    "metrics/thresholds": "Search for a threshold",
    "metrics/regression": "Scoring of estimates",
    "metrics/multilabel": "Scoring of label sets",
    "monitors/erase": "Erasure from a monitor",
}


def work_of(job: Job) -> str:
    return _WORK.get(job.kind, job.kind)


class _Filters(Paged):
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = None


@page("/jobs")
def job_list(filters: _Filters, context: Context) -> View:
    query = JobQuery(status=filters.status, **filters.as_query())
    found = jobs.list_jobs(query, context)
    values = {"jobs": found.items, "next": found.next_cursor, "counts": context.jobs.counts()}
    is_busy = any(each.finished_at is None for each in found.items)
    values |= {"filters": filters, "work_of": work_of}
    return View("jobs", "Jobs", values, 2 if is_busy else 15)


@page("/jobs/{job_id}", draws=True, shareable=True)
def job_page(filters: Filters, context: Context, job_id: str) -> View:
    job, document, model = jobs.get_job(job_id, context), None, None
    reported = (o for o in ON_ROWS.values() if o.path == f"/{job.kind}" and o.report is not None)
    if job.status == "succeeded" and (operation := next(reported, None)) is not None:
        answer = operation.answer.model_validate_json(jobs.get_result(job_id, context))
        document, model = lay_out(answer), answer if job.kind == "models" else None
    values = {"job": job, "document": document, "model": model, "dataset": None}
    if job.status == "succeeded" and job.kind == "predict":
        values["dataset"] = Dataset.model_validate_json(jobs.get_result(job_id, context)).id
    return View("job", work_of(job), values, 0 if job.finished_at else 2)


@form("/jobs/{job_id}/cancel", Access.WRITE)
def cancel(request: Request, fields: NoFields, context: Context, job_id: str) -> Response:
    return RedirectResponse(address("jobs", jobs.cancel_job(job_id, context).id), 303)
