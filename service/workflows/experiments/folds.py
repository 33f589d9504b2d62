"""Fitting recipes on the same splits, here or on a cluster."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from service.compute.cross_validation.tasks import fold_tasks
from service.compute.estimators.recipe import Recipe
from service.compute.features import TrainingSet
from service.compute.folds.outcomes import Fold
from service.context import Context
from service.workflows.experiments.splitting import Splitting


def run_folds(
    data: TrainingSet, recipes: Sequence[Recipe], splitting: Splitting, context: Context
) -> Iterator[list[Fold]]:
    """Each recipe's folds in turn. A fit that is refused raises when its recipe's turn comes."""
    fold_done = context.count_steps(splitting.count * len(recipes))
    plan, n_rows = splitting.plan, len(data.y)
    tasks = (task for recipe in recipes for task in fold_tasks(recipe, plan, splitting, n_rows))
    outcomes = chain.from_iterable(context.run_tasks(data, tasks))
    for _ in recipes:
        folds = []
        for fold in islice(outcomes, splitting.count):
            folds.append(fold)
            fold_done()
        yield folds
