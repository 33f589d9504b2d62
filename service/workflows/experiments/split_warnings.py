"""Classes that some splits lack, and what would mend that."""

import numpy as np

from api_schemas.base import Notice
from service.compute.arrays import Bools, Ints
from service.compute.folds.splits import HOLDOUTS, Plan
from service.tables.labels import Label
from service.wording import show
from service.workflows.answers import warn_of_each


def _mend_for_untested(plan: Plan, count: int) -> str:
    """`count` is the number of rows of the class, or of groups that hold it."""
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
    """`trained` and `tested` are (splits, classes); `y` indexes `labels`."""
    present = np.bincount(y, minlength=len(labels)) > 0

    def untested(index: int) -> Notice:
        units = np.flatnonzero(y == index) if plan.groups is None else plan.groups[y == index]
        message = (
            f"{(~tested[:, index]).sum():,} of {len(tested):,} test folds hold no row of class "
            f"{show(labels[index])}. Means cover the folds where a score is defined. "
            + _mend_for_untested(plan, len(np.unique(units)))
        )
        return Notice(code="fold_lacks_class", message=message, label=labels[index])

    def untrained(index: int) -> Notice:
        message = (
            f"{(~trained[:, index]).sum():,} of {len(trained):,} training folds hold no row of "
            f"class {show(labels[index])}, so their models cannot predict it."
        )
        return Notice(code="training_lacks_class", message=message, label=labels[index])

    warnings = warn_of_each(np.flatnonzero(present & ~trained.all(0)).tolist(), untrained)
    if plan.strategy == "leave_one_out":
        return warnings
    return warn_of_each(np.flatnonzero(present & ~tested.all(0)).tolist(), untested) + warnings
