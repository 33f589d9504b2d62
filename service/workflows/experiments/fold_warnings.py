"""What the folds of a cross-validation lacked, and what that does to its scores."""

from math import isnan

import numpy as np

from api_schemas.base import Notice
from service.compute.folds.outcomes import Fold
from service.tables.training import TrainingTable
from service.wording import show
from service.workflows.answers import warn_of_each
from service.workflows.experiments.split_warnings import lacking_class_warnings
from service.workflows.experiments.splitting import Splitting


def fold_warnings(table: TrainingTable, splitting: Splitting, folds: list[Fold]) -> list[Notice]:
    labels = table.classes.labels
    trained, tested = np.array([(fold.trained, fold.tested) for fold in folds]).swapaxes(0, 1)
    warnings = lacking_class_warnings(splitting.plan, table.data.y, labels, trained, tested)

    totals = np.sum([fold.unseen_categories for fold in folds], axis=0).tolist()
    unseen = {name: n for name, n in zip(table.schema.categories, totals, strict=True) if n}

    def warn_unseen(name: str) -> Notice:
        message = (
            f"{unseen[name]:,} test rows have a category of {show(name)} that their training fold "
            "lacks. The feature was skipped for them."
        )
        return Notice(code="unseen_category", message=message, feature=name)

    warnings += warn_of_each(list(unseen), warn_unseen)
    if stopped := sum(not fold.converged for fold in folds):
        message = f"The fit did not converge in {stopped:,} folds. Raise `max_iter`, or lower `C`."
        warnings.append(Notice(code="not_converged", message=message))
    if splitting.plan.strategy == "leave_one_out":
        return warnings

    predicted = np.array([np.isin(range(len(labels)), f.forecast.predicted) for f in folds])
    unpredicted = (tested & ~predicted).sum(0)

    def warn_unpredicted(index: int) -> Notice:
        message = (
            f"Class {show(labels[index])} is never predicted in {unpredicted[index]:,} of "
            f"{len(folds):,} folds. Its precision there is 0/0, and counts as 0."
        )
        return Notice(
            code="zero_division", message=message, metric="precision", label=labels[index]
        )

    return warnings + warn_of_each(np.flatnonzero(unpredicted).tolist(), warn_unpredicted)


def undefined_warnings(by_fold: list[dict[str, float]]) -> list[Notice]:
    warnings = []
    for name in by_fold[0]:
        if count := sum(isnan(scores[name]) for scores in by_fold):
            outcome = "so is its mean" if count == len(by_fold) else "its mean covers the rest"
            message = (
                f"{name} is null in {count:,} of {len(by_fold):,} folds, whose test rows lack a "
                f"class; {outcome}."
            )
            warnings.append(Notice(code="undefined_score", message=message, metric=name))
    return warnings
