"""The list of monitors, and what their commands confirm."""

import shlex
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from scorefold.cli.views.page import Page
from scorefold.compute.inference.requirements import FAILED
from scorefold.flat.terms import CommandTerms
from scorefold.wording import Location
from scorefold_schemas.monitor_batches import Appended
from scorefold_schemas.monitor_results import Alerts, Window
from scorefold_schemas.monitors import Monitor, MonitorPage


class Shown(BaseModel):
    """What `show --json` prints, as no one route has it all. `earlier` windows are left out."""

    monitor: Monitor
    alerts: Alerts
    windows: list[Window]
    earlier: int


class BatchTerms(CommandTerms):
    """A batch has no options for what its monitor defines, and its versions are a column's."""

    def field(self, name: str) -> str:
        if name in ("labels", "positive_label", "threshold"):
            return f"the monitor's `{name}`"
        return "--model-version-column" if name == "model_version" else super().field(name)

    def location(self, loc: Location) -> str:
        return self.field(str(loc[0])) if loc else super().location(loc)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _last_append(monitor: Monitor) -> str:
    return f"{monitor.last_append_at:%Y-%m-%d %H:%M} UTC" if monitor.last_append_at else "never"


def listing(page: Page, found: MonitorPage, judged: Mapping[str, Alerts]) -> None:
    rows = [
        [
            each.name,
            each.status or "no alerts",
            ", ".join(
                dict.fromkeys(a.metric for a in judged[each.name].alerts if a.status == FAILED)
            ),
            str(each.window),
            _last_append(each),
        ]
        for each in found.items
    ]
    headers = ["monitor", "status", "open alerts", "window", "last append"]
    page.table("Monitors, newest first", headers, rows, left=5, complete=True)
    if not rows:
        page.line("No monitors found.")
    if found.next_cursor is not None:
        page.line(f"For more, add --cursor {found.next_cursor}")


def definition(page: Page, monitor: Monitor) -> None:
    page.line(f"Monitor {monitor.name}", "bold")
    page.line(f"{len(monitor.labels):,} classes; by the {monitor.window} in {monitor.time_zone}")
    page.line(f"Stored, with {count(len(monitor.alerts or ()), 'alert')}.")
    page.warnings(monitor.warnings)


def appended(page: Page, answer: Appended, what: str, roles: Mapping[str, Any]) -> None:
    """Names the columns, so that one that was passed over, or taken by default, shows."""
    flags = [
        f"{BatchTerms().field(role)} {shlex.quote(name)}"
        for role, named in roles.items()
        for name in ([named] if isinstance(named, str) else named)
    ]
    page.line(f"Appended {count(answer.n, what)}, from {' '.join(flags)}")
    if what == "prediction" and "times" not in roles:
        page.line("They count as made now.")
    page.warnings(answer.warnings)
