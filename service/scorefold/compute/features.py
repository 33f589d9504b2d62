"""Encoded feature tables, and what any classifier fitted on one offers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from scorefold.compute.arrays import Floats, Ints, mean_one, take, weighted_counts

MISSING = -1


@dataclass(frozen=True)
class Features:
    """Encoded features, as (features, rows), since all work goes feature by feature.

    A missing number is NaN. A category is an index below that feature's `levels`, or MISSING.
    Wherever one array covers all features, the numeric ones come first.
    """

    numeric: Floats
    categorical: Ints
    levels: tuple[int, ...]

    @property
    def n_rows(self) -> int:
        return int(self.numeric.shape[1])

    @property
    def n_features(self) -> int:
        return len(self.numeric) + len(self.categorical)

    def take(self, rows: Ints) -> "Features":
        return Features(self.numeric.take(rows, 1), self.categorical.take(rows, 1), self.levels)

    def count_unseen(self, train: Ints, test: Ints) -> Ints:
        """For each categorical feature, the test rows whose category no training row has."""
        counts = np.zeros(len(self.levels), dtype=np.intp)
        for feature, (codes, levels) in enumerate(zip(self.categorical, self.levels, strict=True)):
            unseen = np.ones(levels + 1, dtype=bool)
            unseen[codes[train]] = unseen[MISSING] = False
            counts[feature] = unseen[codes[test]].sum()
        return counts


@dataclass(frozen=True)
class TrainingSet:
    """Rows to fit on. A class in `y` may have none. Weights are above 0, with mean 1."""

    features: Features
    y: Ints
    weights: Floats | None
    n_classes: int
    positive: int | None
    groups: Ints | None = None
    # Where ordered classes lie on a line. Only scoring reads it.
    positions: Floats | None = None
    # The scores that are asked for by name. Only scoring reads it.
    extra: tuple[str, ...] = ()
    # What held-out rows weigh in the caller's units, and what they cost. No fit sees these.
    test_weights: Floats | None = None
    costs: Floats | None = None

    @property
    def scored_weights(self) -> Floats | None:
        return self.weights if self.test_weights is None else self.test_weights

    def take(self, rows: Ints) -> "TrainingSet":
        return replace(
            self,
            features=self.features.take(rows),
            y=self.y[rows],
            weights=mean_one(take(self.weights, rows)),
            groups=None if self.groups is None else self.groups[rows],
            test_weights=None,
            costs=None,
        )

    def support(self) -> Floats:
        return weighted_counts(self.y, self.weights, self.n_classes)


@dataclass(frozen=True)
class Forecast:
    """A model's outputs: `ranking` as in `Predictions`, `probabilities` as (rows, classes)."""

    predicted: Ints
    ranking: Floats
    probabilities: Floats


class Classifier(Protocol):
    @property
    def converged(self) -> bool: ...

    def joint(self, features: Features) -> Floats:
        """Log-probabilities up to a constant a row, (classes, rows)."""


class Forecaster(Protocol):
    @property
    def classifier(self) -> Classifier: ...

    @property
    def choice(self) -> int | None:
        """If it had candidates, the index of the one that it took."""

    def forecast(self, features: Features) -> Forecast: ...


Fit = Callable[[TrainingSet], Classifier]
