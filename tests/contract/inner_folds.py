"""The service's own inner folds, for oracles that must use the same ones."""

import numpy as np

from scorefold.compute.folds.splits import inner_splits
from tests.compute.folds.test_inner import labelled


def inner_folds(y, seed=0):
    return [(split.train, split.test) for split in inner_splits(labelled(y), seed)]


def inner_plan(y, seed=0):
    assignments = np.empty(len(y), dtype=int)
    for fold, (_, test) in enumerate(inner_folds(y, seed)):
        assignments[test] = fold
    return {"strategy": "predefined", "assignments": assignments.tolist()}
