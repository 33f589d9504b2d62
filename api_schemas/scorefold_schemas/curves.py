"""Curves. Each is a set of lists of one length, by falling threshold."""

from typing import Annotated

from pydantic import BaseModel, Field

from scorefold_schemas.base import Count, Double, Label, Request, optional


class CurveOptions(Request):
    curves: bool | None = optional(
        "Add ROC, precision-recall, lift and calibration curves, a gains table, and risk against "
        "coverage."
    )
    curve_points: Annotated[Count, Field(ge=2)] | None = optional(
        "The most points to send of a curve; areas use them all. Default: 500."
    )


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


class GainsTable(BaseModel):
    """Ten deciles of equal count, highest scores first. Rows that tie across two are shared."""

    share: list[Double] = Field(description="The share of rows down to the decile's end.")
    thresholds: list[Double] = Field(description="The decile's lowest score.")
    positives: list[Double] = Field(description="Its positives, or their weight.")
    positive_rate: list[Double] = Field(description="The share of its rows that are positive.")
    lift: list[Double] = Field(description="That rate, over the rate of all rows.")
    recall: list[Double] = Field(description="The share of all positives down to its end.")
    cumulative_lift: list[Double] = Field(description="`recall` over `share`.")


class CalibrationCurve(BaseModel):
    """The occupied ones of 10 bins, ascending."""

    mean_probability: list[Double] = Field(description="What the model claimed.")
    observed_rate: list[Double] = Field(description="The share of rows in the class.")
    support: list[Double] = Field(description="The rows, or their weight.")
    low: list[Double] | None = optional(
        "The lower bound of the observed rate, at the level of `confidence`, or else at 0.95."
    )
    high: list[Double] | None = optional("Its upper bound.")


class RiskCurve(BaseModel):
    """What is gained by answering only where the model is sure."""

    coverage: list[Double] = Field(description="The share of all rows that is answered.")
    risk: list[Double] = Field(description="The share of those answers that is wrong.")
    thresholds: list[Double] = Field(description="The least probability of the predicted class.")


class ClassCurves(BaseModel):
    label: Label = Field(description="The class, against the rest.")
    positives: Double | None = optional("Its rows, or their weight. Times `tpr`, those found.")
    negatives: Double | None = optional("The other rows. Times `fpr`, the false alarms.")
    roc: RocCurve | None = Field(description="Null unless the class and another both occur.")
    precision_recall: PrecisionRecallCurve | None = Field(description="Null if it does not occur.")
    lift: LiftCurve | None = Field(description="Null if it does not occur.")
    calibration: CalibrationCurve | None = Field(
        description="Over the bins of `ece`, which have equal widths. Null without probabilities."
    )
    calibration_by_count: CalibrationCurve | None = optional(
        "Over bins of equal count, which also suit a rare class. Null without probabilities."
    )
    gains: GainsTable | None = optional("Null if the class does not occur.")
