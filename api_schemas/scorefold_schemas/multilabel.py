"""Scoring sets of labels."""

from typing import Any

from pydantic import ConfigDict, Field

from scorefold_schemas.assessment import AssessedRows, Assessment
from scorefold_schemas.base import Count, Double, Label, Names, NumberRow, Scores, optional
from scorefold_schemas.dataset_columns import TruthColumns, in_place_of
from scorefold_schemas.doubts import Doubted
from scorefold_schemas.metrics import ClassScores, RateOptions
from scorefold_schemas.tables import Row


def separator_option() -> Any:
    return optional(
        "For a table's cells of text such as `a|b`. An empty cell then has no label.", min_length=1
    )


class MultilabelColumns(TruthColumns):
    ids: str | None = optional("Not taken here.")
    y_pred: str | None = optional("Stands for `y_pred`.")
    y_score: Names | None = optional(
        "One column of scores a label: paired by name where each names one, or else in the order "
        "of `labels`. Or one column of lists."
    )
    slices: Names | None = optional("Columns to break the scores down by.")


class MultilabelRequest(Doubted, AssessedRows, RateOptions):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "y_true": [["news", "sport"], ["news"], ["art"]],
                    "y_pred": [["sport"], ["news"], ["art", "news"]],
                }
            ]
        }
    )

    y_true: list[Row] | None = optional("Each row's labels, as a list; not 0/1 indicators.")
    y_pred: list[Row] | None = optional("Each row's predicted labels.")
    y_score: list[NumberRow] | None = optional(
        "Scores, rows x labels; higher means that a row has the label. Column j belongs to "
        "`labels[j]`."
    )
    threshold: Double | None = optional(
        "Without `y_pred`, a row gets each label whose score is at least this. Default: 0.5 when "
        "every score is within [0, 1]."
    )
    dataset: MultilabelColumns | None = in_place_of("the rows")
    separator: str | None = separator_option()
    labels: list[Label] | None = optional("The labels, in order. Default: those seen, sorted.")


class MultilabelResponse(Assessment):
    n: Count = Field(description="The number of rows scored.")
    labels: list[Label] = Field(description="The labels, in order.")
    threshold: Double | None = optional("Where scores were cut into labels.")
    zero_division: str = Field(description="What a 0/0 counted as.")
    scores: Scores = Field(description="Scores by name. `accuracy` needs a row's whole set right.")
    per_class: list[ClassScores] = Field(description="Each label against its absence.")
