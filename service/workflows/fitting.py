"""Whether an estimator can be fitted to a table, and at what cost."""

from dataclasses import dataclass

import numpy as np

from api_schemas.estimators import Estimator
from service.compute.cross_validation.inner import INNER_FOLDS
from service.compute.estimators.recipe import Recipe
from service.compute.estimators.standard import MOST_CATEGORIES, STANDARD
from service.errors import Location, invalid, show
from service.settings import Settings
from service.tables.training import TrainingTable
from service.workflows.estimators import resolve_estimator, to_recipe

# A fit on fewer rows costs about as much as one on this many.
_OVERHEAD_IN_ROWS = 2_000
# Roughly what one fit costs, in fits of `nb`; for an ensemble, one of its members.
_COSTS = {
    "d_wnb": 5,
    "learned_wnb": 10,
    "auto": 30 * INNER_FOLDS,
    "logistic_regression": 5,
    "decision_tree": 20,
    "random_forest": 3,
    "balanced_random_forest": 3,
}
# scikit-learn's trees work in single precision.
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Prepared:
    """`work` is the steps of one fit."""

    estimator: Estimator
    recipe: Recipe
    work: float


def prepare(
    given: Estimator | None,
    table: TrainingTable,
    settings: Settings,
    loc: Location = ("estimator",),
) -> Prepared:
    schema, features = table.schema, table.data.features
    estimator = resolve_estimator(given, table.classes, schema.names, loc)
    sizes = np.sort(np.bincount(table.data.y))
    rows, width = features.n_rows, features.n_features
    if estimator.resampling in ("over", "smote"):
        rows = int(sizes[-1]) * len(sizes)
        settings.check("max_cells", rows * max(width, len(sizes)), "cells once resampled", loc)
    if estimator.resampling == "smote" and features.levels:
        # With categories, imbalanced-learn holds every pair of a class's rows, or every level.
        cells = max(int(sizes[-2]) ** 2, rows * sum(features.levels))
        settings.check("max_cells", cells, "cells for SMOTE with categories", loc)
    if estimator.algorithm in STANDARD:
        _check_standard(estimator, table, loc)
        width = len(features.numeric) + sum(min(n, MOST_CATEGORIES) for n in features.levels)
        settings.check("max_cells", rows * width, "cells once categories are one-hot", loc)
    if estimator.algorithm in ("learned_wnb", "auto"):
        cells = rows * width * len(table.classes)
        settings.check("max_cells", cells, "ratios (rows x features x classes)", loc)
    work = max(rows, _OVERHEAD_IN_ROWS) * width * len(table.classes) * _cost(estimator, rows)
    return Prepared(estimator, to_recipe(estimator, schema.names, schema.computed_order), work)


def _cost(estimator: Estimator, rows: int) -> float:
    cost: float = _COSTS.get(str(estimator.algorithm), 1) * (estimator.n_estimators or 1)
    if estimator.algorithm == "hist_gradient_boosting":
        cost *= estimator.max_iter or 1
    if estimator.algorithm == "knn":
        cost += rows / 500
    if estimator.feature_auc == "out_of_fold":
        cost *= INNER_FOLDS
    if estimator.calibrate or estimator.threshold_objective or estimator.threshold_costs:
        cost *= 1 + INNER_FOLDS
    return cost


def check_work(work: float, settings: Settings) -> None:
    what = "steps (fits x rows x features x classes, times the estimator's cost)"
    settings.check("max_work", work, what)


def _check_standard(estimator: Estimator, table: TrainingTable, loc: Location) -> None:
    def refuse(message: str) -> None:
        raise invalid("unsuitable_estimator", loc, f"`{estimator.algorithm}` {message}")

    numeric = table.data.features.numeric
    if estimator.algorithm == "knn" and table.weights is not None:
        refuse("cannot fit with `sample_weight`. Leave that out, or choose another algorithm.")
    if (huge := (np.abs(numeric) > _LARGEST_SINGLE).any(1)).any():
        name = show(table.schema.numeric[huge.argmax()])
        refuse(f"takes values within ±3e38, but feature {name} is beyond that. Rescale it.")
    if estimator.algorithm == "complement_nb" and (negative := (numeric < 0).any(1)).any():
        name = show(table.schema.numeric[negative.argmax()])
        refuse(f"takes counts, but feature {name} has negative values. Shift it, or use `nb`.")
