"""Finding the slices where a model is weak."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.base import (
    Cell,
    Count,
    Double,
    Label,
    LabelList,
    Missing,
    Names,
    NumberList,
    Request,
    Seed,
    Warnings,
    Weighted,
    missing_option,
    optional,
)
from scorefold_schemas.dataset_columns import (
    OutputColumns,
    TruthColumns,
    in_place_of,
)
from scorefold_schemas.metrics import AnswerOptions, ClassOptions, ModelOutputs
from scorefold_schemas.tables import GROUPS, FeatureRows

_Level = Annotated[Double, Field(ge=0.5, le=0.9999)]
_EXAMPLE: dict[str, Any] = {
    "y_true": [1, 0] * 40,
    "y_pred": [1, 0] * 24 + [0, 1] * 15 + [1, 0],
    "feature_names": ["channel"],
    "X": [["shop"]] * 48 + [["web"]] * 32,
}


class WeakSliceColumns(TruthColumns, OutputColumns):
    features: Names | None = optional(
        "Default: every column not named here, but those that look like ids, truth or outputs."
    )
    ignore: Names | None = optional("Columns that are no features.")


class SearchConfidence(Request):
    level: _Level | None = optional(
        "Of the intervals, and the least chance that no slice is reported falsely. Default: 0.95."
    )
    seed: Seed | None = optional("Decides which rows find and which confirm. Default: 0.")


class WeakSlicesRequest(FeatureRows, AnswerOptions, ClassOptions, ModelOutputs):
    """`y_true` with `y_pred`, `y_score` or `y_proba`, and the features of the same rows."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    y_true: LabelList | None = optional("True labels: strings, integers or booleans.")
    dataset: WeakSliceColumns | None = in_place_of("the rows and their features")
    categorical: Names | None = optional(
        "Features to treat as categories. Columns of strings or booleans always are."
    )
    metric: str | None = optional(
        "A score of predicted labels, `log_loss`, `brier_score` or `coverage`. Default: `accuracy`."
    )
    sample_weight: NumberList | None = optional(
        "Each row's importance, 0 or more. A row of weight 0 is the same as no row."
    )
    groups: LabelList | None = optional(GROUPS)
    confidence: SearchConfidence | None = optional("The level of the tests, and the seed.")
    missing: Missing | None = missing_option()


class SliceCondition(BaseModel):
    """Has `equal_to`, `missing`, or one or both ends of a range, which no missing value is in."""

    feature: str = Field(description="The feature's name.")
    equal_to: Cell = optional("The category, or the one number, that the rows have.")
    min: Double | None = optional("The rows' values are at least this.")
    below: Double | None = optional("The rows' values are less than this.")
    missing: bool | None = optional("Whether the rows lack a value, or else all have one.")


class WeakSlice(BaseModel):
    """Its figures come from the confirming rows alone."""

    conditions: list[SliceCondition] = Field(description="One or two, which its rows all meet.")
    description: str = Field(description="The conditions, for a reader.")
    n: Count = Field(description="The confirming rows that meet the conditions.")
    score: Double = Field(description="The score on those rows.")
    rest: Double = Field(description="The score on the other confirming rows.")
    low: Double | None = Field(description="The lower bound of `score`, not adjusted.")
    high: Double | None = Field(description="The upper bound of `score`, not adjusted.")
    harm: Double = Field(
        description="About how much the whole score would gain if the slice scored like the rest."
    )
    p_adjusted: Double = Field(description="Two-sided, by Holm's method over the slices tested.")


class WeakSlicesResponse(Weighted):
    n: Count = Field(description="The number of rows that `metric` covers.")
    n_confirming: Count = Field(description="Those that took no part in finding the slices.")
    labels: list[Label] = Field(description="The classes.")
    positive_label: Label = Field(description="The positive class, or null.")
    threshold: Double | None = Field(description="Where scores were cut into labels, or null.")
    metric: str = Field(description="The score that was searched.")
    score: Double | None = Field(description="Its value on all rows, as `/metrics` gives it.")
    confidence: SearchConfidence = Field(description="The options used, defaults filled in.")
    features: list[str] = Field(description="The features that were searched.")
    n_tested: Count = Field(description="The slices that were put to the confirming rows.")
    slices: list[WeakSlice] = Field(description="Those confirmed, most harmful first.")
    warnings: Warnings
