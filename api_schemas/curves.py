"""Curves. Each is a set of lists of one length, by falling threshold."""

from pydantic import BaseModel, Field

from api_schemas.base import Double, Label


class RocCurve(BaseModel):
    fpr: list[Double] = Field(description="False positive rates.")
    tpr: list[Double] = Field(description="True positive rates.")
    thresholds: list[Double | None] = Field(description="The first is null: above every score.")


class PrecisionRecallCurve(BaseModel):
    recall: list[Double] = Field(description="Recalls.")
    precision: list[Double] = Field(description="Precisions.")
    thresholds: list[Double] = Field(description="Rows from this score up are positive.")


class LiftCurve(BaseModel):
    share: list[Double] = Field(description="The share of rows called positive.")
    lift: list[Double] = Field(description="Their precision, over the share of positives.")
    thresholds: list[Double] = Field(description="Rows from this score up are positive.")


class CalibrationCurve(BaseModel):
    """The occupied ones of 10 equal bins, ascending."""

    mean_probability: list[Double] = Field(description="What the model claimed.")
    observed_rate: list[Double] = Field(description="The share of rows in the class.")
    support: list[Double] = Field(description="The rows, or their weight.")


class ClassCurves(BaseModel):
    label: Label = Field(description="The class, against the rest.")
    roc: RocCurve | None = Field(description="Null unless the class and another both occur.")
    precision_recall: PrecisionRecallCurve | None = Field(description="Null if it does not occur.")
    lift: LiftCurve | None = Field(description="Null if it does not occur.")
    calibration: CalibrationCurve | None = Field(description="Null without probabilities.")
