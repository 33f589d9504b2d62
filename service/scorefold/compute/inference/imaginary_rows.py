"""The rows that a stratified sample may have missed, each spread over rows that it drew."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide
from scorefold.compute.metrics.rows import Predictions

# The parts of one imaginary row, and of all together where the classes are many.
_MOST_PARTS, _LEAST_PARTS, _ALL_PARTS = 32, 2, 256
_SLIGHT = 1e-12


@dataclass(frozen=True)
class Imaginary:
    """Parts of rows. `stand_for` is what a whole row in each one's place would weigh."""

    rows: Predictions
    weights: Floats
    stand_for: Floats


def unseen(rows: Predictions) -> Floats:
    """How many unlabelled rows each labelled one stands for."""
    assert rows.weights is not None and rows.design is not None
    return np.maximum(rows.weights / rows.design.times - 1, 0)


def whole_of(rows: Predictions) -> Predictions:
    return rows if rows.design is None or rows.design.whole is None else rows.design.whole


def classes_of(*models: Predictions) -> list[int]:
    """Both of two classes. Of more, those that the sample has, or that a model predicts in it."""
    if (k := models[0].n_classes) == 2:
        return [0, 1]
    seen = np.concatenate([np.append(each.true, _sides(each)) for each in map(whole_of, models)])
    return [index for index in np.unique(seen).tolist() if index < k]


class Sides:
    """A sample's rows by predicted class, which for two classes is a side of the threshold.

    A slice takes the sides of the whole sample: it may have rows in strata where it drew none.
    """

    def __init__(self, rows: Predictions, classes: list[int] | None = None) -> None:
        assert rows.design is not None
        self._rows = whole = replace(whole_of(rows), design=rows.design)
        assert whole.weights is not None
        self._weights, self._unseen, self._sides = whole.weights, unseen(whole), _sides(whole)
        self._classes = classes or classes_of(whole)
        self._parts = min(max(_ALL_PARTS // len(self._classes), _LEAST_PARTS), _MOST_PARTS)

    def _spread(self, among: Bools, index: int) -> tuple[Ints, float]:
        """Rows at even steps through the weight that a row `among` these could have; and that."""
        rows = np.flatnonzero(among)
        if self._rows.ranking is not None:
            rows = rows[self._rows.scores_of(index)[rows].argsort(kind="stable")]
        running = (self._weights[rows] * self._unseen[rows]).cumsum()
        if not len(rows) or running[-1] == 0:
            return np.zeros(self._parts, np.intp), 0.0
        steps = (np.arange(self._parts) + 0.5) * (running[-1] / self._parts)
        return rows[running.searchsorted(steps)], running[-1] / self._weights[rows].sum()

    def _one_of_each(self, *, predicted: bool, true: Ints | None = None) -> Imaginary:
        """For each class, a row that is or is not `predicted` as it, and by default of it."""
        found = [self._spread((self._sides == c) == predicted, c) for c in self._classes]
        places = np.concatenate([rows for rows, _ in found])
        weights = np.array([weight for _, weight in found])
        if len(self._classes) > 2:
            # Chance does not strike all classes at once. Their effects add up as squares do.
            of_rows = self._sides if predicted else self._rows.true
            sizes = np.bincount(of_rows, self._weights, self._rows.n_classes)[self._classes]
            effects = divide(weights, weights + sizes, 0.0)
            weights = weights * divide(effects, np.linalg.norm(effects), 0.0)
        classes = np.repeat(self._classes if true is None else true, self._parts)
        rows = replace(self._rows.take(places), true=classes)
        parts = (weights / self._parts).repeat(self._parts)
        return Imaginary(rows, parts, self._unseen[places] + 1)

    def right(self, component: str) -> Imaginary:
        """One right row on each side."""
        found = self._one_of_each(predicted=True)
        if component == "coverage":
            return _with(found, answered=np.ones(len(found.rows), dtype=bool))
        is_lacking = ~np.isin(found.rows.true, self._sides)
        if component == "confusion" and is_lacking.any() and self._unseen.any():
            # A class that no labelled row is predicted as may yet have a precision of 1.
            weights = np.where(is_lacking, 1 / self._parts, found.weights)
            found = replace(
                found, weights=weights, stand_for=np.where(is_lacking, 1, found.stand_for)
            )
            return _with(found, predicted=found.rows.true)
        return found

    def misses(self, component: str) -> Imaginary:
        """One missed row of each class. Of two classes, one's miss is the other's false alarm."""
        found = self._one_of_each(predicted=False)
        rows = found.rows
        if component == "coverage":
            return _with(found, answered=np.zeros(len(rows), dtype=bool))
        if component == "top_k" and rows.probabilities is not None:
            return _with(found, true=rows.probabilities.argmin(1))
        # Where it matters how wrong a row is, the model may have been as sure as can be.
        is_own = rows.true[:, None] == np.arange(rows.n_classes)
        if component == "losses" and rows.probabilities is not None:
            others = np.where(is_own, 0, rows.probabilities + _SLIGHT)
            return _with(found, probabilities=others / others.sum(1, keepdims=True))
        if component == "sweep":
            return _with(found, ranking=np.where(rows.true == rows.focus, -np.inf, np.inf))
        if component == "rankings" and rows.ranking is not None:
            return _with(found, ranking=np.where(is_own, -np.inf, rows.ranking))
        return found

    @property
    def are_apart(self) -> bool:
        """Whether no stratum crosses them, as is so for the model that the plan was made from."""
        strata = self._rows.strata
        assert strata is not None
        return len(np.unique(strata * (self._rows.n_classes + 1) + self._sides)) == len(set(strata))

    def wrong(self, component: str) -> Imaginary:
        """One miss and one false alarm."""
        misses = self.misses(component)
        if len(self._classes) <= 2:
            return misses
        second, largest = self._rows.support().argsort()[-2:]
        others = np.where(np.equal(self._classes, largest), second, largest)
        alarms = self._one_of_each(predicted=True, true=others)
        return Imaginary(
            stacked(misses.rows, alarms.rows),
            np.append(misses.weights, alarms.weights),
            np.append(misses.stand_for, alarms.stand_for),
        )


def _with(parts: Imaginary, **columns: Any) -> Imaginary:
    return replace(parts, rows=replace(parts.rows, **columns))


def _sides(rows: Predictions) -> Ints:
    if rows.predicted is not None:
        return rows.answers()
    # Scores without a threshold are cut where they would flag as many rows as are positive.
    assert rows.ranking is not None and rows.weights is not None and rows.focus is not None
    order = np.argsort(-rows.ranking, kind="stable")
    last = rows.weights[order].cumsum().searchsorted(rows.support()[rows.focus])
    is_flagged = rows.ranking >= rows.ranking[order[min(last, len(rows) - 1)]]
    return np.where(is_flagged, rows.focus, 1 - rows.focus)


def stacked(first: Predictions, second: Predictions) -> Predictions:
    """The rows of both, with the columns that the first has."""
    names = [name for name in first.by_row if getattr(first, name) is not None]
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(first, name), getattr(second, name)]) for name in names
    }
    return replace(first, **columns)
