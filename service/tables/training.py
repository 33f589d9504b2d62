"""A request's features, labels and weights to a training set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from api_schemas.base import Notice
from api_schemas.tables import LabelledRows
from service.compute.arrays import Floats, Ints, mean_one, take
from service.compute.features import TrainingSet
from service.errors import invalid, required
from service.limits import Limits
from service.tables.columns import Columns
from service.tables.doubts import id_features, label_doubts
from service.tables.feature_schema import Schema
from service.tables.feature_table import Table
from service.tables.features import find_numbers_as_text, learn_features
from service.tables.labels import Classes, LabelColumn, find_classes, positions_of, read_labels
from service.tables.numbers import check_length
from service.tables.sampling import read_weights
from service.wording import show


@dataclass(frozen=True)
class TrainingTable:
    """`data` holds the request's `rows`: those of weight above 0. `weights` are theirs, as sent."""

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
    """Unless it `is_fitted`, it gets no features, and needs none."""
    table = columns.read_features(limits) if is_fitted else None
    labels = required(columns.truth, "y")
    if table is None:
        if columns.features is not None:
            check_length(("y",), labels, len(columns.features), "X")
        table = Table("y", len(labels), {}, is_named=True)
        columns = replace(columns, categorical=[])
    check_length(("y",), labels, table.n_rows, table.field)
    y = read_labels("y", labels)
    weights = read_weights(columns.sample_weight, table.n_rows, table.field)
    counted = None if weights is None else weights > 0
    rows = np.arange(table.n_rows) if counted is None else counted.nonzero()[0]

    classes = find_classes([y], request.labels, request.positive_label, limits, counted)
    codes = classes.encode(y)[rows]
    sizes = np.bincount(codes, minlength=len(classes))
    if np.count_nonzero(sizes) < 2:
        cause = f"holds only {show(classes.labels[codes[0]])}."
        raise invalid("one_class", ("y",), cause, "Send rows of two classes or more.")
    if classes.positive is None and len(classes) == 2:
        classes = Classes(classes.labels, int(sizes[1] <= sizes[0]))

    schema, features = learn_features(table, columns.categorical, rows)
    limits.check("max_cells", len(rows) * len(classes), "probabilities (rows x classes)")
    parameters = (2 * len(features.numeric) + sum(features.levels)) * len(classes)
    limits.check("max_answer_values", parameters, "model parameters (categories x classes)")
    weights = take(weights, rows)
    data = TrainingSet(features, codes, mean_one(weights), len(classes), classes.positive)
    if getattr(request, "ordinal", None):
        data = replace(data, positions=positions_of(classes, declared=request.labels is not None))
    numbers_as_text = find_numbers_as_text(schema, columns.categorical)
    doubts = label_doubts(classes.labels) + id_features(schema.numeric, features.numeric)
    warnings = [*doubts, *table.warnings]
    return TrainingTable(schema, classes, data, y, rows, weights, numbers_as_text, warnings)
