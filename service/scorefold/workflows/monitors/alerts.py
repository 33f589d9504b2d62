"""Alerts, replayed from the readings of every window that is due."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED
from scorefold.compute.monitoring.alerts import Bound, Series, cusum
from scorefold.tables.monitors.rows import DAY, MODEL_VERSION, micros
from scorefold.wording import show, show_some
from scorefold.workflows.monitors.bounds import bounds_of, key_of
from scorefold.workflows.monitors.definition import Definition
from scorefold.workflows.monitors.history import History, Span
from scorefold.workflows.monitors.readings import Reading, Readings
from scorefold.workflows.monitors.reference import Summary
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import Alerts, AlertState, Episode, WindowSlice
from scorefold_schemas.monitors import AlertRule

WORST_FIRST = (FAILED, INCONCLUSIVE, PASSED)
RECOVERED, REPLACED, NO_ROWS = "recovered", "replaced", "no_rows"
# A slice's value that has had no rows for this long, and this many windows, is watched no more.
_RETIRED_AFTER, _RETIRED_WINDOWS = 7 * DAY, 3

Read = list[tuple[Span, Reading]]


@dataclass
class _Verdict:
    """The verdict on one series: the whole's, or a `value`'s. `bound` is the more in doubt."""

    value: Any
    bounds: list[Bound]
    bound: Bound
    status: str = INCONCLUSIVE
    reason: str | None = None
    evidence: float = 0.0


@dataclass(frozen=True)
class _Replay:
    definition: Definition
    # The start of the last window that is due, whether it has rows or not.
    last_due: int
    summary: Summary | None
    warnings: list[Notice]

    def alert(self, rule: AlertRule, readings: Sequence[tuple[Span, list[Reading]]]) -> AlertState:
        series: dict[str | None, Read] = defaultdict(list)
        for span, of_window in readings:
            for reading in of_window:
                series[key_of(reading.value)].append((span, reading))
        bounds, own = bounds_of(rule, self.summary), self._own_references(rule)
        newest = max((each[-1][0].start for each in series.values()), default=0)
        verdicts, episodes = [], []
        for key, each in series.items():
            verdict, opened = self._replay(rule, each, own.get(key))
            last, is_watched = each[-1][0], self._is_watched(rule, each[-1][0], verdict)
            if not is_watched and verdict.status == FAILED:
                is_replaced = rule.slice == MODEL_VERSION and last.start < newest
                opened[-1].end = self.definition.calendar.local(last.end)
                opened[-1].ended = REPLACED if is_replaced else NO_ROWS
                is_watched = not is_replaced and self._is_missed(last, verdict)
            verdicts += [verdict] * is_watched
            episodes += opened
        self._warn_of_borrowed_bounds(
            rule, [v.value for v in verdicts if key_of(v.value) not in own]
        )
        verdicts.sort(key=lambda each: (WORST_FIRST.index(each.status), -each.evidence))
        worst = verdicts[0] if verdicts else _Verdict(None, bounds, bounds[0])
        if not verdicts:
            lacks = "rows" if rule.slice is None else f"rows sliced by {show(rule.slice)}"
            worst.reason = self._reason(f"has no {lacks}")

        def values(*statuses: str) -> list[Any] | None:
            return (
                None if rule.slice is None else [v.value for v in verdicts if v.status in statuses]
            )

        limits = {each.ceiling: float(each.value) for each in worst.bounds}
        return AlertState(
            metric=rule.metric,
            slice=rule.slice,
            min=limits.get(False),
            max=limits.get(True),
            bound=float(worst.bound.value),
            status=worst.status,
            reason=worst.reason,
            evidence=worst.evidence,
            episodes=sorted(episodes, key=lambda each: micros(each.start)),
            not_passed=values(FAILED, INCONCLUSIVE),
            failed=values(FAILED),
            inconclusive=values(INCONCLUSIVE),
        )

    def _own_references(self, rule: AlertRule) -> dict[str | None, WindowSlice]:
        """The reference's slices that give bounds. Model versions are held to the whole's."""
        if self.summary is None or rule.slice == MODEL_VERSION:
            return {}
        slices = (each for each in self.summary.slices if each.name == rule.slice)
        return {key_of(each.value): each for each in slices if bounds_of(rule, self.summary, each)}

    def _warn_of_borrowed_bounds(self, rule: AlertRule, values: list[Any]) -> None:
        if values and rule.slice not in (None, MODEL_VERSION) and not bounds_of(rule, None):
            message = (
                f"The reference gives no {rule.metric} for these values of {show(rule.slice)}, so "
                f"they are held to the bound of the whole: {show_some(values)}."
            )
            self.warnings.append(
                Notice(code=Code.SMALL_REFERENCE, message=message, metric=rule.metric)
            )

    def _reason(self, fact: str, value: Any = None) -> str:
        where = "" if value is None else f" for {show(value)}"
        start = self.definition.calendar.local(self.last_due).isoformat()
        return f"The last window due, from {start}, {fact}{where}."

    def _is_watched(self, rule: AlertRule, last: Span, verdict: _Verdict) -> bool:
        if rule.slice is None:
            return True
        if rule.slice == MODEL_VERSION and verdict.status != FAILED:
            return last.start == self.last_due
        ordinal = self.definition.calendar.ordinal
        windows = ordinal(self.last_due) - ordinal(last.start)
        return self.last_due - last.start < _RETIRED_AFTER or windows < _RETIRED_WINDOWS

    def _is_missed(self, last: Span, verdict: _Verdict) -> bool:
        """Whether a value that failed and stopped is still listed: silence is no recovery."""
        end = self.definition.calendar.local(last.end).isoformat()
        verdict.status = INCONCLUSIVE
        verdict.reason = f"{show(verdict.value)} had failed when its rows stopped, at {end}."
        return self.last_due - last.end < _RETIRED_AFTER + self.definition.open_days * DAY

    def _replay(
        self, rule: AlertRule, read: Read, part: WindowSlice | None
    ) -> tuple[_Verdict, list[Episode]]:
        last, reading = read[-1]
        skipped = reading.skipped if last.start == self.last_due else "has no rows"
        if not (read := [each for each in read if each[1].skipped is None]):
            bounds = bounds_of(rule, self.summary, part)
            reason = self._reason(str(skipped), reading.value)
            return _Verdict(reading.value, bounds, bounds[0], reason=reason), []
        series = Series(*np.array([(r.score, r.low, r.high, r.size) for _, r in read], float).T)
        bounds = bounds_of(rule, self.summary, part, series)
        states = [cusum(series, bound) for bound in bounds]
        is_open = np.any([state.is_open for state in states], axis=0)
        standing = [(t.is_open[-1], t.is_breached[-1], float(t.evidence[-1])) for t in states]
        side = standing.index(max(standing))
        verdict = _Verdict(reading.value, bounds, bounds[side], evidence=standing[side][2])
        if skipped is None and standing[side][1]:
            skipped = f"has its whole interval past {float(bounds[side].value):g}"
        if is_open[-1] or skipped is None:
            verdict.status = FAILED if is_open[-1] else PASSED
        else:
            verdict.reason = self._reason(skipped, reading.value)
        turns = np.diff(is_open, prepend=False).nonzero()[0].tolist()
        local = self.definition.calendar.local
        episodes = [
            Episode(
                start=local(read[opened][0].start),
                end=None if closed is None else local(read[closed][0].end),
                ended=None if closed is None else RECOVERED,
                value=reading.value,
            )
            for opened, closed in zip(turns[::2], [*turns[1::2], None], strict=False)
        ]
        return verdict, episodes


def judge(history: History, readings: Sequence[tuple[Span, Readings]], end: int) -> Alerts:
    """The alerts at `end`, an edge of a window, from the `readings` of the windows before."""
    definition, around = history.definition, history.definition.calendar.around
    waited_for = around(min(around(history.now - definition.delay)[0], end) - 1)[0]
    last_due = max([waited_for, *(span.start for span, _ in readings[-1:])])
    stored = history.snapshot.reference_summary()
    summary = None if stored is None else Summary.model_validate_json(stored)
    replay = _Replay(definition, last_due, summary, list(definition.stored.warnings))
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
        replay.warnings.append(Notice(code=Code.UNMATCHED_TRUTH, message=message))
    if history.has_ambiguous_truth:
        message = (
            "Truth came without `times` for ids that were scored more than once, and went to each "
            "id's latest prediction. If it was meant for an earlier one, the scores are wrong: "
            "send it again with the predictions' `times`."
        )
        replay.warnings.append(Notice(code=Code.REUSED_IDS, message=message))
    passed = all(each.status == PASSED for each in alerts)
    return Alerts(passed=passed, unmatched_truth=unmatched, alerts=alerts, warnings=replay.warnings)
