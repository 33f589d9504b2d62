"""A cross-validation as pieces of work that can run anywhere, given the data."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby

import numpy as np

from service.compute.arrays import Ints
from service.compute.cross_validation.plain import run_plain_folds
from service.compute.estimators.recipe import Recipe
from service.compute.features import TrainingSet
from service.compute.folds.outcomes import Fold, run_fold
from service.compute.folds.splits import ALWAYS_TRAIN, Plan, Split

# Holds no features, and can be pickled: a cluster gets the data once, apart from its tasks.
FoldTask = Callable[[TrainingSet], list[Fold]]


def needs_refits(recipe: Recipe, plan: Plan) -> bool:
    """If not, one pass over the rows serves all the folds of a repeat."""
    return not (recipe.is_plain and plan.is_partition)


def fold_tasks(
    recipe: Recipe, plan: Plan, splits: Iterable[Split], n_rows: int
) -> Iterator[FoldTask]:
    """Their folds, end to end, are those of `splits`, which follow `plan`."""
    if needs_refits(recipe, plan):
        for split in splits:
            yield partial(_refit, recipe, split)
    else:
        for repeat, assignments in enumerate(_assignments(plan, splits, n_rows)):
            yield partial(run_plain_folds, recipe.options, repeat, assignments)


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
