"""Folds within a training set, for choices that must not be scored on the rows that made them."""

import numpy as np

from service.compute.arrays import Ints
from service.compute.features import TrainingSet
from service.compute.folds.splits import Plan, Split
from service.errors import invalid

INNER_FOLDS = 5


def deal_folds(y: Ints, groups: Ints | None, seed: int) -> Ints | None:
    """Each row's fold: up to INNER_FOLDS, stratified, shuffled, and keeping groups whole.

    Rows, or groups by their rarest class, are dealt round the folds class by class. None if there
    is only one to deal.
    """
    units = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    n_units = units.max() + 1
    if n_units < 2:
        return None
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    strata = np.full(n_units, len(rarity))
    np.minimum.at(strata, units, rarity[y])
    order = np.lexsort((np.random.default_rng(seed).random(n_units), strata))
    # No more folds than the rarest class can fill, so that each can score it.
    folds = int(np.clip((strata == strata.min()).sum(), 2, INNER_FOLDS))
    return (order.argsort() % folds)[units]


def inner_splits(data: TrainingSet, seed: int) -> list[Split]:
    assignments = deal_folds(data.y, data.groups, seed)
    if assignments is None:
        cause = "cross-validates within its training rows, but a fold leaves it one row or group."
        remedy = "Send more, or choose an estimator that does not tune itself."
        raise invalid("too_few_rows", ("estimator",), cause, remedy)
    plan = Plan("predefined", int(assignments.max()) + 1, assignments=assignments)
    return list(plan.split(data.y))
