"""Comparing sets of predictions for the same rows."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.assessment import ConfidenceOptions, SlicedRows
from scorefold_schemas.base import Double, Label, Names, Request, Warnings, Weighted, optional
from scorefold_schemas.dataset_columns import CompareColumns, in_place_of, stored_model
from scorefold_schemas.metrics import (
    AnswerOptions,
    ClassOptions,
    DetailOptions,
    MetricsResponse,
    ModelOutputs,
    TopK,
)
from scorefold_schemas.tables import FeatureRows
from scorefold_schemas.uncertainty import Comparison


class Candidate(ModelOutputs):
    name: str = Field(min_length=1, max_length=100, description="What the answer calls it.")
    model: str | None = stored_model()


class PairedGate(Request):
    """Passes if the paired interval shows `candidate` no worse than `against` by over `margin`."""

    metric: str = Field(description="A score's name. It need not be among `metrics`.")
    candidate: str = Field(description="The challenger's name.")
    against: str = Field(description="The champion's name.")
    margin: Annotated[Double, Field(ge=0)] | None = optional(
        "How much worse it may be, in the score's units, whichever way is better. Default: 0."
    )


class CompareRequest(FeatureRows, DetailOptions, AnswerOptions, SlicedRows, ClassOptions):
    """`X` or `records` are for the candidates that are a stored `model`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "y_true": [1, 0, 1, 0, 0, 1],
                    "candidates": [
                        {"name": "new", "y_score": [0.9, 0.2, 0.4, 0.6, 0.1, 0.8]},
                        {"name": "old", "y_score": [0.6, 0.5, 0.2, 0.7, 0.3, 0.8]},
                    ],
                    "metrics": ["roc_auc", "f1"],
                }
            ]
        }
    )

    y_true: list[Label] | None = optional("True labels: strings, integers or booleans.")
    candidates: (
        Annotated[list[Candidate], Field(min_length=2, max_length=10, fail_fast=True)] | None
    ) = optional("Each one's predictions, or a stored model.")
    dataset: CompareColumns | None = in_place_of("the rows and the candidates")
    metrics: Annotated[Names, Field(min_length=1, max_length=50)] | None = optional(
        "The scores to compare; the first decides `winner`. Default: `roc_auc` or `roc_auc_ovr` "
        "if every candidate has scores, otherwise `accuracy`."
    )
    top_k: TopK | None = optional("With `y_proba`, adds `top_k_accuracy`.")
    gates: (
        Annotated[list[PairedGate], Field(fail_fast=True, min_length=1, max_length=100)] | None
    ) = optional("What a candidate must show against another for `passed` to be true.")


class CandidateScores(MetricsResponse):
    name: str = Field(description="The candidate.")
    model_id: str | None = optional("For a stored model, the version that was run.")


class PairedGateResult(BaseModel):
    metric: str = Field(description="The score.")
    candidate: str = Field(description="As asked.")
    against: str = Field(description="As asked.")
    margin: Double = Field(description="As asked, or 0.")
    difference: Double | None = Field(description="The candidate's score minus the other's.")
    low: Double | None = Field(description="The difference's lower bound.")
    high: Double | None = Field(description="The difference's upper bound.")
    test: str | None = Field(description="What gave the interval; null if there is none.")
    status: str = Field(
        description="`passed` if the whole interval is within the margin or better; `failed` if "
        "all of it is worse than that; otherwise `inconclusive`."
    )


class CompareResponse(Weighted):
    candidates: list[CandidateScores] = Field(description="A `/metrics` answer each, in order.")
    metrics: list[str] = Field(description="The scores compared.")
    confidence: ConfidenceOptions = Field(description="The options used, defaults filled in.")
    comparisons: list[Comparison] = Field(description="Every pair on every score.")
    winner: str | None = Field(
        description="The name that beats all others on the first score with `p_adjusted` below "
        "1 - `level`, or null."
    )
    gates: list[PairedGateResult] | None = optional("In request order.")
    passed: bool | None = optional("With `gates`: true only if every one passed.")
    warnings: Warnings
