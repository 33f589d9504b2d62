"""The verdict on a monitor: which alert is open, since when, and where."""

from collections.abc import Sequence
from datetime import UTC, datetime

from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED
from scorefold.render import windows as summary
from scorefold.render.clock import Clock
from scorefold.render.sections import Name, Phrase, Verdict
from scorefold.render.words import (
    at_most,
    beside,
    counted,
    glossed,
    joined,
    likely,
    quoted,
    required,
    score_name,
)
from scorefold_schemas.monitor_results import AlertState, Window, WindowSlice


def monitor(alerts: Sequence[AlertState], windows: Sequence[Window], clock: Clock) -> Verdict:
    """Without `windows`, it lacks only the latest figures."""
    if not alerts:
        return Verdict("Nothing watches this monitor's scores.", "Give it an alert to be told.")
    states = summary.worst_first(alerts)
    status = states[0].status
    alike = [each for each in states if each.status == status]
    findings = at_most([_finding(each, windows, clock) for each in states], 5, "alerts")
    if status == PASSED:
        earlier = sum(len(each.episodes) for each in states)
        past = f"It has had {counted(earlier, 'alert')} before." if earlier else ""
        return Verdict("No alert is open.", past, findings, status)
    if status == INCONCLUSIVE:
        names = joined(list(dict.fromkeys(score_name(each.metric) for each in alike)))
        return Verdict(
            ("No alert is open, but ", names, " cannot be judged."), "", findings, status
        )
    first = min(alike, key=lambda each: _opened(each) or datetime.max.replace(tzinfo=UTC))
    more = f" {counted(len(alike) - 1, 'more alert')} also failed." if alike[1:] else ""
    why = "An alert opens only once a score has been past its bound by more than chance explains."
    return Verdict(("Alert: ", _trouble(first, clock), f".{more}"), why, findings, status)


def _opened(alert: AlertState) -> datetime | None:
    return min((each.start for each in alert.episodes if each.end is None), default=None)


def _trouble(alert: AlertState, clock: Clock) -> Phrase:
    side = "low" if alert.max is None or alert.bound == alert.min else "high"
    values = joined(list(map(quoted, alert.failed or ())))
    where = (" where ", Name(alert.slice, 60), " is ", values) if values else ()
    since = f", since {clock.day(start)}" if (start := _opened(alert)) else ""
    return (f"{score_name(alert.metric)} is too {side}", *where, since)


def _finding(alert: AlertState, windows: Sequence[Window], clock: Clock) -> Phrase:
    opening = {FAILED: "Failed", INCONCLUSIVE: "Cannot tell", PASSED: "Passed"}[alert.status]
    each = () if alert.slice is None else (" for each ", Name(alert.slice, 60))
    rule: tuple[Phrase, ...] = (f"{opening}: {glossed(alert.metric)}",)
    if alert.min is not None or alert.max is not None:
        rule += (f" should be {required(alert.min, alert.max)}",)
    reason = (" ", Name(alert.reason, 1000)) if alert.reason else ()
    return (*rule, *each, ".", _latest(alert, windows, clock), *reason)


def _latest(alert: AlertState, windows: Sequence[Window], clock: Clock) -> Phrase:
    """The score of the last judged window that has one; with slices, of the worst value."""
    parts: Sequence[Window | WindowSlice | None] = windows
    where: Phrase = ""
    if alert.slice is not None:
        if not alert.not_passed or not (series := summary.slice_series(alert, windows).shown):
            return ""
        parts, where = series[0].parts, (" for ", quoted(series[0].value))
    for window, part in zip(reversed(windows), reversed(parts), strict=True):
        if window.judged and part and (value := part.scores.get(alert.metric)) is not None:
            sure = likely(part.intervals.get(alert.metric), "95%")
            found = f" it was {beside(value, alert.min, alert.max)}{sure}."
            return (f" On {clock.day(window.start)}", where, found)
    return ""
