"""Recalibrating a model's scores or probabilities."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.assessment import ConfidenceOptions, SampledRows
from scorefold_schemas.base import (
    Count,
    Double,
    Label,
    LabelList,
    Names,
    NumberList,
    NumberRow,
    Scores,
    Warnings,
    Weighted,
    optional,
)
from scorefold_schemas.curves import CalibrationCurve
from scorefold_schemas.dataset_columns import (
    ProbabilityForm,
    TruthColumns,
    in_place_of,
    probability_form,
)
from scorefold_schemas.metrics import NamedClasses, Rescaled, ScoreNames
from scorefold_schemas.uncertainty import Interval


class CalibrationColumns(TruthColumns):
    y_score: str | None = optional("Stands for `y_score`.")
    y_proba: Names | None = optional("One column a class, or one of lists, as for `/metrics`.")


class CalibrationRequest(Rescaled, SampledRows, NamedClasses):
    """`y_true` with `y_score` or `y_proba`, of rows that the model was not trained on."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "y_true": [1, 0, 1, 0, 0, 1, 0, 1],
                    "y_score": [2.9, -1.2, 0.4, 0.6, -3.1, 1.8, -0.2, -0.5],
                    "method": "sigmoid",
                }
            ]
        }
    )

    y_true: LabelList | None = optional("True labels: strings, integers or booleans.")
    y_score: NumberList | None = optional(
        "For two classes, one number a row; higher means the positive class. If all lie within "
        "[0, 1], they are taken as probabilities."
    )
    y_proba: list[NumberRow] | None = optional(
        "Probabilities, rows x classes. Column j belongs to `labels[j]`."
    )
    y_proba_are: ProbabilityForm | None = probability_form()
    dataset: CalibrationColumns | None = in_place_of("the rows")
    method: Literal["sigmoid", "isotonic", "temperature"] | None = optional(
        "`sigmoid` shifts and stretches the log-odds. `isotonic` takes any rising shape, but needs "
        "thousands of rows. `temperature` only stretches, and keeps each row's likeliest class. "
        "Default: `sigmoid` for two classes, and `temperature` for more."
    )
    extra_scores: ScoreNames | None = optional(
        "More scores to give before and after, such as `calibration_slope` or `accuracy`."
    )


class ClassMap(BaseModel):
    """From one class's input to its probability."""

    label: Label = Field(description="The class.")
    slope: Double | None = optional(
        "For `sigmoid`: the probability is 1 / (1 + exp(-slope x - intercept)), where x is a "
        "score, or the log-odds of a probability."
    )
    intercept: Double | None = optional("For `sigmoid`.")
    x: list[Double] | None = optional("For `isotonic`: rising scores or probabilities.")
    y: list[Double] | None = optional(
        "The probability at each. It is linear between them, and level beyond them."
    )


class RecalibrationMap(BaseModel):
    """All that it takes to recalibrate new rows."""

    method: str = Field(description="`sigmoid`, `isotonic` or `temperature`.")
    input: str = Field(
        description="What it takes: `scores`, `probabilities` or `logits`. The score of two "
        "logits is the positive class's minus the other's, and more go through a softmax."
    )
    labels: list[Label] = Field(description="The classes, in the order of the columns.")
    positive_label: Label = Field(description="Of two classes, the one that is mapped; or null.")
    floor: Double | None = optional(
        "Before a logarithm is taken, a probability is raised to at least this, and so is its "
        "complement."
    )
    temperature: Double | None = optional(
        "For `temperature`: divide by it the scores, the logits or the logs of the probabilities. "
        "Then apply a softmax, or to one score a row a sigmoid."
    )
    classes: list[ClassMap] | None = optional(
        "Otherwise: the positive one of two classes, or each of more, whose probabilities are then "
        "divided by their sum."
    )


class Calibrated(BaseModel):
    """How good a set of probabilities is."""

    scores: Scores = Field(description="Scores by name. Those of probabilities need probabilities.")
    intervals: dict[str, Interval] | None = optional("With `confidence`, one for each score.")
    curve: CalibrationCurve | None = Field(
        description="Over bins of equal count: of the positive one of two classes, or of each "
        "row's likeliest class. Null for scores that are no probabilities."
    )


class CalibrationResponse(Weighted):
    n: Count = Field(description="The number of rows.")
    labels: list[Label] = Field(description="The classes.")
    positive_label: Label = Field(description="The positive class, or null.")
    method: str = Field(description="The method used.")
    folds: Count = Field(description="How many folds `after` was cross-fitted on.")
    confidence: ConfidenceOptions | None = optional("The options used, defaults filled in.")
    before: Calibrated = Field(description="The outputs as they were sent.")
    after: Calibrated = Field(
        description="What to expect on fresh rows: each fold is mapped as the other folds chose."
    )
    map: RecalibrationMap = Field(description="Fitted on all rows.")
    warnings: Warnings
