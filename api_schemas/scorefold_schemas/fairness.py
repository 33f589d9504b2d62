"""How decisions differ between groups."""

from typing import Any

from pydantic import BaseModel, Field

from scorefold_schemas.base import Count, Double, Label, Request, optional
from scorefold_schemas.uncertainty import Interval


class FairnessOptions(Request):
    slice: str = Field(description="The slicing whose values are the groups to compare fairly.")
    reference: Label = optional("The group that the others are held to. Default: the largest.")
    favourable: Label = optional(
        "The decision that a person would want, such as `approved`. Default: the positive class."
    )


def fairness_option() -> Any:
    return optional(
        "Compares the groups of a slicing. Gates can then name `demographic_parity_ratio` and "
        "`equalized_odds_difference`."
    )


class GroupRate(BaseModel):
    value: Double | None = Field(description="The group's rate; null if it is 0/0.")
    ratio: Double | None = Field(description="Over the reference's; null if that is 0.")
    difference: Double | None = Field(description="Less the reference's.")
    intervals: dict[str, Interval] | None = optional("With `confidence`, for the three above.")


class GroupRates(BaseModel):
    """Positive means the favourable class here."""

    group: Label = Field(description="The value that its rows share.")
    n: Count = Field(description="Its rows.")
    too_small: bool = Field(description="Too few rows to judge by. It counts all the same.")
    selection_rate: GroupRate = Field(description="The share that gets the favourable decision.")
    true_positive_rate: GroupRate = Field(description="That share, of those truly favourable.")
    false_positive_rate: GroupRate = Field(description="That share, of the others.")
    precision: GroupRate = Field(description="The truly favourable share of those who get it.")


class Fairness(BaseModel):
    slice: str = Field(description="The slicing.")
    reference: Label = Field(description="The group that the others are held to.")
    favourable: Label = Field(description="The class that the rates are about.")
    groups: list[GroupRates] = Field(description="In the order of the slices.")
    demographic_parity_ratio: Double | None = Field(
        description="The lowest selection rate of any group over the highest."
    )
    equalized_odds_difference: Double | None = Field(
        description="The widest gap between groups in the true or the false positive rate."
    )
    intervals: dict[str, Interval] | None = optional("With `confidence`, for the two above.")
