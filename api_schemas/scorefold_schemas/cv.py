"""Cross-validation."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.assessment import (
    Constraint,
    Crossings,
    GateResult,
    SliceColumns,
    cross_slices_option,
)
from scorefold_schemas.base import (
    Count,
    Double,
    Label,
    Missing,
    Names,
    Request,
    Scores,
    Seed,
    Warnings,
    Weighted,
    WholeNumber,
    missing_option,
    optional,
)
from scorefold_schemas.dataset_columns import SplitColumns, in_place_of
from scorefold_schemas.doubts import DoubtedLabels
from scorefold_schemas.estimators import Estimator
from scorefold_schemas.metrics import (
    Abstention,
    DetailOptions,
    MetricsResponse,
    Rescaled,
    RiskOptions,
)
from scorefold_schemas.mistakes import ordinal_option
from scorefold_schemas.tables import EXAMPLE_TABLE, GROUPS, LabelledRows
from scorefold_schemas.uncertainty import Comparison, Interval

Strategy = Literal[
    "stratified",
    "kfold",
    "holdout",
    "stratified_holdout",
    "group",
    "stratified_group",
    "time_series",
    "leave_one_out",
    "predefined",
]

_CV = "How to split the rows. Default: 5 stratified folds, unshuffled."


class ListedSplit(Request):
    train: list[WholeNumber] = Field(description="Indices of the rows to fit on.")
    test: list[WholeNumber] = Field(description="Indices of the rows to score.")


class CvOptions(Request):
    """Rows fall as with scikit-learn's splitter of the same kind and `random_state=seed`."""

    strategy: Strategy | None = optional(
        "Default: `stratified`, or `stratified_group` with `groups`."
    )
    folds: Annotated[Count, Field(ge=2)] | None = optional("Default: 5.")
    repeats: Annotated[Count, Field(ge=1)] | None = optional(
        "How often to split anew. Turns shuffling on. Default: 1."
    )
    shuffle: bool | None = optional("Default: false, unless `seed` or `repeats` is given.")
    seed: Seed | None = optional("Turns shuffling on. Default: 0.")
    test_size: Annotated[Double, Field(gt=0, lt=1)] | None = optional(
        "Holdouts: the share of rows to test on. Default: 0.25."
    )
    assignments: list[WholeNumber] | None = optional(
        "`predefined`: each row's test fold, or -1 for a row that is only trained on."
    )
    splits: Annotated[list[ListedSplit], Field(min_length=1, fail_fast=True)] | None = optional(
        "Each split's rows, in place of every other option. The strategy is then `time_series` if "
        "all test rows follow their training rows, and otherwise `predefined`. Not echoed."
    )


class SplitsRequest(DoubtedLabels):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"y": [0, 0, 0, 0, 1, 1], "cv": {"folds": 2}}]}
    )

    y: list[Label] | None = optional("Each row's class: strings, integers or booleans.")
    dataset: SplitColumns | None = in_place_of("`y` and `groups`")
    groups: list[Label] | None = optional(GROUPS)
    cv: CvOptions | None = optional(_CV)
    missing: Missing | None = missing_option()


class FoldPosition(BaseModel):
    repeat: Count = Field(description="Counts from 0.")
    fold: Count = Field(description="Counts from 0; under `predefined`, the number assigned.")


class FoldRows(FoldPosition):
    train: list[WholeNumber] = Field(description="Indices of the rows to fit on.")
    test: list[WholeNumber] = Field(description="Indices of the rows to score.")


class SplitsResponse(BaseModel):
    folds: list[FoldRows] = Field(description="Every split.")
    cv: CvOptions = Field(description="The options used, defaults filled in.")
    warnings: Warnings


class FoldedRows(RiskOptions, Rescaled, DetailOptions, LabelledRows):
    ordinal: bool | None = ordinal_option()
    abstain: Abstention | None = optional(
        "Allows an `external` estimator predictions that are no answer, and adds `coverage`."
    )
    cv: CvOptions | None = optional(_CV)
    groups: list[Label] | None = optional(GROUPS)
    slices: SliceColumns | None = optional(
        "Columns to break the `pooled` scores down by: a string, integer, boolean or null a row."
    )
    cross_slices: Crossings | None = cross_slices_option()
    return_predictions: bool | None = optional("Add every out-of-fold prediction. Default: false.")


class FoldGate(Constraint):
    label: Label = optional("The class whose score is meant, such as its `recall` or `roc_auc`.")


class CvRequest(FoldedRows):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE_TABLE]})

    estimator: Estimator | None = optional("The model to fit. Default: `da_wnb`.")
    gates: Annotated[list[FoldGate], Field(fail_fast=True, min_length=1, max_length=100)] | None = (
        optional("Bounds that the means must keep for `passed` to be true.")
    )


class CvCompareRequest(FoldedRows):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"estimators": [{"algorithm": "nb"}, {"algorithm": "da_wnb"}], **EXAMPLE_TABLE}
            ]
        }
    )

    estimators: list[Estimator] = Field(
        min_length=2,
        max_length=20,
        fail_fast=True,
        description="Each is named by its `name`, or else by its algorithm.",
    )
    metrics: Annotated[Names, Field(min_length=1, max_length=50)] | None = optional(
        "The scores to compare; the first decides `winner`. Default: `balanced_accuracy`."
    )


class FoldScores(FoldPosition):
    n_train: Count = Field(description="Rows fitted on.")
    n_test: Count = Field(description="Rows scored.")
    scores: Scores = Field(description="Scores on the test rows.")
    chosen: Estimator | None = optional("Under `auto` or `search`, what its training rows chose.")


class Choice(BaseModel):
    estimator: Estimator = Field(description="A candidate of `auto`, or of `search`.")
    folds: Count = Field(description="The folds that chose it.")


class FoldPrediction(FoldPosition):
    row: Count = Field(description="The row's index in the request.")
    y_pred: Label = Field(description="The predicted class; null for no answer.")
    probabilities: list[Double] = Field(
        description="In the order of `labels`. Empty if an `external` has none."
    )


class CvResponse(Weighted):
    labels: list[Label] = Field(description="The classes, in order.")
    positive_label: Label = Field(description="The positive class, or null.")
    mean: Scores = Field(
        description="Each score's mean over the folds where it is defined. "
        "Under `leave_one_out`, the pooled scores."
    )
    std: Scores = Field(
        description="Standard deviation over those folds (ddof 0). Null under `leave_one_out`."
    )
    intervals: dict[str, Interval] | None = Field(
        description="95% intervals for `mean`, by the corrected t; approximate with groups. "
        "Null for a single split, `leave_one_out` and `time_series`."
    )
    folds: list[FoldScores] = Field(description="Empty under `leave_one_out`.")
    pooled: MetricsResponse = Field(
        description="The first repeat's out-of-fold predictions, scored together. Trust its label "
        "scores when folds are tiny. Its ranking scores mix the scales of different folds' "
        "models and run low: take those from `mean`."
    )
    estimator: Estimator = Field(description="The estimator used, defaults filled in.")
    cv: CvOptions = Field(description="The options used, defaults filled in.")
    predictions: list[FoldPrediction] | None = optional(
        "With `return_predictions`; ordered by repeat, then row."
    )
    choices: list[Choice] | None = optional("Under `auto` or `search`, the commonest first.")
    gates: list[GateResult] | None = optional("In request order.")
    passed: bool | None = optional("With `gates`: true only if every one passed.")
    warnings: Warnings


class CvCompareResponse(Weighted):
    results: list[CvResponse] = Field(description="One for each estimator, in request order.")
    metrics: list[str] = Field(description="The scores compared.")
    comparisons: list[Comparison] = Field(
        description="Every pair on every score, by the corrected t, with 95% intervals."
    )
    winner: str | None = Field(
        description="The name that beats all others on the first score with `p_adjusted` below "
        "0.05, or null."
    )
    warnings: Warnings
