"""Rows to score, for each task. Weights are above 0; rows of one group are not independent."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, ClassVar, Self

from service.compute.arrays import Floats, Ints, weighted_counts


class Task(StrEnum):
    CLASSIFICATION = "classification"
    MULTILABEL = "multilabel"
    REGRESSION = "regression"


@dataclass(frozen=True, kw_only=True)
class Rows:
    task: ClassVar[Task]
    _by_row: ClassVar[tuple[str, ...]] = ("true", "predicted", "weights", "groups")

    true: Any
    weights: Floats | None = None
    groups: Ints | None = None

    def __len__(self) -> int:
        return int(self.true.shape[0])

    @property
    def are_counts(self) -> bool:
        """Whether each row is one independent trial, which the exact methods assume."""
        return self.weights is None and self.groups is None

    def take(self, rows: Ints | slice) -> Self:
        columns = {name: getattr(self, name) for name in self._by_row}
        return replace(self, **{name: c[rows] for name, c in columns.items() if c is not None})


@dataclass(frozen=True, kw_only=True)
class Predictions(Rows):
    """Classes are indices below `n_classes`.

    `ranking` is (rows,) for two classes, higher meaning `focus`, and otherwise (rows, classes).
    `probabilities` is (rows, classes). With `repeats`, a row stands for that many identical ones:
    that is how a confusion matrix comes in.
    """

    task = Task.CLASSIFICATION
    _by_row = (*Rows._by_row, "ranking", "probabilities", "repeats")

    n_classes: int
    true: Ints
    predicted: Ints | None = None
    ranking: Floats | None = None
    probabilities: Floats | None = None
    repeats: Floats | None = None
    positive: int | None = None
    zero_division: float = 0.0
    beta: float | None = None
    top_k: int | None = None

    @property
    def focus(self) -> int | None:
        return focus_class(self.n_classes, self.positive)

    @property
    def amounts(self) -> Floats | None:
        """What each row adds to a count."""
        return self.weights if self.repeats is None else self.repeats

    def support(self) -> Floats:
        return weighted_counts(self.true, self.amounts, self.n_classes)


@dataclass(frozen=True, kw_only=True)
class PredictedSets(Rows):
    """`true` and `predicted` are sparse 0/1 matrices, (rows, labels)."""

    task = Task.MULTILABEL

    predicted: Any
    zero_division: float = 0.0
    beta: float | None = None


@dataclass(frozen=True, kw_only=True)
class Estimates(Rows):
    task = Task.REGRESSION

    true: Floats
    predicted: Floats


def focus_class(n_classes: int, positive: int | None) -> int | None:
    """The class that two-class scores are about: the positive one, or else the second."""
    if n_classes != 2:
        return None
    return 1 if positive is None else positive
