"""The errors themselves: rows, confusions, and predictions that are no answer."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from scorefold_schemas.base import Count, Double, Label, Number, optional

Listed = Annotated[Count, Field(ge=1, le=10_000)]


def worst_rows_option() -> Any:
    return optional("List this many of the most confidently wrong rows.")


def top_confusions_option() -> Any:
    return optional("List this many of the commonest pairs of a class and a wrong prediction.")


def matrices_option() -> Any:
    return optional("`false` leaves out every `confusion_matrix`. Default: true.")


def ordinal_option() -> Any:
    return optional(
        "The classes are ordered: as in `labels`, or else as integers, where a gap counts as "
        "steps. Adds the weighted kappas, `mean_step_error` and `within_one_accuracy`."
    )


class WorstRow(BaseModel):
    row: Count = Field(description="Its index in the request or the table, from 0.")
    id: Label = Field(description="From `ids`, or null.")
    y_true: Label = Field(description="The truth.")
    y_pred: Label = Field(description="The prediction.")
    loss: Double = Field(
        description="The log loss; without probabilities, how far the score is past the "
        "threshold; with labels alone, 1, or the steps between ordered classes. For regression, "
        "the absolute error."
    )


class Confused(BaseModel):
    y_true: Label = Field(description="The true class.")
    y_pred: Label = Field(description="What it was taken for; null for no answer.")
    count: Number = Field(description="Those rows, or their weight.")
    share: Double = Field(description="Their share of all mistakes.")


class NonAnswer(BaseModel):
    value: Label = Field(description="The prediction, cut at 200 characters.")
    count: Count = Field(description="The rows that have it.")
