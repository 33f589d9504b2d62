"""Queued events as their senders see them. A lease gives each webhook one sender at a time."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import uniform
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, delete, exists, or_, select, update

from scorefold.storage.database import Database
from scorefold.storage.schema import deliveries, webhooks

# In seconds, after each failed attempt. The last is repeated.
_WAITS = (1, 5, 30, 120, 300, 1_800, 3_600, 7_200, 18_000)
_TRIED_FOR, _KEPT_FOR = timedelta(days=3), timedelta(days=10)
_LONGEST_PAUSE_SECONDS = 3_600
_GONE = 410
# Like silence, these tell of the receiver and not of one message.
_OUTAGES = (429, 502, 503, 504)
_DELETED_AT_ONCE = 1_000


@dataclass(frozen=True)
class Hold:
    """A sender's lease on a webhook."""

    id: str
    project: str
    format: str
    url: str = field(repr=False)
    secret: str | None = field(repr=False)
    holder: str


@dataclass(frozen=True)
class Delivery:
    sequence: int
    event: str
    type: str
    created_at: datetime
    attempts: int
    data: str


@dataclass(frozen=True)
class Outcome:
    """How an attempt ended: well, if without an `error`. `pause` is the receiver's Retry-After."""

    status: int | None = None
    error: str | None = None
    pause: float = 0


def _is_ready(now: datetime) -> ColumnElement[bool]:
    has_work = exists().where(deliveries.c.webhook == webhooks.c.id, deliveries.c.due_at <= now)
    return (webhooks.c.claimable_at <= now) & has_work


class Outbox:
    """The deliveries of all projects."""

    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database, self._lease = database, timedelta(seconds=lease_seconds)

    def claim(self) -> list[tuple[Hold, Delivery]]:
        """Leases every webhook that has something due and no sender, with its oldest."""
        # An idle sender asks often, and should not take the write lock to do so.
        with self._database.reading() as connection:
            ready = select(webhooks.c.id).where(_is_ready(self._database.now(connection)))
            if connection.scalar(ready.limit(1)) is None:
                return []
        with self._database.writing() as connection:
            now = self._database.now(connection)
            claimed = update(webhooks).where(_is_ready(now))
            claimed = claimed.values(holder=uuid4().hex, claimable_at=now + self._lease)
            columns = webhooks.c["id", "project", "format", "url", "secret", "holder"]
            holds = [Hold(*row) for row in connection.execute(claimed.returning(*columns)).all()]
            return [(hold, due) for hold in holds if (due := _oldest_due(connection, hold, now))]

    def settle(
        self, hold: Hold, tried: Delivery, outcome: Outcome, *, go_on: bool = True
    ) -> Delivery | None:
        """Records an attempt. Gives the next to make under a renewed lease, or ends the lease."""
        held = (webhooks.c.id == hold.id) & (webhooks.c.holder == hold.holder)
        with self._database.writing() as connection:
            now = self._database.now(connection)
            is_held = connection.scalar(select(webhooks.c.id).where(held)) is not None
            pause = timedelta()
            if outcome.error is None:
                _arrived(connection, hold, tried, now)
            elif is_held:
                pause = _failed(connection, hold, tried, outcome, now)
            following = None
            if is_held and go_on and not pause:
                following = _oldest_due(connection, hold, now)
            lease: dict[str, Any] = {"claimable_at": now + self._lease}
            if following is None:
                lease = {"holder": None, "claimable_at": now + pause}
            connection.execute(update(webhooks).where(held).values(lease))
            return following

    def delete_old(self) -> None:
        """Deletes old failures, a few to a transaction so that other writers get a turn."""
        while True:
            with self._database.reading() as connection:
                is_old = deliveries.c.created_at <= self._database.now(connection) - _KEPT_FOR
                query = select(deliveries.c.sequence).where(is_old).filter_by(due_at=None)
                old = connection.scalars(query.limit(_DELETED_AT_ONCE)).all()
            if not old:
                return
            with self._database.writing() as connection:
                connection.execute(delete(deliveries).where(deliveries.c.sequence.in_(old)))


def _oldest_due(connection: Connection, hold: Hold, now: datetime) -> Delivery | None:
    query = select(*deliveries.c["sequence", "event", "type", "created_at", "attempts", "data"])
    query = query.where(deliveries.c.webhook == hold.id, deliveries.c.due_at <= now)
    # By when it is due, so that retries cannot keep an untried event waiting.
    row = connection.execute(query.order_by(*deliveries.c["due_at", "sequence"]).limit(1)).first()
    return None if row is None else Delivery(*row)


def _arrived(connection: Connection, hold: Hold, tried: Delivery, now: datetime) -> None:
    connection.execute(delete(deliveries).filter_by(sequence=tried.sequence))
    # The receiver is back, so what failed for its absence need not wait for hours more.
    in_outage = or_(deliveries.c.status.is_(None), deliveries.c.status.in_(_OUTAGES))
    waiting = update(deliveries).filter_by(webhook=hold.id).where(deliveries.c.due_at > now)
    connection.execute(waiting.where(in_outage).values(due_at=now))


def _failed(
    connection: Connection, hold: Hold, tried: Delivery, outcome: Outcome, now: datetime
) -> timedelta:
    """Schedules the retry, and gives the pause before the webhook is sent anything more."""
    is_outage = outcome.status is None or outcome.status in _OUTAGES
    pause = min(max(outcome.pause, is_outage), _LONGEST_PAUSE_SECONDS)
    wait = _WAITS[min(tried.attempts, len(_WAITS) - 1)] * uniform(1, 1.2)
    failure = {"attempted_at": now, "status": outcome.status, "error": outcome.error}
    retry = {"attempts": tried.attempts + 1, "due_at": now + timedelta(seconds=max(wait, pause))}
    connection.execute(
        update(deliveries).filter_by(sequence=tried.sequence).values(failure | retry)
    )
    waiting = update(deliveries).filter_by(webhook=hold.id).where(deliveries.c.due_at.is_not(None))
    if outcome.status == _GONE:
        connection.execute(update(webhooks).filter_by(id=hold.id).values(disabled_at=now))
    else:
        # In an outage all that are as old, or a silent receiver's queue could grow for ever.
        waiting = waiting if is_outage else waiting.filter_by(sequence=tried.sequence)
        waiting = waiting.where(deliveries.c.created_at <= now - _TRIED_FOR)
    connection.execute(waiting.values(**failure, due_at=None, data="{}"))
    return timedelta(seconds=pause)
