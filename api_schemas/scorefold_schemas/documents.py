"""A model as one JSON document.

Its parts mirror those of `Model`, but are requests: strictly typed, with no unknown fields.
"""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, model_validator

from scorefold_schemas.base import Count, Double, Label, Notice, Request, Scores, optional
from scorefold_schemas.cv import CvOptions
from scorefold_schemas.estimators import Estimator
from scorefold_schemas.models import Name
from scorefold_schemas.parameters import FORMAT_VERSION, Items, Parameters, Weight
from scorefold_schemas.tags import Tags, at_most

_EXAMPLE: dict[str, Any] = {
    "format_version": FORMAT_VERSION,
    "name": "churn",
    "estimator": {"algorithm": "nb"},
    "labels": ["left", "stayed"],
    "positive_label": "left",
    "n": 200,
    "features": [
        {"name": "months", "type": "numeric", "auc": 0.88, "weight": 1, "selected": True},
        {"name": "plan", "type": "categorical", "auc": 0.65, "weight": 1, "selected": True},
    ],
    "parameters": {
        "priors": [0.2, 0.8],
        "features": [
            {"gaussian": {"means": [6, 24], "stds": [4, 14], "weight": 1}},
            {"categories": ["free", "paid"], "table": [[-0.36, -1.2], [-0.92, -0.51]]},
        ],
    },
}

_Scores = Annotated[Scores, at_most(200)]


class DocumentFeature(Request):
    name: str = Field(description="The feature's name.")
    type: Literal["numeric", "categorical"] = Field(description="The kind of values it takes.")
    # A weighted sum can round to just past 0 or 1.
    auc: Double = Field(ge=-1e-9, le=1 + 1e-9, description="Its ROC AUC alone.")
    weight: Weight = Field(description="Its weight, as reported. `parameters` hold the one used.")
    selected: bool = Field(description="Whether the model uses it.")


class DocumentValidation(Request):
    scores: _Scores = Field(description="The estimator's means over the folds.")
    nb_scores: _Scores = Field(description="Plain naive Bayes's, on the same folds.")
    constant_scores: _Scores | None = optional("Those of answering with the class shares.")
    cv: CvOptions = Field(description="The folds.")


class DocumentNotice(Notice, Request):
    """A warning that training gave."""


class ModelDocument(Request):
    """All that a model is, less its id, version and time."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    format_version: Count = Field(
        ge=1, description="The layout of this document. Later releases read every earlier one."
    )
    name: Name | None = optional("An import becomes this name's next version.")
    tags: Tags | None = optional("The model's tags.")
    estimator: Estimator = Field(description="The estimator that was fitted.")
    chosen: Estimator | None = optional("Under `auto` or `search`, the candidate that was chosen.")
    labels: list[Label] = Field(min_length=2, description="The classes, in order.")
    positive_label: Label = optional("The positive class. A model of two classes has one.")
    n: Count = Field(ge=2, lt=2**63, description="The number of training rows.")
    dataset_id: str | None = optional("The dataset that it was trained on.", max_length=100)
    features: Items[DocumentFeature] = Field(min_length=1, description="In the order of `X`.")
    y_score_threshold: Double | None = optional("For two classes, the cut on `y_score`.")
    validation: DocumentValidation | None = optional("As measured in training.")
    warnings: Annotated[Items[DocumentNotice], Field(max_length=1000)] | None = optional(
        "As given in training."
    )
    parameters: Parameters = Field(description="What the model predicts from.")

    @model_validator(mode="before")
    @classmethod
    def _refuse_newer_format(cls, given: Any) -> Any:
        # Ahead of all else: the fields of a newer format would be reported as mistakes.
        version = given.get("format_version") if isinstance(given, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(
                f"`format_version` is {version}, but this release reads up to {FORMAT_VERSION}. "
                "Upgrade the service, or train the model here"
            )
        return given
