"""A monitor's job: compacting its batches, expiring old rows, and storing how it stands."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import chain
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any

import orjson

from scorefold.context import Context
from scorefold.errors import NotFoundError, UnavailableError
from scorefold.links import link
from scorefold.storage.monitors.announcing import announce_alerts
from scorefold.storage.monitors.records import MonitorRecord, OvertakenError
from scorefold.storage.monitors.rewriting import Compaction, expire, keep_only
from scorefold.storage.monitors.schedule import keep_state, resume_soon
from scorefold.storage.monitors.sweeping import purge_deleted, remove_replaced
from scorefold.tables.monitors import rows as frames
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.rows import DAY, HOUR, SECOND, WAITING, moment_at
from scorefold.workflows.monitors.alerts import WORST_FIRST, judge
from scorefold.workflows.monitors.capacity import backlog_bytes
from scorefold.workflows.monitors.history import FOREVER, History, Span
from scorefold.workflows.monitors.news import News
from scorefold.workflows.monitors.readings import Readings
from scorefold.workflows.monitors.standings import OPEN, open_episodes
from scorefold.workflows.monitors.window_cache import (
    CATCHING_UP,
    READINGS,
    WHOLE,
    WindowCache,
    open_window_cache,
)
from scorefold_schemas.monitor_batches import Appended
from scorefold_schemas.monitor_results import Alerts, AlertState

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from scorefold.storage.database import Write

# Compaction rewrites whole days, so it waits for one of these.
_BATCHES, _ROWS, _AGE = 1_000, 100_000, HOUR
# A refresh rests this many times as long as it worked, so that one monitor does not fill a core.
_REST, _LONGEST_REST_SECONDS = 4, 30
_WINDOWS_A_COMMIT = 24
# A worker then goes on to the other monitors, and comes back.
TURN_SECONDS = 2


def keep_up(
    name: str, context: Context, erased: int | None = None, patience: float = inf
) -> Appended:
    """Compacts and refreshes a monitor. `erased` counts the ids of any erasure that it is for.

    Windows that are not scored within `patience` seconds are left to the next refresh.
    """
    answer = Appended(n=erased or 0, warnings=[])
    try:
        compact(name, context, after_erasure=erased is not None)
        store_state = _refresh(name, context, patience)
    except NotFoundError:
        purge_deleted(context.database)
        store_state = None

    def write(connection: Connection) -> str:
        if store_state is not None:
            store_state(connection)
        return answer.model_dump_json()

    context.commit(write)
    return answer


def compact(name: str, context: Context, *, now: bool = False, after_erasure: bool = False) -> None:
    """Compacts if that is due, or `now`. Afterwards no blob has an id that was erased before."""
    while True:
        with suppress(OvertakenError), context.monitors.snapshot(name) as snapshot:
            history = History(snapshot)
            after_erasure |= snapshot.has_batch_of(frames.ERASURE)
            if now or _is_due(history, context):
                _compact(history, context)
            break
    remove_replaced(context.database, history.monitor.id)
    if after_erasure:
        context.database.drop_deleted_bytes()


def _expired_days(history: History) -> set[int]:
    return {day for day in history.stored_days if 0 <= day < history.monitor.expired_before // DAY}


def _days_without_slices(history: History) -> set[int]:
    """The days that an earlier release stored, when the inventory had all the values."""
    return history.snapshot.days_without_slices() if history.inventory.slices else set()


def _is_due(history: History, context: Context) -> bool:
    monitor, snapshot = history.monitor, history.snapshot
    width = history.inventory.pending_row_bytes(len(history.definition.classes))
    oldest = snapshot.oldest_batch()
    return (
        monitor.pending_batches >= _BATCHES
        or monitor.pending_rows >= _ROWS
        or (oldest is not None and frames.micros(oldest) + _AGE <= history.now)
        or backlog_bytes(monitor, width) > context.settings.max_monitor_bytes // 8
        or snapshot.has_batch_of(frames.ERASURE)
        or history.is_unsettled
        or bool(_expired_days(history) or _days_without_slices(history))
    )


def _compact(history: History, context: Context) -> None:
    changes, first_day = history.changes, history.monitor.expired_before // DAY
    compaction, replaced = Compaction(context.database, history.monitor), _expired_days(history)
    days = ((day, history.day(day)) for day in sorted(changes.days) if day >= first_day)
    waiting = [] if changes.waiting is None else [(WAITING, changes.waiting)]
    slices: dict[int, str] = {}
    has_erased_values = history.inventory.slices and history.snapshot.has_batch_of(frames.ERASURE)
    for day in _days_without_slices(history) - changes.days - replaced:
        slices[day] = _slices_of(history, day)
    for day, rows in chain(days, waiting):
        replaced.add(day)
        if day != WAITING:
            slices[day] = _slices_of(history, day)
            if has_erased_values:
                start = history.definition.calendar.around(day * DAY)[0]
                compaction.forget_answers(start, (day + 1) * DAY)
        if len(rows):
            marks, hashes = map(frames.pack, (frames.marks_of(rows), rows["hash"].to_numpy()))
            compaction.stage(day, marks, hashes, frames.write_rows(rows.drop("hash")))
    recount = {
        day: len(changes.added.get(day, ())) - len(changes.removed.get(day, ())) - changes.sent[day]
        for day in changes.days | changes.sent.keys()
    }
    stored = history.snapshot.slices(first_day, history.now // DAY + 2)
    documents = (
        {day: each for day, each in stored.items() if day not in replaced} | slices
    ).values()
    slicings = {name for document in documents for name in orjson.loads(document)}
    learnt: dict[str, Any] = {"reuses_ids": history.reuses_ids}
    if history.has_pending_ambiguous_truth:
        learnt["ambiguous_truth_on"] = history.now // DAY

    def restock(inventory: str) -> str:
        known = replace(Inventory.parse(inventory), **learnt)
        return known.recounted(recount, first_day, history.monitor.changes, slicings).dump()

    compaction.swap(
        replaced,
        slices,
        restock,
        waiting_rows=history.unmatched_truth,
        settled_from=history.open_from,
    )


def _slices_of(history: History, day: int) -> str:
    return history.inventory_of(day * DAY, (day + 1) * DAY).document_of(history.day(day))


def _expire(cache: WindowCache, context: Context) -> bool:
    """Keeps the answers of the windows that are past retention. False if there were none."""
    history = cache.history
    # Rows that came late are the oldest, and windows expire in order.
    came = history.inventory.backfilled_on
    if came and history.now // DAY <= came + history.definition.retention_days:
        return False
    end = history.definition.expires_before(history.now)
    spans = history.spans(0, end)
    for at in range(0, len(spans), _WINDOWS_A_COMMIT):
        some, answers = spans[at : at + _WINDOWS_A_COMMIT], []
        for span, of_window in zip(some, cache.answers(some), strict=True):
            answers += of_window
            if span is some[-1] or cache.is_late:
                expire(context.database, history.monitor, answers, span.end)
                cache.check_time()
    # A day may reach past the last window that had rows.
    if not spans and not any(0 <= day < end // DAY for day in history.stored_days):
        return False
    expire(context.database, history.monitor, [], end)
    return True


def _drop_old_slices(cache: WindowCache, context: Context) -> None:
    """Drops the slices of windows that are past twice their retention."""
    history, definition = cache.history, cache.history.definition
    end = min(
        history.monitor.expired_before,
        definition.expires_before(history.now) - definition.retention_days * DAY,
    )
    starts = history.snapshot.answered_besides((WHOLE, READINGS), end)
    # Alerts go on from the readings, so those are stored first.
    cache.keep()
    for at in range(0, len(starts), _WINDOWS_A_COMMIT):
        last = starts[at : at + _WINDOWS_A_COMMIT][-1]
        keep_only(context.database, history.monitor, (WHOLE, READINGS), last)
        cache.check_time()


def _refresh(name: str, context: Context, patience: float) -> Write:
    started = monotonic()
    while True:
        with suppress(OvertakenError), open_window_cache(name, context, patience) as cache:
            history = cache.history
            try:
                if not _expire(cache, context):
                    readings = cache.readings(FOREVER)
                    found = judge(history, readings, FOREVER)
                    state = orjson.dumps(_state(history, readings, found)).decode()
                    _drop_old_slices(cache, context)
                    break
            except UnavailableError as error:
                if error.code != CATCHING_UP:
                    raise
                return partial(_resume, history.monitor, context)
        compact(name, context)
    rest = min(_REST * (monotonic() - started), _LONGEST_REST_SECONDS)
    pause = timedelta(seconds=max(rest, context.settings.monitor_refresh_seconds))
    period = history.snapshot.now, moment_at(_next_change(history))
    news = News(history, readings, found, link(context.settings, "ui", "monitors", name))

    def write(connection: Connection) -> str:
        project, seen = context.project, history.monitor
        if keep_state(connection, seen, state, period, project.now(connection) + pause):
            announce_alerts(connection, project, seen, history.now, news.standing)
        return state

    return write


def _resume(monitor: MonitorRecord, context: Context, connection: Connection) -> str:
    resume_soon(connection, monitor, context.project.now(connection))
    return ""


def _next_change(history: History) -> int:
    """When time alone will next change something: a window ends, or is due, or a day closes."""
    now, delay, around = history.now, history.definition.delay, history.definition.calendar.around
    compaction = now + _AGE if history.monitor.pending_batches else FOREVER
    return min(around(now)[1], around(now - delay)[1] + delay, (now // DAY + 1) * DAY, compaction)


def _slice_counts(alert: AlertState) -> dict[str, int]:
    """How many slices have each status."""
    listed = {"failed": alert.failed, "inconclusive": alert.inconclusive}
    return {status: len(values) for status, values in listed.items() if values is not None}


def _state(
    history: History, readings: Sequence[tuple[Span, Readings]], found: Alerts
) -> dict[str, Any]:
    """The monitor's state, in the terms of `scorefold.telemetry`."""
    shown = {"metric", "slice", "status", "evidence", "bound"}
    state: dict[str, Any] = {
        "status": min((each.status for each in found.alerts), key=WORST_FIRST.index, default=None),
        "alerts": [
            each.model_dump(include=shown)
            | {"slices": _slice_counts(each), OPEN: open_episodes(each, history.monitor)}
            for each in found.alerts
        ],
        "unmatched_truth": found.unmatched_truth,
    }
    if judged := [(span, each) for span, each in readings if each.judged]:
        span, latest = judged[-1]
        state["scores"], state["labelled_ratio"] = latest.scores, latest.labelled_share
        state["window_end_timestamp_seconds"] = span.end / SECOND
    return state
