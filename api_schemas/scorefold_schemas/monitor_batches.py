"""What a monitor is fed."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from scorefold_schemas.assessment import SliceColumns
from scorefold_schemas.base import (
    Count,
    LabelList,
    Names,
    NumberList,
    NumberRow,
    Request,
    Warnings,
    optional,
)
from scorefold_schemas.dataset_columns import DatasetRef, OutputColumns, in_place_of
from scorefold_schemas.monitors import TIME_FORM
from scorefold_schemas.tables import Record

_IDS = 'Text or an integer a row; 7 and "7" are one id.'
# Checked in scorefold.tables, like other long columns.
_Time = Annotated[Any, WithJsonSchema({"type": "string"})]


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class PredictionBatchColumns(DatasetRef, OutputColumns):
    ids: str = Field(description="Stands for `ids`.")
    times: str | None = optional("Stands for `times`.")
    y_true: str | None = optional("Stands for `y_true`.")
    slices: Names | None = optional("Columns to break the scores down by.")
    records: Names | None = optional("Columns of features, for drift.")
    model_version: str | None = optional("The column that has each row's model version.")


class PredictionBatch(Request):
    """`ids` with `y_pred`, `y_score` or `y_proba`. The same id, version and time corrects."""

    model_config = _example(ids=["a1", "a2", "a3"], y_score=[0.9, 0.2, 0.6], model_version="3")

    ids: LabelList | None = optional(_IDS)
    times: list[_Time] | None = optional(
        f"When each was made, in {TIME_FORM}. Default: now, unless the row repeats a stored one's "
        "id, version and outputs: that is a retry."
    )
    y_pred: LabelList | None = optional("Predicted labels.")
    y_score: NumberList | None = optional(
        "For two classes, one number a row; higher means the positive class."
    )
    y_proba: list[NumberRow] | None = optional(
        "Probabilities, rows x classes. Column j belongs to the monitor's `labels[j]`."
    )
    y_true: LabelList | None = optional("Truth that is known already. A null changes nothing.")
    slices: SliceColumns | None = optional(
        "Columns to break the scores down by: a string, integer, boolean or null a row."
    )
    records: list[Record] | None = optional("Features, for drift only: an object a row.")
    model_version: Annotated[str, Field(min_length=1, max_length=100)] | None = optional(
        "The model that made all these rows. Scores are broken down by it."
    )
    dataset: PredictionBatchColumns | None = in_place_of("the rows")


class TruthBatchColumns(DatasetRef):
    ids: str = Field(description="Stands for `ids`.")
    y_true: str = Field(description="Stands for `y_true`.")
    times: str | None = optional("Stands for `times`.")


class TruthBatch(Request):
    """Truth may come before its prediction. One that is sent again is corrected."""

    model_config = _example(ids=["a1", "a2", "a3"], y_true=[1, 0, 0])

    ids: LabelList | None = optional(_IDS)
    y_true: LabelList | None = optional("True labels. A null withdraws the row's truth.")
    times: list[_Time] | None = optional(
        "The time that each one's prediction was sent with, for ids that are scored more than "
        "once. Default: the id's latest prediction."
    )
    dataset: TruthBatchColumns | None = in_place_of("the rows")


class Erasure(Request):
    model_config = _example(ids=["a1"])

    ids: LabelList = Field(description=_IDS)


class Appended(BaseModel):
    n: Count = Field(description="The rows in the batch. All are stored.")
    warnings: Warnings
