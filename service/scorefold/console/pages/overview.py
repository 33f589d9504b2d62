"""The overview: what needs attention, and then what has happened lately."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from scorefold.compute.inference.requirements import FAILED
from scorefold.console.pages.evaluations import headlines
from scorefold.console.pages.jobs import work_of
from scorefold.console.routing import Filters, page
from scorefold.console.shell import View
from scorefold.context import Context
from scorefold.render.sections import Phrase
from scorefold.render.verdicts import runs as verdicts
from scorefold.storage.counts import count_stored
from scorefold.workflows import jobs
from scorefold.workflows.evaluations import registry
from scorefold.workflows.monitors.standings import standings
from scorefold_schemas.evaluations import EvaluationQuery, RunSummary
from scorefold_schemas.jobs import JobQuery

_OF_EACH = 5
# Nothing mends a failed job, so only time takes it off the list.
_JOBS_STAY = timedelta(days=1)


def _why(summary: RunSummary, context: Context) -> Phrase:
    """The worst of its gates, in the verdict's words."""
    run = registry.get_run(summary.evaluation, summary.version, context)
    verdict = verdicts.run(run.result, run.comparison)
    return verdict.findings[0] if verdict.findings else verdict.text


@page("")
def overview(filters: Filters, context: Context) -> View:
    monitors = standings(context)
    failing = context.evaluations.count_failing()
    found = registry.list_evaluations(EvaluationQuery(limit=_OF_EACH), context, only_failing=True)
    runs = [each.latest for each in found.items if each.latest]
    failed = jobs.list_jobs(JobQuery(status="failed", limit=_OF_EACH), context).items
    since = datetime.now(UTC) - _JOBS_STAY
    values = {
        "most": _OF_EACH,
        "counts": count_stored(context.project) | {"failing": failing},
        "monitors": monitors,
        "monitor_counts": Counter(each.status for each in monitors),
        "troubled": [each for each in monitors if each.status == FAILED or each.stale_since],
        "failed_runs": [(run, _why(run, context)) for run in runs],
        "latest": registry.latest_runs(context, _OF_EACH),
        "job_counts": context.jobs.counts(),
        "failed_jobs": [job for job in failed if job.finished_at and job.finished_at > since],
        "headlines": headlines,
        "work_of": work_of,
    }
    return View("overview", "Overview", values, 15)
