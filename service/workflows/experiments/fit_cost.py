"""Roughly what one fit costs. A step is what `nb` spends on one cell for one class."""

from math import sqrt

import numpy as np

from api_schemas.estimators import Estimator
from service.compute.arrays import Ints
from service.compute.estimators.selection import CANDIDATES
from service.compute.folds.inner import INNER_FOLDS

# A fit on fewer rows costs about as much as one on this many.
_OVERHEAD_IN_ROWS = 2_000
_LEAST_STEPS = 30_000
_STEPS_A_CELL = {"a_wnb": 2, "da_wnb": 2, "wnb": 2, "learned_wnb": 10, "logistic_regression": 5}
# Merging the other folds' moments of one feature in one class.
_STEPS_A_MERGE = 50
# CFS passes over the table once for each feature that it selects, and seldom selects more.
_MOST_SELECTED = 200


def fit_steps(estimator: Estimator, sizes: Ints, width: int) -> float:
    """`sizes` are the classes' row counts as sent, in ascending order."""
    fitted, algorithms = resampled_sizes(estimator, sizes), [str(estimator.algorithm)]
    # Inner folds train on 4/5 of the rows, so with the last fit they come to five whole ones.
    fits = 1
    if estimator.algorithm == "auto":
        algorithms, fits = [candidate.algorithm for candidate in CANDIDATES], INNER_FOLDS
    if estimator.feature_auc == "out_of_fold":
        fits *= INNER_FOLDS
    if estimator.calibrate or estimator.threshold_objective or estimator.threshold_costs:
        fits *= INNER_FOLDS
    sampling = 0.0 if estimator.resampling is None else _LEAST_STEPS
    if estimator.resampling == "smote":
        sampling += sum(_neighbour_steps(size, width) for size in sizes[:-1].tolist())
    steps = (_classifier_steps(name, estimator, fitted, width) for name in algorithms)
    return fits * sum(sampling + max(each, _LEAST_STEPS) for each in steps)


def shared_fold_steps(one_fit: float, folds: int, width: int, classes: int) -> float:
    """One repeat of plain naive Bayes, whose folds share their passes over the rows."""
    a_fold = max(_STEPS_A_MERGE * width * classes, _LEAST_STEPS)
    return min(2 * one_fit + folds * a_fold, folds * one_fit)


def resampled_sizes(estimator: Estimator, sizes: Ints) -> Ints:
    if estimator.resampling is None:
        return sizes
    return np.full_like(sizes, sizes[0 if estimator.resampling == "under" else -1])


def _neighbour_steps(rows: int, width: int) -> float:
    return rows**2 * (width + 5) / 300


def _classifier_steps(algorithm: str, estimator: Estimator, sizes: Ints, width: int) -> float:
    rows, classes = max(int(sizes.sum()), _OVERHEAD_IN_ROWS), len(sizes)
    match algorithm:
        case "d_wnb":
            return rows * width * (classes + min(width, _MOST_SELECTED) / 2)
        case "decision_tree":
            return rows * width * 50
        case "random_forest" | "balanced_random_forest":
            drawn = rows if algorithm == "random_forest" else int(sizes[0]) * classes
            tree = 30 * max(drawn, _OVERHEAD_IN_ROWS) * sqrt(width) + 5 * rows
            return (estimator.n_estimators or 1) * tree
        case "hist_gradient_boosting":
            trees = (estimator.max_iter or 1) * (classes if classes > 2 else 1)
            return trees * (rows + 10_000) * (width + 3) / 3
        case "knn":
            return rows * width + _neighbour_steps(rows, width)
        case _:
            return rows * width * classes * _STEPS_A_CELL.get(algorithm, 1)
