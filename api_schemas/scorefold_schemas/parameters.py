"""What a stored model predicts from.

The ranges are far wider than training needs, and narrow enough that no sum of terms overflows.
"""

from typing import Annotated, TypeVar

from pydantic import Field

from scorefold_schemas.base import Cell, Double, Request, optional
from scorefold_schemas.estimators import MOST_PAIRS

# Raise this, and keep reading the older ones, whenever a stored field changes its meaning.
# Version 2 added `pairs` and `basis`. Version 3 added `offsets`, and changed estimators' defaults.
FORMAT_VERSION = 3
_MOST_FUNCTIONS = 16

Item = TypeVar("Item")
# Reports its first fault only, however long it is.
Items = Annotated[list[Item], Field(fail_fast=True)]

# On a feature's own scale, where values are within ±1e100.
Position = Annotated[Double, Field(ge=-1e101, le=1e101)]
Spread = Annotated[Double, Field(gt=0)]
LogOdds = Annotated[Double, Field(ge=-1e30, le=1e30)]
Weight = Annotated[Double, Field(ge=0, le=1e30)]
Probability = Annotated[Double, Field(ge=0, le=1)]
# The asinh of any float is within ±711.
Knot = Annotated[Double, Field(ge=-1000, le=1000)]


class GaussianTerm(Request):
    """Adds weight x log Normal(value; mean, std) to each class."""

    means: Items[Position] = Field(description="One a class.")
    stds: Items[Spread] = Field(description="One a class.")
    weight: Weight = Field(description="What the log-density is multiplied by.")


class CurveTerm(Request):
    """Adds a step by bin, and slope x (value held within low..high - centre) / scale."""

    edges: Items[Position] = Field(
        max_length=1000, description="Ascending. A value on an edge is in the bin above it."
    )
    steps: Items[Items[LogOdds]] = Field(description="Classes x bins.")
    slopes: Items[LogOdds] = Field(description="One a class.")
    low: Position = Field(description="The least training value, less any outliers.")
    high: Position = Field(description="The greatest, likewise.")
    centre: Position = Field(description="Where the line is 0.")
    scale: Spread = Field(description="The line's unit.")


class FeatureTerms(Request):
    """What one feature adds to each class's log-likelihood. A dropped feature has no term."""

    categories: list[Cell] | None = optional("A categorical feature's values.")
    table: Items[Items[LogOdds]] | None = optional("What each category adds: classes x categories.")
    gaussian: GaussianTerm | None = optional("A numeric feature's density.")
    curve: CurveTerm | None = optional("A numeric feature's term by bins.")
    basis: (
        Annotated[Items[Items[LogOdds]], Field(min_length=1, max_length=_MOST_FUNCTIONS)] | None
    ) = optional("For a feature in `pairs`: functions x the bins of `curve`, or x `categories`.")


class PairTerm(Request):
    """Adds coefficient x first's function x second's function, over both features' `basis`."""

    first: str = Field(description="A feature's name.")
    second: str = Field(description="Another's.")
    coefficients: Items[Items[Items[LogOdds]]] = Field(
        description="Classes x the functions of `first` x those of `second`."
    )
    weight: Weight = Field(description="Its size, as reported. Predictions do not use it.")


class CalibrationMap(Request):
    """Interpolates calibrated log-odds from asinh of the raw ones."""

    knots: Items[Knot] = Field(
        max_length=1000, description="Ascending; empty for a class that has no training rows."
    )
    log_odds: Items[LogOdds] = Field(description="One a knot.")


class Parameters(Request):
    priors: Items[Probability] = Field(description="Each class's prior probability.")
    features: Items[FeatureTerms] = Field(description="In the order of the model's `features`.")
    calibrations: Items[CalibrationMap] | None = optional(
        "For two classes, the positive one's; for more, one a class."
    )
    pairs: Annotated[Items[PairTerm], Field(max_length=MOST_PAIRS)] | None = optional(
        "The pair terms of `ga2m`, which may be none. They need `format_version` 2."
    )
    offsets: Items[LogOdds] | None = optional(
        "For more than two classes, one a class: the label is the class that leads once these are "
        "added to its log-probability. They need `format_version` 3."
    )
    uncalibrated_labels: bool | None = optional(
        "For more than two classes: labels are chosen before `calibrations` apply. It needs "
        "`format_version` 3."
    )

    @property
    def format_version(self) -> int:
        """The earliest that can hold these."""
        if self.offsets is not None or self.uncalibrated_labels:
            return 3
        return 2 if self.pairs is not None else 1
