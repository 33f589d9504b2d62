"""What a caller's classifier holds inside, and whether weights and groups reach it."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn import get_config
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection._search import BaseSearchCV
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from scorefold.notices import Doubt
from scorefold.wording import Words
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

# `importance` is what a `NaiveBayesClassifier` at the end of a pipeline calls weights.
_WEIGHTS = ("sample_weight", "importance")
_BY_COLUMN = ("categorical", "categorical_features", "monotonic_cst", "interaction_cst", "weights")


def parts_of(value: Any) -> Iterator[Any]:
    """An estimator and all within it, those in a search's grid too."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
            yield from parts_of(each)
    elif hasattr(value, "get_params") and not isinstance(value, type):
        yield value
        yield from parts_of(value.get_params(deep=False))


def addresses_columns(model: Any) -> bool:
    """Whether it may look for a column by its name or its position."""
    return any(
        isinstance(part, ColumnTransformer | FunctionTransformer)
        or not type(part).__module__.startswith("sklearn.")
        or any(isinstance(vars(part).get(name), list | tuple | Mapping) for name in _BY_COLUMN)
        or any(hasattr(vars(part).get(name), "shape") for name in _BY_COLUMN)
        for part in parts_of(model)
    )


def frozen_doubts(model: Any, name: str) -> list[Notice]:
    """A doubt if a part that learned from labels is frozen. An unsupervised one may well be."""
    frozen = (part for part in parts_of(model) if isinstance(part, FrozenEstimator))
    for part in (inner for each in frozen for inner in parts_of(each.estimator)):
        if _is_supervised(part):
            words = Words(
                "{name!r} holds a frozen {part}, which no fold would refit. If that was trained "
                "on any of these rows, it knows their answers. Take it out of its "
                "`FrozenEstimator`, or use `metrics` on fresh rows.",
                name=name,
                part=type(part).__name__,
            )
            return [Doubt(Code.NOT_A_CLASSIFIER, words)]
    return []


def weight_doubts(model: Any, name: str) -> list[Notice]:
    if weights_keyword(model) is not None:
        return []
    if _resamples(model):
        cause = "resamples its rows, which their weights cannot follow"
        remedy = "Leave out the weights or the resampler."
    else:
        cause = "takes no weights, or does not hand them to every model within it"
        remedy = (
            "Leave out the weights, or choose a classifier that takes them. Most wrappers hand "
            "them on under scikit-learn's metadata routing, with `set_fit_request`."
        )
    words = Words(
        "{name!r} {cause}. Fitted without them, only its scores are weighted. {remedy}",
        name=name,
        cause=cause,
        remedy=remedy,
    )
    return [Doubt(Code.FITTED_WITHOUT_WEIGHTS, words, ("sample_weight",))]


def weights_keyword(model: Any) -> str | None:
    """The keyword by which `fit` hands weights to every classifier within, if there is one."""
    if _resamples(model):
        return None
    if _is_routed(model, _WEIGHTS[0]):
        return _routed(model, *_WEIGHTS)
    if hasattr(model, "steps"):
        step, last = model.steps[-1]
        return (inner := weights_keyword(last)) and f"{step}__{inner}"
    if (members := _members(model)) and not get_config()["enable_metadata_routing"]:
        return _WEIGHTS[0] if all(weights_keyword(m) == _WEIGHTS[0] for m in members) else None
    if found := next((name for name in _WEIGHTS if has_fit_parameter(model, name)), None):
        return found
    return weights_keyword(model.estimator) if _hands_on(model) else None


def groups_keyword(model: Any) -> str | None:
    """The keyword by which `fit` takes groups, as a search does for its splitter."""
    if _is_routed(model, "groups"):
        return _routed(model, "groups")
    if hasattr(model, "steps"):
        step, last = model.steps[-1]
        return (inner := groups_keyword(last)) and f"{step}__{inner}"
    splits_groups = "Group" in type(getattr(model, "cv", None)).__name__
    return "groups" if splits_groups or has_fit_parameter(model, "groups") else None


def _is_supervised(part: Any) -> bool:
    # `SelectKBest` is tagged as needing no labels, since a `score_func` may do without.
    if hasattr(part, "predict_proba") or hasattr(part, "score_func"):
        return True
    return hasattr(part, "__sklearn_tags__") and bool(get_tags(part).target_tags.required)


def _is_routed(model: Any, name: str) -> bool:
    return get_config()["enable_metadata_routing"] and not has_fit_parameter(model, name)


def _routed(model: Any, *names: str) -> str | None:
    taken = get_routing_for_object(model).consumes("fit", names)
    return next((name for name in names if name in taken), None)


def _resamples(model: Any) -> bool:
    steps = (step for part in parts_of(model) for _, step in vars(part).get("steps", ()))
    return any(hasattr(step, "fit_resample") for step in steps)


def _members(model: Any) -> list[Any]:
    """The classifiers of a wrapper that hands on `sample_weight`, and no other keyword."""
    if isinstance(model, VotingClassifier | StackingClassifier):
        members = [*(each for _, each in model.estimators), getattr(model, "final_estimator", None)]
    else:
        members = [model.estimator] if isinstance(model, CalibratedClassifierCV) else []
    # A frozen one is not fitted at all.
    return [each for each in members if not isinstance(each, str | FrozenEstimator | None)]


def _hands_on(model: Any) -> bool:
    """Whether `fit` gives its keywords to `estimator`. Most of scikit-learn's refuse them."""
    if getattr(model, "estimator", None) is None:
        return False
    if model.fit.__module__.startswith("sklearn."):
        return isinstance(model, BaseSearchCV | RFE) and not isinstance(model, RFECV)
    return any(has_fit_parameter(model, name) for name in ("params", "fit_params"))
