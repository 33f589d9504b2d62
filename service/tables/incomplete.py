"""Rows that lack their truth or a prediction: left out on request, or else refused."""

from dataclasses import replace

import numpy as np

from api_schemas.base import Notice
from service.compute.arrays import Bools
from service.errors import InvalidInputError, invalid
from service.tables.columns import Column, Columns, Matrix
from service.wording import Words


def _needed(columns: Columns) -> list[Column | Matrix]:
    outputs = columns.candidates or [columns.outputs]
    found = [
        columns.truth,
        *(c for each in outputs for c in (each.y_pred, each.y_score, each.y_proba)),
    ]
    return [column for column in found if column is not None]


def incomplete_rows(columns: Columns) -> Bools:
    lacking: Bools = np.any([column.lacking() for column in _needed(columns)], axis=0)
    return lacking


def rows_dropped(count: int, rows: int) -> Notice:
    message = (
        f"{count:,} of {rows:,} rows lack their truth or a prediction, and were "
        "left out. If they differ from the rest, the answer is biased."
    )
    return Notice(code="rows_dropped", message=message)


def drop_incomplete(columns: Columns, *, truth_alone: bool = False) -> Columns:
    """Columns of different lengths are left for the workflow to refuse."""
    if columns.truth is None or len({len(each) for each in columns.by_location().values()}) > 1:
        return columns
    lacking = columns.truth.lacking() if truth_alone else incomplete_rows(columns)
    if not lacking.any():
        return columns
    if lacking.all():
        remedy = "Send rows that have both."
        raise invalid(
            "empty_input",
            ("missing",),
            "leaves no row: each lacks its truth or a prediction.",
            remedy,
        )
    dropped = rows_dropped(int(lacking.sum()), len(lacking))
    kept = columns.take(np.flatnonzero(~lacking))
    return replace(kept, warnings=[*columns.warnings, dropped])


def locate(
    error: InvalidInputError, columns: Columns, *, may_drop: bool, may_abstain: bool = False
) -> InvalidInputError:
    """An error in a column, at its place as sent. If it is a gap, with the way out."""
    for loc, found in columns.by_location().items():
        if error.loc[: len(loc)] != loc:
            continue
        steps = error.loc[len(loc) :]
        needed = next((column for column in _needed(columns) if column is found), None)
        if may_drop and needed is not None and steps and needed.lacking()[int(steps[0])]:
            remedy = Words(
                "{remedy} Or {drop_missing} to leave such rows out.", remedy=error.remedy
            )
            if may_abstain and loc[-1] == "y_pred":
                remedy = Words(
                    "{remedy} If it means no answer, {allow_abstentions}.", remedy=remedy
                )
            error = replace(error, remedy=remedy)
        return found.locate(error, steps)
    return error
