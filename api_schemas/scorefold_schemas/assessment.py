"""Intervals, slices and gates, which every kind of scoring request can ask for."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, WithJsonSchema, model_validator

from scorefold_schemas.base import (
    Count,
    Double,
    Label,
    LabelList,
    Missing,
    Names,
    Number,
    NumberList,
    Request,
    Scores,
    Seed,
    Warnings,
    Weighted,
    missing_option,
    optional,
)
from scorefold_schemas.uncertainty import Interval

# Checked in scorefold.tables, like other long columns.
SliceColumns = Annotated[
    dict[Any, Any],
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "array", "items": {}}}),
]
Crossings = Annotated[list[Names], Field(fail_fast=True, max_length=100)]


def cross_slices_option() -> Any:
    return optional('Slicings to cross. `[["region", "tier"]]` adds one named `region x tier`.')


class ConfidenceOptions(Request):
    level: Annotated[Double, Field(ge=0.5, le=0.9999)] | None = optional("Default: 0.95.")
    resamples: Annotated[Count, Field(ge=100)] | None = optional("For bootstraps. Default: 1000.")
    seed: Seed | None = optional("Default: 0.")


class Constraint(Request):
    metric: str = Field(description="A score's name.")
    min: Double | None = optional("The least value allowed.")
    max: Double | None = optional("The greatest value allowed.")
    on_interval: bool | None = optional(
        "Hold the score's whole interval to the bounds, not just its value. Default: false."
    )

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so no value could pass")
        return self


class Gate(Constraint):
    slice: str | None = optional("The name of a slicing; every one of its values must pass.")
    label: Label = optional("The class whose score is meant, such as its `recall` or `roc_auc`.")
    skip_small: bool | None = optional("Leave out slices that are `too_small`. Default: false.")
    only_if_significant: bool | None = optional(
        "Fail only where a test, adjusted for the number of slices, shows that a bound is broken. "
        "Its level is that of `confidence`. Default: false."
    )


class SampledRows(Request):
    sample_weight: NumberList | None = optional(
        "Each row's importance, 0 or more. A row of weight 0 is the same as no row."
    )
    groups: LabelList | None = optional(
        "A string or integer a row, marking rows that are not independent, such as one "
        "patient's. Intervals and tests then resample whole groups."
    )
    confidence: ConfidenceOptions | None = optional("Ask for intervals; `{}` takes the defaults.")
    missing: Missing | None = missing_option()


class StratifiedRows(Request):
    strata: LabelList | None = optional(
        "Each row's stratum, as from `/labels/plan`. `sample_weight` is then the rows that it "
        "stands for, and the answer has intervals for the rows that the sample was drawn from."
    )


class SlicedRows(SampledRows):
    slices: SliceColumns | None = optional(
        "Columns to break the scores down by: a string, integer, boolean or null a row."
    )
    cross_slices: Crossings | None = cross_slices_option()


class AssessedRows(SlicedRows):
    gates: Annotated[list[Gate], Field(fail_fast=True, min_length=1, max_length=100)] | None = (
        optional("Bounds that scores must keep for `passed` to be true.")
    )


class SliceScores(BaseModel):
    name: str = Field(description="The slicing.")
    value: Label = Field(description="The value that its rows share; a list if crossed.")
    n: Count = Field(description="Its rows.")
    too_small: bool = Field(description="Too few rows to judge by. `slice_gaps` leaves it out.")
    confusion_matrix: list[list[Number]] | None = Field(
        description="Over all classes. Null without predicted labels, and for other tasks."
    )
    scores: Scores = Field(description="As if its rows had been sent alone.")
    intervals: dict[str, Interval] | None = optional("With `confidence`.")
    warnings: Warnings


class SliceGap(BaseModel):
    name: str = Field(description="The slicing.")
    metric: str = Field(description="The score.")
    gap: Double = Field(description="Between the best slice and the worst. It is no test.")
    best: Label = Field(description="The best slice's value.")
    worst: Label = Field(description="The worst slice's value.")


def rows_needed_field() -> Any:
    return optional(
        "If `inconclusive`: about how many rows in all would settle it half of the time, if the "
        "truth is as it looks. Absent if the score is undefined, or lies on the bound."
    )


class GateResult(BaseModel):
    metric: str = Field(description="The score.")
    min: Double | None = optional("As asked.")
    max: Double | None = optional("As asked.")
    on_interval: bool | None = optional("As asked.")
    slice: str | None = optional("As asked.")
    label: Label = optional("As asked.")
    skip_small: bool | None = optional("As asked.")
    only_if_significant: bool | None = optional("As asked.")
    value: Double | None = Field(description="The score; with `slice`, that of the worst one.")
    interval: Interval | None = optional("With `on_interval`, the interval of `value`.")
    p_adjusted: Double | None = optional("With `only_if_significant`, that of `value`, by Holm.")
    status: str = Field(
        description="`passed`; `failed`; or `inconclusive` if the score is undefined, or holds "
        "while its interval does not."
    )
    rows_needed: Count | None = rows_needed_field()
    not_passed: list[Label] | None = optional("With `slice`, the values at fault, worst first.")
    skipped: list[Label] | None = optional(
        "The values that were too small, or could not be tested."
    )


class Assessment(Weighted):
    """What a request's `confidence`, `slices` and `gates` add to its answer."""

    confidence: ConfidenceOptions | None = optional("The options used, defaults filled in.")
    intervals: dict[str, Interval] | None = optional("With `confidence`, one for each score.")
    slices: list[SliceScores] | None = optional("By slicing, then by value.")
    slice_gaps: list[SliceGap] | None = optional(
        "For each slicing and score, over the slices that are large enough and define it."
    )
    gates: list[GateResult] | None = optional("In request order.")
    passed: bool | None = optional("With `gates`: true only if every one passed.")
    warnings: Warnings
