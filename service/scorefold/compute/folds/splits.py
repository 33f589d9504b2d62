"""Splits are row indices, and know no model. scikit-learn's splitters decide where rows fall."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.features import TrainingSet
from scorefold.compute.metrics.ranking import sort_with_order
from scorefold.errors import invalid
from scorefold_schemas.codes import Code

HOLDOUTS = ("holdout", "stratified_holdout")
GROUPED = ("group", "stratified_group")
ALWAYS_TRAIN = -1
INNER_FOLDS = 5

_SHUFFLING_SPLITTERS = {
    "stratified": "StratifiedKFold",
    "kfold": "KFold",
    "group": "GroupKFold",
    "stratified_group": "StratifiedGroupKFold",
    "holdout": "ShuffleSplit",
    "stratified_holdout": "StratifiedShuffleSplit",
}


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    train: Ints
    test: Ints


@dataclass(frozen=True)
class Plan:
    """How to split. `folds` is the most splits in one repeat; no `seed`, no shuffling."""

    strategy: str
    folds: int
    repeats: int = 1
    seed: int | None = None
    test_size: float | None = None
    assignments: Ints | None = None
    groups: Ints | None = None
    listed: tuple[Split, ...] = ()

    @property
    def count(self) -> int:
        return len(self.listed) or self.folds * self.repeats

    @property
    def is_given(self) -> bool:
        """Whether the caller placed each row, so that leaving one out moves no other."""
        return bool(self.listed) or self.assignments is not None

    @property
    def is_partition(self) -> bool:
        """Whether a repeat's test rows never overlap, and each split trains on all other rows."""
        return not self.listed and self.strategy not in (*HOLDOUTS, "time_series")

    def given_assignments(self, n_rows: int) -> Ints | None:
        """Each row's fold, if no splitter decides that."""
        return np.arange(n_rows) if self.strategy == "leave_one_out" else self.assignments

    def split(self, y: Ints) -> Iterator[Split]:
        """Yields the splits lazily, as leave-one-out's together hold rows x rows indices."""
        if self.listed:
            yield from self.listed
        elif (assignments := self.given_assignments(len(y))) is not None:
            for fold in np.unique(assignments[assignments != ALWAYS_TRAIN]).tolist():
                tested = assignments == fold
                yield Split(0, fold, (~tested).nonzero()[0], tested.nonzero()[0])
        else:
            # One generator across repeats is what scikit-learn's Repeated* splitters use.
            random = None if self.seed is None else np.random.RandomState(self.seed)
            for repeat in range(self.repeats):
                with warnings.catch_warnings():
                    # It warns of small classes; the answer does that itself.
                    warnings.simplefilter("ignore", UserWarning)
                    pairs = list(self._splitter(random).split(y, y, self.groups))
                yield from (Split(repeat, fold, *pair) for fold, pair in enumerate(pairs))

    def _splitter(self, random: np.random.RandomState | None) -> Any:
        # Imported here: it takes a second, which a service that only scores should not pay.
        from sklearn import model_selection

        if self.strategy == "time_series":
            return model_selection.TimeSeriesSplit(self.folds)
        splitter = getattr(model_selection, _SHUFFLING_SPLITTERS[self.strategy])
        if self.strategy in HOLDOUTS:
            return splitter(1, test_size=self.test_size, random_state=random)
        return splitter(self.folds, shuffle=random is not None, random_state=random)


def assign_folds(y: Ints, groups: Ints | None, seed: int) -> Ints | None:
    """Each row's fold: up to INNER_FOLDS, stratified, shuffled, and keeping groups whole.

    Rows, or groups by their rarest class, go to the folds in turn, class by class. None if there
    is only one row or group.
    """
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    # numpy sorts narrow integers in linear time.
    strata = rarity.astype(np.min_scalar_type(len(rarity)))[y]
    if groups is not None:
        units, of_rows = np.unique(groups, return_inverse=True)[1], strata
        strata = np.full(units.max() + 1, len(rarity), of_rows.dtype)
        np.minimum.at(strata, units, of_rows)
    if len(strata) < 2:
        return None
    shuffled, _ = sort_with_order(np.random.default_rng(seed).random(len(strata)))
    order = shuffled[strata[shuffled].argsort(kind="stable")]
    # No more folds than the rarest class can fill, so that each can score it.
    folds = int(np.clip(np.count_nonzero(strata == strata.min()), 2, INNER_FOLDS))
    assigned = np.empty(len(order), dtype=np.uint8)
    assigned[order] = np.tile(np.arange(folds, dtype=np.uint8), len(order) // folds + 1)[
        : len(order)
    ]
    return (assigned if groups is None else assigned[units]).astype(np.intp)


def inner_splits(data: TrainingSet, seed: int) -> list[Split]:
    """Splits of a training set, for choices that must not be scored on the rows that made them."""
    assignments = assign_folds(data.y, data.groups, seed)
    if assignments is None:
        cause = "cross-validates within its training rows, but a fold leaves it one row or group."
        remedy = "Give more, or choose an estimator that does not tune itself."
        raise invalid(Code.TOO_FEW_ROWS, ("estimator",), cause, remedy)
    plan = Plan("predefined", int(assignments.max()) + 1, assignments=assignments)
    return list(plan.split(data.y))
