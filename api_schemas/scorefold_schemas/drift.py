"""How far the columns of one table have moved from those of another."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from scorefold_schemas.assessment import GateResult, SliceColumns
from scorefold_schemas.base import Count, Double, Names, Request, Warnings, optional
from scorefold_schemas.tables import Record


class DriftTable(Request):
    """A table, in one of three forms."""

    id: str | None = optional("A dataset, from `POST /datasets`.")
    columns: SliceColumns | None = optional(
        "Lists of numbers, strings, booleans or null (missing), by the column's name."
    )
    records: list[Record] | None = optional(
        "Rows as objects keyed by column; an absent key is a missing value."
    )

    @model_validator(mode="before")
    @classmethod
    def _check_not_bare(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError('Give the rows as {"records": [...]}')
        return given

    @model_validator(mode="after")
    def _check_one_form(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError("Give one of `id`, `columns` and `records`")
        return self


class DriftGate(Request):
    metric: Literal["psi", "distance"] = Field(description="The measure of drift.")
    max: Double = Field(ge=0, description="The greatest value allowed.")
    column: str | None = optional("The column that must keep it. Default: every one.")


class DriftOptions(Request):
    features: Annotated[Names, Field(min_length=1)] | None = optional(
        "The columns to compare. Default: all that both tables have."
    )
    ignore: Names | None = optional("Columns to leave out, such as an id or a date.")
    categorical: Names | None = optional(
        "Columns whose numbers stand for categories. Strings and booleans always do."
    )
    gates: (
        Annotated[list[DriftGate], Field(fail_fast=True, min_length=1, max_length=100)] | None
    ) = optional("Bounds that the columns must keep for `passed` to be true.")


class DriftRequest(DriftOptions):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "reference": {"columns": {"age": [23, 35, 41, 58], "plan": list("aabb")}},
                    "current": {"columns": {"age": [25, 33, 62, None], "plan": list("abbb")}},
                    "gates": [{"metric": "distance", "max": 0.5}],
                }
            ]
        }
    )

    reference: DriftTable = Field(description="The rows that tell what is normal.")
    current: DriftTable = Field(description="The rows to hold to them.")


class ColumnShift(BaseModel):
    column: str = Field(description="Its name.")
    kind: str = Field(
        description="What `distance` is of: `numbers` or `categories`; or `missing` if the share "
        "of missing values has moved further."
    )
    distance: Double = Field(description="The largest gap in a share of the rows, as in monitors.")
    margin: Double = Field(description="How much of a distance chance explains.")
    psi: Double = Field(
        description="The population stability index, over the reference's deciles or categories, "
        "and a bin for missing values."
    )
    psi_margin: Double = Field(description="How much of a PSI chance explains, at 95%.")
    drifted: bool = Field(description="A distance is over its margin plus 0.1.")
    missing_reference: Double = Field(description="The reference's share of missing values.")
    missing_current: Double = Field(description="The current table's share.")


class DriftGateResult(GateResult):
    """Of every column, `value` is the worst one's, and `not_passed` lists those at fault."""

    column: str | None = optional("As asked.")


class DriftResponse(BaseModel):
    n_reference: Count = Field(description="The reference's rows.")
    n_current: Count = Field(description="The current table's rows.")
    columns: list[ColumnShift] = Field(description="Drifted first, and then by PSI.")
    gates: list[DriftGateResult] | None = optional("In request order.")
    passed: bool | None = optional("With `gates`: true only if every one passed.")
    warnings: Warnings
