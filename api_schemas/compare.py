"""Comparing sets of predictions for the same rows."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from api_schemas.assessment import ConfidenceOptions, SampledRows
from api_schemas.base import Label, Names, Warnings, optional
from api_schemas.dataset_columns import CompareColumns, in_place_of
from api_schemas.metrics import (
    AnswerOptions,
    ClassOptions,
    DetailOptions,
    MetricsResponse,
    ModelOutputs,
    TopK,
)
from api_schemas.uncertainty import Comparison


class Candidate(ModelOutputs):
    name: str = Field(min_length=1, max_length=100, description="What the answer calls it.")


class CompareRequest(DetailOptions, AnswerOptions, SampledRows, ClassOptions):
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
    ) = optional("Each one's predictions.")
    dataset: CompareColumns | None = in_place_of("the rows and the candidates")
    metrics: Annotated[Names, Field(min_length=1, max_length=50)] | None = optional(
        "The scores to compare; the first decides `winner`. Default: `roc_auc` or `roc_auc_ovr` "
        "if every candidate has scores, otherwise `accuracy`."
    )
    top_k: TopK | None = optional("With `y_proba`, adds `top_k_accuracy`.")


class CandidateScores(MetricsResponse):
    name: str = Field(description="The candidate.")


class CompareResponse(BaseModel):
    candidates: list[CandidateScores] = Field(description="A `/metrics` answer each, in order.")
    metrics: list[str] = Field(description="The scores compared.")
    confidence: ConfidenceOptions = Field(description="The options used, defaults filled in.")
    comparisons: list[Comparison] = Field(description="Every pair on every score.")
    winner: str | None = Field(
        description="The name that beats all others on the first score with `p_adjusted` below "
        "1 - `level`, or null."
    )
    warnings: Warnings
