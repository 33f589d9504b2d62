"""Finding row counters and ids among features, and leaving them out."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.features import MISSING, Features
from scorefold.notices import Doubt, Worded
from scorefold.tables.class_names import words_of
from scorefold.tables.feature_schema import Schema
from scorefold.wording import Words, show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

LOOKS_LIKE_ID = Code.FEATURE_LOOKS_LIKE_ID
_LAST_WORDS = {
    *("id", "ids", "idx", "uid", "uuid", "guid", "key", "serial"),
    *("no", "nr", "number", "row", "号"),
}
_OWNERS = "case|client|customer|item|order|patient|record|row|sample|user"
_JOINED_ID = re.compile(rf"({_OWNERS})id")
# A `price_index` is a measurement.
_INDEX = re.compile(rf"({_OWNERS})?index(level)?\d*|unnamed\d+|rownum|rownames?")
# Fewer rows can count up, or all differ, by chance.
_LEAST_ROWS = 20
_GLANCE = 100
# Under an id's name, a few values may be missing or repeated.
_LEAST_DISTINCT_SHARE = 0.9
_MOST_WARNED = 20


def is_named_as_id(name: str) -> bool:
    words = words_of(name)
    if words and (words[-1] in _LAST_WORDS or words[0] in ("id", "idx")):
        return True
    return any(map(_JOINED_ID.fullmatch, words)) or bool(_INDEX.fullmatch("".join(words)))


def id_evidence(name: str, values: Floats) -> str | None:
    """Why a numeric feature is an id, if it is one."""
    present = values[~np.isnan(values)]
    if len(present) < _LEAST_ROWS or (present != present.round()).any():
        return None
    distinct = np.unique(present)
    if len(distinct) < _LEAST_DISTINCT_SHARE * len(values):
        return None
    # A few rows may have been taken out since they were numbered.
    if len(distinct) == len(present) and distinct[-1] - distinct[0] < 1.25 * len(distinct):
        return f"counts the rows, from {distinct[0]:,.0f} to {distinct[-1]:,.0f}"
    if is_named_as_id(name):
        return f"has that name and {len(distinct):,} whole numbers in {len(values):,} rows"
    return None


def find_ids(schema: Schema, features: Features, exempt: Collection[str] = ()) -> dict[str, str]:
    """The features that are ids, each with the evidence."""
    n_rows, found = features.n_rows, {}
    if n_rows < _LEAST_ROWS:
        return {}
    # The first rows clear nearly every feature.
    first = np.sort(features.numeric[:, :_GLANCE])
    suspects = ~(first % 1 > 0).any(1) & ((np.diff(first) > 0).mean(1) > 0.5)
    for place in np.flatnonzero(suspects).tolist():
        name = schema.numeric[place]
        if evidence := id_evidence(name, features.numeric[place]):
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
