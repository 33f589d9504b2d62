"""What a stored model predicts from."""

from typing import Annotated

from pydantic import Field

from api_schemas.base import Cell, Double, Request, optional

Doubles = Annotated[list[Double], Field(fail_fast=True)]


class GaussianTerm(Request):
    """Adds weight x log Normal(value; mean, std) to each class."""

    means: Doubles = Field(description="One a class.")
    stds: Doubles = Field(description="One a class.")
    weight: Double = Field(description="What the log-density is multiplied by.")


class FeatureTerms(Request):
    """What one feature adds to each class's log-likelihood. A dropped feature has no term."""

    categories: list[Cell] | None = optional("A categorical feature's values.")
    table: list[Doubles] | None = optional("What each category adds: classes x categories.")
    gaussian: GaussianTerm | None = optional("A numeric feature's density.")


class Parameters(Request):
    priors: Doubles = Field(description="Each class's prior probability.")
    features: list[FeatureTerms] = Field(description="In the order of the model's `features`.")
