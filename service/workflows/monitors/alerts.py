"""Alerts, replayed from the readings of every window that is due."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from api_schemas.base import Notice
from api_schemas.monitor_results import Alerts, AlertState, Episode
from api_schemas.monitors import AlertRule
from api_schemas.uncertainty import Interval
from service.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED
from service.compute.metrics.table import METRICS
from service.compute.monitoring.alerts import watch
from service.tables.labels import as_text
from service.tables.monitors.rows import DAY, MODEL_VERSION, micros
from service.wording import show, show_some
from service.workflows.monitors.calendar import Calendar
from service.workflows.monitors.history import History, Span
from service.workflows.monitors.readings import Reading, Readings
from service.workflows.monitors.reference import Summary

WORST_FIRST = (FAILED, INCONCLUSIVE, PASSED)
# A slice's value that has had no rows for this long, and this many windows, is watched no more.
_RETIRED_AFTER, _RETIRED_WINDOWS = 7 * DAY, 3

Limits = tuple[float | None, float | None]
Series = list[tuple[Span, Reading]]


def limits_of(rule: AlertRule, usual: Interval | None) -> Limits | None:
    """The least and the most allowed. None if they depend on an interval that there is not."""
    if rule.min is not None or rule.max is not None:
        return rule.min, rule.max
    if usual is None or usual.low is None or usual.high is None:
        return None
    if METRICS[rule.metric].higher_is_better:
        return usual.low - (rule.tolerance or 0), None
    return None, usual.high + (rule.tolerance or 0)


@dataclass
class _Verdict:
    """Of one series: the whole's, or that of a slicing's `value`."""

    value: Any
    limits: Limits
    bound: float | None
    status: str = INCONCLUSIVE
    reason: str | None = None
    evidence: float = 0.0


@dataclass(frozen=True)
class _Replay:
    calendar: Calendar
    # The start of the last window that is due, whether it has rows or not.
    last_due: int
    summary: Summary | None
    warnings: list[Notice]

    def alert(self, rule: AlertRule, readings: Sequence[tuple[Span, list[Reading]]]) -> AlertState:
        series: dict[str | None, Series] = defaultdict(list)
        for span, of_window in readings:
            for reading in of_window:
                series[_key(reading.value)].append((span, reading))
        limits = limits_of(rule, self.summary.intervals.get(rule.metric) if self.summary else None)
        assert limits is not None
        own, verdicts, episodes = self._limits_by_value(rule), [], []
        for key, each in series.items():
            verdict, opened = self._replay(each, own.get(key, limits))
            if rule.slice is None or self._is_watched(rule, each, verdict):
                verdicts.append(verdict)
            elif opened and opened[-1].end is None:
                opened[-1].end = self.calendar.local(each[-1][0].end)
            episodes += opened
        self._warn_of_borrowed_bounds(rule, [v.value for v in verdicts if _key(v.value) not in own])
        verdicts.sort(key=lambda each: (WORST_FIRST.index(each.status), -each.evidence))
        worst = verdicts[0] if verdicts else _Verdict(None, limits, _first(limits))
        if not verdicts:
            lacks = "rows" if rule.slice is None else f"rows sliced by {show(rule.slice)}"
            worst.reason = self._reason(f"has no {lacks}")
        at_fault = [each.value for each in verdicts if each.status != PASSED]
        return AlertState(
            metric=rule.metric,
            slice=rule.slice,
            min=worst.limits[0],
            max=worst.limits[1],
            bound=worst.bound,
            status=worst.status,
            reason=worst.reason,
            evidence=worst.evidence,
            episodes=sorted(episodes, key=lambda each: micros(each.start)),
            not_passed=None if rule.slice is None else at_fault,
        )

    def _limits_by_value(self, rule: AlertRule) -> dict[str | None, Limits]:
        """A model version is held to the whole reference, as its successor will be."""
        if self.summary is None or rule.slice == MODEL_VERSION:
            return {}
        slices = (each for each in self.summary.slices if each.name == rule.slice)
        found = {_key(s.value): limits_of(rule, s.intervals.get(rule.metric)) for s in slices}
        return {key: limits for key, limits in found.items() if limits is not None}

    def _warn_of_borrowed_bounds(self, rule: AlertRule, values: list[Any]) -> None:
        if values and rule.slice not in (None, MODEL_VERSION) and limits_of(rule, None) is None:
            message = (
                f"The reference gives no {rule.metric} for these values of {show(rule.slice)}, so "
                f"they are held to the bound of the whole: {show_some(values)}."
            )
            self.warnings.append(
                Notice(code="small_reference", message=message, metric=rule.metric)
            )

    def _reason(self, fact: str, value: Any = None) -> str:
        where = "" if value is None else f" for {show(value)}"
        start = self.calendar.local(self.last_due).isoformat()
        return f"The last window due, from {start}, {fact}{where}."

    def _is_watched(self, rule: AlertRule, series: Series, verdict: _Verdict) -> bool:
        last, ordinal = series[-1][0].start, self.calendar.ordinal
        if rule.slice == MODEL_VERSION and verdict.status != FAILED:
            return last == self.last_due
        windows = ordinal(self.last_due) - ordinal(last)
        return self.last_due - last < _RETIRED_AFTER or windows < _RETIRED_WINDOWS

    def _replay(self, series: Series, limits: Limits) -> tuple[_Verdict, list[Episode]]:
        places = np.array([self.calendar.ordinal(span.start) for span, _ in series])
        places -= places[0]
        values = np.full((3, places[-1] + 1), np.nan)
        values[:, places] = np.array([reading[1:4] for _, reading in series], np.float64).T
        sides = [(bound, side == 1) for side, bound in enumerate(limits) if bound is not None]
        trails = [watch(values[0], values[1], values[2], b, ceiling=is_max) for b, is_max in sides]
        is_open = np.any([trail.is_open[places] for trail in trails], axis=0)
        standing = [(bool(trail.is_open[-1]), float(trail.evidence[-1])) for trail in trails]
        (last, reading), side = series[-1], standing.index(max(standing))
        verdict = _Verdict(reading.value, limits, sides[side][0], evidence=standing[side][1])
        skipped = reading.skipped if last.start == self.last_due else "has no rows"
        if is_open[-1] or skipped is None:
            verdict.status = FAILED if is_open[-1] else PASSED
        else:
            verdict.reason = self._reason(skipped, reading.value)
        turns, local = np.diff(is_open, prepend=False).nonzero()[0].tolist(), self.calendar.local
        episodes = [
            Episode(
                start=local(series[opened][0].start),
                end=None if closed is None else local(series[closed][0].end),
                value=reading.value,
            )
            for opened, closed in zip(turns[::2], [*turns[1::2], None], strict=False)
        ]
        return verdict, episodes


def _key(value: Any) -> str | None:
    return None if value is None else as_text(value)


def _first(limits: Limits) -> float | None:
    return limits[1] if limits[0] is None else limits[0]


def judge(history: History, readings: Sequence[tuple[Span, Readings]], end: int) -> Alerts:
    """As they stood at `end`, an edge of a window. `readings` are those of the windows before."""
    definition, around = history.definition, history.definition.calendar.around
    waited_for = around(min(around(history.now - definition.delay)[0], end) - 1)[0]
    last_due = max([waited_for, *(span.start for span, _ in readings[-1:])])
    stored = history.snapshot.reference_summary()
    summary = None if stored is None else Summary.model_validate_json(stored)
    replay = _Replay(definition.calendar, last_due, summary, list(definition.stored.warnings))
    alerts = [
        replay.alert(rule, [(span, each.alerts[index]) for span, each in readings])
        for index, rule in enumerate(definition.alerts)
    ]
    if summary is not None:
        replay.warnings.extend(summary.doubts(history.inventory, definition))
    if unmatched := history.unmatched_truth:
        message = (
            f"{unmatched:,} truths have no prediction with their id, and their time if they gave "
            f"one. They wait for {definition.open_days:,} days, and are then dropped. Check that "
            "both sides write ids alike."
        )
        replay.warnings.append(Notice(code="unmatched_truth", message=message))
    passed = all(each.status == PASSED for each in alerts)
    return Alerts(passed=passed, unmatched_truth=unmatched, alerts=alerts, warnings=replay.warnings)
