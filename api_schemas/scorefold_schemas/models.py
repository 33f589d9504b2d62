"""Stored models."""

import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from scorefold_schemas.base import Count, Double, Label, Scores, Warnings, optional
from scorefold_schemas.cv import CvOptions
from scorefold_schemas.estimators import Estimator
from scorefold_schemas.paging import PageQuery
from scorefold_schemas.shapes import PairShape, Shape
from scorefold_schemas.tables import EXAMPLE_TABLE, GROUPS, LabelledRows
from scorefold_schemas.tags import TagFilters, Tags

_NAME = re.compile(r"\w[\w.-]{0,99}")
_LIKE_AN_ID = re.compile(r"[0-9a-f]{32}", re.IGNORECASE)


def _check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise ValueError(
            "Use 1 to 100 letters, digits, `_`, `-` and `.`, and start with neither `-` nor `.`"
        )
    if _LIKE_AN_ID.fullmatch(name):
        raise ValueError("32 hexadecimal digits look like a model id; choose another name")
    return name


Name = Annotated[str, AfterValidator(_check_name)]


class TrainRequest(LabelledRows):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "fraud", **EXAMPLE_TABLE}]})

    estimator: Estimator | None = optional("The model to fit. Default: `da_wnb`.")
    name: Name | None = optional(
        "Store the model as this name's next version: up to 100 letters, digits, `_`, `-` and `.`."
    )
    tags: Tags | None = optional("Up to 50 notes of your own, string to string, to list models by.")
    # `validate` is taken by a method of pydantic's.
    validate_: bool | None = optional(
        "Cross-validate the model beside plain `nb` and a constant. Default: true.",
        alias="validate",
    )
    groups: list[Label] | None = optional(
        f"{GROUPS} Validation and the estimator's inner folds keep each group whole."
    )


class Validation(BaseModel):
    """Stratified cross-validation on the training data, with any groups kept whole."""

    scores: Scores = Field(description="This estimator's means over the folds.")
    nb_scores: Scores = Field(description="Plain naive Bayes's, on the same folds.")
    constant_scores: Scores | None = optional(
        "Those of always answering with the training folds' class shares."
    )
    cv: CvOptions = Field(
        description="The folds; `/cv` with these, and the same groups, gives the same scores."
    )


class Feature(BaseModel):
    name: str = Field(description="The feature's name.")
    type: str = Field(description="`numeric` or `categorical`.")
    auc: Double = Field(description="ROC AUC of naive Bayes on this feature alone.")
    weight: Double = Field(
        description="What its log-likelihood is multiplied by. For `ga2m`, the root mean square "
        "of its shape over the training rows, in log-odds."
    )
    selected: bool = Field(description="Whether the model uses it.")


class ModelSummary(BaseModel):
    """What training found out."""

    estimator: Estimator = Field(description="The estimator used, defaults filled in.")
    chosen: Estimator | None = optional("Under `auto` or `search`, the candidate that was chosen.")
    labels: list[Label] = Field(description="The classes, in the order of probabilities.")
    positive_label: Label = Field(description="The positive class, or null.")
    n: Count = Field(description="The number of training rows.")
    dataset_id: str | None = optional("The dataset that it was trained on, if it was on one.")
    features: list[Feature] = Field(description="The features, in the order of `X`.")
    shapes: list[Shape] | None = optional(
        "`ga2m`: what each feature that it uses adds. The binned `da_wnb`: its 24 heaviest."
    )
    pairs: list[PairShape] | None = optional("`ga2m`: its pair terms, the heaviest first.")
    y_score_threshold: Double | None = optional(
        "For two classes: a row is positive when its `y_score` is at least this. It is tuned, or "
        "else the log-odds of the positive class's share. Without it, the likelier class wins."
    )
    validation: Validation | None = Field(
        default=None,
        description="Null if not asked for, or with the warning `not_validated`, as when a class "
        "has fewer than 5 rows or groups.",
    )
    warnings: Warnings


class ModelIdentity(BaseModel):
    id: str = Field(description="Refers to this version for good.")
    name: str | None = Field(description="The name that it was stored under, or null.")
    version: Count = Field(description="Counts from 1 within a name, and is never used again.")
    created_at: datetime = Field(description="When it was stored, in UTC.")
    tags: dict[str, str] = Field(description="The tags that it was stored with.")


class Model(ModelSummary, ModelIdentity):
    """One stored version of a model. It never changes."""


class ModelQuery(PageQuery):
    name: Name | None = optional("Only this name's versions.")
    tag: TagFilters | None = optional(
        "Only models with this tag: `key:value`, or `key` for any value. Repeat it to need several."
    )


class ModelPage(BaseModel):
    items: list[Model] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Send as `cursor` for more; null at the end.")
