"""Rows that are left out on request: those with a gap, and those whose truth is to be ignored."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools
from scorefold.errors import InvalidInputError, invalid
from scorefold.tables.abstentions import null_is_no_answer
from scorefold.tables.columns import Column, Columns, Matrix
from scorefold.tables.doubts import LOOKS_MISSING, missing_words
from scorefold.tables.labels import Label, as_text
from scorefold.wording import Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import Abstention

_ROWS_OF_A_CLASS = 10


def _needed(columns: Columns) -> list[Column | Matrix]:
    outputs = columns.candidates or [columns.outputs]
    found = [
        columns.truth,
        *(c for each in outputs for c in (each.y_pred, each.y_score, each.y_proba)),
    ]
    return [column for column in found if column is not None]


class LeftOut(NamedTuple):
    """The rows with a gap, those that are ignored, and any words that were taken for gaps."""

    gaps: Bools
    ignored: Bools
    words: list[Any]


def rows_left_out(columns: Columns, request: object) -> LeftOut:
    """The rows that `missing` and `ignore_labels` leave out. An ignored row has no gap."""
    assert columns.truth is not None
    ignored = gaps = np.zeros(len(columns.truth), dtype=bool)
    words: list[Any] = []
    if named := getattr(request, "ignore_labels", None):
        ignored = _rows_with(columns.truth, _among(named))[0]
    if getattr(request, "missing", None) != "drop":
        return LeftOut(gaps, ignored, words)
    abstain = getattr(request, "abstain", None)
    # To drop the rows that a model would not answer would flatter it.
    is_kept = isinstance(abstain, Abstention) and null_is_no_answer(abstain)
    lacking = [column.lacking() for column in ([columns.truth] if is_kept else _needed(columns))]
    if hasattr(request, "ignore_labels") and LOOKS_MISSING not in (vars(request)["as_is"] or ()):
        meant = [*(vars(request).get("labels") or ()), vars(request).get("positive_label")]
        predicted = (each.y_pred for each in columns.candidates or [columns.outputs])
        for column in [columns.truth, *(predicted if abstain is None else ())]:
            if column is not None:
                rows, found = _rows_with(
                    column, lambda values: [v for v in missing_words(values) if v not in meant]
                )
                lacking.append(rows)
                words += found
        _refuse_real_classes(columns, set(words), has_abstentions=abstain is not None)
    return LeftOut(np.any(lacking, axis=0) & ~ignored, ignored, sorted(set(words)))


def _refuse_real_classes(columns: Columns, words: set[Any], *, has_abstentions: bool) -> None:
    """To drop a real class called `None` or `NA` would score another problem."""
    assert columns.truth is not None
    outputs = () if has_abstentions else columns.candidates or [columns.outputs]
    predictions = [each.y_pred for each in outputs if each.y_pred is not None]
    for word in sorted(words):
        true = _rows_with(columns.truth, _among([word]))[0]
        evidence = None
        if word == "None" and true.sum() >= _ROWS_OF_A_CLASS and columns.truth.lacking().any():
            evidence = "other rows have a real gap"
        for column in predictions:
            flagged = _rows_with(column, _among([word]))[0]
            both = int((true & flagged).sum())
            # Rows that are blank on both sides agree too, but no model is right only at times.
            errs = both < min(true.sum(), flagged.sum())
            by_chance = true.sum() * flagged.mean()
            if errs and both >= max(
                _ROWS_OF_A_CLASS, true.sum() / 2, by_chance + 3 * by_chance**0.5
            ):
                evidence = f"the model predicts it for {both:,} of its {true.sum():,} rows"
        if evidence is not None:
            cause = Words(
                "{missing} would drop the rows of {word}, but it may be a real class: {evidence}.",
                word=show(word),
                evidence=evidence,
            )
            remedy = Words(
                "If it is, list the classes in {labels}. If not, make those cells null or empty."
            )
            raise InvalidInputError(LOOKS_MISSING, cause, remedy)


def _among(named: list[Any]) -> Callable[[list[Any]], list[Any]]:
    for index, label in enumerate(named):
        if not isinstance(label, Label | float):
            remedy = "Give a string, an integer or a boolean."
            raise invalid(
                Code.INVALID_LABEL, ("ignore_labels", index), f"is {show(label)}.", remedy
            )
    # As text too: one word makes text of a file's whole column, and of its -100 with it.
    wanted = {*named, *map(as_text, named)}
    return lambda values: [
        v for v in values if v is not None and not wanted.isdisjoint((v, as_text(v)))
    ]


def _rows_with(column: Column, choose: Callable[[list[Any]], list[Any]]) -> tuple[Bools, list[Any]]:
    """The rows that hold the values that `choose` picks from the distinct ones, and those."""
    try:
        distinct, codes, _ = column.factorise()
    except TypeError:
        # A list is no label, which the workflow says with its row.
        return np.zeros(len(column), dtype=bool), []
    chosen = set(choose(distinct))
    return np.array([value in chosen for value in distinct], dtype=bool)[codes], list(chosen)


def rows_dropped(count: int, rows: int, words: Collection[str] = ()) -> Notice:
    taken = f" {show_some(list(words))} counted as missing." if words else ""
    message = (
        f"{count:,} of {rows:,} rows lack their truth or a prediction, and were "
        f"left out.{taken} If they differ from the rest, the answer is biased."
    )
    return Notice(code=Code.ROWS_DROPPED, message=message)


def leave_out_rows(columns: Columns, request: object) -> Columns:
    """The rows that remain. Columns of different lengths are left for the workflow to refuse."""
    if getattr(request, "missing", None) != "drop" and not getattr(request, "ignore_labels", None):
        return columns
    if not columns.truth or len({len(each) for each in columns.by_location().values()}) > 1:
        return columns
    gaps, ignored, words = rows_left_out(columns, request)
    if ignored.all():
        cause = "leaves no row: each has such a truth."
        raise invalid(
            Code.EMPTY_INPUT, ("ignore_labels",), cause, "Give rows that are to be scored."
        )
    if (left_out := gaps | ignored).all():
        cause = "leaves no row: each lacks its truth or a prediction."
        raise invalid(Code.EMPTY_INPUT, ("missing",), cause, "Give rows that have both.")
    if not left_out.any():
        return columns
    dropped = [rows_dropped(int(gaps.sum()), len(gaps), words)] if gaps.any() else []
    kept = columns.take(np.flatnonzero(~left_out))
    return replace(kept, warnings=[*columns.warnings, *dropped])


def locate(
    error: InvalidInputError, columns: Columns, *, may_drop: bool, may_abstain: bool = False
) -> InvalidInputError:
    """An error in a column, at its place as sent. If it is a gap, with the way out."""
    for loc, found in columns.by_location().items():
        if error.loc[: len(loc)] != loc:
            continue
        steps = error.loc[len(loc) :]
        needed = next((column for column in _needed(columns) if column is found), None)
        is_gap = needed is not None and steps and needed.lacking()[int(steps[0])]
        if may_drop and is_gap and error.code != Code.UNLABELLED_ROWS:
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
