"""Scoring numeric estimates."""

from pydantic import ConfigDict, Field

from api_schemas.assessment import AssessedRows, Assessment
from api_schemas.base import Count, Number, Scores, optional
from api_schemas.dataset_columns import PairColumns, in_place_of


class RegressionRequest(AssessedRows):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"y_true": [3, 1.5, 2, 7], "y_pred": [2.5, 1, 2, 8]}]}
    )

    y_true: list[Number] | None = optional("True values.")
    y_pred: list[Number] | None = optional("Estimates.")
    dataset: PairColumns | None = in_place_of("the rows")


class RegressionResponse(Assessment):
    n: Count = Field(description="The number of rows scored.")
    scores: Scores = Field(description="Scores by name, as `GET /metrics` lists them.")
