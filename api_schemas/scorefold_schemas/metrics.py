"""Scoring predictions."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.assessment import AssessedRows, Assessment, StratifiedRows
from scorefold_schemas.base import (
    Count,
    Double,
    Label,
    LabelList,
    Names,
    Number,
    NumberList,
    NumberRow,
    Request,
    Scores,
    optional,
)
from scorefold_schemas.costs import Costs, costs_option
from scorefold_schemas.curves import ClassCurves, CurveOptions, RiskCurve
from scorefold_schemas.dataset_columns import (
    ProbabilityForm,
    ScoredClass,
    ScoringColumns,
    in_place_of,
    probability_form,
    scored_class,
)
from scorefold_schemas.doubts import DoubtedLabels
from scorefold_schemas.fairness import Fairness, FairnessOptions, fairness_option
from scorefold_schemas.mistakes import (
    Confused,
    Listed,
    NonAnswer,
    WorstRow,
    matrices_option,
    ordinal_option,
    top_confusions_option,
    worst_rows_option,
)
from scorefold_schemas.uncertainty import Interval

Beta = Annotated[Double, Field(ge=1e-6, le=1e6)]
TopK = Annotated[Count, Field(ge=1)]
ScoreNames = Annotated[Names, Field(max_length=50)]


class ModelOutputs(Request):
    y_pred: LabelList | None = optional("Predicted labels, of the same type as `y_true`.")
    y_score: NumberList | None = optional(
        "For two classes, one number a row; higher means the positive class."
    )
    y_proba: list[NumberRow] | None = optional(
        "Probabilities, rows x classes. Column j belongs to `labels[j]`."
    )
    y_score_of: ScoredClass | None = scored_class()
    y_proba_are: ProbabilityForm | None = probability_form()
    threshold: Double | None = optional(
        "Without `y_pred`, a row is positive when its score is at least this. "
        "Default: 0.5 when every score is within [0, 1]."
    )


class NamedClasses(DoubtedLabels):
    labels: list[Label] | None = optional("The classes, in order. Default: those seen, sorted.")
    positive_label: Label = optional(
        "The class of interest. Default: 1 or true for 0/1, -1/1 and boolean labels."
    )


class RateOptions(Request):
    zero_division: Literal["zero", "one", "skip"] | None = optional(
        "What a class's 0/0 counts as; `skip` leaves it out of averages. Default: `zero`."
    )
    beta: Beta | None = optional("Adds the `fbeta` scores; above 1, recall counts for more.")


class Rescaled(Request):
    prevalence: Annotated[Double, Field(ge=1e-12, lt=1)] | None = optional(
        "The positives' true share, if a class was down-sampled. Negatives are weighted to give it."
    )


class RiskOptions(Request):
    costs: Costs | None = costs_option()
    fairness: FairnessOptions | None = fairness_option()


class ClassOptions(RateOptions, NamedClasses):
    pass


class Abstention(Request):
    """Which predictions are no answer. `{}` takes the defaults."""

    values: Annotated[list[Label], Field(min_length=1, max_length=1000)] | None = optional(
        "The predictions that mean no answer. Default: `[null]`."
    )
    undeclared: bool | None = optional(
        "Also whatever is no class of `labels`, or else of the truth. Default: false."
    )
    count_as: Literal["wrong", "skip"] | None = optional(
        "`wrong` makes such a row a miss for its true class, and nobody's false positive. `skip` "
        "scores only the answered rows. Default: `wrong`."
    )


def abstain_option() -> Any:
    return optional("Allows predictions that are no answer, and adds the score `coverage`.")


class AnswerOptions(Request):
    abstain: Abstention | None = abstain_option()
    ordinal: bool | None = ordinal_option()


def extra_scores_option() -> Any:
    return optional(
        "Scores that are computed only on request, such as `gini`, `calibration_slope` or "
        "`recall@fpr=0.01`. One that is named elsewhere in the request is added anyway."
    )


class DetailOptions(CurveOptions):
    extra_scores: ScoreNames | None = extra_scores_option()
    top_confusions: Listed | None = top_confusions_option()
    matrices: bool | None = matrices_option()


class MetricsRequest(
    RiskOptions,
    Rescaled,
    DetailOptions,
    AnswerOptions,
    StratifiedRows,
    AssessedRows,
    ClassOptions,
    ModelOutputs,
):
    """`y_true` with `y_pred`, `y_score` or `y_proba`; or else a `confusion_matrix`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"y_true": [1, 0, 1, 0, 0, 1], "y_score": [0.9, 0.2, 0.4, 0.6, 0.1, 0.8]}]
        }
    )

    y_true: LabelList | None = optional("True labels: strings, integers or booleans.")
    confusion_matrix: list[NumberRow] | None = optional(
        "Counts in place of rows, with `labels`. Rows are true classes, columns predicted ones."
    )
    dataset: ScoringColumns | None = in_place_of("the rows")
    top_k: TopK | None = optional("With `y_proba`, adds `top_k_accuracy`.")
    worst_rows: Listed | None = worst_rows_option()
    ids: LabelList | None = optional("What `worst_rows` calls each row.")


class ClassScores(BaseModel):
    """One class against the rest. Counts are whole unless rows are weighted."""

    label: Label = Field(description="The class.")
    support: Number = Field(description="Rows that truly belong to it.")
    tp: Number = Field(description="Its rows, predicted as it.")
    fp: Number = Field(description="Other rows, predicted as it.")
    fn: Number = Field(description="Its rows, predicted as another class.")
    tn: Number = Field(description="Other rows, predicted as another class.")
    precision: Double | None = Field(description="tp / (tp + fp).")
    recall: Double | None = Field(description="tp / (tp + fn).")
    f1: Double | None = Field(description="2 tp / (2 tp + fp + fn).")
    roc_auc: Double | None = optional("For sets of labels with `y_score`, where it is defined.")
    average_precision: Double | None = optional("Likewise.")
    intervals: dict[str, Interval] | None = optional("With `confidence`, for the scores above.")


class MetricsResponse(Assessment):
    n: Count = Field(description="The number of rows scored.")
    labels: list[Label] = Field(description="The classes, in the order of the matrix.")
    positive_label: Label = Field(description="The positive class, or null.")
    threshold: Double | None = Field(description="Where scores were cut into labels, or null.")
    zero_division: str = Field(description="What a class's 0/0 counted as.")
    confusion_matrix: list[list[Number]] | None = Field(
        description="Rows are true classes, columns predicted ones. It has only the rows with an "
        "answer. Null without predicted labels, or without `matrices`."
    )
    scores: Scores = Field(description="Scores by name, as `GET /metrics` lists them.")
    per_class: list[ClassScores] = Field(description="Empty without predicted labels.")
    baseline: Scores = Field(
        description="The main scores of always answering `baseline_label`, with each class's "
        "share as its probability. A 0/0 counts as 0 here."
    )
    baseline_label: Label = Field(description="The largest class.")
    fairness: Fairness | None = optional("On request: each group's rates, and their gaps.")
    curves: list[ClassCurves] | None = optional(
        "On request: of the positive (or second) of two classes, or else of each class."
    )
    risk_coverage: RiskCurve | None = optional("With `curves` and probabilities.")
    worst_rows: list[WorstRow] | None = optional("On request, worst first.")
    top_confusions: list[Confused] | None = optional("On request, commonest first.")
    non_answers: list[NonAnswer] | None = optional("With `abstain`, the 20 commonest.")


class MetricDescription(BaseModel):
    name: str = Field(description="The score's name in every route.")
    meaning: str = Field(description="What it measures.")
    min: Double | None = Field(description="Its least value; null if unbounded.")
    max: Double | None = Field(description="Its greatest value; null if unbounded.")
    direction: str = Field(
        description="Which way is better: `higher`, `lower`, near `zero` or `one`, or `neither`."
    )
    tasks: list[str] = Field(description="`classification`, `multilabel` or `regression`.")
    needs: str = Field(description="The input that it is computed from.")


class MetricCatalogue(BaseModel):
    items: list[MetricDescription] = Field(description="Every score.")
