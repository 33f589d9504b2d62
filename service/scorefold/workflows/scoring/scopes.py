"""What intervals, slices and gates ask of the rows, whether those are in memory or in a folder."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.samples import RowSample, Sample
from scorefold.compute.metrics.rows import PredictedSets, Predictions, Rows
from scorefold.tables.labels import Classes
from scorefold.tables.slices import Slicing
from scorefold.workflows.scoring.subsets import Subset, score_subsets

AGAINST_THE_REST = Classes([0, 1], 1)
ScoreSubsets = Callable[[Sequence[Ints], Confidence | None], list[Subset]]


class Scopes(Protocol):
    """A scope is one slice of the `slicing`, or all rows if that is None.

    With a `label`, the class at that index stands against the rest.
    """

    def sample(self, slicing: str | None, label: int | None, index: int) -> Sample: ...

    def subsets(
        self, slicing: str | None, label: int | None, confidence: Confidence | None
    ) -> list[Subset]: ...


class RowScopes:
    """The scopes of rows in memory."""

    def __init__(self, rows: Rows, slicings: Mapping[str, Slicing], score: ScoreSubsets) -> None:
        def members(name: str | None) -> list[Ints]:
            return [np.arange(len(rows))] if name is None else slicings[name].rows_by_value()

        def view(label: int) -> Predictions:
            assert isinstance(rows, Predictions | PredictedSets)
            return rows.against_the_rest(label)

        self._rows, self._score = rows, score
        self._members, self._view = lru_cache(maxsize=1)(members), lru_cache(maxsize=1)(view)

    def sample(self, slicing: str | None, label: int | None, index: int) -> Sample:
        rows = self._rows if label is None else self._view(label)
        return RowSample(rows if slicing is None else rows.take(self._members(slicing)[index]))

    def subsets(
        self, slicing: str | None, label: int | None, confidence: Confidence | None
    ) -> list[Subset]:
        members = self._members(slicing)
        if label is None:
            return self._score(members, confidence)
        return score_subsets(
            self._view(label), AGAINST_THE_REST, members, confidence, matrices=False
        )
