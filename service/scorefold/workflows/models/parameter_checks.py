"""What the schema cannot say of imported parameters: that their parts fit together."""

from collections.abc import Sized
from typing import Any

import numpy as np

from scorefold.errors import invalid, no_effect
from scorefold.limits import Limits
from scorefold.tables.numbers import first_outside, refuse_repeats
from scorefold.wording import Location, show
from scorefold_schemas.codes import Code
from scorefold_schemas.documents import DocumentFeature
from scorefold_schemas.parameters import (
    CalibrationMap,
    CurveTerm,
    FeatureTerms,
    PairTerm,
    Parameters,
)

_CATEGORY_TYPES = frozenset({str, bool, int, float})
# In standard deviations. The most lopsided sample weights put a value about 1e104 out.
_FARTHEST = 1e150
# Interpolating divides by the gap between knots. Training leaves 1e-17 or more.
_LEAST_GAP = 1e-100
_ROUNDING = 1e-6


def check_parameters(
    parameters: Parameters, features: list[DocumentFeature], n_classes: int, limits: Limits
) -> None:
    loc = ("parameters",)
    _check_length(parameters.priors, n_classes, "class", (*loc, "priors"))
    if abs(sum(parameters.priors) - 1) > _ROUNDING:
        raise invalid(Code.OUT_OF_RANGE, (*loc, "priors"), "must sum to 1.")
    _check_length(parameters.features, len(features), "feature", (*loc, "features"))
    # Counted as in training, so that the limit that let a model be trained lets it in.
    size = sum(2 if t.categories is None else len(t.categories) for t in parameters.features)
    what = "model parameters (categories x classes)"
    limits.check("max_answer_values", size * n_classes, what, loc)
    for index, (feature, terms) in enumerate(zip(features, parameters.features, strict=True)):
        _check_terms(terms, feature, n_classes, (*loc, "features", index))
    terms_of = dict(zip((feature.name for feature in features), parameters.features, strict=True))
    _check_pairs(parameters.pairs or [], terms_of, n_classes, loc)
    if parameters.calibrations is not None:
        _check_calibrations(parameters.calibrations, n_classes, (*loc, "calibrations"))
    if parameters.uncalibrated_labels and (n_classes == 2 or parameters.calibrations is None):
        raise no_effect((*loc, "uncalibrated_labels"), "on 2 classes, or without `calibrations`")
    if parameters.offsets is not None:
        if n_classes == 2:
            raise no_effect((*loc, "offsets"), "on a model of 2 classes")
        _check_length(parameters.offsets, n_classes, "class", (*loc, "offsets"))


def _check_length(values: Sized, expected: int, each: str, loc: Location) -> None:
    if len(values) != expected:
        cause = f"has {len(values):,} entries, but needs {expected:,}: one for each {each}."
        raise invalid(Code.LENGTH_MISMATCH, loc, cause)


def _check_table(
    table: list[list[float]], n_classes: int, width: int, each: str, loc: Location
) -> None:
    _check_length(table, n_classes, "class", loc)
    for index, row in enumerate(table):
        _check_length(row, width, each, (*loc, index))


def _check_ascending(values: list[float], least_gap: float, loc: Location) -> None:
    if (close := np.diff(values) <= least_gap).any():
        cause, place = "is not clearly above the value before it.", (*loc, int(close.argmax()) + 1)
        raise invalid(Code.NOT_ASCENDING, place, cause, "Send them in ascending order.")


def _check_terms(
    terms: FeatureTerms, feature: DocumentFeature, n_classes: int, loc: Location
) -> None:
    is_numeric = feature.type == "numeric"
    for field in ("categories", "table") if is_numeric else ("gaussian", "curve"):
        if getattr(terms, field) is not None:
            raise no_effect((*loc, field), f"on a {feature.type} feature")
    given = [field for field in ("table", "gaussian", "curve") if getattr(terms, field) is not None]
    if given and not feature.selected:
        cause = f"is given, but feature {show(feature.name)} is not `selected`."
        raise invalid(Code.CONFLICTING_FIELDS, (*loc, given[0]), cause)
    if len(given) > 1:
        cause = "cannot go with `gaussian`."
        raise invalid(Code.CONFLICTING_FIELDS, (*loc, "curve"), cause, "Send one.")

    if terms.gaussian is not None:
        _check_length(terms.gaussian.means, n_classes, "class", (*loc, "gaussian", "means"))
        _check_length(terms.gaussian.stds, n_classes, "class", (*loc, "gaussian", "stds"))
    if terms.curve is not None:
        _check_curve(terms.curve, n_classes, (*loc, "curve"))
    if not is_numeric:
        if terms.categories is None:
            cause = "is needed for a categorical feature."
            raise invalid(Code.MISSING_FIELD, (*loc, "categories"), cause)
        _check_categories(terms.categories, (*loc, "categories"))
        if terms.table is not None:
            _check_table(terms.table, n_classes, len(terms.categories), "category", (*loc, "table"))


def _check_categories(categories: list[Any], loc: Location) -> None:
    if not set(map(type, categories)) <= _CATEGORY_TYPES:
        index = first_outside(categories, _CATEGORY_TYPES)
        remedy = "Send a number, a string or a boolean."
        raise invalid(Code.INVALID_CELL, (*loc, index), f"is {show(categories[index])}.", remedy)
    refuse_repeats(categories, loc, Code.DUPLICATE_CATEGORY, "List it once.")


def _check_curve(curve: CurveTerm, n_classes: int, loc: Location) -> None:
    _check_ascending(curve.edges, 0, (*loc, "edges"))
    _check_table(curve.steps, n_classes, len(curve.edges) + 1, "bin", (*loc, "steps"))
    _check_length(curve.slopes, n_classes, "class", (*loc, "slopes"))
    if curve.low > curve.high:
        raise invalid(Code.OUT_OF_RANGE, (*loc, "low"), "must not be above `high`.")
    if max(curve.high - curve.centre, curve.centre - curve.low) > _FARTHEST * curve.scale:
        cause = "is too small: `low` and `high` must be within 1e150 times it of `centre`."
        raise invalid(Code.OUT_OF_RANGE, (*loc, "scale"), cause)


def _check_pairs(
    pairs: list[PairTerm], terms_of: dict[str, FeatureTerms], n_classes: int, loc: Location
) -> None:
    seen: set[frozenset[str]] = set()
    for index, pair in enumerate(pairs):
        place = (*loc, "pairs", index)
        height = _basis_size(pair.first, terms_of, (*place, "first"))
        width = _basis_size(pair.second, terms_of, (*place, "second"))
        both = frozenset({pair.first, pair.second})
        if len(both) == 1 or both in seen:
            cause = "pairs a feature with itself." if len(both) == 1 else "repeats an earlier pair."
            raise invalid(Code.DUPLICATE_FEATURE, place, cause, "Leave it out.")
        seen.add(both)
        _check_length(pair.coefficients, n_classes, "class", (*place, "coefficients"))
        for label, matrix in enumerate(pair.coefficients):
            within = (*place, "coefficients", label)
            _check_length(matrix, height, "function of `first`", within)
            for number, row in enumerate(matrix):
                _check_length(row, width, "function of `second`", (*within, number))
    paired = set().union(*seen)
    for index, (name, terms) in enumerate(terms_of.items()):
        if terms.basis is not None:
            place = (*loc, "features", index, "basis")
            if name not in paired:
                raise no_effect(place, "on a feature that is in no pair")
            _check_basis(terms, terms.basis, place)


def _basis_size(name: str, terms_of: dict[str, FeatureTerms], loc: Location) -> int:
    if name not in terms_of:
        raise invalid(
            Code.UNKNOWN_FEATURE, loc, f"is {show(name)}, which `features` does not list."
        )
    if (basis := terms_of[name].basis) is None:
        raise invalid(Code.MISSING_FIELD, loc, f"is {show(name)}, which has no `basis`.")
    return len(basis)


def _check_basis(terms: FeatureTerms, basis: list[list[float]], loc: Location) -> None:
    by_level = terms.table if terms.curve is None else terms.curve.steps
    if not by_level or not by_level[0]:
        raise invalid(
            Code.MISSING_FIELD, loc, "needs a `curve`, or a `table` with some categories."
        )
    for index, function in enumerate(basis):
        _check_length(function, len(by_level[0]), "bin or category", (*loc, index))


def _check_calibrations(maps: list[CalibrationMap], n_classes: int, loc: Location) -> None:
    if n_classes == 2:
        _check_length(maps, 1, "positive class", loc)
    else:
        _check_length(maps, n_classes, "class", loc)
    if not any(calibration.knots for calibration in maps):
        raise invalid(Code.EMPTY_INPUT, loc, "has no knots.", "Send some, or leave it out.")
    for index, calibration in enumerate(maps):
        odds = calibration.log_odds
        _check_length(odds, len(calibration.knots), "knot", (*loc, index, "log_odds"))
        _check_ascending(calibration.knots, _LEAST_GAP, (*loc, index, "knots"))
        # Level stretches are fine, but a fall would reverse the ranking.
        _check_ascending(odds, -_ROUNDING, (*loc, index, "log_odds"))
