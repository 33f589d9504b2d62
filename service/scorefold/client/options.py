"""The keywords that only a server's calls take. Their meanings are in the requests."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from ssl import SSLContext
from typing import Any, Literal, TypedDict

import httpx

from scorefold.api.options import MetricsOptions
from scorefold.api.types import Abstention, AlertRule, Label, Reference, RunGate, Time


class HttpOptions(TypedDict, total=False):
    verify: SSLContext | str | bool
    cert: str | tuple[str, str] | tuple[str, str, str] | None
    trust_env: bool
    proxy: str | httpx.URL | httpx.Proxy | None
    auth: tuple[str, str] | httpx.Auth | None
    headers: Mapping[str, str] | None
    cookies: dict[str, str] | None
    follow_redirects: bool
    http2: bool
    limits: httpx.Limits
    transport: httpx.BaseTransport | None
    mounts: Mapping[str, httpx.BaseTransport | None] | None
    event_hooks: Mapping[str, list[Callable[..., Any]]] | None


class PageOptions(TypedDict, total=False):
    limit: int | None
    cursor: str | None


class ModelFilters(PageOptions, total=False):
    name: str | None
    tag: str | Sequence[str] | None


class JobFilters(PageOptions, total=False):
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"] | None


class Period(TypedDict, total=False):
    start: Time | None
    end: Time | None


class WindowFilters(Period, PageOptions, total=False):
    slice: str | None


class RunOptions(MetricsOptions, total=False):
    # As in the request, a run's gates may also be paired.
    gates: Sequence[RunGate | str] | None  # type: ignore[misc]
    metrics: Sequence[str] | None
    changed_rows: int | None
    tags: Mapping[str, str] | None


class DecisionOptions(TypedDict, total=False):
    threshold: float | None
    y_score_threshold: float | None


class MonitorOptions(TypedDict, total=False):
    positive_label: Label | None
    threshold: float | None
    abstain: Abstention | None
    ordinal: bool | None
    extra_scores: Sequence[str] | None
    costs: Mapping[str, float] | None
    window: Literal["hour", "day", "week", "month"] | None
    time_zone: str | None
    reference: Reference | None
    alerts: Sequence[AlertRule] | None
    truth_delay_hours: float | None
    default_y_true: Label | None
    open_days: int | None
    retention_days: int | None


class BatchOptions(TypedDict, total=False):
    dataset: Mapping[str, Any] | None
