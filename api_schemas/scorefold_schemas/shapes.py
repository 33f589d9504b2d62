"""What a model has learned, as figures to plot. Effects are log-odds before any calibration."""

from pydantic import BaseModel, Field

from scorefold_schemas.base import Count, Double, Label, optional


class Axis(BaseModel):
    """The values of one feature at which effects are given."""

    feature: str = Field(description="The feature's name.")
    values: list[Double] | None = optional("Of a numeric feature, ascending.")
    categories: list[str] | None = optional("Of a categorical one, as text; long ones are cut.")
    left_out: Count | None = optional("The number of its other categories, which matter less.")


class Shape(BaseModel):
    """What one feature adds."""

    axis: Axis = Field(description="Where the effects are given.")
    labels: list[Label] = Field(
        description="The positive class of two. Of more, the first ten that had training rows, "
        "each against the average class."
    )
    effects: list[list[Double]] = Field(description="`labels` x the places on `axis`.")


class PairShape(BaseModel):
    """What two features add together, beyond their own shapes."""

    name: str = Field(description="Its key in an explanation's `contributions`.")
    weight: Double = Field(description="The term's root mean square over the training rows.")
    rows: Axis = Field(description="The first feature.")
    columns: Axis = Field(description="The second feature.")
    label: Label = Field(description="The positive class of two; of more, the one most affected.")
    effects: list[list[Double]] = Field(description="`rows` x `columns`.")
