"""Roughly what one fit costs. A step is what `nb` spends on one cell for one class."""

import numpy as np

from api_schemas.estimators import Estimator
from service.compute.arrays import Ints
from service.compute.estimators.algorithms import (
    ALGORITHMS,
    OVERHEAD_IN_ROWS,
    Size,
    neighbour_steps,
)
from service.compute.folds.inner import INNER_FOLDS
from service.workflows.experiments.estimators import algorithm_of

_LEAST_STEPS = 30_000
# Merging the other folds' moments of one feature in one class.
_STEPS_A_MERGE = 50


def fit_steps(estimator: Estimator, sizes: Ints, width: int) -> float:
    """`sizes` are the classes' row counts as sent, in ascending order."""
    algorithm, fitted = algorithm_of(estimator), resampled_sizes(estimator, sizes)
    tried = [ALGORITHMS[candidate.algorithm] for candidate in algorithm.candidates] or [algorithm]
    # Inner folds train on 4/5 of the rows, so with the last fit they come to five whole ones.
    fits = INNER_FOLDS if algorithm.candidates else 1
    if estimator.feature_auc == "out_of_fold":
        fits *= INNER_FOLDS
    if estimator.calibrate or estimator.threshold_objective or estimator.threshold_costs:
        fits *= INNER_FOLDS
    sampling = 0.0 if estimator.resampling is None else _LEAST_STEPS
    if estimator.resampling == "smote":
        sampling += sum(neighbour_steps(size, width) for size in sizes[:-1].tolist())
    rows = max(int(fitted.sum()), OVERHEAD_IN_ROWS)
    size = Size(rows, width, len(fitted), int(fitted[0]), estimator.model_dump())
    return fits * sum(sampling + max(each.steps(size), _LEAST_STEPS) for each in tried)


def shared_fold_steps(one_fit: float, folds: int, width: int, classes: int) -> float:
    """One repeat of plain naive Bayes, whose folds share their passes over the rows."""
    a_fold = max(_STEPS_A_MERGE * width * classes, _LEAST_STEPS)
    return min(2 * one_fit + folds * a_fold, folds * one_fit)


def resampled_sizes(estimator: Estimator, sizes: Ints) -> Ints:
    if estimator.resampling is None:
        return sizes
    return np.full_like(sizes, sizes[0 if estimator.resampling == "under" else -1])
