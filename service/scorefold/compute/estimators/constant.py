"""The constant that any model should beat: always answering with the classes' shares."""

from dataclasses import replace

import numpy as np

from scorefold.compute.arrays import Floats, take, weighted_counts
from scorefold.compute.estimators.recipe import Recipe, Trained
from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.outcomes import Fold, evaluate_fold, pool, run_fold
from scorefold.compute.folds.splits import Split, inner_splits
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import focus_class
from scorefold.compute.metrics.table import METRICS
from scorefold.compute.metrics.thresholds import best_score
from scorefold.compute.naive_bayes.posterior import log_of, to_forecast
from scorefold.errors import InvalidInputError

# The effective number of coefficients in a numeric feature's shape.
_COEFFICIENTS_PER_SHAPE = 8
# Of the constant's log loss: room for models that are more flattered than their size suggests.
_MARGIN = 0.1


def constant_fold(data: TrainingSet, fold: Fold) -> Fold:
    """`fold` as the constant answers it. Its training rows must be all that it does not test."""
    train = np.delete(np.arange(len(data.y)), fold.test)
    return _answered(
        data, fold, weighted_counts(data.y[train], take(data.weights, train), data.n_classes)
    )


def _answered(data: TrainingSet, fold: Fold, support: Floats) -> Fold:
    joint = log_of(support)[:, None].repeat(len(fold.test), 1)
    return replace(fold, forecast=to_forecast(joint, focus_class(data.n_classes, data.positive)))


def _log_loss(data: TrainingSet, folds: list[Fold]) -> float:
    return -float(best_score(METRICS["log_loss"])(gather(pool(data, folds, data.weights))))


def log_losses(recipe: Recipe, trained: Trained, data: TrainingSet) -> tuple[float, float] | None:
    """A model's log loss and the constant's, measured as cheaply as settles which is less.

    Its own rows flatter a model. So they settle it if it loses there, or wins by more than twice
    its number of coefficients, as in Akaike's criterion. Otherwise it is cross-validated.
    None for a binned model with rows to spare, which its own calibration has held to the constant.
    """
    rows, features = np.arange(len(data.y)), data.features
    size = (data.n_classes - 1) * (
        _COEFFICIENTS_PER_SHAPE * len(features.numeric) + sum(features.levels)
    )
    if recipe.algorithm.binned and np.bincount(data.y).min() > size:
        return None
    own = evaluate_fold(data, trained, Split(0, 0, rows, rows))
    loss, constant = (_log_loss(data, [f]) for f in (own, _answered(data, own, data.support())))
    if loss > constant or loss + 2 * size / len(rows) < (1 - _MARGIN) * constant:
        return loss, constant
    try:
        folds = [run_fold(data, recipe.fit, split) for split in inner_splits(data, 0)]
    except InvalidInputError:
        # The rows are too few to tell more.
        return loss, constant
    if not all(fold.trained[own.trained].all() for fold in folds):
        return loss, constant
    return _log_loss(data, folds), _log_loss(data, [constant_fold(data, fold) for fold in folds])
