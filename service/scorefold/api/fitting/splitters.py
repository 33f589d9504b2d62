"""A scikit-learn splitter, as the request's `cv` that gives the same folds."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.calls import Call
from scorefold.compute.arrays import Ints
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
    return _as_strategy(splitter) or _as_rows(splitter, call)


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


def _as_rows(splitter: Any, call: Call) -> dict[str, Any]:
    """The splitter's own rows: as each row's fold if that says all, which is quicker to fit."""
    X, table = call.own_features(), call.table.source()
    y, groups = (
        table.values(call.roles[role]).to_numpy() if role in call.roles else None
        for role in ("target", "groups")
    )
    with warnings.catch_warnings():
        # It warns of small classes and of unused groups; the answer does that itself.
        warnings.simplefilter("ignore", UserWarning)
        pairs = [
            (_positions(train, table.n_rows), _positions(test, table.n_rows))
            for train, test in splitter.split(X, y, groups)
        ]
    assignments = None if groups is not None else _assignments(pairs, table.n_rows)
    if assignments is not None:
        return {"strategy": "predefined", "assignments": assignments}
    return {"splits": [{"train": train, "test": test} for train, test in pairs]}


def _positions(side: Any, n_rows: int) -> Ints:
    """Read positions or a mask as numpy would, and so as scikit-learn does."""
    try:
        return np.arange(n_rows)[np.ravel(side) if len(side) else []]
    except (IndexError, TypeError) as error:
        message = f"cv: has a split that is no choice among {n_rows:,} rows ({error})."
        raise RefusedError(message, Code.IMPOSSIBLE_SPLIT) from None


def _assignments(pairs: list[tuple[Ints, Ints]], n_rows: int) -> Ints | None:
    """Each row's fold, if no row is tested twice and each split trains on all other rows."""
    assignments = np.full(n_rows, ALWAYS_TRAIN)
    for fold, (train, test) in enumerate(pairs):
        is_partition = np.array_equal(np.sort(np.append(train, test)), np.arange(n_rows))
        if not is_partition or (assignments[test] != ALWAYS_TRAIN).any():
            return None
        assignments[test] = fold
    return assignments
