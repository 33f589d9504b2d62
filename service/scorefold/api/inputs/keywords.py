"""The short forms that a call's keywords may take, as a request's own."""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.arrays import plain
from scorefold.flat.options import with_rules_read
from scorefold.tables.externals import OUTPUTS
from scorefold_schemas.codes import Code

AMONG_FEATURES = ("features", "ignore")
_SEVERAL = ("slices", "records", "y_proba", *AMONG_FEATURES)
# Keywords that come by habit, and whose nearest field by spelling would mislead.
_OF_SCIKIT_LEARN = {
    "average": "Every average is in the result, as `f1_macro` is.",
    "scoring": "Every score is in the result; `compare_cv` tests those in `metrics`.",
    "n_jobs": "Folds are fitted one after another. Give it to the classifier.",
}


def are_names(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) or type(value).__name__ == "Index"
    return isinstance(value, str) or (is_list and all(isinstance(each, str) for each in value))


def as_names(names: Any) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def names_in(roles: Any) -> Iterator[str]:
    """Every string in lists and dicts of any depth."""
    if isinstance(roles, str):
        yield roles
    elif isinstance(roles, dict | list):
        for each in roles.values() if isinstance(roles, dict) else roles:
            yield from names_in(each)


def outputs_of(given: Mapping[str, Any]) -> dict[str, Any]:
    return {role: given[role] for role in OUTPUTS if given.get(role) is not None}


def estimators_in(options: Mapping[str, Any]) -> list[dict[str, Any]]:
    one = options.get("estimator")
    return [each for each in options.get("estimators") or [one] if isinstance(each, dict)]


def take_externals(given: dict[str, Any]) -> list[dict[str, Any]]:
    """Moves each estimator's rows out of it."""
    return [{role: each.pop(role) for role in outputs_of(each)} for each in estimators_in(given)]


def take_costs(given: dict[str, Any]) -> dict[str, Any]:
    """Moves the costs that are columns, or their names, out of a copy of `costs`."""
    if not isinstance(given.get("costs"), Mapping):
        return {}
    costs = given["costs"] = dict(given["costs"])
    named = [key for key, cost in costs.items() if isinstance(cost, str) or np.ndim(cost)]
    return {outcome: costs.pop(outcome) for outcome in named}


def add_fair_slice(rows: dict[str, Any], given: Mapping[str, Any]) -> None:
    """The column of `data` that `fairness` names need not be listed in `slices` too."""
    fairness, slices = given.get("fairness"), rows.get("slices", ())
    name = fairness.get("slice") if isinstance(fairness, Mapping) else None
    is_crossed = isinstance(name, str) and " x " in name and "cross_slices" in given
    if isinstance(name, str) and not is_crossed and are_names(slices) and "dataset" not in given:
        rows["slices"] = list(dict.fromkeys([*as_names(slices), name]))


def by_repeat(values: Any, role: str, n_rows: int, columns: Container[str]) -> list[Any]:
    """Split an output into one column for each repeat, from a list or an array of them."""
    if isinstance(values, np.ndarray) and values.shape[1:2] == (n_rows,) != values.shape[:1]:
        return list(values)
    if not isinstance(values, list | tuple) or not values:
        return [values]
    first = values[0]
    if isinstance(first, str):
        # Labels come one a row, and the names of a repeat's probabilities one a class.
        are_columns = len(values) != n_rows and first in columns
        names_repeats = role == "y_score" or (role == "y_pred" and are_columns)
        return list(values) if names_repeats else [values]
    is_repeat = np.ndim(first) == (2 if role == "y_proba" else 1) or are_names(first)
    return list(values) if is_repeat else [values]


def options_of(request: type[BaseModel], given: dict[str, Any]) -> dict[str, Any]:
    for name in sorted(given.keys() & _OF_SCIKIT_LEARN.keys()):
        message = f"{name}: is scikit-learn's, and not taken here. {_OF_SCIKIT_LEARN[name]}"
        raise RefusedError(message, Code.UNKNOWN_FIELD)
    options = with_rules_read(request, plain(given))
    confidence = options.get("confidence")
    if confidence is False:
        del options["confidence"]
    elif isinstance(confidence, int | float):
        options["confidence"] = {} if confidence is True else {"level": confidence}
    return options


def candidates_of(given: Any) -> list[dict[str, Any]]:
    if not isinstance(given, Iterable):
        given = [given]
    named = given.items() if isinstance(given, Mapping) else ((None, each) for each in given)
    found = []
    for name, each in named:
        if not isinstance(each, Mapping):
            raise RefusedError(
                "candidates: must say what each one's values are, as in "
                '{"new": {"y_score": scores}, "old": {"y_pred": labels}}.'
            )
        found.append({**each} if name is None else {"name": name, **each})
    return found


def stored_roles(rows: dict[str, Any]) -> dict[str, Any]:
    if "candidates" in rows:
        rows["candidates"] = candidates_of(rows["candidates"])
    return {role: as_names(v) if role in _SEVERAL else plain(v) for role, v in rows.items()}
