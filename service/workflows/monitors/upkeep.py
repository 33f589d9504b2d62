"""A monitor's job: compacting its batches, expiring old rows, and storing how it stands."""

from __future__ import annotations

from contextlib import suppress
from datetime import timedelta
from itertools import chain
from time import monotonic
from typing import TYPE_CHECKING, Any

import orjson

from api_schemas.monitor_batches import Appended
from service.context import Context
from service.errors import NotFoundError
from service.storage.monitors.records import OvertakenError
from service.storage.monitors.rewriting import Compaction, expire
from service.storage.monitors.schedule import keep_state
from service.storage.monitors.sweeping import purge_deleted, remove_replaced
from service.tables.monitors import rows as frames
from service.tables.monitors.inventory import Inventory
from service.tables.monitors.rows import DAY, HOUR, SECOND, WAITING, moment_at
from service.workflows.monitors.alerts import WORST_FIRST, judge
from service.workflows.monitors.capacity import backlog_bytes
from service.workflows.monitors.history import FOREVER, History
from service.workflows.monitors.ledger import Ledger, open_ledger

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from service.storage.database import Write

# Compaction rewrites whole days, so it waits for one of these.
_BATCHES, _ROWS, _AGE = 1_000, 100_000, HOUR
# A refresh rests this many times as long as it worked, so that one monitor does not fill a core.
_REST, _LONGEST_REST_SECONDS = 4, 30
_WINDOWS_A_COMMIT = 24


def keep_up(name: str, context: Context, erased: int | None = None) -> Appended:
    """`erased` counts the ids of the erasure that it is for, if any."""
    answer = Appended(n=erased or 0, warnings=[])
    try:
        compact(name, context, after_erasure=erased is not None)
        store_state = _refresh(name, context)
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
    """If it is due, or `now`. Once it returns, no blob has an id that was erased before."""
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
        or bool(_expired_days(history))
    )


def _compact(history: History, context: Context) -> None:
    changes, first_day = history.changes, history.monitor.expired_before // DAY
    compaction, replaced = Compaction(context.database, history.monitor), _expired_days(history)
    days = ((day, history.day(day)) for day in sorted(changes.days) if day >= first_day)
    waiting = [] if changes.waiting is None else [(WAITING, changes.waiting)]
    for day, rows in chain(days, waiting):
        replaced.add(day)
        if len(rows):
            marks, hashes = map(frames.pack, (frames.marks_of(rows), rows["hash"].to_numpy()))
            compaction.stage(day, marks, hashes, frames.write_rows(rows.drop("hash")))
    recount = {
        day: len(changes.added.get(day, ())) - len(changes.removed.get(day, ())) - changes.sent[day]
        for day in changes.days | changes.sent.keys()
    }
    compaction.swap(
        replaced,
        lambda stored: Inventory.parse(stored).recounted(recount, first_day).dump(),
        waiting_rows=history.unmatched_truth,
        settled_from=history.open_from,
    )


def _expire(ledger: Ledger, context: Context) -> bool:
    """Keeps the answers of the windows that are past retention. False if there were none."""
    history = ledger.history
    end = history.definition.expires_before(history.now)
    spans = history.spans(0, end)
    for at in range(0, len(spans), _WINDOWS_A_COMMIT):
        some = spans[at : at + _WINDOWS_A_COMMIT]
        answers = list(chain.from_iterable(ledger.answers(some)))
        expire(context.database, history.monitor, answers, some[-1].end)
    # A day may reach past the last window that had rows.
    if not spans and not any(0 <= day < end // DAY for day in history.stored_days):
        return False
    expire(context.database, history.monitor, [], end)
    return True


def _refresh(name: str, context: Context) -> Write:
    started = monotonic()
    while True:
        with suppress(OvertakenError), open_ledger(name, context) as ledger:
            if not _expire(ledger, context):
                history, state = ledger.history, orjson.dumps(_state(ledger)).decode()
                break
        compact(name, context)
    rest = min(_REST * (monotonic() - started), _LONGEST_REST_SECONDS)
    pause = timedelta(seconds=max(rest, context.settings.monitor_refresh_seconds))
    period = history.snapshot.now, moment_at(_next_change(history))

    def write(connection: Connection) -> str:
        keep_state(
            connection, history.monitor, state, period, context.project.now(connection) + pause
        )
        return state

    return write


def _next_change(history: History) -> int:
    """When time alone will next change something: a window ends, or is due, or a day closes."""
    now, delay, around = history.now, history.definition.delay, history.definition.calendar.around
    compaction = now + _AGE if history.monitor.pending_batches else FOREVER
    return min(around(now)[1], around(now - delay)[1] + delay, (now // DAY + 1) * DAY, compaction)


def _state(ledger: Ledger) -> dict[str, Any]:
    """In the terms of `service.telemetry`."""
    readings = ledger.readings(FOREVER)
    found = judge(ledger.history, readings, FOREVER)
    shown = {"metric", "slice", "status", "evidence", "bound"}
    state: dict[str, Any] = {
        "status": min((each.status for each in found.alerts), key=WORST_FIRST.index, default=None),
        "alerts": [each.model_dump(include=shown) for each in found.alerts],
        "unmatched_truth": found.unmatched_truth,
    }
    if judged := [(span, each) for span, each in readings if each.judged]:
        span, latest = judged[-1]
        state["scores"], state["labelled_ratio"] = latest.scores, latest.labelled_share
        state["window_end_timestamp_seconds"] = span.end / SECOND
    return state
