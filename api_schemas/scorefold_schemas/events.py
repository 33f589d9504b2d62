"""What a webhook is told. Each holds names and figures, and never a row."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

EventType = Literal["alert.opened", "alert.closed", "run.created", "run.failed", "job.finished"]


class RunEvent(BaseModel):
    """`passed` is null without gates. `gates` words those that did not pass, one to a line."""

    evaluation: str
    version: str
    n: int
    scores: dict[str, float | None]
    passed: bool | None = None
    gates: list[str] = []
    against: str | None = None
    url: str | None = None


class AlertEvent(BaseModel):
    """`value` is that of the rule's `slice`, and `score` that of the last window judged."""

    monitor: str
    metric: str
    slice: str | None
    value: Any
    score: float | None
    min: float | None
    max: float | None
    start: datetime
    end: datetime | None = None
    ended: str | None = None
    url: str | None = None


class JobEvent(BaseModel):
    """Without a failed job's error, whose words can quote a row."""

    id: str
    kind: str
    status: str
    url: str | None = None


EventData = RunEvent | AlertEvent | JobEvent
