"""The overview: what needs attention, and then what has happened lately."""

from collections import Counter

from scorefold.compute.inference.requirements import FAILED
from scorefold.console.pages.jobs import work_of
from scorefold.console.routing import Filters, page
from scorefold.console.shell import View
from scorefold.context import Context
from scorefold.workflows import jobs
from scorefold.workflows.monitors.standings import standings
from scorefold_schemas.jobs import JobQuery

_OF_EACH = 5


@page("")
def overview(filters: Filters, context: Context) -> View:
    monitors = standings(context)
    values = {
        "most": _OF_EACH,
        "monitors": monitors,
        "monitor_counts": Counter(each.status for each in monitors),
        "troubled": [each for each in monitors if each.status == FAILED or each.stale_since],
        "job_counts": context.jobs.counts(),
        "failed_jobs": jobs.list_jobs(JobQuery(status="failed", limit=_OF_EACH), context).items,
        "work_of": work_of,
    }
    return View("overview", "Overview", values, 15)
