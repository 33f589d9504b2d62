"""A request's features, labels and weights to a training set."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scorefold.compute.arrays import Floats, Ints, mean_one, take
from scorefold.compute.features import Features, TrainingSet
from scorefold.errors import invalid, required
from scorefold.limits import Limits
from scorefold.notices import settle
from scorefold.tables.columns import Columns
from scorefold.tables.doubts import label_doubts
from scorefold.tables.feature_schema import Schema
from scorefold.tables.feature_table import Table, are_default_names
from scorefold.tables.features import find_numbers_as_text, learn_features
from scorefold.tables.id_features import (
    LOOKS_LIKE_ID,
    blank_features,
    drop_features,
    find_ids,
    is_named_as_id,
    judge_ids,
)
from scorefold.tables.labels import Classes, LabelColumn, find_classes, positions_of, read_labels
from scorefold.tables.leaks import target_copies
from scorefold.tables.numbers import check_length
from scorefold.tables.positive_class import default_positive
from scorefold.tables.quoted_numbers import quoted_amounts
from scorefold.tables.sampling import read_weights
from scorefold.tables.spelling import in_spelling_of
from scorefold.wording import show
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.tables import LabelledRows


@dataclass(frozen=True)
class TrainingTable:
    """Encoded `data` of the request's `rows` of weight above 0, with their `weights` as sent."""

    schema: Schema
    classes: Classes
    data: TrainingSet
    y: LabelColumn
    rows: Ints
    weights: Floats | None
    numbers_as_text: list[str]
    warnings: Sequence[Notice]


def read_training_table(
    request: LabelledRows, columns: Columns, limits: Limits, *, is_fitted: bool = True
) -> TrainingTable:
    """Reads a table to train on. Unless it `is_fitted`, it gets no features, and needs none."""
    table = columns.read_features(limits) if is_fitted else None
    labels = required(columns.truth, "y")
    if table is None:
        if columns.features is not None:
            check_length(("y",), labels, len(columns.features), "X")
        table = Table("y", len(labels), {}, is_named=True)
        columns = replace(columns, categorical=[])
    check_length(("y",), labels, table.n_rows, table.field)
    y, respelled = in_spelling_of(request.labels, read_labels("y", labels), request)
    weights = read_weights(columns.sample_weight, table.n_rows, table.field)
    counted = None if weights is None else weights > 0
    rows = np.arange(table.n_rows) if counted is None else counted.nonzero()[0]

    classes = find_classes([y], request.labels, request.positive_label, limits, counted)
    codes = classes.encode(y)[rows]
    sizes = np.bincount(codes, minlength=len(classes))
    if np.count_nonzero(sizes) < 2:
        cause = f"holds only {show(classes.labels[codes[0]])}."
        raise invalid(Code.ONE_CLASS, ("y",), cause, "Give rows of two classes or more.")
    if classes.positive is None and len(classes) == 2:
        classes = Classes(classes.labels, default_positive(classes.labels, sizes))

    schema, features = learn_features(table, columns.categorical, rows)
    schema, features, of_ids = _without_ids(
        schema, features, codes, table, columns, request.as_is or ()
    )
    limits.check("max_cells", len(rows) * len(classes), "probabilities (rows x classes)")
    parameters = (2 * len(features.numeric) + sum(features.levels)) * len(classes)
    limits.check("max_answer_values", parameters, "model parameters (categories x classes)")
    weights = take(weights, rows)
    data = TrainingSet(features, codes, mean_one(weights), len(classes), classes.positive)
    if getattr(request, "ordinal", None):
        data = replace(data, positions=positions_of(classes, declared=request.labels is not None))
    numbers_as_text = find_numbers_as_text(schema, columns.categorical)
    warnings = [
        *respelled,
        *label_doubts(classes.labels, request.labels),
        *target_copies(schema, features, codes),
        *quoted_amounts(schema, features, codes, numbers_as_text),
        *of_ids,
        *table.warnings,
    ]
    settle(warnings, request.as_is)
    return TrainingTable(schema, classes, data, y, rows, weights, numbers_as_text, warnings)


def _without_ids(
    schema: Schema,
    features: Features,
    y: Ints,
    table: Table,
    columns: Columns,
    as_is: Collection[str],
) -> tuple[Schema, Features, list[Notice]]:
    # Measurements in quotes all differ too.
    quoted = find_numbers_as_text(schema, columns.categorical)
    exempt = {*columns.categorical, *(name for name in quoted if not is_named_as_id(name))}
    ids, is_meant = find_ids(schema, features, exempt, y), table.is_chosen or LOOKS_LIKE_ID in as_is
    left_out, warnings = judge_ids(ids, len(schema.names), is_meant=is_meant)
    if left_out:
        leave_out = blank_features if are_default_names(schema.names) else drop_features
        schema, features = leave_out(schema, features, set(left_out))
    return schema, features, warnings
