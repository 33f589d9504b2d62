"""Webhooks: URLs that are told of a project's events."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.base import Count, Request, optional
from scorefold_schemas.events import EventType
from scorefold_schemas.paging import PageQuery


class WebhookRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"url": "https://ci.example.com/hooks", "events": ["run.failed"]}]
        }
    )

    url: Annotated[str, Field(max_length=2_000)] = Field(
        description="Where to POST, under a prefix that the operator lists for the project."
    )
    events: Annotated[list[EventType], Field(min_length=1, max_length=100, fail_fast=True)] = Field(
        description="What to send. `run.failed` is a run with a gate that did not pass."
    )
    format: Literal["standard", "slack"] | None = optional(
        "`standard` is JSON, signed as Standard Webhooks says, and `slack` a message for an "
        "incoming webhook. Default: `slack` for hooks.slack.com, and otherwise `standard`."
    )


class Webhook(BaseModel):
    id: str = Field(description="Refers to it under `/webhooks`.")
    url: str = Field(description="Without what may be a secret: a query, and Slack's path.")
    events: list[str] = Field(description="What it is sent.")
    format: str = Field(description="`standard` or `slack`.")
    created_at: datetime = Field(description="In UTC. It is sent the events from then on.")
    disabled_at: datetime | None = Field(
        description="When its receiver answered 410, after which it is sent nothing."
    )
    secret: str | None = optional(
        "Verifies a `standard` webhook's signatures. Only the answer that creates it has this."
    )


class WebhookQuery(PageQuery):
    pass


class WebhookPage(BaseModel):
    items: list[Webhook] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")


class Failure(BaseModel):
    """An event that was tried, and has not arrived."""

    event_id: str = Field(description="The `webhook-id` header of every attempt.")
    type: str = Field(description="The kind of event.")
    created_at: datetime = Field(description="When it happened, in UTC.")
    attempts: Count = Field(description="How often it was tried.")
    attempted_at: datetime = Field(description="When the last attempt ended.")
    status: Count | None = Field(description="The last answer's HTTP status; null without one.")
    error: str = Field(description="What went wrong with the last attempt.")
    retry_at: datetime | None = Field(description="When it is due again; null once given up.")


class FailurePage(BaseModel):
    items: list[Failure] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")
