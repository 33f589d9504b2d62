"""Jobs: a plain route's work, done in the background."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from scorefold_schemas.base import Count, Double, optional
from scorefold_schemas.paging import PageQuery
from scorefold_schemas.problems import Problem


class Job(BaseModel):
    id: str = Field(description="Refers to it under `/jobs`.")
    kind: str = Field(description="The plain route whose work it does.")
    status: str = Field(description="`queued`, `running`, `succeeded`, `failed` or `cancelled`.")
    progress: Double = Field(
        description="The share of its folds or rows that is done, from 0 to 1."
    )
    attempts: Count = Field(description="How often it was started. Above 1, it was interrupted.")
    error: Problem | None = Field(description="Why it failed, as the plain route would say it.")
    created_at: datetime = Field(description="When it was accepted, in UTC.")
    started_at: datetime | None = Field(description="When its latest attempt began.")
    finished_at: datetime | None = Field(description="When it succeeded, failed or was cancelled.")
    expires_at: datetime | None = Field(
        description="When it and its result are deleted. A model or dataset that it made stays."
    )


class JobQuery(PageQuery):
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None = optional(
        "Only jobs with this status."
    )


class JobPage(BaseModel):
    items: list[Job] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")
