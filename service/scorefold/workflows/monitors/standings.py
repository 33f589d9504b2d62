"""How every monitor stood at its last refresh. Nothing is scored here, so it is always quick."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED
from scorefold.context import Context
from scorefold.render.clock import Clock
from scorefold.storage.monitors.records import MonitorRecord
from scorefold.workflows.monitors.bounds import key_of
from scorefold.workflows.monitors.registry import STALE_AFTER, describe
from scorefold_schemas.monitor_results import AlertState

_ORDER = (FAILED, INCONCLUSIVE, PASSED, None)
# In a stored alert, its worst episodes that are still open.
OPEN, _MOST_OPEN = "open", 3


def open_episodes(alert: AlertState, monitor: MonitorRecord) -> list[dict[str, Any]]:
    still_open = {key_of(each.value): each for each in alert.episodes if each.end is None}
    worst = [still_open[key] for key in map(key_of, alert.failed or [None]) if key in still_open]
    return [
        {"value": each.value, "since": Clock.of(describe(monitor)).day(each.start)}
        for each in worst[:_MOST_OPEN]
    ]


def without_slice_values(state: str) -> str:
    """For an erasure, whose rows may be the only ones with a value. Its job finds them afresh."""
    stored = orjson.loads(state)
    for alert in stored["alerts"]:
        alert.pop(OPEN, None)
    return orjson.dumps(stored).decode()


@dataclass(frozen=True)
class Standing:
    """`alerts` and `scores` are as a refresh stores them. The scores are of the last judged window.

    `stale_since` is set once the refresh is overdue.
    """

    name: str
    status: str | None
    last_append_at: datetime | None
    stale_since: datetime | None
    is_refreshed: bool
    alerts: list[dict[str, Any]]
    scores: dict[str, float | None]


def standings(context: Context) -> list[Standing]:
    """The worst first, and then by name."""
    rows, now = context.monitors.states()
    found = []
    for row in rows:
        state = orjson.loads(row.state or "{}")
        stale_since = row.stale_at if now - row.stale_at > STALE_AFTER else None
        status = state.get("status")
        if stale_since and status == PASSED:
            status = INCONCLUSIVE
        alerts, scores = state.get("alerts", []), state.get("scores", {})
        found.append(
            Standing(row.name, status, row.last_append_at, stale_since, bool(state), alerts, scores)
        )
    return sorted(found, key=lambda each: (_ORDER.index(each.status), each.name))
