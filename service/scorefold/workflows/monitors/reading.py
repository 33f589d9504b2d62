"""Reading a monitor's windows and alerts. Without `patience`, a read takes as long as it needs."""

from math import inf
from typing import NamedTuple

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.tables.monitors.rows import DAY, SECOND, micros
from scorefold.wording import show, show_some
from scorefold.workflows.monitors.alerts import judge
from scorefold.workflows.monitors.history import FOREVER
from scorefold.workflows.monitors.registry import describe
from scorefold.workflows.monitors.window_cache import WindowCache, open_window_cache, to_window
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import Alerts, PeriodQuery, Window, WindowPage, WindowQuery
from scorefold_schemas.monitors import Monitor

_PAGE_BYTES = 16 * 2**20
_WINDOWS_A_REPORT = 200


class Overview(NamedTuple):
    """A report's data. `windows` have only watched slices, and `earlier` counts those left out."""

    monitor: Monitor
    windows: list[Window]
    alerts: Alerts
    earlier: int


def patience_of(context: Context) -> float:
    """A request's seconds for windows. One more, and drawing a report, may take the rest."""
    return context.settings.max_request_seconds / 4


def _edges(query: PeriodQuery, cache: WindowCache) -> tuple[int, int]:
    around = cache.history.definition.calendar.around
    start = 0 if query.start is None else around(micros(query.start))[0]
    return start, FOREVER if query.end is None else around(micros(query.end) - 1)[1]


def list_windows(
    name: str, query: WindowQuery, context: Context, patience: float = inf
) -> WindowPage:
    with open_window_cache(name, context, patience) as cache:
        known = list(cache.history.inventory.slices)
        if query.slice not in (None, *known):
            cause = (
                f"is {show(query.slice)}, but the slicings sent are: {show_some(known) or 'none'}."
            )
            raise InvalidInputError(Code.UNKNOWN_SLICE, cause, subject=("slice",))
        start, end = _edges(query, cache)
        if query.before:
            # It may be from before the windows were changed, and so lie inside one.
            place = min(query.before * SECOND, cache.history.now + 2 * DAY)
            start = max(start, cache.history.definition.calendar.around(place)[0])
        spans = cache.spans(start, end) if start < end else []
        items, size = [], 0
        for answers in cache.answers(
            spans[: query.size], None if query.slice is None else [query.slice]
        ):
            items.append(to_window(answers))
            size += sum(len(each.document) for each in answers)
            if cache.is_late or size > _PAGE_BYTES:
                break
    cursor = str(spans[len(items)].start // SECOND) if len(items) < len(spans) else None
    return WindowPage(items=items, next_cursor=cursor)


def _alerts(query: PeriodQuery, cache: WindowCache) -> Alerts:
    start, end = _edges(query, cache)
    answer = judge(cache.history, cache.readings(end), end)
    for alert in answer.alerts:
        alert.episodes = [e for e in alert.episodes if e.end is None or micros(e.end) > start]
    return answer


def list_alerts(name: str, query: PeriodQuery, context: Context, patience: float = inf) -> Alerts:
    with open_window_cache(name, context, patience) as cache:
        return _alerts(query, cache)


def overview(
    name: str,
    query: PeriodQuery,
    context: Context,
    patience: float = inf,
    most: int = _WINDOWS_A_REPORT,
) -> Overview:
    """An overview with the `most` recent windows of the period."""
    with open_window_cache(name, context, patience) as cache:
        alerts, spans, windows = _alerts(query, cache), cache.spans(*_edges(query, cache)), []
        watched = {alert.slice for alert in alerts.alerts if alert.slice is not None}
        for answers in cache.answers(spans[-most:], watched):
            windows.append(to_window(answers))
            cache.check_time()
        return Overview(describe(cache.history.monitor), windows, alerts, len(spans) - len(windows))
