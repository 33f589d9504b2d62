"""Which rows, and which pairs of classes, a model gets most wrong."""

import numpy as np

from scorefold.compute.arrays import Floats, Ints, renumber, weighted_counts
from scorefold.compute.metrics.probability import RowLosses
from scorefold.compute.metrics.rows import Predictions


def largest(values: Floats, count: int) -> Ints:
    """The places of the `count` largest, largest first. Of equal ones, the earliest."""
    places = np.arange(len(values))
    if count < len(values):
        places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _implied_threshold(rows: Predictions) -> float:
    """Where labels that were sent beside their scores turn positive. 0 if it fits, or none does."""
    if rows.ranking is None or rows.ranking.ndim > 1:
        return 0.0
    answers = rows.answers()
    above = rows.ranking[answers == rows.focus]
    below = rows.ranking[(answers != rows.focus) & (answers < rows.n_classes)]
    if not len(above) or not len(below):
        return 0.0
    low, high = float(below.max()), float(above.min())
    return 0.0 if low > high or low <= 0 <= high else low / 2 + high / 2


def worst_rows(rows: Predictions, count: int, threshold: float | None) -> tuple[Ints, Floats]:
    """The most confident of the wrong answers, and their losses."""
    wrong = np.flatnonzero(~rows.is_right() & (rows.answers() < rows.n_classes))
    own = rows.take(wrong)
    if own.probabilities is not None and len(wrong):
        losses = RowLosses.of_predictions(own).log
    elif own.ranking is not None:
        cut = _implied_threshold(rows) if threshold is None else threshold
        # Halved, so that the difference cannot overflow.
        beyond = own.ranking / 2 - cut / 2 if own.ranking.ndim == 1 else wrong * 0.0
        limit = np.finfo(np.float64).max / 2
        losses = np.where(own.true == own.focus, -2, 2) * beyond.clip(-limit, limit)
    elif own.positions is not None:
        losses = np.abs(own.positions[own.true] - own.positions[own.answers()])
    else:
        losses = np.ones(len(wrong))
    chosen = largest(losses, count)
    return wrong[chosen], losses[chosen]


def top_confusions(rows: Predictions, count: int) -> tuple[Ints, Ints, Floats, Floats]:
    """True classes, their wrong answers, the rows of each pair, and its share of all mistakes."""
    is_wrong, counted = ~rows.is_right(), rows.counted_in("confusion")
    own = rows.take(np.flatnonzero(is_wrong if counted is None else is_wrong & counted))
    if not len(own):
        return own.true, own.true, np.zeros(0), np.zeros(0)
    pairs, codes = renumber(own.true * (rows.n_classes + 1) + own.answers())
    amounts = weighted_counts(codes, own.amounts, len(pairs))
    chosen = largest(amounts, count)
    true, answers = np.divmod(pairs[chosen], rows.n_classes + 1)
    return true, answers, amounts[chosen], amounts[chosen] / amounts.sum()
