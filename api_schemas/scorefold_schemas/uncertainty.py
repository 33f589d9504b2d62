"""Intervals and comparisons."""

from pydantic import BaseModel, Field

from scorefold_schemas.base import Double


class Interval(BaseModel):
    low: Double | None = Field(description="The lower bound; null if there is no interval.")
    high: Double | None = Field(description="The upper bound; null if there is no interval.")
    method: str = Field(description="How the interval was found. The set may grow.")


class Comparison(BaseModel):
    a: str = Field(description="The first candidate's name.")
    b: str = Field(description="The second candidate's name.")
    metric: str = Field(description="The score compared.")
    difference: Double | None = Field(description="a's score minus b's.")
    low: Double | None = Field(description="The difference's lower bound, not adjusted.")
    high: Double | None = Field(description="The difference's upper bound, not adjusted.")
    test: str | None = Field(description="The test used; null if none is valid.")
    p_value: Double | None = Field(description="Two-sided.")
    p_adjusted: Double | None = Field(description="By Holm's method, over all comparisons here.")
