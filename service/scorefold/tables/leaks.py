"""Signs that a table would tell a model the answers of its test rows."""

from math import lgamma, log

import numpy as np
from numpy.typing import NDArray

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import MISSING, Features
from scorefold.notices import Doubt
from scorefold.tables.feature_schema import Schema
from scorefold.tables.labels import Classes
from scorefold.tables.numbers import LARGEST_EXACT_INTEGER
from scorefold.wording import Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

Hashes = NDArray[np.uint64]

# With fewer rows, an honest feature may well tell the classes apart.
_LEAST_ROWS = 20
_GLANCE = 256
# Of any feature matching the classes by luck, as one of many sparse ones may a class of two rows.
_MOST_CHANCE = 1e-3
_MOST_WARNED = 20
_LEAST_REPEATED, _LEAST_REPEATED_SHARE = 10, 0.3
_LEAST_UNREPEATED, _MOST_NATURAL_SHARE = 50, 0.01
_FINE_SHARE = 0.8
# SplitMix64's. Stored models hold hashes, so `hash_rows` must never change.
_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)


def target_copies(schema: Schema, features: Features, y: Ints) -> list[Notice]:
    """A doubt for each feature that has one value for each class, wherever it has a value."""
    glance = y[:_GLANCE].argsort()
    first = np.vstack([features.numeric[:, glance], _as_numbers(features.categorical[:, glance])])
    varies = (abs(np.diff(first)) > 0)[:, np.diff(y[glance]) == 0].any(1)
    names, n_numeric, doubts = schema.computed_order, len(features.numeric), list[Notice]()
    indicators: dict[int, str] = {}
    for place in np.flatnonzero(~varies).tolist():
        if place < n_numeric:
            values = features.numeric[place]
        else:
            values = _as_numbers(features.categorical[place - n_numeric])
        if _log_chance_of_match(values, y) < log(_MOST_CHANCE / len(names)):
            words = Words(
                "Feature {name} has exactly one value for each class, as a copy of the target "
                "has, and so gives the answer away. {leave_out}",
                name=show(names[place]),
            )
            doubts.append(Doubt(Code.TARGET_AMONG_FEATURES, words, feature=names[place]))
        elif (marked := _class_marked(values, y)) is not None:
            indicators.setdefault(marked, names[place])
    # One such feature may be honest, as feathers are of birds. One for each class is not.
    if indicators and len(indicators) >= max(2, len(np.unique(y)) - 1):
        words = Words(
            "Features {names} each mark exactly one class, as the target's dummy columns do, and "
            "so give the answer away. {leave_out}",
            names=show_some(marking := list(indicators.values())),
        )
        doubts.append(Doubt(Code.TARGET_AMONG_FEATURES, words, feature=marking[0]))
    return doubts[:_MOST_WARNED]


def _class_marked(values: Floats, y: Ints) -> int | None:
    """The class that has one of two values to itself, while all others have the other."""
    if len(y) < _LEAST_ROWS or len(distinct := np.unique(values)) != 2:
        return None
    for rows in (values == distinct[0], values == distinct[1]):
        if rows.sum() > 1 and (rows == (y == y[rows][0])).all():
            return int(y[rows][0])
    return None


def _as_numbers(codes: Ints) -> Floats:
    return np.where(codes == MISSING, np.nan, codes)


def _log_chance_of_match(values: Floats, y: Ints) -> float:
    """The log-probability that shuffled values would match the classes; 0 if these do not."""
    present = ~np.isnan(values)
    values, y = values[present], y[present]
    # No label is that large, even once it is scaled.
    if len(y) < _LEAST_ROWS or abs(values[0]) > LARGEST_EXACT_INTEGER:
        return 0
    sizes = np.bincount(y)
    by_class = np.zeros(len(sizes))
    by_class[y] = values
    n_classes = np.count_nonzero(sizes)
    if (by_class[y] != values).any() or len(np.unique(by_class[sizes > 0])) < n_classes:
        return 0
    return sum(map(lgamma, (sizes + 1).tolist())) + lgamma(n_classes + 1) - lgamma(len(y) + 1)


def hash_rows(features: Features, y: Ints) -> Hashes:
    """One hash of each row's features and class."""
    hashes = (y + 2).astype(np.uint64) * _MULTIPLIER
    for values in (*features.numeric, *features.categorical):
        # NaN and zero each have several bit patterns.
        hashes ^= np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MULTIPLIER
    return hashes


def repeated_rows(
    features: Features, y: Ints, classes: Classes, *, may_memorise: bool
) -> list[Notice]:
    """A doubt if rows were copied. Coarse features repeat rows by chance, which is no leak.

    Copies within every class matter only to a model that `may_memorise` single rows.
    """
    if not features.n_features or _has_few_ties(features):
        return []
    _, rows, counts = np.unique(hash_rows(features, y), return_index=True, return_counts=True)
    distinct = np.bincount(y[rows], minlength=len(classes))
    repeated = np.bincount(y[rows[counts > 1]], minlength=len(classes))
    suspects = repeated >= np.maximum(_LEAST_REPEATED, _LEAST_REPEATED_SHARE * distinct)
    if not suspects.any():
        return []
    worst = int(np.flatnonzero(suspects)[distinct[suspects].argmin()])
    is_larger = distinct >= max(distinct[worst], _LEAST_UNREPEATED)
    is_oversampled = (is_larger & (repeated <= _MOST_NATURAL_SHARE * distinct)).any()
    if not (is_oversampled or (may_memorise and _are_fine(features.numeric[:, rows]))):
        return []
    words = Words(
        "Class {label} has {rows:,} rows, but only {distinct:,} different ones, which is no "
        "chance. Folds would test copies of the rows that they trained on. Send each row once, "
        "and do any oversampling within the estimator. Or keep the copies together with {groups}.",
        label=show(classes.labels[worst]),
        rows=int(np.count_nonzero(y == worst)),
        distinct=int(distinct[worst]),
    )
    return [Doubt(Code.REPEATED_ROWS, words, label=classes.labels[worst])]


def _are_fine(numeric: Floats) -> bool:
    """Whether two features each tell most of these rows apart."""
    return int(((np.diff(np.sort(numeric)) > 0).mean(1) > _FINE_SHARE).sum()) >= 2


def _has_few_ties(features: Features) -> bool:
    """Whether the first feature alone tells nearly all rows apart, which saves hashing them."""
    if not len(features.numeric):
        return False
    return features.n_rows - len(np.unique(features.numeric[0])) < _LEAST_REPEATED
