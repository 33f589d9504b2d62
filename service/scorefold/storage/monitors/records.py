"""What is stored of a monitor."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from scorefold.errors import NotFoundError
from scorefold.wording import Words, show
from scorefold_schemas.codes import Code


@dataclass(frozen=True)
class MonitorRecord:
    """A row of `schema.monitors`, which explains the fields."""

    sequence: int
    project: str
    id: str
    name: str
    created_at: datetime
    last_append_at: datetime | None
    revision: int
    changes: int
    generation: int
    pending_batches: int
    pending_rows: int
    waiting_rows: int
    settled_from: int
    expired_before: int
    stale_at: datetime
    rests_until: datetime
    definition: str
    inventory: str
    state: str | None


class BatchRecord(NamedTuple):
    number: int
    kind: str
    rows: int
    received_at: datetime
    open_from: int
    format: int
    content: bytes


class StoredReference(NamedTuple):
    summary: str
    content: bytes


class Answer(NamedTuple):
    """One `kind` of document about the window that begins at `start`."""

    start: int
    kind: str
    stamp: str
    document: str


class OvertakenError(Exception):
    """The monitor has changed since it was read, so the work is to start again."""


def no_monitor(name: str) -> NotFoundError:
    remedy = Words("{list_monitors} lists them.")
    return NotFoundError(Code.MONITOR_NOT_FOUND, f"There is no monitor {show(name)}.", remedy)
