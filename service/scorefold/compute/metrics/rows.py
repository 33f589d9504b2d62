"""Rows to score, for each task. Weights are above 0; rows of one group are not independent."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, ClassVar, Self

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, lazy, weighted_counts


class Task(StrEnum):
    CLASSIFICATION = "classification"
    MULTILABEL = "multilabel"
    REGRESSION = "regression"


def _take(column: Any, rows: Ints | slice) -> Any:
    # Indexing copies a short row several times slower than `take`, which wants rows in one piece.
    is_dense = isinstance(column, np.ndarray) and column.flags.c_contiguous
    return column.take(rows, axis=0) if is_dense and not isinstance(rows, slice) else column[rows]


@dataclass(frozen=True, kw_only=True)
class Rows:
    task: ClassVar[Task]
    by_row: ClassVar[tuple[str, ...]] = ("true", "predicted", "weights", "groups")

    true: Any
    weights: Floats | None = None
    groups: Ints | None = None

    def __len__(self) -> int:
        return int(self.true.shape[0])

    @property
    def are_counts(self) -> bool:
        """Whether each row is one independent trial, which the exact methods assume."""
        return self.weights is None and self.groups is None

    @property
    def amounts(self) -> Floats | None:
        """What each row adds to a count."""
        return self.weights

    def counted_in(self, component: str) -> Bools | None:
        """The rows that the named component of the evidence covers; None for all."""
        return None

    def take(self, rows: Ints | slice) -> Self:
        columns = {name: getattr(self, name) for name in self.by_row}
        taken = {name: _take(c, rows) for name, c in columns.items() if c is not None}
        return replace(self, **taken)


@dataclass(frozen=True)
class Design:
    """How a stratified sample was drawn: the rows `drawn` from each stratum.

    Some of its rows keep the `whole` sample. With `times`, intervals are those of a sample that
    is so many times as large, and otherwise alike.
    """

    drawn: Floats
    whole: "Predictions | None" = None
    times: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Predictions(Rows):
    """A classifier's rows, whose classes are indices below `n_classes`.

    `ranking` is (rows,) for two classes, higher meaning `focus`, and otherwise (rows, classes).
    `probabilities` is (rows, classes). With `repeats`, a row stands for that many identical ones:
    that is how a confusion matrix comes in. `positions` puts ordered classes on a line.
    Rows that were drawn by a `design` have their `strata`.
    `costs` is (rows, 4): what each costs as a tn, fp, fn and tp of the `positive` class.
    `extra` names the scores to add, of those that are computed only on request.

    A row that is not `answered` has only stand-ins for what it lacks. It is a miss for its true
    class, unless label scores `skip` it; and is ranked like any other, unless `unranked`.
    """

    task = Task.CLASSIFICATION
    by_row = (*Rows.by_row, "ranking", "probabilities", "repeats", "answered", "strata", "costs")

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
    positions: Floats | None = None
    answered: Bools | None = None
    skip: bool = False
    unranked: bool = False
    extra: tuple[str, ...] = ()
    costs: Floats | None = None
    strata: Ints | None = None
    design: Design | None = None

    def take(self, rows: Ints | slice) -> Self:
        taken = super().take(rows)
        if self.design is None or self.design.whole is not None:
            return taken
        return replace(taken, design=replace(self.design, whole=self))

    @property
    def focus(self) -> int | None:
        return focus_class(self.n_classes, self.positive)

    @property
    def amounts(self) -> Floats | None:
        return self.weights if self.repeats is None else self.repeats

    def support(self) -> Floats:
        return weighted_counts(self.true, self.amounts, self.n_classes)

    def answers(self) -> Ints:
        """The predicted classes, with `n_classes` for no answer."""
        assert self.predicted is not None
        if self.answered is None:
            return self.predicted
        return np.where(self.answered, self.predicted, self.n_classes)

    def is_right(self) -> Bools:
        right: Bools = self.true == self.answers()
        return right

    def members_of(self, index: int) -> Bools:
        return np.asarray(self.true == index)

    def scores_of(self, index: int) -> Floats:
        """Scores in which higher means the class at `index`."""
        assert self.ranking is not None
        if self.focus is None:
            return self.ranking[:, index]
        return self.ranking if self.focus == index else -self.ranking

    def sureness(self) -> Floats:
        """The probability of each row's predicted class."""
        assert self.probabilities is not None
        return self.probabilities[np.arange(len(self)), self.predicted]

    def counted_in(self, component: str) -> Bools | None:
        left_out = self.skip if component in ("confusion", "steps", "money") else self.unranked
        return self.answered if left_out and component != "coverage" else None

    def among(self, component: str) -> Self:
        counted = self.counted_in(component)
        return self if counted is None else self.take(np.flatnonzero(counted))

    def as_cells(self, true: Ints, answers: Ints, repeats: Floats) -> Self:
        """Cells of a confusion matrix, with these rows' options. `answers` are as in `answers`."""
        answered = answers < self.n_classes
        # Only the cells of a matrix that was sent are sure to have the same costs throughout.
        costs = None if self.repeats is None else self.costs
        return replace(
            self,
            **dict.fromkeys(("weights", "groups", "ranking", "probabilities")),  # type: ignore[arg-type]
            true=true,
            predicted=np.where(answered, answers, true),
            answered=None if self.answered is None else answered,
            repeats=repeats,
            costs=None if costs is None else costs[:1].repeat(len(true), 0),
        )

    def against_the_rest(self, index: int) -> "Predictions":
        """Two classes, of which the one at `index` is the positive."""
        return replace(
            self,
            n_classes=2,
            positive=1,
            true=(self.true == index).astype(np.intp),
            predicted=None if self.predicted is None else (self.predicted == index).astype(np.intp),
            ranking=None if self.ranking is None else self.scores_of(index),
            probabilities=None,
            top_k=None,
            costs=None,
            positions=None,
        )


@dataclass(frozen=True, kw_only=True)
class PredictedSets(Rows):
    """Multilabel rows. `true` and `predicted` are sparse 0/1 matrices, (rows, labels).

    `ranking` is dense, and of the same shape.
    """

    task = Task.MULTILABEL
    by_row = (*Rows.by_row, "ranking")
    # Sets are never drawn by a design, and every row has an answer.
    design: ClassVar[None] = None
    answered: ClassVar[None] = None
    unranked: ClassVar[bool] = False

    predicted: Any
    ranking: Floats | None = None
    zero_division: float = 0.0
    beta: float | None = None

    @lazy
    def _members(self) -> Bools:
        return np.asarray(self.true.astype(bool).toarray(order="F"))

    def members_of(self, index: int) -> Bools:
        return self._members[:, index]

    def is_right(self) -> Bools:
        return np.asarray((self.true != self.predicted).sum(1) == 0)

    def scores_of(self, index: int) -> Floats:
        assert self.ranking is not None
        return self.ranking[:, index]

    def pooled(self) -> Predictions:
        """Each pair of a row and a label as a row, row after row, without weights or groups."""
        assert self.ranking is not None
        true = self._members.astype(np.int8).ravel()
        return Predictions(n_classes=2, positive=1, true=true, ranking=self.ranking.ravel())  # type: ignore[arg-type]

    def against_the_rest(self, index: int) -> Predictions:
        """Whether each row has the label at `index`."""
        true, predicted = (
            sets[:, [index]].toarray().ravel().astype(np.intp)
            for sets in (self.true, self.predicted)
        )
        same = {
            name: getattr(self, name) for name in ("weights", "groups", "zero_division", "beta")
        }
        same["ranking"] = None if self.ranking is None else self.scores_of(index).copy()
        return Predictions(n_classes=2, positive=1, true=true, predicted=predicted, **same)


# The rows that can be tested against another model's.
Classified = Predictions | PredictedSets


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
