"""Predicting with a stored model."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.base import (
    Double,
    Label,
    Names,
    Number,
    NumberRow,
    Request,
    Warnings,
    optional,
)
from scorefold_schemas.dataset_columns import DatasetRef, WholeDataset, in_place_of
from scorefold_schemas.files import Dataset
from scorefold_schemas.tables import FeatureRows

# The workflow checks the range, so that its refusal can name `y_score_threshold` at each edge.
_Probability = Annotated[
    float, Field(json_schema_extra={"format": "double", "minimum": 0, "maximum": 1})
]


class ModelAndCut(Request):
    model: str = Field(description="An id, `name` (its newest version), `name:3` or `name@alias`.")
    threshold: _Probability | None = optional(
        "For two classes: predict the positive one when its probability is at least this. "
        "Default: the model's tuned threshold, or else the most probable class."
    )
    y_score_threshold: Double | None = optional(
        "In place of `threshold`: predict the positive class when `y_score`, its log-odds, is at "
        "least this. It takes the cut that `/metrics/thresholds` finds on `y_score`."
    )


class PredictRequest(ModelAndCut, FeatureRows):
    """Named columns match the model's in any order; unnamed ones by position."""

    model_config = ConfigDict(
        json_schema_extra={
            "description": "The example needs the model that the example of `POST /models` makes.",
            "examples": [{"model": "fraud", "records": [{"amount": 260, "channel": "web"}]}],
        }
    )

    dataset: DatasetRef | None = in_place_of("the features, by name")
    explain: bool | None = optional("Add each feature's share of the log-odds. Default: false.")


class Explanation(BaseModel):
    """`base` and `contributions` sum to the log-odds of `label` against `against`."""

    label: Label = Field(description="The positive class of two; otherwise the most probable.")
    against: Label = Field(description="The other class of two; otherwise the next most probable.")
    base: Double = Field(description="What no feature accounts for: mainly the prior.")
    contributions: dict[str, Double] = Field(
        description="What each feature adds, by name; then each of a `ga2m`'s `pairs`, by its name."
    )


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


class BatchPredictRequest(ModelAndCut):
    """The version that `model` means when the job is accepted is the one that runs."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"model": "fraud", "dataset": {"id": "0" * 32}, "keep": ["order_id"]}]
        }
    )

    dataset: WholeDataset = Field(description="The rows to predict. Features are found by name.")
    keep: Names | None = optional("Its columns to copy, such as an id or the truth. Default: none.")


class PredictedDataset(Dataset):
    """A new dataset, with a row for each that was predicted, in order.

    Its columns are those kept, `y_pred`, `y_score` for two classes, and `p_CLASS` for each class.
    """

    model_id: str = Field(description="The version that answered.")
    labels: list[Label] = Field(description="The classes, in the order of their columns.")
    positive_label: Label = Field(description="The class whose log-odds `y_score` is, or null.")
    threshold: Double | None = Field(description="The probability cut asked for, or null.")
    y_score_threshold: Double | None = optional(
        "The cut on `y_score` that decided `y_pred`: the request's, or else the model's tuned one."
    )
