"""Choosing the rows to label, and how many."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.assessment import ConfidenceOptions, SampledRows, StratifiedRows
from scorefold_schemas.base import Count, Double, Label, LabelList, Seed, Warnings, optional
from scorefold_schemas.dataset_columns import (
    DatasetRef,
    OutputColumns,
    StratifiedColumns,
    in_place_of,
)
from scorefold_schemas.doubts import Doubted
from scorefold_schemas.metrics import AnswerOptions, ClassOptions, ModelOutputs, TopK
from scorefold_schemas.uncertainty import Interval


class PlanColumns(DatasetRef, OutputColumns):
    ids: str | None = optional("Stands for `ids`.")
    judge: str | None = optional("Stands for `judge`.")


class PlanRequest(Doubted, ModelOutputs):
    """`y_pred`, `y_score` or `y_proba` of rows that have no labels yet."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"y_score": [0.9, 0.2, 0.4, 0.6, 0.1, 0.8, 0.3, 0.05], "n": 5}]
        }
    )

    n: Annotated[Count, Field(ge=1)] = Field(description="How many rows will be labelled.")
    ids: LabelList | None = optional("What the plan calls each row. No two may be alike.")
    judge: LabelList | None = optional(
        "A cheap second opinion on each row's class, such as a language model's; null where it "
        "gave none. It only helps to choose the rows, and is never taken for the truth."
    )
    seed: Seed | None = optional("Default: 0.")
    labels: list[Label] | None = optional("The classes, in order. Default: those seen, sorted.")
    positive_label: Label = optional(
        "Of two classes, the one of interest. Default: 1 or true, or else the less predicted."
    )
    dataset: PlanColumns | None = in_place_of("the rows")


class PlanItem(BaseModel):
    row: Count = Field(description="Its place among the rows sent, from 0.")
    id: Label = Field(description="Its entry in `ids`, or null.")
    stratum: str = Field(
        description="For `strata`. The name also holds the sizes by which a lost row is noticed. "
        "Like the weight, it hints at the prediction, so keep it from whoever labels."
    )
    sample_weight: Double = Field(description="How many rows it stands for.")


class Stratum(BaseModel):
    name: str = Field(description="As in `items`.")
    rows: Count = Field(description="The rows that it has.")
    n: Count = Field(description="Those that were drawn.")


class PlanResponse(BaseModel):
    n: Count = Field(description="The rows to label.")
    rows: Count = Field(description="The rows that they were drawn from.")
    seed: Count = Field(description="As asked, or 0.")
    threshold: Double | None = Field(description="Where scores were cut into labels, or null.")
    positive_label: Label = Field(
        description="Of two classes in `y_pred`, the one of interest. Otherwise null."
    )
    items: list[PlanItem] = Field(description="The rows to label, shuffled.")
    strata: list[Stratum] = Field(description="The sets of rows that were each drawn from evenly.")
    warnings: Warnings


class PilotColumns(StratifiedColumns, OutputColumns):
    pass


class NeededRequest(AnswerOptions, StratifiedRows, SampledRows, ClassOptions, ModelOutputs):
    """A labelled pilot: `y_true` with `y_pred`, `y_score` or `y_proba`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "y_true": [1, 0, 1, 0, 0, 1],
                    "y_pred": [1, 0, 0, 1, 0, 1],
                    "metric": "f1",
                    "half_width": 0.05,
                }
            ]
        }
    )

    y_true: LabelList | None = optional("True labels: strings, integers or booleans.")
    metric: str = Field(description="The score that is to be known.")
    half_width: Annotated[Double, Field(gt=0)] = Field(
        description="Half the width that its interval may have, in the score's units."
    )
    top_k: TopK | None = optional("With `y_proba`, for `top_k_accuracy`.")
    dataset: PilotColumns | None = in_place_of("the rows")


class NeededResponse(BaseModel):
    rows_needed: Count | None = Field(
        description="About how many random labels give that width, counting the pilot's if they "
        "were random. Null if the pilot cannot tell, and a warning then says why."
    )
    planned_rows_needed: Count | None = optional(
        "With `strata`: about how many labels a plan like the pilot's takes."
    )
    metric: str = Field(description="As asked.")
    half_width: Double = Field(description="As asked.")
    n: Count = Field(description="The pilot's rows.")
    value: Double | None = Field(description="The pilot's score.")
    interval: Interval = Field(description="The pilot's interval.")
    confidence: ConfidenceOptions = Field(description="The options used, defaults filled in.")
    warnings: Warnings
