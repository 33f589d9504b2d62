"""Whether an estimator suits a table, what it costs, and fitting it on folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from api_schemas.estimators import Estimator
from service.compute.cross_validation.tasks import fold_tasks, needs_refits
from service.compute.estimators.recipe import Recipe
from service.compute.estimators.standard import MOST_CATEGORIES
from service.compute.features import TrainingSet
from service.compute.folds.outcomes import Fold
from service.compute.folds.splits import Plan
from service.context import Context
from service.errors import invalid
from service.limits import Limits
from service.tables.training import TrainingTable
from service.wording import Location, Text, Words, show
from service.workflows.experiments.estimators import algorithm_of, resolve_estimator, to_recipe
from service.workflows.experiments.fit_cost import fit_steps, resampled_sizes, shared_fold_steps
from service.workflows.experiments.splitting import Splitting

# scikit-learn's trees work in single precision.
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
# ComplementNB adds `alpha` to a total and subtracts a class's part. Past this, 0 can be left.
_MOST_TOTAL_TO_ALPHA = 1e15


@dataclass(frozen=True)
class Prepared:
    """`work` is the steps of one fit."""

    estimator: Estimator
    recipe: Recipe
    work: float


def prepare(
    given: Estimator | None,
    table: TrainingTable,
    limits: Limits,
    loc: Location = ("estimator",),
) -> Prepared:
    schema, features = table.schema, table.data.features
    estimator = resolve_estimator(given, table.classes, schema.names, loc)
    sizes = np.sort(np.bincount(table.data.y))
    sizes = sizes[sizes > 0]
    rows, width = int(resampled_sizes(estimator, sizes).sum()), features.n_features
    if rows > features.n_rows:
        limits.check("max_cells", rows * max(width, len(sizes)), "cells once resampled", loc)
    if estimator.resampling == "smote" and features.levels:
        # With categories, imbalanced-learn holds every pair of a class's rows, or every level.
        cells = max(int(sizes[-2]) ** 2, rows * sum(features.levels))
        limits.check("max_cells", cells, "cells for SMOTE with categories", loc)
    if algorithm_of(estimator).one_hot:
        _check_standard(estimator, table, rows, loc)
        width = len(features.numeric) + sum(min(n, MOST_CATEGORIES) for n in features.levels)
        cells = max(rows, features.n_rows) * width
        limits.check("max_cells", cells, "cells once categories are one-hot", loc)
    if estimator.n_estimators is not None:
        # A node holds eight numbers and one a class, and a tree grows one for about four rows.
        cells = estimator.n_estimators * (rows // 4) * (8 + len(sizes))
        limits.check("max_cells", cells, "numbers in the forest (trees x rows x classes)", loc)
    if algorithm_of(estimator).holds_ratios:
        cells = rows * width * len(table.classes)
        limits.check("max_cells", cells, "ratios (rows x features x classes)", loc)
    work = fit_steps(estimator, sizes, width)
    return Prepared(estimator, to_recipe(estimator, schema.names, schema.computed_order), work)


def fold_work(prepared: Prepared, plan: Plan, table: TrainingTable) -> float:
    """The steps of all the splits of `plan`."""
    if needs_refits(prepared.recipe, plan):
        return plan.repeats * plan.folds * prepared.work
    width, classes = table.data.features.n_features, len(table.classes)
    return plan.repeats * shared_fold_steps(prepared.work, plan.folds, width, classes)


def check_work(work: float, limits: Limits) -> None:
    what = "steps (fits x rows x features x classes, times the estimator's cost)"
    limits.check("max_work", work, what)


def _check_standard(estimator: Estimator, table: TrainingTable, rows: int, loc: Location) -> None:
    def refuse(fault: Text, remedy: str) -> None:
        cause = Words("`{given}` {fault}", given=estimator.algorithm, fault=fault)
        raise invalid("unsuitable_estimator", loc, cause, remedy)

    algorithm, numeric = algorithm_of(estimator), table.data.features.numeric
    if not algorithm.takes_weights and table.weights is not None:
        remedy = "Leave that out, or choose another algorithm."
        refuse(Words("cannot fit with {sample_weight}."), remedy)
    if (huge := (np.abs(numeric) > _LARGEST_SINGLE).any(1)).any():
        name = show(table.schema.numeric[huge.argmax()])
        refuse(f"takes values within ±3e38, but feature {name} is beyond that.", "Rescale it.")
    if not algorithm.takes_negatives and (negative := (numeric < 0).any(1)).any():
        name = show(table.schema.numeric[negative.argmax()])
        refuse(f"takes counts, but feature {name} has negative values.", "Shift it, or use `nb`.")
    if estimator.alpha is not None:
        total = rows * np.fmax.reduce(numeric, axis=None, initial=1)
        if total > estimator.alpha * _MOST_TOTAL_TO_ALPHA:
            remedy = "Raise it, or rescale them."
            refuse("would lose `alpha` in rounding beside these counts.", remedy)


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
