"""Group commit: several appends of one project are read one by one, and stored in one transaction.

Only the plain case is settled here. An append that is refused, overtaken or a repeat is left out,
and is then made alone, so that it gets the very answer that it would have had without a group.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from time import monotonic
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from scorefold.callers import Caller
from scorefold.context import Context
from scorefold.errors import ScorefoldError, UnavailableError
from scorefold.storage.idempotency import Attempt, forget_expired, keep_answers, keys_in_use
from scorefold.storage.monitors.records import MonitorRecord, OvertakenError
from scorefold.storage.monitors.store import MonitorStore
from scorefold.storage.project import Project
from scorefold.workflows.monitors.intake import Append, Intake

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from scorefold.storage.database import Write

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Member(Generic[Answer]):
    """A request, whose `work` commits at most one `Append`."""

    caller: Caller
    work: Callable[[Context], Answer]


class _Deferred(NamedTuple):
    append: Append
    attempt: Attempt | None


class _ReadOnce(MonitorStore):
    """Reads each monitor once for the whole group."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._read: dict[str, tuple[MonitorRecord, datetime, float]] = {}

    def get(self, name: str) -> tuple[MonitorRecord, datetime]:
        if name not in self._read:
            self._read[name] = *super().get(name), monotonic()
        monitor, then, read_at = self._read[name]
        # The clock goes on: an id's rows of one time would be taken for one row, corrected.
        return monitor, then + timedelta(seconds=monotonic() - read_at)


class _InGroup(Context):
    """Notes a member's write, and answers as if it had been committed."""

    store: _ReadOnce
    deferred: list[_Deferred]

    @property
    def monitors(self) -> MonitorStore:
        return self.store

    def recall(self, attempt: Attempt) -> None:
        """All the group's keys are looked up together, as it commits."""

    def commit(self, write: Write) -> str:
        assert isinstance(write, Append)
        self.deferred.append(_Deferred(write, self.attempt))
        return write.answer


def append_together(members: Sequence[Member[Answer]], context: Context) -> list[Answer | None]:
    """Each member's answer, once all are committed, or None for one that is to be made alone.

    If the store fails, that is raised for all: it would fail for each, and may have committed.
    """
    context = context.but(caller=members[0].caller)
    shared = object.__new__(_InGroup)
    vars(shared).update(vars(context), store=_ReadOnce(context.project))
    answers: list[Answer | None] = [None] * len(members)
    writes: dict[int, _Deferred] = {}
    for place, member in enumerate(members):
        own = shared.but(caller=member.caller, deferred=[])
        try:
            answers[place] = member.work(own)
        except UnavailableError:
            raise
        except Exception:
            continue
        if own.deferred:
            (writes[place],) = own.deferred
    for place in writes.keys() - (_commit(writes, context) if writes else ()):
        answers[place] = None
    return answers


def _commit(writes: dict[int, _Deferred], context: Context) -> set[int]:
    """The places of the writes that were stored."""
    with context.project.writing() as connection:
        try:
            return _store(connection, writes, context)
        except Exception:
            # Nobody foresaw this, so it is not known whose fault it is. Alone, only that one fails.
            connection.rollback()
            return set()


def _store(connection: Connection, writes: dict[int, _Deferred], context: Context) -> set[int]:
    project, stored = context.project, set[int]()
    now = forget_expired(project, connection)
    sent = [each.attempt.key for each in writes.values() if each.attempt]
    used = keys_in_use(project, connection, sent)
    intakes: dict[str, Intake] = {}
    answers: dict[Attempt, str] = {}
    for place, (append, attempt) in writes.items():
        if attempt and attempt.key in used:
            continue
        with suppress(ScorefoldError, OvertakenError):
            if (name := append.seen.name) not in intakes:
                intakes[name] = Intake(connection, name, context)
            intakes[name].accept(append)
            stored.add(place)
            if attempt:
                used.add(attempt.key)
                answers[attempt] = append.answer
    for intake in intakes.values():
        intake.store()
    keep_answers(project, connection, answers, now)
    return stored
