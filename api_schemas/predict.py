"""Predicting with a stored model."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from api_schemas.base import Double, Label, Number, NumberRow, Warnings, optional
from api_schemas.dataset_columns import DatasetRef, in_place_of
from api_schemas.tables import FeatureRows

# The workflow checks the range, so that its refusal can name `y_score_threshold` at each edge.
_Probability = Annotated[
    float, Field(json_schema_extra={"format": "double", "minimum": 0, "maximum": 1})
]


class PredictRequest(FeatureRows):
    """Named columns match the model's in any order; unnamed ones by position."""

    model_config = ConfigDict(
        json_schema_extra={
            "description": "The example needs the model that the example of `POST /models` makes.",
            "examples": [{"model": "fraud", "records": [{"amount": 260, "channel": "web"}]}],
        }
    )

    model: str = Field(description="An id, `name` (its newest version), `name:3` or `name@alias`.")
    dataset: DatasetRef | None = in_place_of("the features, by name")
    threshold: _Probability | None = optional(
        "For two classes: predict the positive one when its probability is at least this. "
        "Default: the model's tuned threshold, or else the most probable class."
    )
    y_score_threshold: Double | None = optional(
        "In place of `threshold`: predict the positive class when `y_score`, its log-odds, is at "
        "least this. It takes the cut that `/metrics/thresholds` finds on `y_score`."
    )
    explain: bool | None = optional("Add each feature's share of the log-odds. Default: false.")


class Explanation(BaseModel):
    """`base` and `contributions` sum to the log-odds of `label` against `against`."""

    label: Label = Field(description="The positive class of two; otherwise the most probable.")
    against: Label = Field(description="The other class of two; otherwise the next most probable.")
    base: Double = Field(description="What no feature accounts for: mainly the prior.")
    contributions: dict[str, Double] = Field(description="What each feature adds, by name.")


class PredictResponse(BaseModel):
    model_id: str = Field(description="The version that answered.")
    labels: list[Label] = Field(description="The classes, in the order of `probabilities`.")
    positive_label: Label = Field(description="The positive class, or null.")
    threshold: Double | None = Field(description="The probability cut asked for, or null.")
    y_score_threshold: Double | None = optional(
        "The cut on `y_score` that decided `predictions`: the request's, or else the model's "
        "tuned one."
    )
    predictions: list[Label] = Field(description="Each row's class.")
    probabilities: list[NumberRow] = Field(description="Rows x classes.")
    y_score: list[Number] | None = optional(
        "For two classes, the log-odds of the positive one. Rank by this: probabilities round "
        "to 0 and 1."
    )
    explanations: list[Explanation] | None = optional("With `explain`, one a row.")
    warnings: Warnings
