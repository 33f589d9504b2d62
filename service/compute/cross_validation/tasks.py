"""A cross-validation as pieces of work that can run anywhere, given the data."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from service.compute.cross_validation.folds import Fold, run_fold
from service.compute.cross_validation.splits import Split
from service.compute.estimators.recipe import Recipe
from service.compute.features import TrainingSet

# Holds no rows, and can be pickled: a cluster gets the data once, apart from its tasks.
FoldTask = Callable[[TrainingSet], list[Fold]]


def fold_tasks(recipe: Recipe, splits: Iterable[Split]) -> Iterator[FoldTask]:
    """Their folds, end to end, are those of `splits`."""
    for split in splits:
        yield partial(_refit, recipe, split)


def _refit(recipe: Recipe, split: Split, data: TrainingSet) -> list[Fold]:
    return [run_fold(data, recipe.fit, split)]
