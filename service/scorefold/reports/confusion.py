"""The confusion matrix as a heat map. It is a table, so that labels wrap and can be copied."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

import numpy as np

from scorefold.reports.selection import Some, some
from scorefold_schemas.base import Label
from scorefold_schemas.metrics import MetricsResponse

_MOST_CLASSES = 50
_MOST_MISTAKES = 10


@dataclass(frozen=True)
class Cell:
    true: Label
    predicted: Label
    count: float
    # Of the true class's rows, so that a rare class shows as clearly as a common one.
    share: float


def skips_rows(answer: MetricsResponse) -> bool:
    """Whether rows without an answer were left out. If not, they are misses that are nobody's."""
    missed, alarms = (sum(getattr(c, n) for c in answer.per_class) for n in ("fn", "fp"))
    return bool(answer.non_answers) and isclose(missed, alarms, rel_tol=1e-12)


def rows_scored(answer: MetricsResponse) -> str:
    return "Answered rows" if skips_rows(answer) else "Rows"


def count_compared(candidates: Sequence[MetricsResponse]) -> str:
    """Candidates that skip rows may each have another number of them."""
    least, most = min(each.n for each in candidates), max(each.n for each in candidates)
    return f"{most:,}" if least == most else f"{least:,} to {most:,}"


def heat_map(answer: MetricsResponse) -> tuple[Some[list[Cell]], list[Cell]]:
    """The rows to show, and the commonest mistakes."""
    matrix = np.array(answer.confusion_matrix, dtype=np.float64)
    # Not the matrix's own sums, which lack the rows without an answer.
    support = [each.support for each in answer.per_class]
    wrong = matrix.copy()
    np.fill_diagonal(wrong, 0)

    def cell(true: int, predicted: int) -> Cell:
        count = float(matrix[true, predicted])
        share = count / float(support[true]) if count else 0.0
        return Cell(answer.labels[true], answer.labels[predicted], count, share)

    involved = wrong.sum(0) + wrong.sum(1)
    kept = some(range(len(matrix)), _MOST_CLASSES, lambda index: -involved[index]).shown
    places = np.argwhere(wrong)
    commonest = places[np.argsort(-wrong[wrong > 0], kind="stable")[:_MOST_MISTAKES]]
    rows = [[cell(true, predicted) for predicted in kept] for true in kept]
    return Some(rows, len(matrix)), [cell(true, predicted) for true, predicted in commonest]
