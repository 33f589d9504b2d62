"""Whatever stands for an estimator, as a request's `estimator`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.arrays import plain
from scorefold.api.inputs.frames import columns_of
from scorefold_schemas.codes import Code
from scorefold_schemas.estimators import EXTERNAL

# Our classifiers have these as parameters, where a request has them for its whole table.
_OF_THE_TABLE = ("categorical", "positive_label")


def is_described(given: Any) -> bool:
    """Whether the service can fit it, or has its predictions already."""
    if given is None or isinstance(given, str | Mapping | BaseModel):
        return True
    return type(given).__module__ == "scorefold.estimators.classifier"


def describe(given: Any, place: str, keywords: dict[str, Any]) -> dict[str, Any]:
    """An estimator as a request has it. What it says of the table goes into `keywords`."""
    if not is_described(given):
        _check_classifier(given, place)
        return {"algorithm": EXTERNAL, "name": type(_last_step(given)).__name__}
    if isinstance(given, str):
        return {"algorithm": given}
    if not hasattr(given, "get_params"):
        return dict(plain(given) if isinstance(given, BaseModel) else given or {})
    options = {name: plain(v) for name, v in given.get_params().items() if v is not None}
    options["algorithm"] = given.algorithm
    if any(isinstance(each, int) for each in options.get("categorical", ())):
        table = keywords["data"] if keywords.get("X") is None else keywords["X"]
        names = dict(enumerate(keywords.get("feature_names") or columns_of(table, "X")))
        options["categorical"] = [names.get(each, each) for each in options["categorical"]]
    for name in options.keys() & _OF_THE_TABLE:
        value = options.pop(name)
        if keywords.get(name) is not None and plain(keywords[name]) != value:
            message = (
                f"{place}: has {name}={value!r}, but all in this call share {keywords[name]!r}."
            )
            raise RefusedError(message, Code.CONFLICTING_FIELDS)
        keywords[name] = value
    return options


def describe_each(given: Any, keywords: dict[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
    """Each as it was given, and as a request has it."""
    if isinstance(given, Mapping):
        return [
            (each, describe(each, f"estimators[{name!r}]", keywords) | {"name": name})
            for name, each in given.items()
        ]
    if not isinstance(given, Sequence) or isinstance(given, str):
        raise RefusedError("estimators: is one estimator. Pass a dict of them by name, or a list.")
    found = [(each, describe(each, f"estimators[{i}]", keywords)) for i, each in enumerate(given)]
    counts = Counter(described.get("name") for _, described in found)
    for place, (each, described) in enumerate(found, start=1):
        if not is_described(each) and counts[described["name"]] > 1:
            described["name"] += f"#{place}"
    return found


def _last_step(model: Any) -> Any:
    return _last_step(model.steps[-1][1]) if hasattr(model, "steps") else model


def _check_classifier(given: Any, place: str) -> None:
    from sklearn.base import is_classifier, is_regressor

    name = type(_last_step(given)).__name__
    if isinstance(given, type):
        raise RefusedError(f"{place}: is a class. Pass an instance: {given.__name__}().")
    if not hasattr(given, "__sklearn_tags__"):
        raise RefusedError(
            f"{place}: is a {name}. Pass a scikit-learn classifier, an algorithm's name or a dict."
        )
    if not is_classifier(given):
        raise RefusedError(
            f"{place}: is a {name}, "
            + (
                "a regressor. Pass a classifier, or score its estimates with `regression`."
                if is_regressor(given)
                else "which is no classifier. Pass one, or a pipeline that ends in one."
            ),
            Code.NOT_A_CLASSIFIER,
        )
    if name == "FrozenEstimator":
        message = f"{place}: is frozen, so no fold would refit it. Use `metrics` on fresh rows."
        raise RefusedError(message, Code.NOT_A_CLASSIFIER)
