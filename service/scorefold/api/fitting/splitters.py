"""A scikit-learn splitter, as the request's `cv` that gives the same folds."""

from numbers import Integral
from typing import Any

import numpy as np

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.calls import Call
from scorefold.compute.folds.splits import ALWAYS_TRAIN, HOLDOUTS
from scorefold_schemas.codes import Code

_STRATEGIES = {
    "StratifiedKFold": "stratified",
    "RepeatedStratifiedKFold": "stratified",
    "KFold": "kfold",
    "RepeatedKFold": "kfold",
    "GroupKFold": "group",
    "StratifiedGroupKFold": "stratified_group",
    "ShuffleSplit": "holdout",
    "StratifiedShuffleSplit": "stratified_holdout",
    "TimeSeriesSplit": "time_series",
    "LeaveOneOut": "leave_one_out",
}
# No strategy has these.
_OTHER_OPTIONS = ("gap", "max_train_size", "train_size")


def folds_of(splitter: Any, call: Call) -> dict[str, Any]:
    """A request's `cv` for a scikit-learn splitter, or for a list of (train, test) pairs."""
    from sklearn.model_selection import LeaveOneGroupOut, check_cv

    if isinstance(splitter := check_cv(splitter), LeaveOneGroupOut) and "groups" in call.roles:
        groups = call.table.source().values(call.roles["groups"])
        return {"strategy": "group", "folds": len(groups.unique())}
    return _as_strategy(splitter) or {
        "strategy": "predefined",
        "assignments": _assign(splitter, call),
    }


def _as_strategy(splitter: Any) -> dict[str, Any] | None:
    kind, given = type(splitter), vars(splitter) | getattr(splitter, "cvargs", {})
    strategy = _STRATEGIES.get(kind.__name__) if kind.__module__.startswith("sklearn.") else None
    seed, size = given.get("random_state"), given.get("test_size")
    if strategy is None or any(map(given.get, _OTHER_OPTIONS)):
        return None
    if isinstance(size, Integral) or not isinstance(seed, Integral | None):
        return None
    if strategy in HOLDOUTS:
        options = {"repeats": given["n_splits"], "test_size": size or 0.1}
    else:
        options = {"folds": given.get("n_splits"), "repeats": given.get("n_repeats")}
    return {"strategy": strategy, "shuffle": given.get("shuffle"), "seed": seed, **options}


def _assign(splitter: Any, call: Call) -> list[int]:
    """Each row's fold, where that says all that the splitter does."""
    refusal = RefusedError(
        "cv: has folds that no strategy gives. Such a splitter, or list of splits, is "
        "taken only without `groups`, and if it tests no row twice and trains on all others. Name "
        'a strategy instead, such as {"strategy": "group", "folds": 5, "repeats": 3, "seed": 0}.',
        Code.IMPOSSIBLE_SPLIT,
    )
    if "groups" in call.roles or "target" not in call.roles:
        raise refusal
    y = call.table.source().values(call.roles["target"]).to_numpy()
    assignments = np.full(len(y), ALWAYS_TRAIN)
    for fold, (train, test) in enumerate(splitter.split(call.own_features(), y)):
        is_partition = np.array_equal(np.sort(np.append(train, test)), np.arange(len(y)))
        if not is_partition or (assignments[test] != ALWAYS_TRAIN).any():
            raise refusal
        assignments[test] = fold
    return list(assignments.tolist())
