"""What changed between two sets of predictions, and how many of them rank."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from scorefold_schemas.base import Count, Double, Label, optional
from scorefold_schemas.weak_slices import SliceCondition

ChangedRows = Annotated[Count, Field(ge=0, le=10_000)]


def changed_rows_option() -> Any:
    return optional("List this many broken rows in `changes`, and as many fixed. Default: 10.")


class RowOutput(BaseModel):
    """What one candidate said of a row."""

    y_pred: Label = Field(description="Its prediction; null for no answer.")
    y_score: Double | None = optional(
        "For two classes, its probability of the positive (or second) one, or else its score. For "
        "more, its probability of the true class."
    )


class ChangedRow(BaseModel):
    id: Label = Field(description="From `ids`, or null.")
    row: Count | None = optional("Without `ids`, its index in the request or the table, from 0.")
    change: str = Field(description="`broken` or `fixed`.")
    y_true: Label = Field(description="The truth.")
    against: RowOutput = Field(description="The output that the candidate is held to.")
    candidate: RowOutput = Field(description="The candidate's output.")


class Changes(BaseModel):
    """Rows are counted whatever their weights. No answer is wrong, unless it is skipped."""

    candidate: str = Field(description="The name of the one that changed.")
    against: str = Field(description="The name of the one that it is held to.")
    n: Count = Field(description="The rows compared.")
    broken: Count = Field(description="The rows that went from right to wrong.")
    fixed: Count = Field(description="The rows that went from wrong to right.")
    rows: list[ChangedRow] = Field(
        description="Broken rows, and then fixed ones: of each, the most confidently wrong first."
    )


class ChangedSlice(BaseModel):
    """It changed, and by more than the other rows. Its figures are of the confirming rows alone."""

    conditions: list[SliceCondition] = Field(description="One or two, which its rows all meet.")
    description: str = Field(description="The conditions, for a reader.")
    change: str = Field(description="`worse` or `better`: how the candidate does there.")
    metric: str = Field(description="The score that was searched.")
    n: Count = Field(description="The confirming rows that meet the conditions.")
    against_score: Double = Field(description="The score there of what the candidate is held to.")
    candidate_score: Double = Field(description="The candidate's score there.")
    difference: Double = Field(description="The second of those minus the first.")
    low: Double | None = Field(description="The difference's lower bound, not adjusted.")
    high: Double | None = Field(description="The difference's upper bound, not adjusted.")
    rest: Double = Field(description="The difference on the other confirming rows.")
    p_adjusted: Double = Field(description="Two-sided, by Holm's method over the slices tested.")


class Ranked(BaseModel):
    name: str = Field(description="The candidate.")
    score: Double | None = Field(description="Its score; null if that is undefined.")
    low: Double | None = Field(description="The score's lower bound, not adjusted.")
    high: Double | None = Field(description="The score's upper bound, not adjusted.")
    rank: Count | None = Field(description="From 1, by score. Equal scores share a rank.")
    tied_with_best: bool = Field(
        description="True for the best, and for each that a paired test does not show to be worse."
    )
    p_adjusted: Double | None = Field(
        description="Of that test, allowing for the best having been picked from many."
    )
