"""Which of a monitor's alerts are news. Alerts are replayed from all history, which is not."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import orjson

from scorefold.storage.monitors.announcing import OpenAlerts
from scorefold.tables.monitors.rows import DAY, micros
from scorefold.workflows.monitors.bounds import key_of
from scorefold.workflows.monitors.history import History, Span
from scorefold.workflows.monitors.readings import Readings
from scorefold_schemas.events import AlertEvent
from scorefold_schemas.monitor_results import Alerts, AlertState, Episode
from scorefold_schemas.monitors import AlertRule

WITHDRAWN = "withdrawn"


@dataclass
class _Series:
    """One rule's readings, for the whole or a `value`: the last judged, and the last episode."""

    rule: AlertRule
    state: AlertState
    value: Any
    score: float | None = None
    judged_until: int = 0
    episode: Episode | None = None


class News:
    def __init__(
        self,
        history: History,
        readings: Sequence[tuple[Span, Readings]],
        found: Alerts,
        url: str | None,
    ) -> None:
        self._monitor, self._url, self._since = history.monitor, url, _news_since(history)
        self._series: dict[str, _Series] = {}
        for index, (rule, state) in enumerate(
            zip(history.definition.alerts, found.alerts, strict=True)
        ):
            by_value: dict[str | None, _Series] = {}
            for span, of_window in readings:
                for reading in of_window.alerts[index]:
                    if (series := by_value.get(key := key_of(reading.value))) is None:
                        series = by_value[key] = _Series(rule, state, reading.value)
                    if reading.skipped is None:
                        series.score, series.judged_until = reading.score, span.end
            for episode in state.episodes:
                by_value[key_of(episode.value)].episode = episode
            for key, series in by_value.items():
                named = orjson.dumps([self._monitor.id, rule.model_dump(), key])
                self._series[sha256(named).hexdigest()[:32]] = series

    def standing(self, told: OpenAlerts) -> OpenAlerts:
        """How the alerts that were `told` stand now, and then those that are open and recent."""
        now = {key: self._follow(alert, self._series.get(key)) for key, alert in told.items()}
        for key, series in self._series.items():
            is_open = series.episode is not None and series.episode.end is None
            if is_open and key not in told and series.judged_until >= self._since:
                now[key] = self._opened(series)
        return now

    def _opened(self, series: _Series) -> AlertEvent:
        assert series.episode is not None
        # The state's bounds are those of the worst value, and the reference gives each its own.
        bounds = series.state if series.rule.slice is None else series.rule
        return AlertEvent(
            monitor=self._monitor.name,
            metric=series.rule.metric,
            slice=series.rule.slice,
            value=series.value,
            score=series.score,
            min=bounds.min,
            max=bounds.max,
            start=series.episode.start,
            url=self._url,
        )

    def _follow(self, told: AlertEvent, series: _Series | None) -> AlertEvent:
        changed: dict[str, Any] = {"ended": WITHDRAWN, "score": None, "url": self._url}
        if series is not None:
            changed |= {"value": series.value, "score": series.score}
            last = series.episode
            # Corrected truth can take an episode back, and leave an earlier one as the last.
            if last is not None and (last.end is None or last.end > told.start):
                changed |= {"end": last.end, "ended": last.ended}
        return told.model_copy(update=changed)


def _news_since(history: History) -> int:
    """An open alert is news if its last judged window ended then or later.

    That is so for the last two windows due. An older one counts if truth for it may still come and
    the monitor was there to see it, as truth that comes late is no replay.
    """
    definition, around = history.definition, history.definition.calendar.around
    due_until = around(history.now - definition.delay)[0]
    watched = max(micros(history.monitor.created_at), history.now - definition.open_days * DAY)
    return min(around(due_until - 1)[0], watched)
