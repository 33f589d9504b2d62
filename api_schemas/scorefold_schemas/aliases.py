"""Aliases: movable names for one version of a model."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from scorefold_schemas.base import Count, Notice, Request, optional
from scorefold_schemas.doubts import Doubted

ExpectedVersion = Annotated[Count, Field(ge=0, lt=10**9)]


class AliasRequest(Doubted):
    model_config = ConfigDict(json_schema_extra={"examples": [{"version": 1}]})

    version: Count = Field(ge=1, lt=10**9, description="The version to point to.")
    expected_version: ExpectedVersion | None = optional(
        "Answer 409 unless the alias points to this version now; 0 for an alias that is not set."
    )


class AliasDeletion(Request):
    # A query's values are all text.
    model_config = ConfigDict(strict=False)

    expected_version: ExpectedVersion | None = optional(
        "Answer 409 unless the alias points to this version now."
    )


class Alias(BaseModel):
    name: str = Field(description="The model's name.")
    alias: str = Field(description="The alias; `name@alias` is a ref.")
    version: Count = Field(description="The version that it points to.")
    model_id: str = Field(description="That version's id.")
    warnings: list[Notice] | None = optional("Of a move, if there is anything to know.")


class AliasList(BaseModel):
    items: list[Alias] = Field(description="Sorted by alias.")
