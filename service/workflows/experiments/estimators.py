"""From a request's `estimator` to a recipe."""

from dataclasses import fields
from typing import Any

from api_schemas.estimators import Estimator
from service.compute.estimators.algorithms import ALGORITHMS, Algorithm
from service.compute.estimators.recipe import Recipe
from service.compute.metrics.table import METRICS, available_from_model, label_scores
from service.compute.metrics.thresholds import Objective, best_score, least_cost
from service.compute.naive_bayes.fit import Options
from service.errors import invalid, no_effect
from service.tables.labels import Classes
from service.wording import Location, Words, show, show_some
from service.workflows.scoring.metric_names import find_metric

_STEPS = ("resampling", "calibrate", "threshold_objective", "threshold_costs")


def algorithm_of(estimator: Estimator) -> Algorithm:
    return ALGORITHMS[estimator.algorithm or Options.algorithm]


def check_storable(given: Estimator | None, field: str, remedy: str) -> None:
    if given is not None and not algorithm_of(given).storable:
        cause = Words("`{given}` is for {cross_validation} only.", given=given.algorithm)
        raise invalid("unsuitable_estimator", (field, "algorithm"), cause, remedy)


def resolve_estimator(
    given: Estimator | None, classes: Classes, features: list[str], loc: Location = ("estimator",)
) -> Estimator:
    """`given` with its defaults filled in, once it is known to suit these classes and features."""
    chosen = {} if given is None else given.model_dump()
    algorithm = chosen.setdefault("algorithm", Options.algorithm)
    defaults = dict(ALGORITHMS[algorithm].options)
    if any(map(chosen.get, _STEPS)) or chosen.get("feature_auc") == "out_of_fold":
        defaults = {"seed": Options.seed, **defaults}
    for option in sorted(chosen.keys() - {"algorithm", "name", *_STEPS, *defaults}):
        reason = "where nothing is drawn at random" if option == "seed" else f"on `{algorithm}`"
        raise no_effect((*loc, option), reason)
    estimator = Estimator(**(defaults | chosen))

    if isinstance(estimator.priors, list) and len(estimator.priors) != len(classes):
        cause = f"has {len(estimator.priors)} values for {len(classes)} classes."
        remedy = Words("Send one a class, in the order of {labels}.")
        raise invalid("length_mismatch", (*loc, "priors"), cause, remedy)
    if estimator.weights is not None:
        _check_feature_weights(estimator.weights, features, (*loc, "weights"))
    if estimator.metric is not None:
        available = available_from_model(len(classes), classes.positive)
        find_metric(estimator.metric, available, (*loc, "metric"))
    _check_threshold(estimator, classes, loc)
    return estimator


def _check_feature_weights(weights: Any, features: list[str], loc: Location) -> None:
    known = set(features)
    for name in weights if isinstance(weights, dict) else ():
        if name not in known:
            cause = f"names {show(name)}, but the features are {show_some(features)}."
            raise invalid("unknown_feature", loc, cause)
    if len(weights) != len(features):
        cause = f"has {len(weights):,} values for {len(features):,} features."
        raise invalid("length_mismatch", loc, cause, "Send one each.")


def _check_threshold(estimator: Estimator, classes: Classes, loc: Location) -> None:
    given = [
        o for o in ("threshold_objective", "threshold_costs") if getattr(estimator, o) is not None
    ]
    if len(given) == 2:
        cause = "cannot go with `threshold_objective`."
        raise invalid("conflicting_fields", (*loc, "threshold_costs"), cause, "Send one of them.")
    if given and len(classes) != 2:
        cause = f"needs two classes, but there are {len(classes)}."
        raise invalid("not_binary", (*loc, given[0]), cause, "Use `priors` instead.")
    if estimator.threshold_objective is not None:
        find_metric(estimator.threshold_objective, label_scores(), (*loc, "threshold_objective"))


def _objective(estimator: Estimator) -> Objective | None:
    if estimator.threshold_objective is not None:
        return best_score(METRICS[estimator.threshold_objective])
    costs = estimator.threshold_costs
    return None if costs is None else least_cost(costs.fp, costs.fn)


def to_recipe(estimator: Estimator, features: list[str], computed_order: list[str]) -> Recipe:
    """`estimator` must be resolved. Its `weights` follow `features`, the caller's order."""
    given = estimator.model_dump()
    if (weights := estimator.weights) is not None:
        by_name = (
            weights if isinstance(weights, dict) else dict(zip(features, weights, strict=True))
        )
        given["weights"] = [by_name[name] for name in computed_order]
    return Recipe(
        Options(**{f.name: given[f.name] for f in fields(Options) if f.name in given}, given=given),
        resampling=estimator.resampling,
        calibrate=bool(estimator.calibrate),
        objective=_objective(estimator),
    )


def describe_choice(estimator: Estimator, options: Options) -> Estimator | None:
    """The candidate that `estimator` chose, if it has any, as a caller would ask for it."""
    if not algorithm_of(estimator).candidates:
        return None
    named = ("algorithm", *ALGORITHMS[options.algorithm].options)
    return Estimator(**{name: getattr(options, name) for name in named})
