"""Whether columns of probabilities fit the classes in another order than their own."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.deferred import optimize
from scorefold.tables.labels import Label

# Standard errors of a sign test: over all classes that move, and without the clearest of them.
_BEYOND_CHANCE, _WITHOUT_CLEAREST = 3.8, 2.0
# An order that was expected beforehand needs less.
_IF_EXPECTED = 3.0
# A class with fewer rows says little of its column.
_LEAST_ROWS = 5


def better_order(labels: Sequence[Label], classes: Ints, shares: Floats) -> Ints | None:
    """The class of each column, if the rows' `classes` show another order beyond chance.

    Under that order the model must be good, with one column clearly ahead in each class. Noise, a
    favourite class and probabilities that run backwards all fail that.
    """
    size = len(labels)
    support = np.bincount(classes, minlength=size)
    views = [shares]
    if support.min() >= _LEAST_ROWS:
        # A rare class may never be the likeliest, and still stand out against its column's mean.
        views.append(lifts(shares))
    as_text = np.argsort([str(label) for label in labels]).argsort()
    for view in views:
        counts = np.bincount(classes * size + view.argmax(1), minlength=size**2).reshape(size, size)
        astray = (counts.argmax(1) != np.arange(size)) & (support > 0)
        if np.count_nonzero(astray) < 2 or counts[astray].max(1).sum() < _IF_EXPECTED**2:
            continue
        if _fits(counts, as_text, is_expected=True):
            return as_text.argsort()
        # Of equally good orders, the one that moves fewest columns.
        gains = counts + np.eye(size) / (size + 1)
        columns: Ints = optimize.linear_sum_assignment(gains, maximize=True)[1]
        if _fits(counts, columns, is_expected=False):
            return columns.argsort()
    return None


def lifts(shares: Floats) -> Floats:
    """Each probability over its column's mean."""
    found: Floats = shares / np.maximum(shares.mean(0), np.finfo(np.float64).tiny)
    return found


def _fits(counts: Ints, columns: Ints, *, is_expected: bool) -> bool:
    """Whether each class's rows peak in its entry of `columns`, far more than in any other."""
    every, support = np.arange(len(counts)), counts.sum(1)
    hits, others = counts[every, columns], counts.copy()
    others[every, columns] = 0
    moved = (columns != every) & (support > 0)
    is_lost = (support >= _LEAST_ROWS) & (hits * len(counts) <= support)
    # Among many classes, a good model may be hopeless at a few.
    if np.count_nonzero(moved) < 2 or np.count_nonzero(is_lost) > len(counts) // 5:
        return False
    # Where only two classes have many rows, their swap is no more than scores that run backwards.
    if np.count_nonzero(hits > np.maximum(others.max(1), not is_expected)) < 3:
        return False
    # An order that was fitted to the rows gets one row of each class right for nothing.
    wins = np.maximum(hits[moved] - (not is_expected), 0)
    losses = others.max(1)[moved]
    rest = np.arange(len(wins)) != (wins - losses).argmax()
    return bool(
        wins.sum() >= 2 * losses.sum()
        and _lead(wins, losses) >= (_IF_EXPECTED if is_expected else _BEYOND_CHANCE)
        and _lead(wins[rest], losses[rest]) >= _WITHOUT_CLEAREST
    )


def _lead(wins: Ints, losses: Ints) -> float:
    return float(wins.sum() - losses.sum()) / sqrt(max(wins.sum() + losses.sum(), 1))
