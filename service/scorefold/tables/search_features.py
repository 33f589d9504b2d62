"""The features to search for weak slices, and the columns that only pose as features."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import MISSING
from scorefold.compute.weak_slices.bins import (
    LEAST_ROWS,
    MOST_CATEGORIES,
    Binned,
    bin_categories,
    bin_numbers,
)
from scorefold.notices import Worded
from scorefold.tables.class_names import words_of
from scorefold.tables.columns import Columns
from scorefold.tables.feature_table import Table
from scorefold.tables.features import find_numbers_as_text, learn_features
from scorefold.tables.files.features import FileFeatures
from scorefold.tables.id_features import id_evidence
from scorefold.tables.predictions import PredictionTable
from scorefold.tables.roles.names import Name, Sense
from scorefold.wording import Words, show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

_COPIES_ERRORS = "looks like a copy of the errors"
_VERDICTS = {"correct", "incorrect", "wrong", "error", "loss", "misclassified", "label", "target"}


@dataclass(frozen=True)
class SearchFeature:
    """A binned feature, with `numbers`, one a row, or else `categories`, one a code."""

    name: str
    bins: Binned
    numbers: Floats | None = None
    categories: list[Any] | None = None


def read_search_features(
    table: Table, columns: Columns, scored: PredictionTable, rows: Ints
) -> tuple[list[SearchFeature], list[Notice]]:
    """The features to search by. `rows` are the places in `table` of those in `scored`.

    A doubtful column is searched only if the caller chose it, and is warned of either way.
    """
    schema, encoded = learn_features(table, columns.categorical, rows)
    found = {
        name: SearchFeature(name, bin_numbers(values), numbers=values)
        for name, values in zip(schema.numeric, encoded.numeric, strict=True)
    }
    for (name, known), codes in zip(schema.categories.items(), encoded.categorical, strict=True):
        found[name] = SearchFeature(name, bin_categories(codes, len(known)), categories=[*known])
    codes_of = dict(zip(schema.categories, encoded.categorical, strict=True))
    chosen = not isinstance(columns.features, FileFeatures) or columns.features.chosen
    as_text = set(find_numbers_as_text(schema, columns.categorical))
    features, warnings = [], list[Notice]()
    for name in schema.names:
        feature = found[name]
        if name in as_text:
            words = Words(
                "Feature {name} holds numbers as strings, so it was treated as categories. Send "
                "numbers, or name it in {categorical} if that is meant.",
                name=show(name),
            )
            warnings.append(Worded(Code.NUMBERS_AS_TEXT, words, feature=name))
        if (fault := _unusable(feature, codes_of.get(name))) is not None:
            message = f"Feature {show(name)} {fault}, and was not searched."
            warnings.append(Notice(code=Code.FEATURE_NOT_SEARCHED, message=message, feature=name))
            continue
        doubt = next(_doubts(feature, scored), None)
        # A word that tells right from wrong, such as a language, may be the very weak spot.
        is_word = any(isinstance(each, str) for each in feature.categories or ())
        if doubt is not None and not chosen and not (is_word and doubt == _COPIES_ERRORS):
            words = Words(
                "Column {name} {doubt}, and was not searched. To search it, name it in {features}.",
                name=show(name),
                doubt=doubt,
            )
            warnings.append(Worded(Code.FEATURE_NOT_SEARCHED, words, feature=name))
            continue
        if doubt is not None:
            message = f"Feature {show(name)} {doubt}. If so, its slices may say little."
            warnings.append(Notice(code=Code.DOUBTFUL_FEATURE, message=message, feature=name))
        features.append(feature)
        warnings += _rare_categories(feature)
    return features, warnings


def _unusable(feature: SearchFeature, codes: Ints | None) -> str | None:
    if np.ptp(feature.bins.codes) > 0 and feature.bins.n_values:
        return None
    if codes is None or len(np.unique(codes)) == 1:
        return "is the same in every row, or nearly"
    # Whether an id or a free text is there at all may still matter.
    if np.count_nonzero(codes == MISSING) >= 2 * LEAST_ROWS:
        return None
    return f"has no value that {2 * LEAST_ROWS} rows share"


def _rare_categories(feature: SearchFeature) -> list[Notice]:
    if feature.categories is None or len(feature.categories) == feature.bins.n_values:
        return []
    share = np.mean(feature.bins.codes > feature.bins.n_values)
    message = (
        f"Of the {len(feature.categories):,} categories of feature {show(feature.name)}, "
        f"{feature.bins.n_values} were searched: the commonest, up to {MOST_CATEGORIES}, that have "
        f"{2 * LEAST_ROWS} rows. The others hold {share:.1%} of the rows."
    )
    return [Notice(code=Code.RARE_CATEGORIES, message=message, feature=feature.name)]


def _doubts(feature: SearchFeature, scored: PredictionTable) -> Iterator[str]:
    rows, name, numbers = scored.predictions, Name(feature.name), feature.numbers
    if _renames(feature.bins, rows.true):
        yield "looks like a copy of the truth"
    if rows.predicted is not None and _renames(feature.bins, rows.answers()):
        yield "looks like a copy of the predictions"
    is_plain = name.is_only_about(scored.classes.labels)
    if name.says(Sense.PREDICTED, Sense.LOGIT) or (is_plain and name.is_output):
        yield "is named like a model's output"
    if (is_plain and name.says(Sense.TRUE)) or _is_verdict(feature.name):
        yield "is named like the truth, or a verdict on the model"
    if rows.predicted is not None and _renames(feature.bins, rows.is_right().astype(np.intp)):
        yield _COPIES_ERRORS
    if numbers is None:
        return
    if name.says(Sense.PROBABILITY) and np.nanmin(numbers) >= 0 and np.nanmax(numbers) <= 1:
        yield "is named like a model's output"
    if rows.n_classes == 2 and rows.predicted is not None and _decides(numbers, rows.predicted):
        yield "decides every prediction, like the model's score"
    if id_evidence(feature.name, numbers):
        yield "looks like an id"


def _is_verdict(name: str) -> bool:
    words = set(words_of(name)) - {"is", "was"}
    return bool(words) and words <= _VERDICTS


def _renames(bins: Binned, labels: Ints) -> bool:
    """Whether bins and classes match one to one."""
    label_of = np.zeros(bins.n_bins, dtype=np.intp)
    label_of[bins.codes] = labels
    if not (label_of[bins.codes] == labels).all():
        return False
    return len(np.unique(bins.codes)) == len(np.unique(labels))


def _decides(numbers: Floats, predicted: Ints) -> bool:
    def are_apart(rows: slice) -> bool:
        first, second = (numbers[rows][predicted[rows] == side] for side in (0, 1))
        if not len(first) or not len(second):
            return rows.stop is not None
        return bool(first.max() < second.min() or second.max() < first.min())

    # The first rows clear nearly every feature.
    return are_apart(slice(1000)) and are_apart(slice(None))
