"""Comparing sets of predictions for the same rows."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.assessment import (
    ConfidenceOptions,
    SlicedRows,
    StratifiedRows,
    rows_needed_field,
)
from scorefold_schemas.base import (
    Count,
    Double,
    Label,
    LabelList,
    Names,
    Request,
    Warnings,
    Weighted,
    optional,
)
from scorefold_schemas.changes import (
    ChangedRows,
    ChangedSlice,
    Changes,
    Ranked,
    changed_rows_option,
)
from scorefold_schemas.dataset_columns import (
    MOST_CANDIDATES,
    CompareColumns,
    in_place_of,
    stored_model,
)
from scorefold_schemas.metrics import (
    AnswerOptions,
    ClassOptions,
    DetailOptions,
    MetricsResponse,
    ModelOutputs,
    Rescaled,
    RiskOptions,
    TopK,
)
from scorefold_schemas.multilabel import separator_option
from scorefold_schemas.tables import FeatureRows
from scorefold_schemas.uncertainty import Comparison


class Candidate(ModelOutputs):
    name: str = Field(min_length=1, max_length=100, description="What the answer calls it.")
    model: str | None = stored_model()


class PairedGate(Request):
    """Passes if the paired interval shows `candidate` no worse than `against` by over `margin`."""

    metric: str = Field(description="A score's name. It need not be among `metrics`.")
    candidate: str | None = optional("The challenger's name. Default: every other one, in turn.")
    against: str | None = optional("The champion's name. Default: the request's `against`.")
    margin: Annotated[Double, Field(ge=0)] | None = optional(
        "How much worse it may be, in the score's units, whichever way is better. Default: 0."
    )
    slice: str | None = optional("The name of a slicing; every one of its values must pass.")
    label: Label = optional("The class whose score is meant, such as its `recall` or `roc_auc`.")
    skip_small: bool | None = optional("Leave out slices that are `too_small`. Default: false.")


class ComparisonOptions(Request):
    """What to compare, wherever the rows come from."""

    metrics: Annotated[Names, Field(min_length=1, max_length=50)] | None = optional(
        "The scores to compare; the first decides `winner` and `ranking`. Default: `roc_auc` or "
        "`roc_auc_ovr` if every candidate has scores, otherwise `accuracy`. With `strata`, `f1` or "
        "`f1_macro`. For sets of labels, `roc_auc_macro` or `f1_micro`."
    )
    changed_rows: ChangedRows | None = changed_rows_option()


class CompareRequest(
    RiskOptions,
    Rescaled,
    ComparisonOptions,
    FeatureRows,
    DetailOptions,
    AnswerOptions,
    StratifiedRows,
    SlicedRows,
    ClassOptions,
):
    """`X` or `records` are searched for `changed_slices`, and read by any stored `model`."""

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
        Annotated[list[Candidate], Field(min_length=2, max_length=MOST_CANDIDATES, fail_fast=True)]
        | None
    ) = optional("Each one's predictions, or a stored model.")
    dataset: CompareColumns | None = in_place_of("the rows and the candidates")
    against: str | None = optional(
        "The candidate that all others are held to, in `comparisons`, `changes` and `gates`."
    )
    ids: LabelList | None = optional(
        "A distinct integer or text a row, which `changes` calls it. The answer then does not "
        "depend on the order of the rows."
    )
    categorical: Names | None = optional(
        "Features to search as categories. Columns of strings or booleans always are."
    )
    multilabel: bool | None = optional(
        "Each row of `y_true` and `y_pred` is a list of labels, and `y_proba` has each label's own "
        "score. The scores are those of `/metrics/multilabel`. Default: false."
    )
    separator: str | None = separator_option()
    top_k: TopK | None = optional("With `y_proba`, adds `top_k_accuracy`.")
    gates: (
        Annotated[list[PairedGate], Field(fail_fast=True, min_length=1, max_length=100)] | None
    ) = optional("What a candidate must show against another for `passed` to be true.")


class CandidateScores(MetricsResponse):
    name: str = Field(description="The candidate.")
    model_id: str | None = optional("For a stored model, the version that was run.")
    changes: Changes | None = optional("Among more than two, with `against`: its own.")
    changed_slices: list[ChangedSlice] | None = optional("As `changes`, if any were searched.")


class PairedGateResult(BaseModel):
    metric: str = Field(description="The score.")
    candidate: str = Field(description="The challenger.")
    against: str = Field(description="The champion.")
    margin: Double = Field(description="As asked, or 0.")
    slice: str | None = optional("As asked.")
    label: Label = optional("As asked.")
    skip_small: bool | None = optional("As asked.")
    difference: Double | None = Field(
        description="The candidate's score minus the other's; with `slice`, in the worst one."
    )
    low: Double | None = Field(description="The difference's lower bound.")
    high: Double | None = Field(description="The difference's upper bound.")
    test: str | None = Field(description="What gave the interval; null if there is none.")
    status: str = Field(
        description="`passed` if the whole interval is within the margin or better; `failed` if "
        "all of it is worse than that; otherwise `inconclusive`."
    )
    rows_needed: Count | None = rows_needed_field()
    not_passed: list[Label] | None = optional("With `slice`, the values at fault, worst first.")
    skipped: list[Label] | None = optional("With `skip_small`, the values that were left out.")


class CompareResponse(Weighted):
    candidates: list[CandidateScores] = Field(description="A `/metrics` answer each, in order.")
    metrics: list[str] = Field(description="The scores compared.")
    confidence: ConfidenceOptions = Field(description="The options used, defaults filled in.")
    comparisons: list[Comparison] = Field(
        description="On every score: each candidate minus `against`; or else every pair; or, "
        "among more than 10, the best minus each other one."
    )
    winner: str | None = Field(
        description="The name that beats all others on the first score with `p_adjusted` below "
        "1 - `level`, or null."
    )
    against: str | None = optional("As asked.")
    ranking: list[Ranked] | None = optional("By the first score, best first.")
    changes: Changes | None = optional(
        "Of two candidates with predicted labels, from `against` to the other. Without it, from "
        "the one that the gates hold to, or else from the second to the first."
    )
    changed_slices: list[ChangedSlice] | None = optional(
        "As `changes`, if slices or features were searched: those that got worse, then better."
    )
    unmatched: dict[str, Count] | None = optional(
        "Where rows were paired by id: by candidate, how many had no partner and were left out."
    )
    gates: list[PairedGateResult] | None = optional("In request order.")
    passed: bool | None = optional("With `gates`: true only if every one passed.")
    warnings: Warnings
