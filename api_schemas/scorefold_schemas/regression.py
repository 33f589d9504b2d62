"""Scoring numeric estimates."""

from pydantic import ConfigDict, Field

from scorefold_schemas.assessment import AssessedRows, Assessment
from scorefold_schemas.base import Count, LabelList, Number, Scores, optional
from scorefold_schemas.dataset_columns import PairColumns, in_place_of
from scorefold_schemas.doubts import Doubted
from scorefold_schemas.mistakes import Listed, WorstRow


class RegressionRequest(Doubted, AssessedRows):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"y_true": [3, 1.5, 2, 7], "y_pred": [2.5, 1, 2, 8]}]}
    )

    y_true: list[Number] | None = optional("True values.")
    y_pred: list[Number] | None = optional("Estimates.")
    dataset: PairColumns | None = in_place_of("the rows")
    worst_rows: Listed | None = optional("List this many of the rows with the largest errors.")
    ids: LabelList | None = optional("What `worst_rows` calls each row.")


class RegressionResponse(Assessment):
    n: Count = Field(description="The number of rows scored.")
    scores: Scores = Field(description="Scores by name, as `GET /metrics` lists them.")
    worst_rows: list[WorstRow] | None = optional("On request, worst first.")
