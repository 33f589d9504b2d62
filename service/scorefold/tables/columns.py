"""A request's rows as named columns. Workflows see these, wherever the rows came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.errors import InvalidInputError, invalid
from scorefold.limits import Limits
from scorefold.tables.distinct import Factorised
from scorefold.tables.externals import OUTPUTS, places_of
from scorefold.tables.feature_schema import Schema
from scorefold.tables.feature_table import Table
from scorefold.wording import Location
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

# Fields of `Columns` that are one column each, under the name that a request has for it.
PLAIN_COLUMNS = ("sample_weight", "groups", "strata", "judge", "ids", "times", "model_version")


class ByRow(Protocol):
    """Something with an entry a row. Errors name a row by its index."""

    def __len__(self) -> int: ...

    def take(self, rows: Ints) -> Self: ...

    def locate(self, error: InvalidInputError, steps: Location) -> InvalidInputError:
        """The error at its place as sent. `steps` end its location, from the row on."""


class Numbers(ByRow, Protocol):
    @property
    def precision(self) -> type[np.floating[Any]]:
        """The type that its numbers were computed in."""

    def lacking(self) -> Bools:
        """The rows with a missing value."""

    def numbers(self, loc: Location) -> Floats:
        """Refuses any value but a finite number."""


class Column(Numbers, Protocol):
    """One value a row."""

    @property
    def name(self) -> str:
        """The column's name, or empty."""

    def cells(self) -> list[Any]: ...

    def release(self) -> None:
        """Frees what can be read again if it is needed after all."""

    def quote(self, row: int) -> str:
        """The row's value, for a message."""

    def factorise(self) -> Factorised:
        """Raises TypeError if a value is a list or an object."""

    def flatten(self, field: str) -> tuple[Ints, "Column"]:
        """The length of each row's list, and all their items. Refuses a row that is no list."""


class Matrix(Numbers, Protocol):
    """Several numbers a row."""

    @property
    def names(self) -> list[str]:
        """The columns' names, or empty."""


class FeatureColumns(ByRow, Protocol):
    def read(self, limits: Limits, model: Schema | None) -> Table:
        """The features as a table, to be matched to the schema of any `model`."""


Part = TypeVar("Part", bound=ByRow)


def _take(part: Part | None, rows: Ints) -> Part | None:
    return None if part is None else part.take(rows)


@dataclass(frozen=True)
class ClassForecasts:
    """A stored model's outputs, (rows, `labels`). Log-odds still rank where probabilities are 1."""

    labels: list[Any]
    probabilities: Floats
    log_odds: Floats

    def take(self, rows: Ints) -> Self:
        return replace(self, probabilities=self.probabilities[rows], log_odds=self.log_odds[rows])


@dataclass(frozen=True)
class Outputs:
    """What one model said of each row. A stored `model` has `forecasts` once it has been run."""

    y_pred: Column | None
    y_score: Column | None
    y_proba: Matrix | None
    threshold: float | None
    y_score_of: str | None
    y_proba_are: str | None
    name: str
    model: str | None = None
    forecasts: ClassForecasts | None = None

    @classmethod
    def of(
        cls,
        given: Mapping[str, Any],
        y_pred: Column | None,
        y_score: Column | None,
        y_proba: Matrix | None,
    ) -> Self:
        """The outputs, with the options of a request or of a candidate."""
        forms = given.get("y_score_of"), given.get("y_proba_are")
        options = given.get("threshold"), *forms, given.get("name") or ""
        return cls(y_pred, y_score, y_proba, *options, given.get("model"))

    @property
    def scores(self) -> Column | Matrix | None:
        """`y_score`, or else `y_proba`."""
        return self.y_proba if self.y_score is None else self.y_score

    def take(self, rows: Ints) -> Self:
        y_pred, y_score = _take(self.y_pred, rows), _take(self.y_score, rows)
        y_proba, forecasts = _take(self.y_proba, rows), self.forecasts and self.forecasts.take(rows)
        return replace(self, y_pred=y_pred, y_score=y_score, y_proba=y_proba, forecasts=forecasts)


@dataclass(frozen=True, kw_only=True)
class Columns:
    """A request's columns, by role.

    `truth` is `y_true` or `y`. If rows were left out, `sent` marks those that these are.
    """

    truth: Column | None
    outputs: Outputs
    candidates: Sequence[Outputs] | None
    features: FeatureColumns | None
    categorical: list[str]
    sample_weight: Column | None
    groups: Column | None
    slices: Mapping[str, Column]
    strata: Column | None = None
    judge: Column | None = None
    ids: Column | None = None
    times: Column | None = None
    model_version: Column | None = None
    # By an estimator's index, its out-of-fold predictions in each repeat.
    externals: Mapping[int, Sequence[Outputs]] = field(default_factory=dict)
    kept: Mapping[str, Column] = field(default_factory=dict)
    # By outcome, the costs that differ by row.
    costs: Mapping[str, Column] = field(default_factory=dict)
    sent: Bools | None = None
    # By candidate, its rows that found no partner when they were paired by id.
    unmatched: Mapping[str, int] | None = None
    warnings: Sequence[Notice] = ()

    @property
    def has_features(self) -> bool:
        """A table may have no column left for features."""
        return self.features is not None and bool(getattr(self.features, "columns", True))

    def read_features(self, limits: Limits, model: Schema | None = None) -> Table:
        if self.features is None:
            raise invalid(Code.MISSING_FIELD, ("X",), "is needed, or else `records`.")
        return self.features.read(limits, model)

    def as_sent(self, rows: Ints) -> Ints:
        """Where `rows` were in the request."""
        return rows if self.sent is None else np.flatnonzero(self.sent)[rows]

    def by_location(self) -> dict[Location, ByRow]:
        """Each column, under the location that errors in it have."""
        found: dict[Location, ByRow | None] = {
            **dict.fromkeys([("y_true",), ("y",)], self.truth),
            **dict.fromkeys([("X",), ("records",)], self.features),
            **{(name,): getattr(self, name) for name in PLAIN_COLUMNS},
            **{("slices", name): column for name, column in self.slices.items()},
            **{("costs", outcome): column for outcome, column in self.costs.items()},
        }
        candidates = ((("candidates", i), each) for i, each in enumerate(self.candidates or ()))
        for place, outputs in [((), self.outputs), *candidates]:
            found |= {(*place, r): getattr(outputs, r) for r in OUTPUTS}
        for index, repeats in self.externals.items():
            for place, role, repeat in product(places_of(index), OUTPUTS, range(len(repeats))):
                nested = (repeat,) if len(repeats) > 1 else ()
                found[*place, role, *nested] = getattr(repeats[repeat], role)
        return {loc: column for loc, column in found.items() if column is not None}

    def take(self, rows: Ints) -> Self:
        whole = next(each for each in (self.sent, self.ids, self.truth) if each is not None)
        sent = np.zeros(len(whole), dtype=bool)
        sent[self.as_sent(rows)] = True
        plain: dict[str, Any] = {name: _take(getattr(self, name), rows) for name in PLAIN_COLUMNS}
        return replace(
            self,
            truth=_take(self.truth, rows),
            outputs=self.outputs.take(rows),
            candidates=self.candidates and [each.take(rows) for each in self.candidates],
            features=_take(self.features, rows),
            slices={name: column.take(rows) for name, column in self.slices.items()},
            costs={outcome: column.take(rows) for outcome, column in self.costs.items()},
            externals={i: [o.take(rows) for o in each] for i, each in self.externals.items()},
            sent=sent,
            **plain,
        )
