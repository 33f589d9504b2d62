"""Signs that the truth and the predictions write the same classes differently.

A poor model, or a handful of rows, can also leave the two sides with little in common. So each sign
needs either a difference in how the labels are written, or enough rows to rule chance out.
"""

from collections.abc import Sequence
from itertools import compress
from math import sqrt

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.notices import Doubt
from scorefold.tables.labels import Label
from scorefold.tables.spelling import plain_form
from scorefold.wording import Words, show, show_some
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code

_CODE = Code.NO_SHARED_LABELS
# With this many rows a class, the truth has most likely shown all of its classes.
_ROWS_A_CLASS, _ROWS_IF_FEWER = 5, 100
# Among this many predicted labels, some would meet the truth by chance.
_MANY_LABELS = 20
_FEWEST_ROWS, _SOME, _MANY, _PLENTY, _LARGE = 4, 3, 10, 30, 200
# Standard errors by which a recoding must gain. Ten rows reach it, if all are then right.
_BEYOND_CHANCE = 3.1
# And by which it must beat predictions that know nothing.
_SKILLED = 2.5
_REMEDY = Words(
    "If both mean the same classes, write them alike. If these are all classes, list them in "
    "{labels}."
)


def coding_doubts(labels: Sequence[Label], counts: Floats, *, are_listed: bool) -> list[Notice]:
    """Doubts from `counts`, the confusion matrix in rows. Classes that `are_listed` raise none."""
    true, predicted = (list(compress(labels, counts.sum(axis))) for axis in (1, 0))
    if set(true).isdisjoint(predicted):
        return disjoint_labels(true, predicted, 0 if are_listed else int(counts.sum()))
    if are_listed or min(len(true), len(predicted)) < 2:
        return []
    if isinstance(labels[0], str):
        evidence = _renamed(labels, counts)
    else:
        evidence = _recoded([int(label) for label in labels], counts) or _by_rank(labels, counts)
    if evidence is None:
        return []
    sides = _sides(true, predicted)
    words = Words("{sides}. {evidence} {remedy}", sides=sides, evidence=evidence, remedy=_REMEDY)
    return [Doubt(_CODE, words)]


def disjoint_labels(true: Sequence[Label], predicted: Sequence[Label], rows: int) -> list[Notice]:
    """A doubt if the sides share no label beyond chance in so many `rows`, or else a warning."""
    if not true or not predicted or not set(true).isdisjoint(predicted):
        return []
    sides = f"{_sides(true, predicted)}: none in common, so every row counts as wrong."
    kinds = len(true) + len(predicted)
    by_form = kinds > 2 and rows >= max(kinds, _FEWEST_ROWS) and _look_apart(true, predicted)
    rows_a_class = _ROWS_A_CLASS if len(predicted) < _MANY_LABELS else 2
    are_codes = isinstance(true[0], str) or _count_up(true) or _count_up(predicted)
    if len(predicted) < 0.7 * len(true) or not are_codes:
        # A model with a few favourite classes misses the truth's more easily.
        rows_a_class = _ROWS_IF_FEWER
    by_number = min(len(true), len(predicted)) > 1 and rows >= rows_a_class * len(true)
    if by_form or by_number:
        return [Doubt(_CODE, Words("{sides} {remedy}", sides=sides, remedy=_REMEDY))]
    message = f"{sides} If both mean the same classes, write them alike."
    return [Notice(code=_CODE, message=message)]


def _count_up(codes: Sequence[Label]) -> bool:
    """Whether the integers run from 0 or 1 without a gap, as an encoder's do."""
    numbers = list(map(int, codes))
    return min(numbers) in (0, 1) and max(numbers) - min(numbers) < len(numbers)


def _sides(true: Sequence[Label], predicted: Sequence[Label]) -> str:
    return f"The truth holds {show_some(true, 4)}, and the predictions {show_some(predicted, 4)}"


def _style(text: str) -> tuple[bool, ...]:
    is_wrapped = not text.lstrip("+-")[:1].isalnum()
    return any(map(str.isdigit, text)), any(map(str.isalpha, text)), text.isascii(), is_wrapped


def _look_apart(true: Sequence[Label], predicted: Sequence[Label]) -> bool:
    """Whether the sides are in two styles, as 1 and `[1]`, or one abbreviates the other."""
    if not isinstance(true[0], str):
        return False
    ours, theirs = ([plain_form(str(label)) for label in side] for side in (true, predicted))
    if set(map(_style, ours)).isdisjoint(map(_style, theirs)):
        return True
    return _abbreviates(ours, theirs) or _abbreviates(theirs, ours)


def _abbreviates(short: list[str], long: list[str]) -> bool:
    # Not numbers: class_1 is no short form of class_10.
    return all(each.isalpha() and any(word.startswith(each) for word in long) for each in short)


def _recoded(codes: list[int], counts: Floats) -> str | None:
    """Evidence of -1/1 against 0/1, or of classes counted from 0 against from 1."""
    support, flagged = counts.sum(1), counts.sum(0)
    true, predicted = (list(compress(codes, side)) for side in (support, flagged))
    rows, strays = counts.sum(), flagged[support == 0].sum()
    if rows < min(_ROWS_A_CLASS * len(true), max(100, 2 * len(true))):
        return None
    if sorted([true, predicted]) == [[-1, 1], [0, 1]]:
        table = counts[support > 0][:, flagged > 0]
        is_filled = min(table.sum(0).min(), table.sum(1).min()) > 1
        # In either direction: an outlier detector's -1 is usually the truth's 1.
        is_skilled = abs(_skill(np.trace(table), table.sum(1), table.sum(0), rows)) > _SKILLED
        is_clear = is_filled and (is_skilled or rows >= 2 * _PLENTY)
        return "One side seems to write 0 and 1, and the other -1 and 1." if is_clear else None
    step = 1 if predicted[-1] > true[-1] else -1
    is_shifted = true[0] <= predicted[0] - step and predicted[-1] - step <= true[-1]
    if not is_shifted or 0 not in (true[0], predicted[0]):
        return None
    if len(true) < _MANY and true[-1] - true[0] >= len(true):
        return None
    place = {code: index for index, code in enumerate(codes)}
    if not (pairs := [(place[c - step], place[c]) for c in predicted if c - step in place]):
        return None
    ours, theirs = np.array(pairs).T
    cells, as_sent = counts[ours, theirs], np.trace(counts)
    hits = cells.sum()
    # One large class is not enough: a model that is always wrong has few other answers.
    is_broad = np.count_nonzero(cells >= _SOME) > 1 or (rows >= _PLENTY and hits >= 0.75 * rows)
    gains = hits - as_sent >= _BEYOND_CHANCE * sqrt(hits + as_sent)
    skill = _skill(hits, support[ours], flagged[theirs], rows)
    # Without skill, well filled classes that all moved by one still tell: two only in many rows.
    all_moved = predicted == [code + step for code in true] and skill > -_SKILLED
    is_filled = min(support[support > 0].min(), strays) >= _MANY
    is_plain = all_moved and is_filled and hits > as_sent and (len(true) > 2 or rows >= _LARGE)
    if not (is_plain or (is_broad and gains and skill > _SKILLED)):
        return None
    return (
        f"One side seems to count the classes from another start: with each prediction "
        f"{'lowered' if step > 0 else 'raised'} by 1, {hits / rows:.0%} of the rows are right, "
        f"against {as_sent / rows:.0%} as sent."
    )


def _by_rank(labels: Sequence[Label], counts: Floats) -> str | None:
    """Evidence that the sides have the same classes in the same order, as 2, 4, 6 and 0, 1, 2."""
    support, flagged, rows = counts.sum(1), counts.sum(0), counts.sum()
    ours, theirs = np.flatnonzero(support), np.flatnonzero(flagged)
    if rows < max(_PLENTY, _ROWS_A_CLASS * len(ours)):
        return None
    if len(theirs) < len(ours):
        # An encoder's code is its class's rank, even if the model never gives some classes.
        ranks = np.array([int(labels[index]) for index in theirs.tolist()])
        if ranks.min() < 0 or ranks.max() >= len(ours):
            return None
        ours = ours[ranks]
    if len(ours) != len(theirs):
        return None
    moved = ours != theirs
    cells, as_sent = counts[ours, theirs], np.trace(counts)
    hits = cells.sum()
    gains = hits - as_sent >= _BEYOND_CHANCE * sqrt(hits + as_sent)
    is_skilled = _skill(hits, support[ours], flagged[theirs], rows) > 2 * _SKILLED
    # A model that is blind to a class spreads its rows over all the others.
    is_aimed = cells[moved].sum() >= max(_MANY, 0.6 * support[ours[moved]].sum())
    is_own = cells[moved].sum() >= 0.6 * flagged[theirs[moved]].sum()
    if not (gains and is_skilled and is_aimed and is_own):
        return None
    return (
        f"One side seems to number the classes anew, as a label encoder does: paired in sorted "
        f"order, {hits / rows:.0%} of the rows are right, against {as_sent / rows:.0%} as sent."
    )


def _skill(hits: float, support: Floats, flagged: Floats, rows: float) -> float:
    """Cohen's kappa in standard errors from 0, given the rows of each class on the two sides."""
    true, predicted = support / rows, flagged / rows
    by_chance = true @ predicted
    variance = by_chance + by_chance**2 - (true * predicted) @ (true + predicted)
    return float((hits - rows * by_chance) / sqrt(rows * variance)) if variance > 0 else 0.0


def _renamed(labels: Sequence[Label], counts: Floats) -> str | None:
    """Evidence that a model which gets the other classes right has another name for one."""
    support, flagged = counts.sum(1), counts.sum(0)
    shared = flagged > 0
    if np.trace(counts) < max(_SOME, support[shared].sum() / 2):
        return None
    unmatched = np.where(np.outer(~shared, support == 0), counts, 0)
    true, stray = divmod(int(unmatched.argmax()), len(counts))
    rows = unmatched[true, stray]
    # A model that is blind to a class spreads its rows over all the others.
    elsewhere = support[true] - rows
    is_aimed = rows >= 2 * elsewhere and rows - elsewhere >= _BEYOND_CHANCE * sqrt(support[true])
    is_own = 3 * (flagged[stray] - rows) <= support.sum() - support[true]
    if not (rows and is_aimed and is_own):
        return None
    return (
        f"{show(labels[true])} is never predicted and {show(labels[stray])} is never true, but "
        f"they go together in {rows:,.0f} rows."
    )
