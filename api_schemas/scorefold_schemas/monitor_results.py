"""What a monitor tells: its windows and its alerts."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from scorefold_schemas.base import Count, Double, Label, Request, Scores, Warnings, optional
from scorefold_schemas.monitors import TIME_FORM, Time
from scorefold_schemas.paging import PageQuery
from scorefold_schemas.uncertainty import Interval


class PeriodQuery(Request):
    # A query's values are all text.
    model_config = ConfigDict(strict=False)

    start: Time | None = optional(f"Leaves out what had ended by then. In {TIME_FORM}.")
    end: Time | None = optional("Leaves out windows that start then or later.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.start is not None and self.end is not None and self.end <= self.start:
            raise ValueError("`end` must be after `start`")
        return self


class WindowQuery(PageQuery, PeriodQuery):
    slice: str | None = optional("Lists only this slicing's values. Default: every slicing's.")
    limit: Annotated[Count, Field(ge=1, le=1000)] | None = optional(
        "The most to list; a page that takes long is cut short. Default: 100."
    )

    @property
    def size(self) -> int:
        return self.limit or 100


class ScoreEstimate(BaseModel):
    value: Double | None = Field(description="The median of what the score may turn out to be.")
    low: Double | None = Field(description="The lower end of its 95% interval, if one holds.")
    high: Double | None = Field(description="The upper end.")


class ColumnDrift(BaseModel):
    column: str = Field(description="A feature, a slicing, `y_pred` or `y_score`.")
    kind: str = Field(description="What is compared: `numbers`, `categories` or `missing`.")
    distance: Double = Field(description="The largest gap in share of rows from the reference.")
    margin: Double = Field(description="How much of a distance chance explains.")
    usual: Double | None = Field(
        default=None, description="The largest distance of the reference's own windows, if known."
    )
    drifted: bool = Field(description="The distance is over `usual`, and over the margin plus 0.1.")


class WindowSlice(BaseModel):
    name: str = Field(description="The slicing.")
    value: Label = Field(description="The value that its rows share.")
    n: Count = Field(description="Its predictions.")
    n_labelled: Count = Field(description="Those of them that have a truth.")
    too_small: bool = Field(description="Too few labelled rows to judge it by alone.")
    scores: Scores = Field(description="Of its labelled rows, and null as a window's are.")
    intervals: dict[str, Interval] = Field(description="At 95%, one for each score.")
    warnings: Warnings


class Window(BaseModel):
    start: datetime = Field(description="Its first moment, in the monitor's time zone.")
    end: datetime = Field(description="The moment after its last.")
    n: Count = Field(description="Its predictions.")
    n_labelled: Count = Field(description="Those of them that have a truth.")
    judged: bool = Field(
        description="It counts towards alerts: it has ended, has all its truth or has waited for "
        "it, and its labelled rows are a fair sample."
    )
    scores: Scores = Field(
        description="As `/metrics` on its labelled rows. A score is null if it has none, or if "
        "uneven truth would bias it."
    )
    intervals: dict[str, Interval] = Field(description="At 95%, one for each score.")
    estimate: dict[str, ScoreEstimate] | None = Field(
        description="By score, what it will be once all rows are labelled. Null if they are, or "
        "without a reference."
    )
    drift: list[ColumnDrift] = Field(description="Drifted first. Empty without a reference.")
    slices: list[WindowSlice] = Field(description="By slicing, then by value.")
    warnings: Warnings


class WindowPage(BaseModel):
    items: list[Window] = Field(description="Oldest first. A window without rows is left out.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")


class Episode(BaseModel):
    start: datetime = Field(description="The start of the window that opened the alert.")
    end: datetime | None = Field(description="The end of the one that closed it; null if open.")
    ended: str | None = Field(
        description="How: `recovered`, `no_rows` if its slice stopped sending while it failed, or "
        "`replaced` if another model version took over. Null if open."
    )
    value: Label = optional("With `slice`, the value at fault.")


class AlertState(BaseModel):
    metric: str = Field(description="The score.")
    slice: str | None = Field(description="As asked. The other fields are then the worst value's.")
    min: Double | None = Field(description="The least value allowed, as asked or as derived.")
    max: Double | None = Field(description="The greatest value allowed.")
    bound: Double | None = Field(description="`min` or `max`: of two, the one more in doubt.")
    status: str = Field(
        description="`passed`; `failed` while it is open; or `inconclusive` if the last window "
        "due could not be judged or is wholly past a stated bound, or if a failed slice stopped."
    )
    reason: str | None = Field(description="Why it is inconclusive.")
    evidence: Double = Field(description="From 0 to 1. The alert opens at 1, and closes at 0.")
    episodes: list[Episode] = Field(description="When it was open, oldest first, for all values.")
    not_passed: list[Label] | None = optional("With `slice`, `failed` and then `inconclusive`.")
    failed: list[Label] | None = optional("With `slice`, the values in alert, worst first.")
    inconclusive: list[Label] | None = optional(
        "With `slice`, the values that cannot be judged yet, as when they wait for truth."
    )


class Alerts(BaseModel):
    passed: bool = Field(description="True only if every alert passed.")
    unmatched_truth: Count = Field(description="Truths that wait for a prediction with their id.")
    alerts: list[AlertState] = Field(description="In the order of the definition.")
    warnings: Warnings
