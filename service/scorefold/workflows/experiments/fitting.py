"""Whether an estimator suits a table, what it costs, and fitting it on folds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.cross_validation.tasks import fold_tasks, needs_refits
from scorefold.compute.estimators.algorithms import (
    ALGORITHMS,
    OVERHEAD_IN_ROWS,
    Size,
    neighbour_steps,
)
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.estimators.standard import MOST_CATEGORIES
from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.outcomes import Fold
from scorefold.compute.folds.splits import INNER_FOLDS, Plan
from scorefold.compute.naive_bayes.pooled_bins import BINS
from scorefold.context import Context
from scorefold.errors import invalid
from scorefold.limits import Limits
from scorefold.tables.training import TrainingTable
from scorefold.wording import Location, Text, Words, show
from scorefold.workflows.experiments.estimators import (
    algorithm_of,
    candidates_of,
    resolve_estimator,
    to_recipe,
)
from scorefold.workflows.experiments.splitting import Splitting
from scorefold_schemas.codes import Code
from scorefold_schemas.estimators import Estimator

# scikit-learn's trees work in single precision.
_LARGEST_SINGLE = float(np.finfo(np.float32).max)
# ComplementNB adds `alpha` to a total and subtracts a class's part. Past this, 0 can be left.
_MOST_TOTAL_TO_ALPHA = 1e15
_LEAST_STEPS = 30_000
# Merging the other folds' moments of one feature in one class.
_STEPS_A_MERGE = 50


@dataclass(frozen=True)
class Prepared:
    """An estimator that is ready to fit. `work` is the steps of one fit."""

    estimator: Estimator
    recipe: Recipe
    work: float
    candidates: list[Estimator]


def prepare(
    given: Estimator | None,
    table: TrainingTable,
    limits: Limits,
    loc: Location = ("estimator",),
) -> Prepared:
    classes, schema = table.classes, table.schema
    estimator = resolve_estimator(given, classes, schema.names, loc)
    candidates = candidates_of(estimator, classes, schema.names)
    if estimator.search is None:
        work = _check_fit(estimator, table, limits, loc)
    else:
        # Inner folds train on 4/5 of the rows, so they come to four whole fits.
        each = [_check_fit(candidate, table, limits, loc) for candidate in candidates]
        work = (INNER_FOLDS - 1) * sum(each) + max(each)
    return Prepared(estimator, to_recipe(estimator, classes, schema), work, candidates)


def _check_fit(estimator: Estimator, table: TrainingTable, limits: Limits, loc: Location) -> float:
    """Refuses a fit that cannot be done. Returns its steps."""
    features = table.data.features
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
    if algorithm_of(estimator).binned:
        levels = len(features.numeric) * min(rows, BINS) + sum(features.levels)
        limits.check("max_cells", levels * len(table.classes), "counts (bins x classes)", loc)
    return fit_steps(estimator, sizes, width, features.levels)


def fold_work(prepared: Prepared, plan: Plan, table: TrainingTable) -> float:
    """The steps of all the splits of `plan`."""
    if needs_refits(prepared.recipe, plan):
        return plan.repeats * plan.folds * prepared.work
    # The folds of a repeat share their passes over the rows.
    merges = table.data.features.n_features * len(table.classes)
    a_fold, one_fit = max(_STEPS_A_MERGE * merges, _LEAST_STEPS), prepared.work
    return plan.repeats * min(2 * one_fit + plan.folds * a_fold, plan.folds * one_fit)


def check_work(work: float, limits: Limits) -> None:
    what = "steps (fits x rows x features x classes, times the estimator's cost)"
    limits.check("max_work", work, what)


def _check_standard(estimator: Estimator, table: TrainingTable, rows: int, loc: Location) -> None:
    def refuse(fault: Text, remedy: str) -> None:
        cause = Words("`{given}` {fault}", given=estimator.algorithm, fault=fault)
        raise invalid(Code.UNSUITABLE_ESTIMATOR, loc, cause, remedy)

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


def fit_steps(estimator: Estimator, sizes: Ints, width: int, levels: tuple[int, ...] = ()) -> float:
    """Roughly what one fit costs. `sizes` are the classes' row counts as sent, ascending."""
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
    size = Size(rows, width, len(fitted), int(fitted[0]), estimator.model_dump(), levels)
    return fits * sum(sampling + max(each.steps(size), _LEAST_STEPS) for each in tried)


def resampled_sizes(estimator: Estimator, sizes: Ints) -> Ints:
    if estimator.resampling is None:
        return sizes
    return np.full_like(sizes, sizes[0 if estimator.resampling == "under" else -1])
