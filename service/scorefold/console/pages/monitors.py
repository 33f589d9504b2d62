"""Monitors, the worst first, and each one's report."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

from pydantic import Field

from scorefold.console.routing import Filters, Paged, page
from scorefold.console.shell import View
from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.render.clock import Clock
from scorefold.render.monitors import overview
from scorefold.workflows.monitors import reading, registry
from scorefold.workflows.monitors.standings import standings
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import PeriodQuery

_Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(2200, 1, 1))]


class _Filters(Paged):
    status: Literal["failed", "inconclusive", "passed"] | None = None
    q: str = ""


@page("/monitors")
def monitor_list(filters: _Filters, context: Context) -> View:
    named = [each for each in standings(context) if filters.q.casefold() in each.name.casefold()]
    shown, after = filters.cut([each for each in named if filters.status in (None, each.status)])
    values = {"monitors": shown, "next": after, "counts": Counter(each.status for each in named)}
    return View("monitors", "Monitors", values | {"filters": filters}, 15)


class _Period(Filters):
    """Both days count, and are in the monitor's time zone."""

    first: _Day | None = None
    last: _Day | None = None

    def in_zone(self, clock: Clock) -> PeriodQuery:
        if self.first and self.last and self.last < self.first:
            cause = f"The period ends on {self.last}, before it begins on {self.first}."
            raise InvalidInputError(Code.INVALID_FIELD, cause, "Go back, and change a day.")
        days = {"start": self.first, "end": self.last and self.last + timedelta(1)}
        edges = {k: datetime.combine(day, time(), clock.zone) for k, day in days.items() if day}
        return PeriodQuery.model_validate({k: edge.isoformat() for k, edge in edges.items()})


@page("/monitors/{name}", draws=True, shareable=True)
def monitor_page(filters: _Period, context: Context, name: str) -> View:
    period = filters.in_zone(Clock.of(registry.get_monitor(name, context)))
    found = reading.overview(name, period, context, reading.patience_of(context))
    values = {"monitor": found.monitor, "document": overview(*found, period), "filters": filters}
    values["period"] = period.model_dump(mode="json", exclude_none=True)
    return View("monitor", name, values, 60)
