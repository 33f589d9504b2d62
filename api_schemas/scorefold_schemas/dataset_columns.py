"""`dataset`: a stored table in place of a request's rows. Each field names the column to use."""

from typing import Any, Literal

from pydantic import Field

from scorefold_schemas.base import Double, Names, Request, optional

MOST_CANDIDATES = 50


def in_place_of(fields: str) -> Any:
    return optional(f"A stored dataset, and which of its columns stand for {fields}.")


ProbabilityForm = Literal["probabilities", "logits"]
ScoredClass = Literal["positive", "predicted"]


def scored_class() -> Any:
    return optional(
        "`predicted` if `y_score` is the probability of each row's `y_pred`, for two classes. "
        "Default: `positive`."
    )


def probability_form() -> Any:
    return optional(
        "`logits` applies a softmax to each row of `y_proba`. Default: `probabilities`."
    )


def stored_model() -> Any:
    return optional(
        "In place of predictions, a stored model to run on the features: an id, `name`, `name:3` "
        "or `name@alias`. A `threshold` then cuts the positive class's probability."
    )


class DatasetJoin(Request):
    id: str = Field(description="Another dataset, such as one that holds the truth.")
    on: str | None = optional("The column that identifies a row in both. Default: by position.")


class WholeDataset(Request):
    id: str = Field(description="From `POST /datasets`.")


class DatasetRef(WholeDataset):
    join: DatasetJoin | None = optional(
        "Adds another dataset's columns. Rows without a partner are left out, with the warning "
        "`unmatched_rows`. Where both have a name, the truth is the other dataset's."
    )


class TargetColumns(DatasetRef):
    target: str = Field(description="Stands for `y`.")


class SplitColumns(TargetColumns):
    groups: str | None = optional("Stands for `groups`.")


class TrainingColumns(TargetColumns):
    features: Names | None = optional(
        "Default: every column not named here, but an index or an id."
    )
    ignore: Names | None = optional("Columns that are no features, such as an id.")
    sample_weight: str | None = optional("Stands for `sample_weight`.")
    groups: str | None = optional("Stands for `groups`. It is never a feature.")
    slices: Names | None = optional(
        "Stands for `slices`, which cross-validation takes. They stay features unless ignored."
    )


class TruthColumns(DatasetRef):
    y_true: str = Field(description="Stands for `y_true`.")
    sample_weight: str | None = optional("Stands for `sample_weight`.")
    groups: str | None = optional("Stands for `groups`.")


class StratifiedColumns(TruthColumns):
    strata: str | None = optional("Stands for `strata`.")


class OutputColumns(Request):
    y_pred: str | None = optional("Stands for `y_pred`.")
    y_score: str | None = optional("Stands for `y_score`.")
    y_proba: Names | None = optional(
        "One column a class: in the order of `labels` if given, or else paired by name where each "
        "names one class. Or one column of lists, such as `[0.2,0.8]`."
    )


class ScoringColumns(StratifiedColumns, OutputColumns):
    slices: Names | None = optional("Columns to break the scores down by.")
    ids: str | None = optional("Stands for `ids`.")


class PairColumns(TruthColumns):
    ids: str | None = optional("Stands for `ids`, which regression takes.")
    y_pred: str = Field(description="Stands for `y_pred`.")
    slices: Names | None = optional("Columns to break the scores down by.")


class ThresholdColumns(TruthColumns):
    y_score: str = Field(description="Stands for `y_score`.")


class CandidateColumns(OutputColumns):
    name: str = Field(min_length=1, max_length=100, description="What the answer calls it.")
    model: str | None = stored_model()
    threshold: Double | None = optional("Where to cut its scores.")
    y_score_of: ScoredClass | None = scored_class()
    y_proba_are: ProbabilityForm | None = probability_form()


class CompareColumns(StratifiedColumns):
    candidates: list[CandidateColumns] = Field(
        min_length=2,
        max_length=MOST_CANDIDATES,
        fail_fast=True,
        description="Stands for `candidates`.",
    )
    slices: Names | None = optional("Columns to break each candidate's scores down by.")
    ids: str | None = optional("Stands for `ids`.")
    features: Names | None = optional(
        "Columns to search for `changed_slices`, and for stored models to read. Default: the "
        "models' own; and with `against`, every column without a role is searched."
    )
