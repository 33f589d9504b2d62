"""A model's errors: the confusion matrix, non-answers and the worst rows."""

from collections.abc import Sequence
from dataclasses import replace
from math import isclose

import numpy as np

from scorefold.render.sections import (
    Block,
    Cell,
    Column,
    Limit,
    Matrix,
    Name,
    Note,
    Number,
    Phrase,
    Row,
    Section,
    Some,
    Table,
    some,
)
from scorefold.render.text import amount
from scorefold_schemas.base import Label
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.mistakes import WorstRow

_MOST_CLASSES = 50
_MOST_CONFUSIONS = 10
_MOST_ROWS = 200
_COMMONEST = "Commonest mistakes"
_PAIR: list[Column | str] = ["True", Column("Predicted", "words"), "Count"]
_COLOURS = Note(
    "Right answers are blue and mistakes orange. A cell is darker the more of its true class it "
    "holds."
)


def skips_rows(answer: MetricsResponse) -> bool:
    """Whether rows without an answer were left out. If not, they are false negatives only."""
    missed, alarms = (sum(getattr(c, n) for c in answer.per_class) for n in ("fn", "fp"))
    return bool(answer.non_answers) and isclose(missed, alarms, rel_tol=1e-12)


def _matrix(
    given: Sequence[Sequence[float]], labels: Sequence[Label], support: Sequence[float]
) -> Matrix:
    """Of many classes, those in the most mistakes."""
    counts = np.array(given, np.float64)
    totals = np.array(support, np.float64)[:, None]
    shares = np.divide(counts, totals, out=np.zeros_like(counts), where=counts > 0)
    wrong = counts.copy()
    np.fill_diagonal(wrong, 0)
    involved = wrong.sum(0) + wrong.sum(1)
    kept = some(range(len(counts)), _MOST_CLASSES, lambda index: -involved[index]).shown
    commonest = np.argwhere(wrong)[np.argsort(-wrong[wrong > 0], kind="stable")[:_MOST_CONFUSIONS]]
    rows = [
        Row([Name(labels[t], 40), Name(labels[p], 40), amount(counts[t, p]), f"{shares[t, p]:.1%}"])
        for t, p in commonest
    ]
    table = Table([*_PAIR, "Of the true class"], rows, title=_COMMONEST)
    names, cells = Some([labels[index] for index in kept], len(counts)), np.ix_(kept, kept)
    return Matrix(names, counts[cells].tolist(), shares[cells].tolist(), table)


def plain_matrix(counts: Sequence[Sequence[float]], labels: Sequence[Label]) -> Section:
    matrix = _matrix(counts, labels, list(map(sum, counts)))
    return Section("confusion", "Confusion matrix", [_COLOURS, matrix])


def confusion(answer: MetricsResponse, rows: str = "") -> Section | None:
    """`rows` says which rows were counted, if not all."""
    if not answer.confusion_matrix:
        return top_confusions(answer)
    # Not the matrix's own sums, which lack the rows without an answer.
    support = [each.support for each in answer.per_class]
    matrix = _matrix(answer.confusion_matrix, answer.labels, support)
    if answer.top_confusions:
        matrix = replace(matrix, mistakes=replace(_confusions(answer), title=_COMMONEST))
    title, note = f"Confusion matrix{rows}", None
    if answer.non_answers:
        title += ", as far as answered" if rows else " of the answered rows"
        counted = "They count as misses, so a row of the matrix can hold less than its whole class."
        effect = "The scores of labels skip them too." if skips_rows(answer) else counted
        note = Note(f"The matrix lacks the rows without an answer. {effect}")
    return Section("confusion", title, [_COLOURS, note, matrix])


def _confusions(answer: MetricsResponse) -> Table:
    rows = [
        Row(
            [
                Name(each.y_true, 40),
                "(no answer)" if each.y_pred is None else Name(each.y_pred, 40),
                amount(each.count),
                f"{each.share:.1%}",
            ]
        )
        for each in answer.top_confusions or ()
    ]
    limit = Limit(_MOST_ROWS, "pairs", "the commonest")
    return Table([*_PAIR, "Of all mistakes"], rows, limit=limit, complete=True)


def top_confusions(answer: MetricsResponse, of: Phrase = "") -> Section | None:
    table = _confusions(answer)
    return Section("confusion", (_COMMONEST, of), [table]) if table.rows else None


def non_answers(answer: MetricsResponse, of: Phrase = "") -> Section | None:
    if not answer.non_answers:
        return None
    note = "Such a row is a miss for its true class, and no class's false alarm."
    if skips_rows(answer):
        note = "The scores of labels skip such rows, so read them beside coverage."
    rows = [
        Row(["(empty)" if each.value is None else Name(each.value, 200), amount(each.count)])
        for each in answer.non_answers
    ]
    table = Table([Column("Prediction", "prose"), "Rows"], rows)
    return Section("non-answers", ("Commonest non-answers", of), [Note(note), table])


def worst_rows(worst: Sequence[WorstRow] | None, *, are_numbers: bool = False) -> Block:
    def value(each: Label) -> Cell:
        return Number(float(each)) if are_numbers else Name(each, 40)

    rows = [
        Row(
            [
                str(each.row),
                "" if each.id is None else Name(each.id, 300),
                *map(value, (each.y_true, each.y_pred)),
                Number(each.loss),
            ]
        )
        for each in worst or ()
    ]
    values = (Column(title, "" if are_numbers else "words") for title in ("True", "Predicted"))
    table = Table(
        ["Row, from 0", Column("Id", "words prose"), *values, "Error" if are_numbers else "Loss"],
        rows,
        limit=Limit(_MOST_ROWS, "rows", "the worst"),
        complete=True,
    )
    note = Note("The largest loss comes first. Check their truth too: wrong labels gather here.")
    return Section("worst-rows", "Worst rows", [note, table]) if rows else None
