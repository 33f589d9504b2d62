"""Monitors: what one watches for, and its place among the others."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from scorefold_schemas.base import Count, Double, Label, Names, Request, Warnings, optional
from scorefold_schemas.costs import FixedCosts
from scorefold_schemas.dataset_columns import DatasetJoin, OutputColumns
from scorefold_schemas.metrics import Abstention, ScoreNames, abstain_option, extra_scores_option
from scorefold_schemas.paging import PageQuery

TIME_FORM = "RFC 3339 with a zone, such as 2026-03-01T09:30:00Z"


def _read_time(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    try:
        moment = datetime.fromisoformat(given.upper())
    except ValueError:
        raise ValueError(f"Write it in {TIME_FORM}. In a URL, + is %2B") from None
    if moment.tzinfo is None:
        raise ValueError(f"Has no zone. Write it in {TIME_FORM}")
    if not 1970 < moment.year < 9000:
        raise ValueError("Give a year from 1971 to 8999")
    return moment


def _check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("Name a zone of the IANA database, such as Europe/Berlin") from None
    return name


Time = Annotated[AwareDatetime, BeforeValidator(_read_time)]
Days = Annotated[Count, Field(ge=1, le=36_600)]


class Reference(OutputColumns):
    """What is normal: a dataset's `id` and columns, or the monitor's rows from `start` to `end`."""

    id: str | None = optional("From `POST /datasets`.")
    join: DatasetJoin | None = optional("Adds another dataset's columns, as in `/metrics`.")
    y_true: str | None = optional("Stands for `y_true`.")
    slices: Names | None = optional("Columns that give each slice a bound of its own.")
    records: Names | None = optional("Columns of features, to measure drift against.")
    times: str | None = optional(
        "The column of each row's time. With it, bounds, estimates and drift follow the "
        "reference's own windows."
    )
    start: Time | None = optional("The first moment of the period.")
    end: Time | None = optional("The moment after its last.")

    @model_validator(mode="after")
    def _be_one_kind(self) -> Self:
        given = {name for name, value in self if value is not None}
        if given.isdisjoint(("start", "end")):
            if not {"id", "y_true"} <= given:
                raise ValueError("Give a dataset's `id` and `y_true`, or else `start` and `end`")
        elif self.start is None or self.end is None or len(given) > 2:
            raise ValueError("A period takes `start` and `end`, and nothing else")
        elif self.end <= self.start:
            raise ValueError("`end` must be after `start`")
        return self


class AlertRule(Request):
    metric: str = Field(description="A score's name.")
    min: Double | None = optional("The least value allowed. Default: from the reference.")
    max: Double | None = optional("The greatest value allowed. Default: from the reference.")
    tolerance: Annotated[Double, Field(ge=0)] | None = optional(
        "How far past the reference's bound the score may settle. Default: 0."
    )
    slice: str | None = optional(
        "The name of a slicing, or `model_version`. Each of its values is watched apart."
    )

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so no value could pass")
        return self


class MonitorRequest(Request):
    """The whole definition: what is left out goes back to its default."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"labels": [0, 1], "alerts": [{"metric": "recall", "min": 0.7}]}]
        }
    )

    labels: list[Label] = Field(description="The classes, in the order of `y_proba`'s columns.")
    positive_label: Label = optional(
        "The class of interest. Default: 1 or true for 0/1, -1/1 and boolean labels."
    )
    threshold: Double | None = optional(
        "Without `y_pred`, a row is positive when its score is at least this. "
        "Default: 0.5 when every score is within [0, 1]."
    )
    abstain: Abstention | None = abstain_option()
    ordinal: bool | None = optional(
        "The `labels` are in order. Adds the scores of ordered classes."
    )
    extra_scores: ScoreNames | None = extra_scores_option()
    costs: FixedCosts | None = optional(
        "What each outcome costs, as numbers. Adds the scores of money, over the labelled rows."
    )
    window: Literal["hour", "day", "week", "month"] | None = optional(
        "The span that is scored as one. Weeks start on Monday. Default: `day`."
    )
    time_zone: Annotated[str, Field(max_length=100), AfterValidator(_check_zone)] | None = optional(
        "Whose clock the windows follow, such as `Europe/Berlin`. Default: `UTC`."
    )
    reference: Reference | None = optional(
        "Labelled rows that give alerts their bounds, and windows an estimate and drift. The "
        "monitor copies them when this field changes."
    )
    alerts: Annotated[list[AlertRule], Field(fail_fast=True, max_length=50)] | None = optional(
        "Scores to watch."
    )
    truth_delay_hours: Annotated[Double, Field(ge=0, le=87_840)] | None = optional(
        "How long after its end a window waits for its truth before it is judged. Default: 0."
    )
    default_y_true: Label = optional("The class of rows that have no truth after that wait.")
    open_days: Days | None = optional(
        "For how long a truth waits for its prediction, and a retry without `times` is recognised. "
        "Default: 90, or `retention_days` if that is less."
    )
    retention_days: Days | None = optional(
        "For how long rows are kept: from their time, or from their arrival if they were already "
        "older. Their windows' scores stay. Default: 400."
    )


class Monitor(MonitorRequest):
    """The definition, defaults filled in, and how it stands."""

    model_config = ConfigDict(json_schema_extra=None, strict=False)

    name: str = Field(description="Refers to it under `/monitors`.")
    created_at: datetime = Field(description="In UTC.")
    last_append_at: datetime | None = Field(description="When predictions last came, in UTC.")
    status: str | None = Field(
        description="Its worst alert's, when last refreshed: `passed`, `inconclusive` or "
        "`failed`. Null without alerts, or before the first refresh."
    )
    warnings: Warnings


class MonitorQuery(PageQuery):
    pass


class MonitorPage(BaseModel):
    items: list[Monitor] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")
