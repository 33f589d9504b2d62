"""Folds within a training set, for choices that must not be scored on the rows that made them."""

import numpy as np

from service.compute.cross_validation.splits import Plan, Split
from service.compute.features import TrainingSet
from service.errors import invalid

INNER_FOLDS = 5


def inner_splits(data: TrainingSet, seed: int) -> list[Split]:
    """Up to INNER_FOLDS stratified, shuffled folds that keep groups whole.

    Rows, or groups by their rarest class, are dealt round the folds class by class.
    """
    units = np.arange(len(data.y))
    if data.groups is not None:
        units = np.unique(data.groups, return_inverse=True)[1]
    n_units = units.max() + 1
    if n_units < 2:
        raise invalid(
            "too_few_rows",
            ("estimator",),
            "cross-validates within its training rows, but a fold leaves it one row or group. "
            "Send more, or choose an estimator that does not tune itself.",
        )
    rarity = np.bincount(data.y).argsort(kind="stable").argsort()
    strata = np.full(n_units, len(rarity))
    np.minimum.at(strata, units, rarity[data.y])
    order = np.lexsort((np.random.default_rng(seed).random(n_units), strata))
    # No more folds than the rarest class can fill, so that each can score it.
    folds = int(np.clip((strata == strata.min()).sum(), 2, INNER_FOLDS))
    assignments = (order.argsort() % folds)[units]
    return list(Plan("predefined", folds, assignments=assignments).split(data.y))
