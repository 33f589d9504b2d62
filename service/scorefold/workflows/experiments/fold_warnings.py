"""What folds lack, what that does to their scores, and what would mend it."""

from math import isnan

import numpy as np

from scorefold.compute.arrays import Bools, Ints
from scorefold.compute.folds.outcomes import Fold
from scorefold.compute.folds.splits import HOLDOUTS, Plan
from scorefold.tables.labels import Label
from scorefold.tables.training import TrainingTable
from scorefold.wording import show
from scorefold.workflows.answers import warn_of_each
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code


def fold_warnings(table: TrainingTable, plan: Plan, folds: list[Fold]) -> list[Notice]:
    labels = table.classes.labels
    trained, tested = np.array([(fold.trained, fold.tested) for fold in folds]).swapaxes(0, 1)
    warnings = lacking_class_warnings(plan, table.data.y, labels, trained, tested)

    totals = np.sum([fold.unseen_categories for fold in folds], axis=0).tolist()
    unseen = {name: n for name, n in zip(table.schema.categories, totals, strict=True) if n}

    def warn_unseen(name: str) -> Notice:
        message = (
            f"{unseen[name]:,} test rows have a category of {show(name)} that their training fold "
            "lacks. The feature was skipped for them."
        )
        return Notice(code=Code.UNSEEN_CATEGORY, message=message, feature=name)

    warnings += warn_of_each(list(unseen), warn_unseen)
    if stopped := sum(not fold.converged for fold in folds):
        message = f"The fit did not converge in {stopped:,} folds. Raise `max_iter`, or lower `C`."
        warnings.append(Notice(code=Code.NOT_CONVERGED, message=message))
    if plan.strategy == "leave_one_out":
        return warnings

    predicted = np.array([np.isin(range(len(labels)), f.answers) for f in folds])
    unpredicted = (tested & ~predicted).sum(0)

    def warn_unpredicted(index: int) -> Notice:
        message = (
            f"Class {show(labels[index])} is never predicted in {unpredicted[index]:,} of "
            f"{len(folds):,} folds. Its precision there is 0/0, and counts as 0."
        )
        return Notice(
            code=Code.ZERO_DIVISION, message=message, metric="precision", label=labels[index]
        )

    return warnings + warn_of_each(np.flatnonzero(unpredicted).tolist(), warn_unpredicted)


def undefined_warnings(by_fold: list[dict[str, float]]) -> list[Notice]:
    warnings = []
    lacking = "a class, or an answer" if "coverage" in by_fold[0] else "a class"
    for name in by_fold[0]:
        if count := sum(isnan(scores[name]) for scores in by_fold):
            outcome = "so is its mean" if count == len(by_fold) else "its mean covers the rest"
            message = (
                f"{name} is null in {count:,} of {len(by_fold):,} folds, whose test rows lack "
                f"{lacking}; {outcome}."
            )
            warnings.append(Notice(code=Code.UNDEFINED_SCORE, message=message, metric=name))
    return warnings


def _mend_for_untested(plan: Plan, count: int) -> str:
    """The remedy for an untested class that has `count` rows, or is in `count` groups."""
    unit = "row" if plan.groups is None else "group"
    if count == 1:
        return f"The class is in one {unit} only: send more {unit}s of it."
    if plan.strategy in HOLDOUTS:
        return "Use `stratified_holdout`, with a larger `test_size` if need be."
    if count < plan.folds:
        return f"The class is in {count:,} {unit}s, enough for {count:,} folds at most."
    stratified = {"kfold": "stratified", "group": "stratified_group"}.get(plan.strategy)
    return f"Use `{stratified}`, which spreads each class." if stratified else "Use larger folds."


def lacking_class_warnings(
    plan: Plan, y: Ints, labels: list[Label], trained: Bools, tested: Bools
) -> list[Notice]:
    """Warns of classes that splits lack. `trained` and `tested` are (splits, classes)."""
    present = np.bincount(y, minlength=len(labels)) > 0

    def untested(index: int) -> Notice:
        units = np.flatnonzero(y == index) if plan.groups is None else plan.groups[y == index]
        message = (
            f"{(~tested[:, index]).sum():,} of {len(tested):,} test folds hold no row of class "
            f"{show(labels[index])}. Means cover the folds where a score is defined. "
            + _mend_for_untested(plan, len(np.unique(units)))
        )
        return Notice(code=Code.FOLD_LACKS_CLASS, message=message, label=labels[index])

    def untrained(index: int) -> Notice:
        message = (
            f"{(~trained[:, index]).sum():,} of {len(trained):,} training folds hold no row of "
            f"class {show(labels[index])}, so their models cannot predict it."
        )
        return Notice(code=Code.TRAINING_LACKS_CLASS, message=message, label=labels[index])

    warnings = warn_of_each(np.flatnonzero(present & ~trained.all(0)).tolist(), untrained)
    if plan.strategy == "leave_one_out":
        return warnings
    return warn_of_each(np.flatnonzero(present & ~tested.all(0)).tolist(), untested) + warnings
