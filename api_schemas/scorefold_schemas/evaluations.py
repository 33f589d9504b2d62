"""Evaluations: the stored runs of a model's versions, their comparisons and their leaderboard."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from scorefold_schemas.assessment import ConfidenceOptions, Gate
from scorefold_schemas.base import (
    Count,
    Double,
    Label,
    LabelList,
    Request,
    Scores,
    Warnings,
    optional,
)
from scorefold_schemas.compare import CompareResponse, ComparisonOptions, PairedGate
from scorefold_schemas.metrics import MetricsRequest, MetricsResponse
from scorefold_schemas.paging import PageQuery
from scorefold_schemas.tags import Tags
from scorefold_schemas.uncertainty import Interval

PREVIOUS, BASELINE = "previous", "baseline"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}$"


def _as_text(given: Any) -> Any:
    return str(given) if type(given) is int else given


def _check_not_reserved(version: str) -> str:
    if version in (PREVIOUS, BASELINE):
        raise ValueError(f"`{version}` stands for another run. Choose another name")
    return version


# A version, `previous` or `baseline`. A whole number is taken as its digits.
RunRef = Annotated[str, Field(pattern=NAME_PATTERN), BeforeValidator(_as_text)]
Version = Annotated[RunRef, AfterValidator(_check_not_reserved)]
Margin = Annotated[Double, Field(ge=0)]


class RunGate(Gate):
    """With `min` or `max`, a bound on the run's own score. With `margin`, a paired gate."""

    margin: Margin | None = optional(
        "Passes if the paired interval shows the run no worse than `against` by over this, in the "
        "score's units."
    )

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.margin is None and self.min is None and self.max is None:
            raise ValueError("Give `min`, `max` or both; or else `margin`, for a paired gate")
        if self.margin is None:
            Gate.model_validate(self.model_dump())
        elif self.min is not None or self.max is not None:
            raise ValueError("`margin` cannot go with `min` or `max`. Make them two gates")
        elif unpaired := self.model_dump().keys() - PairedGate.model_fields.keys():
            raise ValueError(f"`{min(unpaired)}` has no effect in a paired gate. Leave it out")
        return self


class RunRequest(ComparisonOptions, MetricsRequest):
    """All that `/metrics` takes, and what to store it as."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"y_true": [1, 0, 1, 0, 0, 1], "y_score": [0.9, 0.2, 0.4, 0.6, 0.1, 0.8]},
                {
                    "y_true": [1, 0, 1, 0, 0, 1],
                    "y_score": [0.9, 0.3, 0.7, 0.4, 0.1, 0.6],
                    "against": "previous",
                },
            ]
        }
    )

    ids: LabelList | None = optional(
        "A distinct string or integer a row, by which runs are paired. Default: its position."
    )
    version: Version | None = optional("The run's name. Default: the next number.")
    tags: Tags | None = optional("Your own notes on the run, such as its commit.")
    against: RunRef | None = optional(
        "The run to compare it with: a version, `baseline`, or `previous`, which is the newest "
        "that failed no gate."
    )
    gates: Annotated[list[RunGate], Field(fail_fast=True, min_length=1, max_length=100)] | None = (
        optional("What the run must show for `passed` to be true.")  # type: ignore[assignment]
    )

    def comparison_options(self) -> dict[str, Any]:
        """The fields of a `CompareRequest` that it sets for its comparison alone."""
        options = self.model_dump(include=set(ComparisonOptions.model_fields), exclude_none=True)
        gates = [gate.model_dump() for gate in self.gates or () if gate.margin is not None]
        return options | ({"gates": gates} if gates else {})


class QueuedRun(RunRequest):
    """A job's request, which has no path to name its evaluation."""

    evaluation: str


class RunCompareRequest(ComparisonOptions):
    """Two stored runs. The options that are not here are those that `candidate` was sent with."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"candidate": "2", "against": "1"}]})

    candidate: RunRef = Field(description="A version, or `baseline`.")
    against: RunRef = Field(
        description="A version, `baseline`, or `previous`: the last before it that failed no gate."
    )
    gates: (
        Annotated[list[PairedGate], Field(fail_fast=True, min_length=1, max_length=100)] | None
    ) = optional("What `candidate` must show for `passed` to be true. They need not name the runs.")
    confidence: ConfidenceOptions | None = optional("Default: as `candidate` was sent.")


class RunComparison(CompareResponse):
    """The `/metrics/compare` answer on the rows that two runs share, in the order of their ids."""

    candidate: str = Field(description="The version that was judged.")
    against: str = Field(description="The version that it was held to.")
    shared_rows: Count = Field(description="The rows that both have, which are those compared.")
    only_in_candidate: Count = Field(description="The rows that `against` lacks.")
    only_in_against: Count = Field(description="The rows that `candidate` lacks.")


class RunHeader(BaseModel):
    evaluation: str = Field(description="The evaluation's name.")
    version: str = Field(description="The run's name within it.")
    created_at: datetime = Field(description="When it was stored, in UTC.")
    url: str = Field(description="Its page in the console.")
    tags: dict[str, str] = Field(description="As sent.")
    test_set: str | None = Field(
        description="A hash of its ids and truths. Null for a confusion matrix, which has no rows."
    )
    passed: bool | None = Field(description="Whether every gate passed; null without gates.")


class Run(RunHeader):
    result: MetricsResponse = Field(description="The `/metrics` answer, with the plain gates.")
    comparison: RunComparison | None = Field(
        description="With the paired gates. Null without `against`, or for a first run."
    )
    warnings: Warnings


class RunSummary(RunHeader):
    against: str | None = Field(description="The version that it was compared with, or null.")
    n: Count = Field(description="The number of rows scored.")
    positive_label: Label = Field(description="The positive class, or null.")
    scores: Scores = Field(description="Scores by name.")
    intervals: dict[str, Interval] = Field(
        description="At the run's `confidence`, or else at 95%. Empty where none can be found."
    )


class RunQuery(PageQuery):
    pass


class RunPage(BaseModel):
    items: list[RunSummary] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")


class Evaluation(BaseModel):
    name: str = Field(description="From the path of its first run.")
    created_at: datetime = Field(description="When its first run was stored, in UTC.")
    url: str = Field(description="Its page in the console.")
    runs: Count = Field(description="How many runs it has.")
    baseline: str | None = Field(description="The version that `baseline` stands for, or null.")
    latest: RunSummary | None = Field(description="Its newest run, or null if all were deleted.")


class EvaluationQuery(PageQuery):
    pass


class EvaluationPage(BaseModel):
    items: list[Evaluation] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")


class BaselineRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"version": "1"}]})

    version: Version = Field(description="The run that `baseline` is to stand for.")


class LeaderboardQuery(Request):
    # A query's values are all text.
    model_config = ConfigDict(strict=False)

    metric: Annotated[str, Field(max_length=100)] | None = optional(
        "The score to rank by. Default: as in `/metrics/compare`."
    )
    test_set: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")] | None = optional(
        "Rank the runs that have this `test_set`. Default: that of the newest run."
    )
    limit: Annotated[Count, Field(ge=1, le=1000)] | None = optional(
        "Rank only this many of the newest runs, and the baseline. Default: 100."
    )


class Standing(BaseModel):
    version: str = Field(description="The run.")
    score: Double | None = Field(description="Null if it is undefined.")
    low: Double | None = Field(description="The score's lower bound.")
    high: Double | None = Field(description="The score's upper bound.")
    rank: Count | None = Field(description="From 1. Equal scores share a rank.")
    tied_with_best: bool = Field(
        description="True for the best, and for each that a paired test does not show to be worse, "
        "allowing for the best having been picked from many."
    )


class Leaderboard(BaseModel):
    metric: str = Field(description="The score ranked by.")
    test_set: str | None = Field(description="That of all these runs; null if no run has rows.")
    items: list[Standing] = Field(description="Best first.")
    left_out: Count = Field(description="The evaluation's other runs. `warnings` says why.")
    warnings: Warnings
