"""Finding row counters and ids among features, and leaving them out."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import MISSING, Features
from scorefold.notices import Doubt, Worded
from scorefold.tables.class_names import words_of
from scorefold.tables.feature_schema import Schema
from scorefold.wording import Words, show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

LOOKS_LIKE_ID = Code.FEATURE_LOOKS_LIKE_ID
_LAST_WORDS = {
    *("id", "ids", "idx", "uid", "uuid", "guid", "key", "serial", "pk", "seqn"),
    *("no", "nr", "number", "row", "号"),
}
_OWNERS = (
    "account|case|client|cust|customer|emp|employee|item|loan|member|order|passenger|patient|"
    "person|record|row|sample|student|subject|transaction|user"
)
_JOINED_ID = re.compile(rf"({_OWNERS})id")
# A `price_index` is a measurement.
_INDEX = re.compile(rf"({_OWNERS})?index(level)?\d*|unnamed\d+|rownum|rownames?")
# Fewer rows can count up, or all differ, by chance.
_LEAST_ROWS = 20
_GLANCE = 100
# Under an id's name, a few values may be missing or repeated.
_LEAST_DISTINCT_SHARE = 0.9
# The id of a patient with several rows is no amount either.
_MOST_ROWS_AN_ID, _BEYOND_CHANCE = 100, 10
_MOST_WARNED = 20


def is_named_as_id(name: str) -> bool:
    words = words_of(name)
    if words and (words[-1] in _LAST_WORDS or words[0] == "idx" or "id" in words):
        return True
    return any(map(_JOINED_ID.fullmatch, words)) or bool(_INDEX.fullmatch("".join(words)))


def id_evidence(name: str, values: Floats, y: Ints | None = None) -> str | None:
    """Why a numeric feature is an id, if it is one. The classes `y` may add to the evidence."""
    present = values[~np.isnan(values)]
    if len(present) < _LEAST_ROWS or (present != present.round()).any():
        return None
    distinct = np.unique(present)
    by_name = f"has that name and {len(distinct):,} whole numbers in {len(values):,} rows"
    if len(distinct) < _LEAST_DISTINCT_SHARE * len(values):
        are_many = len(distinct) >= max(_LEAST_ROWS, len(values) / _MOST_ROWS_AN_ID)
        is_id = are_many and _ends_in_id(name) and y is not None and _has_one_class_each(values, y)
        return f"{by_name}, each in one class only" if is_id else None
    # A few rows may have been taken out since they were numbered.
    is_dense = len(distinct) == len(present) and distinct[-1] - distinct[0] < 1.25 * len(distinct)
    if is_dense or not np.diff(present, 2).any():
        return f"counts the rows, from {distinct[0]:,.0f} to {distinct[-1]:,.0f}"
    return by_name if is_named_as_id(name) else None


def _has_one_class_each(values: Floats, y: Ints) -> bool:
    """As a patient has, and a shop has not. Not by chance, as where one class has most rows."""
    order = values.argsort()
    is_same, is_mixed = np.diff(values[order]) == 0, np.diff(y[order]) != 0
    mixed_by_chance = is_same.sum() * (1 - ((np.bincount(y) / len(y)) ** 2).sum())
    return bool(mixed_by_chance >= _BEYOND_CHANCE and not (is_same & is_mixed).any())


def _ends_in_id(name: str) -> bool:
    return any(word == "id" or _JOINED_ID.fullmatch(word) for word in words_of(name)[-1:])


def find_ids(
    schema: Schema, features: Features, exempt: Collection[str] = (), y: Ints | None = None
) -> dict[str, str]:
    """The features that are ids, each with the evidence."""
    n_rows, found = features.n_rows, {}
    if n_rows < _LEAST_ROWS:
        return {}
    # The first rows clear nearly every feature.
    first = np.sort(features.numeric[:, :_GLANCE])
    differ = (np.diff(first) > 0).mean(1) > 0.5
    for place in np.flatnonzero(~(first % 1 > 0).any(1)).tolist():
        name = schema.numeric[place]
        is_suspect = differ[place] or _ends_in_id(name)
        if is_suspect and (evidence := id_evidence(name, features.numeric[place], y)):
            found[name] = evidence
    for name, levels in zip(schema.categories, features.levels, strict=True):
        if levels == n_rows or (levels >= _LEAST_DISTINCT_SHARE * n_rows and is_named_as_id(name)):
            found[name] = f"has {levels:,} different values in {n_rows:,} rows"
    return {name: evidence for name, evidence in found.items() if name not in exempt}


def judge_ids(
    ids: Mapping[str, str], n_features: int, *, is_meant: bool
) -> tuple[list[str], list[Notice]]:
    """Those of `ids` to leave out, and what to say of each."""
    kind, left_out = Worded, []
    outcome = Words("It was used all the same. {leave_out}")
    if not is_meant and len(ids) < n_features:
        left_out = list(ids)
        outcome = Words("It was left out. To use it, add {code} to {as_is}.", code=LOOKS_LIKE_ID)
    elif not is_meant and any(map(is_named_as_id, ids)):
        # Under another name, a table's only feature is evidently meant as one.
        kind, outcome = Doubt, Words("The table has no other feature. Send some.")
    warnings: list[Notice] = []
    for name in list(ids)[:_MOST_WARNED]:
        words = Words(
            "Feature {name} {evidence}, like an id. An id says nothing of new rows, but gives the "
            "answer away where rows were numbered by class. {outcome}",
            name=show(name),
            evidence=ids[name],
            outcome=outcome,
        )
        warnings.append(kind(Code.FEATURE_LOOKS_LIKE_ID, words, feature=name))
    return left_out, warnings


def drop_features(
    schema: Schema, features: Features, names: Collection[str]
) -> tuple[Schema, Features]:
    numeric = np.array([name not in names for name in schema.numeric], bool)
    categorical = np.array([name not in names for name in schema.categories], bool)
    categories = {name: known for name, known in schema.categories.items() if name not in names}
    levels = tuple(map(len, categories.values()))
    return (
        Schema([name for name in schema.names if name not in names], categories),
        Features(features.numeric[numeric], features.categorical[categorical], levels),
    )


def blank_features(
    schema: Schema, features: Features, names: Collection[str]
) -> tuple[Schema, Features]:
    """Makes them constant, which no model uses, so that the other columns keep their positions."""
    numeric = np.array([name in names for name in schema.numeric], bool)[:, None]
    categorical = np.array([name in names for name in schema.categories], bool)[:, None]
    categories = {name: {} if name in names else c for name, c in schema.categories.items()}
    return Schema(schema.names, categories), Features(
        np.where(numeric, 0, features.numeric),
        np.where(categorical, MISSING, features.categorical),
        tuple(map(len, categories.values())),
    )
