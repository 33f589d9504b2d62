"""Listing a model's worst rows and commonest confusions."""

from typing import Any

import numpy as np

from api_schemas.base import Notice
from api_schemas.metrics import MetricsResponse
from api_schemas.mistakes import Confused, WorstRow
from service.compute.arrays import Floats, Ints
from service.compute.metrics import mistakes
from service.errors import invalid, no_effect
from service.limits import Limits
from service.tables.columns import Columns
from service.tables.numbers import check_length
from service.tables.predictions import PredictionTable
from service.tables.sampling import Sampling
from service.wording import Words
from service.workflows.answer_size import check_listed
from service.workflows.answers import amounts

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
                "invalid_id", ("ids", row), "is no plain value.", "Send text or a number."
            )
    listed = zip(columns.as_sent(rows).tolist(), ids, *values[:2], values[2].tolist(), strict=True)
    return [WorstRow(**dict(zip(WorstRow.model_fields, each, strict=True))) for each in listed]


def add_worst_rows(
    answer: MetricsResponse, table: PredictionTable, columns: Columns, count: int, limits: Limits
) -> None:
    rows, classes = table.predictions, table.classes
    if rows.predicted is None:
        raise no_effect(("worst_rows",), _NO_LABELS)
    check_listed(limits, classes.labels, min(count, len(rows)), "worst_rows")
    places, losses = mistakes.worst_rows(rows, count, table.threshold)
    values = classes.decode(rows.true[places]), classes.decode(rows.predicted[places]), losses
    answer.worst_rows = describe_rows(places, values, columns, table.sampling)
    if rows.ranking is None and len(places) == count:
        message = "Without scores no mistake is worse than another, so `worst_rows` has the first."
        answer.warnings.append(Notice(code="unranked_rows", message=message))


def list_confusions(table: PredictionTable, count: int, limits: Limits) -> list[Confused]:
    rows, labels = table.predictions, [*table.classes.labels, None]
    if rows.predicted is None:
        raise no_effect(("top_confusions",), _NO_LABELS)
    check_listed(limits, table.classes.labels, min(count, len(rows)), "top_confusions")
    true, answers, counts, shares = mistakes.top_confusions(rows, count)
    listed = zip(true, answers, amounts(counts) if len(counts) else (), shares, strict=True)
    return [Confused(y_true=labels[t], y_pred=labels[p], count=n, share=s) for t, p, n, s in listed]
