"""A cross-validation as pieces of work that can run anywhere, given the data."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.cross_validation.binned import run_binned_folds
from scorefold.compute.cross_validation.by_auc import run_auc_folds
from scorefold.compute.cross_validation.plain import run_plain_folds
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.outcomes import Fold, run_fold
from scorefold.compute.folds.splits import ALWAYS_TRAIN, Plan, Split

# Holds no features, and can be pickled: a cluster gets the data once, apart from its tasks.
FoldTask = Callable[[TrainingSet], list[Fold]]
# Smaller tables are refitted as quickly. More folds in one task would stall a job's progress.
_LEAST_SHARED_ROWS, _MOST_SHARED_FOLDS = 5_000, 20


def needs_refits(recipe: Recipe, plan: Plan) -> bool:
    """Whether each fold needs its own fit. If not, one pass serves all those of a repeat."""
    return not (recipe.is_plain and plan.is_partition)


def fold_tasks(
    recipe: Recipe, plan: Plan, splits: Iterable[Split], n_rows: int
) -> Iterator[FoldTask]:
    """Tasks whose folds, end to end, are those of `splits`, which follow `plan`."""
    if not needs_refits(recipe, plan):
        run = partial(run_plain_folds, recipe.options)
    elif _shares_sorts(recipe, plan, n_rows):
        run = partial(run_binned_folds if recipe.algorithm.binned else run_auc_folds, recipe)
    else:
        yield from (partial(_refit, recipe, split) for split in splits)
        return
    for repeat, assignments in enumerate(_assignments(plan, splits, n_rows)):
        yield partial(run, repeat, assignments)


def _shares_sorts(recipe: Recipe, plan: Plan, n_rows: int) -> bool:
    algorithm = recipe.algorithm
    by_auc = algorithm.by_auc is not None and recipe.options.feature_auc == "in_sample"
    pays = n_rows >= _LEAST_SHARED_ROWS and plan.folds <= _MOST_SHARED_FOLDS
    return (algorithm.binned or by_auc) and recipe.fits_once and plan.is_partition and pays


def _refit(recipe: Recipe, split: Split, data: TrainingSet) -> list[Fold]:
    return [run_fold(data, recipe.fit, split)]


def _assignments(plan: Plan, splits: Iterable[Split], n_rows: int) -> Iterator[Ints]:
    """Each row's fold, repeat by repeat."""
    if (given := plan.given_assignments(n_rows)) is not None:
        yield given
        return
    for _, repeat in groupby(splits, lambda split: split.repeat):
        assignments = np.full(n_rows, ALWAYS_TRAIN)
        for split in repeat:
            assignments[split.test] = split.fold
        yield assignments
