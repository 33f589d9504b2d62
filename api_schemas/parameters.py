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


class CurveTerm(Request):
    """Adds a step by bin, and slope x (value held within low..high - centre) / scale."""

    edges: Doubles = Field(description="Ascending. A value on an edge is in the bin above it.")
    steps: Annotated[list[Doubles], Field(fail_fast=True)] = Field(description="Classes x bins.")
    slopes: Doubles = Field(description="One a class.")
    low: Double = Field(description="The least training value.")
    high: Double = Field(description="The greatest training value.")
    centre: Double = Field(description="The training mean.")
    scale: Double = Field(description="The training standard deviation.")


class FeatureTerms(Request):
    """What one feature adds to each class's log-likelihood. A dropped feature has no term."""

    categories: list[Cell] | None = optional("A categorical feature's values.")
    table: list[Doubles] | None = optional("What each category adds: classes x categories.")
    gaussian: GaussianTerm | None = optional("A numeric feature's density.")
    curve: CurveTerm | None = optional("A numeric feature's learned term.")


class CalibrationMap(Request):
    """Interpolates calibrated log-odds from asinh of the raw ones."""

    knots: Doubles = Field(description="Ascending; empty for a class that has no training rows.")
    log_odds: Doubles = Field(description="One a knot.")


class Parameters(Request):
    priors: Doubles = Field(description="Each class's prior probability.")
    features: list[FeatureTerms] = Field(description="In the order of the model's `features`.")
    calibrations: list[CalibrationMap] | None = optional(
        "For two classes, the positive one's; for more, one a class."
    )
