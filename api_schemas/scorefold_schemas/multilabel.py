"""Scoring sets of labels."""

from pydantic import ConfigDict, Field

from scorefold_schemas.assessment import AssessedRows, Assessment
from scorefold_schemas.base import Count, Label, Scores, optional
from scorefold_schemas.dataset_columns import PairColumns, in_place_of
from scorefold_schemas.doubts import Doubted
from scorefold_schemas.metrics import ClassScores, RateOptions
from scorefold_schemas.tables import Row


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
    dataset: PairColumns | None = in_place_of("the rows")
    separator: str | None = optional(
        "For a table's cells of text such as `a|b`. An empty cell then has no label.", min_length=1
    )
    labels: list[Label] | None = optional("The labels, in order. Default: those seen, sorted.")


class MultilabelResponse(Assessment):
    n: Count = Field(description="The number of rows scored.")
    labels: list[Label] = Field(description="The labels, in order.")
    zero_division: str = Field(description="What a 0/0 counted as.")
    scores: Scores = Field(description="Scores by name. `accuracy` needs a row's whole set right.")
    per_class: list[ClassScores] = Field(description="Each label against its absence.")
