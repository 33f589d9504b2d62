"""Which column of a table plays which role."""

from typing import Any, get_args

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo

from scorefold_schemas.base import Names, Request, optional
from scorefold_schemas.dataset_columns import MOST_CANDIDATES, CandidateColumns, DatasetRef


class Roles(Request):
    """The roles of every operation. The type of a request's `dataset` says which it takes."""

    y_true: str | None = optional("The column of the truth.")
    target: str | None = optional("The column of the class to predict.")
    y_pred: str | None = optional("The column of predictions.")
    # Sets of labels have a column for each.
    y_score: str | Names | None = optional("The column of scores, for two classes.")
    y_proba: Names | None = optional(
        "One column of probabilities a class: as `labels` are ordered if given, or else paired by "
        "name where each names one class. Or one column of lists."
    )
    candidates: list[CandidateColumns] | None = Field(
        None, min_length=2, max_length=MOST_CANDIDATES
    )
    features: Names | None = optional(
        "The columns of features. Default: those without another role, but for ids."
    )
    ignore: Names | None = optional("Columns that are no features.")
    sample_weight: str | None = optional("The column of each row's importance.")
    groups: str | None = optional(
        "The column that marks rows that are not independent, such as one patient's."
    )
    strata: str | None = optional(
        "The column of each row's stratum. A plan's own is found, and so are its weights."
    )
    judge: str | None = optional("The column of a cheap second opinion on each row's class.")
    slices: Names | None = optional("Columns to break the scores down by.")
    ids: str | None = optional("The column that names each row, such as an id or its text.")
    times: str | None = optional("The column of the times at which predictions were made.")
    model_version: str | None = optional("The column of each row's model version.")
    records: Names | None = optional("Columns of features, for drift.")
    keep: Names | None = optional("Columns to copy beside the predictions, such as an id.")

    @classmethod
    def of(cls, dataset: BaseModel) -> "Roles":
        """Those that a request's `dataset` names."""
        return cls.model_construct(**{k: v for k, v in dataset if k in cls.model_fields})

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def only(self, *roles: str) -> "Roles":
        return self.model_construct(**{role: getattr(self, role) for role in roles})


def role_field(request: type[BaseModel], role: str) -> FieldInfo:
    """How a request names the columns of a role."""
    if role != "y_score":
        return Roles.model_fields[role]
    own: FieldInfo = get_args(request.model_fields["dataset"].annotation)[0].model_fields[role]
    return _OneScore.model_fields[role] if str in get_args(own.annotation) else own


class _OneScore(Request):
    y_score: str | None = optional("The column of scores, for two classes.")


def roles_taken(request: type[BaseModel]) -> dict[str, bool]:
    """The roles that a request takes, and whether it needs each."""
    dataset: type[DatasetRef] = get_args(request.model_fields["dataset"].annotation)[0]
    taken = {name: field.is_required() for name, field in dataset.model_fields.items()}
    # Regression and multilabel share their `dataset`, but only the first lists rows by id.
    # Likewise training and cross-validation, of which only the second has slices.
    unused = {"ids", "slices"} - request.model_fields.keys()
    return {name: taken[name] for name in Roles.model_fields if name in taken.keys() - unused}
