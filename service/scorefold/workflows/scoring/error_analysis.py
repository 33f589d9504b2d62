"""Listing a model's worst rows and commonest confusions."""

from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.metrics import worst_errors
from scorefold.compute.metrics.rows import Predictions
from scorefold.errors import invalid, no_effect
from scorefold.limits import Limits
from scorefold.notices import Worded
from scorefold.tables.columns import Columns
from scorefold.tables.numbers import check_length
from scorefold.tables.predictions import PredictionTable
from scorefold.tables.sampling import Sampling
from scorefold.wording import Words
from scorefold.workflows.answer_size import check_listed
from scorefold.workflows.answers import amounts
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import MetricsRequest, MetricsResponse
from scorefold_schemas.mistakes import Confused, WorstRow

_NO_LABELS = Words("without predicted labels, which take {y_pred} or a {threshold}")


def check_ids(columns: Columns, worst_rows: int | None) -> None:
    if columns.ids is not None and worst_rows is None:
        raise no_effect(("ids",), Words("without {worst_rows}"))
    if columns.ids is not None and columns.truth is not None:
        check_length(("ids",), columns.ids, len(columns.truth), "y_true")


def describe_rows(
    places: Ints, values: tuple[list[Any], list[Any], Floats], columns: Columns, sampling: Sampling
) -> list[WorstRow]:
    """`places` are among the rows that count, and `values` their truths, predictions and losses."""
    rows = places if sampling.counted is None else np.flatnonzero(sampling.counted)[places]
    ids = [None] * len(rows) if columns.ids is None else columns.ids.take(rows).cells()
    for row, each in zip(rows.tolist(), ids, strict=True):
        if isinstance(each, list | dict):
            raise invalid(
                Code.INVALID_ID, ("ids", row), "is no plain value.", "Give text or a number."
            )
    listed = zip(columns.as_sent(rows).tolist(), ids, *values[:2], values[2].tolist(), strict=True)
    return [WorstRow(**dict(zip(WorstRow.model_fields, each, strict=True))) for each in listed]


def _check_list(table: PredictionTable, count: int, limits: Limits, field: str) -> None:
    if table.predictions.predicted is None:
        raise no_effect((field,), _NO_LABELS)
    check_listed(limits, table.classes.labels, min(count, len(table.predictions)), field)


def check_lists(table: PredictionTable, request: MetricsRequest, limits: Limits) -> None:
    """Checks the lists that the request asks for, before the long work."""
    for field in ("worst_rows", "top_confusions"):
        if (count := getattr(request, field)) is not None:
            _check_list(table, count, limits, field)


def worst_rows(table: PredictionTable, columns: Columns, count: int) -> list[WorstRow]:
    rows, classes = table.predictions, table.classes
    assert rows.predicted is not None
    places, losses = worst_errors.worst_rows(rows, count, table.threshold)
    values = classes.decode(rows.true[places]), classes.decode(rows.predicted[places]), losses
    return describe_rows(places, values, columns, table.sampling)


def add_worst_rows(
    answer: MetricsResponse, rows: Predictions, worst: list[WorstRow], count: int
) -> None:
    answer.worst_rows = worst
    if rows.ranking is None and rows.positions is None and len(worst) == count:
        words = Words("Without scores no mistake is worse than another, so the first are listed.")
        answer.warnings.append(Worded(Code.UNRANKED_ROWS, words))


def list_confusions(table: PredictionTable, count: int, limits: Limits) -> list[Confused]:
    rows, labels = table.predictions, [*table.classes.labels, None]
    _check_list(table, count, limits, "top_confusions")
    true, answers, counts, shares = worst_errors.top_confusions(rows, count)
    listed = zip(true, answers, amounts(counts) if len(counts) else (), shares, strict=True)
    return [Confused(y_true=labels[t], y_pred=labels[p], count=n, share=s) for t, p, n, s in listed]
