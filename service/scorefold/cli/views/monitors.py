"""Monitors, as tables."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from scorefold.cli.views.failures import CommandTerms
from scorefold.cli.views.page import Page, number
from scorefold.cli.views.scores import describe_classes
from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED
from scorefold.reports import monitors
from scorefold.reports.clock import Clock
from scorefold.wording import Location, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.monitor_batches import Appended
from scorefold_schemas.monitor_results import Alerts, AlertState, Window
from scorefold_schemas.monitors import Monitor, MonitorPage

_STYLES = {FAILED: "bold red", INCONCLUSIVE: "bold yellow", PASSED: "green"}
_MOST_EPISODES, _MOST_SCORES = 3, 4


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


def describe_alert(alert: AlertState) -> str:
    sides = ((">=", alert.min), ("<=", alert.max))
    bounds = " and ".join(f"{sign} {number(bound)}" for sign, bound in sides if bound is not None)
    return f"{alert.metric} {bounds}" + ("" if alert.slice is None else f" in each {alert.slice}")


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


def _heading(page: Page, monitor: Monitor) -> None:
    page.line(f"Monitor {monitor.name}", "bold")
    classes = describe_classes(monitor.labels, monitor.positive_label)
    page.line(f"{classes}; by the {monitor.window} in {monitor.time_zone}")


def definition(page: Page, monitor: Monitor) -> None:
    _heading(page, monitor)
    page.line(f"Stored, with {count(len(monitor.alerts or ()), 'alert')}.")
    page.warnings(monitor.warnings)


def _columns(moved: Sequence[monitors.Drifted]) -> str:
    return show_some(list(dict.fromkeys(each.largest.column for each in moved)), 4)


def _alert(page: Page, alert: AlertState, windows: Sequence[Window], clock: Clock) -> None:
    line = f"{alert.status:<14}{describe_alert(alert)}, evidence {alert.evidence:.2f}"
    page.line(line, _STYLES[alert.status])
    listed = {"Failed": alert.failed, "Inconclusive": alert.inconclusive}
    details = [alert.reason, *(f"{word}: {show_some(v)}." for word, v in listed.items() if v)]
    for episode in monitors.latest_first(alert.episodes)[:_MOST_EPISODES]:
        where = "" if alert.slice is None else f" for {show(episode.value)}"
        moved = monitors.drifted_in(episode, windows)
        drift = f" Drifted meanwhile: {_columns(moved)}." if moved else ""
        details.append(
            f"Episode{where}: {clock.episode(episode)}{monitors.ending(episode)}.{drift}"
        )
    if (more := len(alert.episodes) - _MOST_EPISODES) > 0:
        details.append(f"... and {more:,} more; --json has them all.")
    for detail in filter(None, details):
        page.line(f"{'':<14}{detail}")


def _score(window: Window, metric: str) -> str:
    score, estimate = number(window.scores.get(metric)), (window.estimate or {}).get(metric)
    if estimate is None or estimate.value is None:
        return score
    return f"(est. {number(estimate.value)}) {score}"


def overview(page: Page, shown: Shown) -> None:
    clock, windows, alerts = Clock.of(shown.monitor), shown.windows, shown.alerts.alerts
    _heading(page, shown.monitor)
    page.line(f"Last append: {_last_append(shown.monitor)}")
    page.doubts(shown.alerts.warnings)
    page.line()
    page.line("Alerts" if alerts else "No alerts are defined.", "bold")
    for alert in monitors.worst_first(alerts):
        _alert(page, alert, windows, clock)
    watched = [each.metric for each in monitors.worst_first(alerts)]
    metrics = [*dict.fromkeys(watched + monitors.unwatched_headlines(windows, []))][:_MOST_SCORES]
    rows = [
        [
            clock.window(each.start),
            "yes" if each.judged else "no",
            _columns(monitors.drifted([each])),
            f"{each.n:,}",
            f"{each.n_labelled:,}",
            *(_score(each, metric) for metric in metrics),
        ]
        for each in windows
    ]
    title = f"Windows, the latest {len(rows):,} of {len(rows) + shown.earlier:,}"
    headers = ["window", "judged", "drifted", "rows", "labelled", *metrics]
    page.table(title if shown.earlier else "Windows", headers, rows, left=3, complete=True)
    if not rows:
        page.line()
        page.line("No window has rows.")
    of_windows = (
        Notice(code=notice.code, message=f"{clock.window(window.start)}: {notice.message}")
        for notice, window, _ in monitors.window_warnings(windows)
    )
    page.warnings([*shown.alerts.warnings, *of_windows])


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
