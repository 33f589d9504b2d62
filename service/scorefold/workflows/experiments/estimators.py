"""From a request's `estimator` to a recipe."""

from dataclasses import fields, replace
from itertools import product
from math import prod
from typing import Any

from pydantic import ValidationError

from scorefold.compute.estimators.algorithms import (
    ALGORITHMS,
    PAPER_DA_WNB,
    Algorithm,
    find_algorithm,
)
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.metrics.point_thresholds import bounded_aim
from scorefold.compute.metrics.table import METRICS, available_from_model, label_scores, on_request
from scorefold.compute.metrics.thresholds import Objective, best_score, least_cost
from scorefold.compute.naive_bayes.fit import Options
from scorefold.errors import InvalidInputError, field_error, invalid, moved, no_effect
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.feature_schema import Schema
from scorefold.tables.labels import Classes
from scorefold.wording import Location, Words, show, show_some
from scorefold.workflows.scoring.metric_names import check_directed, find_metric, find_objective
from scorefold_schemas.codes import Code
from scorefold_schemas.estimators import EXTERNAL, Estimator

_STEPS = ("resampling", "calibrate", "threshold_objective", "threshold_costs")
# It is never fitted, and so has no place among the algorithms.
_EXTERNAL = replace(ALGORITHMS["dummy"], options={"threshold": None}, one_hot=False)
_NEVER_SEARCHED = ("algorithm", "name", "search", "metric", "seed")
_MOST_SEARCHED = 1_000
_PAPER_ONLY = PAPER_DA_WNB.options.keys() - ALGORITHMS["da_wnb"].options.keys()


def algorithm_of(estimator: Estimator) -> Algorithm:
    if estimator.algorithm == EXTERNAL:
        return _EXTERNAL
    return find_algorithm(estimator.algorithm or Options.algorithm, _variant_of(estimator))


def _variant_of(estimator: Estimator) -> str:
    """Its variant: the paper's if it sets or searches an option that only that form has."""
    named = {name for name, value in estimator if value is not None}.union(estimator.search or ())
    return estimator.variant or ("paper" if named & _PAPER_ONLY else Options.variant)


def check_storable(given: Estimator | None, field: str, remedy: str) -> None:
    if given is not None and not algorithm_of(given).storable:
        cause = Words("`{given}` is for {cross_validation} only.", given=given.algorithm)
        raise invalid(Code.UNSUITABLE_ESTIMATOR, (field, "algorithm"), cause, remedy)


def resolve_estimator(
    given: Estimator | None, classes: Classes, features: list[str], loc: Location = ("estimator",)
) -> Estimator:
    """`given` with its defaults filled in, once it is known to suit these classes and features."""
    if given is not None and given.algorithm == EXTERNAL:
        return _resolve_external(given, loc)
    if given is not None and given.search is not None:
        return _resolve_search(given, classes, features, loc)
    chosen = {} if given is None else given.model_dump()
    algorithm = chosen.setdefault("algorithm", Options.algorithm)
    defaults = dict(algorithm_of(given or Estimator()).options)
    if any(map(chosen.get, _STEPS)) or chosen.get("feature_auc") == "out_of_fold":
        defaults = {"seed": Options.seed, **defaults}
    for option in sorted(chosen.keys() - {"algorithm", "name", *_STEPS, *defaults}):
        reason = "where nothing is drawn at random" if option == "seed" else f"on `{algorithm}`"
        if algorithm == "da_wnb" and option in _PAPER_ONLY:
            reason = "on the `binned` variant"
        raise no_effect((*loc, option), reason)
    estimator = Estimator(**(defaults | chosen))

    if algorithm == "auto" and estimator.priors not in (None, "uniform"):
        raise no_effect((*loc, "priors"), "on `auto`, whose candidates have their own")
    if isinstance(estimator.priors, list) and len(estimator.priors) != len(classes):
        cause = f"has {len(estimator.priors)} values for {len(classes)} classes."
        remedy = Words("Give one a class, in the order of {labels}.")
        raise invalid(Code.LENGTH_MISMATCH, (*loc, "priors"), cause, remedy)
    if estimator.weights is not None:
        _check_feature_weights(estimator.weights, features, (*loc, "weights"))
    if estimator.metric is not None:
        _check_metric(estimator.metric, classes, loc)
    _check_threshold(estimator, classes, loc)
    return estimator


def _resolve_external(given: Estimator, loc: Location) -> Estimator:
    """An external estimator without its predictions, which an answer need not repeat."""
    kept = {name: value for name, value in given if value is not None and name not in OUTPUTS}
    for option in sorted(kept.keys() - {"algorithm", "name", *_EXTERNAL.options}):
        raise no_effect((*loc, option), f"on `{EXTERNAL}`")
    return Estimator(**kept)


def _resolve_search(
    given: Estimator, classes: Classes, features: list[str], loc: Location
) -> Estimator:
    """An estimator with a `search`, resolved. The options that are searched get no default."""
    grid, algorithm = given.search or {}, algorithm_of(given)
    if algorithm.candidates:
        raise no_effect((*loc, "search"), f"on `{given.algorithm}`, which has its own candidates")
    for option, values in grid.items():
        place = (*loc, "search", option)
        if option in _NEVER_SEARCHED or option not in (*algorithm.options, *_STEPS):
            usable = ", ".join(o for o in (*algorithm.options, *_STEPS) if o not in _NEVER_SEARCHED)
            raise invalid(
                Code.UNKNOWN_FIELD, place, "cannot be searched here.", f"These can: {usable}."
            )
        if getattr(given, option) is not None:
            raise invalid(Code.CONFLICTING_FIELDS, place, "is set too.", "Set it, or search it.")
        if not values:
            raise invalid(Code.EMPTY_INPUT, place, "is empty.", "List the values to try.")
    if (count := prod(map(len, grid.values()))) > _MOST_SEARCHED:
        cause = f"has {count:,} combinations, and {_MOST_SEARCHED:,} is the most."
        raise invalid(Code.OUT_OF_RANGE, (*loc, "search"), cause, "List fewer values.")
    metric = given.metric or Options.metric
    _check_metric(metric, classes, loc)
    first, *rest = (
        c.model_dump(exclude=set(grid)) for c in searched(given, classes, features, loc)
    )
    # Variants differ in their options.
    shared = {o: value for o, value in first.items() if all(c.get(o) == value for c in rest)}
    own = {"name": given.name, "search": grid, "metric": metric, "seed": given.seed or Options.seed}
    return Estimator.model_validate(shared | own)


def searched(
    estimator: Estimator, classes: Classes, features: list[str], loc: Location = ("estimator",)
) -> list[Estimator]:
    """Each combination of its `search`, resolved, in the order of scikit-learn's grid."""
    grid = dict(sorted((estimator.search or {}).items()))
    fixed = estimator.model_dump(exclude={"name", "search", "metric", "seed"})
    candidates = []
    for picks in product(*map(enumerate, grid.values())) if grid else ():
        picked = dict(zip(grid, picks, strict=True))
        try:
            given = Estimator(**fixed | {option: value for option, (_, value) in picked.items()})
            candidate = resolve_estimator(given, classes, features, ())
        except (ValidationError, InvalidInputError) as error:
            fault = field_error(error.errors()[0]) if isinstance(error, ValidationError) else error
            option = str(fault.loc[0])
            place = ("search", option, picked[option][0]) if option in grid else fault.loc
            raise moved(fault, (*loc, *place)) from None
        if candidate.seed is not None:
            candidate.seed = estimator.seed or Options.seed
        candidates.append(candidate)
    return candidates


def _check_feature_weights(weights: Any, features: list[str], loc: Location) -> None:
    known = set(features)
    for name in weights if isinstance(weights, dict) else ():
        if name not in known:
            cause = f"names {show(name)}, but the features are {show_some(features)}."
            raise invalid(Code.UNKNOWN_FEATURE, loc, cause)
    if len(weights) != len(features):
        cause = f"has {len(weights):,} values for {len(features):,} features."
        raise invalid(Code.LENGTH_MISMATCH, loc, cause, "Give one each.")


def _check_metric(name: str, classes: Classes, loc: Location) -> None:
    """The score that candidates are chosen by."""
    available = available_from_model(len(classes), classes.positive, extra=on_request([name]))
    check_directed(find_metric(name, available, (*loc, "metric")), (*loc, "metric"))


def _check_threshold(estimator: Estimator, classes: Classes, loc: Location) -> None:
    given = [
        o for o in ("threshold_objective", "threshold_costs") if getattr(estimator, o) is not None
    ]
    if len(given) == 2:
        cause = "cannot go with `threshold_objective`."
        raise invalid(
            Code.CONFLICTING_FIELDS, (*loc, "threshold_costs"), cause, "Give one of them."
        )
    if given and len(classes) != 2:
        cause = f"needs two classes, but there are {len(classes)}."
        raise invalid(Code.NOT_BINARY, (*loc, given[0]), cause, "Use `priors` instead.")
    if (name := estimator.threshold_objective) is not None and bounded_aim(name) is None:
        find_objective(name, label_scores(), (*loc, "threshold_objective"))


def _objective(estimator: Estimator) -> Objective | None:
    if estimator.threshold_objective is not None:
        point = bounded_aim(name := estimator.threshold_objective)
        return best_score(METRICS[name]) if point is None else point.objective
    costs = estimator.threshold_costs
    return None if costs is None else least_cost(*costs.regrets)


def to_recipe(estimator: Estimator, classes: Classes, schema: Schema) -> Recipe:
    """The recipe of a resolved estimator, whose `weights` are in the caller's feature order."""
    given, features = estimator.model_dump(), schema.names
    if (weights := estimator.weights) is not None:
        by_name = (
            weights if isinstance(weights, dict) else dict(zip(features, weights, strict=True))
        )
        given["weights"] = [by_name[name] for name in schema.computed_order]
    return Recipe(
        Options(**{f.name: given[f.name] for f in fields(Options) if f.name in given}, given=given),
        resampling=estimator.resampling,
        calibrate=bool(estimator.calibrate),
        objective=_objective(estimator),
        searched=tuple(
            to_recipe(c, classes, schema) for c in searched(estimator, classes, features)
        ),
    )


def candidates_of(estimator: Estimator, classes: Classes, features: list[str]) -> list[Estimator]:
    """What it chooses among, if anything, each as a caller would ask for it."""

    def described(options: Options) -> Estimator:
        algorithm = find_algorithm(options.algorithm, options.variant)
        if algorithm.balanced and options.priors == "uniform":
            options = replace(options, priors=estimator.priors)
        named = ("algorithm", *algorithm.options)
        return Estimator(**{name: getattr(options, name) for name in named})

    own = list(map(described, algorithm_of(estimator).candidates))
    return own or searched(estimator, classes, features)
