"""Choosing a decision threshold."""

from typing import Annotated

from pydantic import ConfigDict, Field

from scorefold_schemas.assessment import ConfidenceOptions, Constraint, SampledRows
from scorefold_schemas.base import (
    Count,
    Double,
    Label,
    Number,
    Scores,
    Warnings,
    Weighted,
    optional,
)
from scorefold_schemas.costs import Costs
from scorefold_schemas.dataset_columns import ThresholdColumns, in_place_of
from scorefold_schemas.metrics import Beta, NamedClasses, Rescaled
from scorefold_schemas.uncertainty import Interval


class ThresholdRequest(Rescaled, SampledRows, NamedClasses):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "y_true": [1, 0, 1, 0, 0, 1],
                    "y_score": [0.9, 0.2, 0.4, 0.6, 0.1, 0.8],
                    "objective": "recall",
                    "constraints": [{"metric": "precision", "min": 0.7}],
                }
            ]
        }
    )

    y_true: list[Label] | None = optional("True labels, of two classes.")
    y_score: list[Number] | None = optional("One number a row; higher means the positive class.")
    dataset: ThresholdColumns | None = in_place_of("the rows")
    objective: str | None = optional(
        "The label score to make best, or an operating point such as `recall@fpr=0.01`. "
        "Default, without `costs`: `f1`."
    )
    costs: Costs | None = optional("Minimise the cost of the decisions instead.")
    constraints: Annotated[list[Constraint], Field(fail_fast=True, max_length=10)] | None = (
        optional("Bounds that the threshold must keep, on label scores or `selection_rate`.")
    )
    beta: Beta | None = optional("Adds the `fbeta` scores.")


class ThresholdResponse(Weighted):
    n: Count = Field(description="The number of rows scored.")
    labels: list[Label] = Field(description="The classes, in the order of the matrix.")
    positive_label: Label = Field(description="The positive class.")
    objective: str | None = optional("The score made best, unless `costs` were given.")
    confidence: ConfidenceOptions | None = optional("The options used, defaults filled in.")
    feasible: bool = Field(description="Whether any threshold keeps the constraints.")
    threshold: Double | None = Field(
        description="Rows with at least this score are positive. Of equally good thresholds, the "
        "highest. Null, like what follows, if none is feasible."
    )
    confusion_matrix: list[list[Number]] | None = Field(description="At the threshold.")
    scores: Scores | None = Field(
        description="At the threshold, on the rows that chose it: they flatter it."
    )
    intervals: dict[str, Interval] | None = optional("With `confidence`, one for each score.")
    cross_fitted_scores: Scores | None = Field(
        description="What to expect on fresh rows: each fold is cut where the other folds chose."
    )
    cost: Double | None = optional(
        "With `costs`, the mean cost a row; if `weighted`, the cost per unit of weight."
    )
    cross_fitted_cost: Double | None = optional("The same, cross-fitted.")
    warnings: Warnings
