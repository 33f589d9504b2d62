"""What decisions cost, in the caller's units. `costs` are (rows, 4): tn, fp, fn and tp."""

from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats, divide
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.tally import Tally, Term


class Money(NamedTuple):
    """Weighted sums over rows: (...), and (..., negatives and positives) for the last two.

    A row's stake is how much more its mistake would cost than its right decision.
    """

    weight: Floats
    cost: Floats
    saving: Floats
    stakes: Floats
    squared_stakes: Floats

    @classmethod
    def of_sums(cls, sums: Floats) -> "Money":
        return cls(sums[..., 0], sums[..., 1], sums[..., 2], sums[..., 3:5], sums[..., 5:])

    def mean_cost(self) -> Floats:
        return divide(self.cost, self.weight)

    def mean_saving(self) -> Floats:
        return divide(self.saving, self.weight)

    def total_cost(self) -> Floats:
        return np.where(self.weight > 0, self.cost, np.nan)

    def total_saving(self) -> Floats:
        return np.where(self.weight > 0, self.saving, np.nan)


def costs_of_decisions(rows: Predictions) -> tuple[Floats, Floats]:
    """What each row costs if it is cleared, and if it is flagged."""
    assert rows.costs is not None
    (tn, fp, fn, tp), is_positive = rows.costs.T, rows.true == rows.positive
    return np.where(is_positive, fn, tn), np.where(is_positive, tp, fp)


def _by_expected_cost(rows: Predictions, is_flagged: Bools) -> Bools:
    """Where both decisions are expected to cost the same, a row keeps its own."""
    assert rows.costs is not None and rows.probabilities is not None
    (tn, fp, fn, tp), chance = rows.costs.T, rows.probabilities[:, rows.positive]
    gain = chance * (fn - tp) - (1 - chance) * (fp - tn)
    return np.where(gain == 0, is_flagged, gain > 0)


def money_tally(rows: Predictions) -> Tally:
    """A row without an answer costs what its mistake would, however it is decided."""
    is_positive = rows.true == rows.positive
    is_flagged = np.asarray(rows.predicted == rows.positive)
    chosen = is_flagged if rows.probabilities is None else _by_expected_cost(rows, is_flagged)
    if rows.answered is not None:
        is_flagged, chosen = (
            np.where(rows.answered, d, ~is_positive) for d in (is_flagged, chosen)
        )
    cleared, flagged = costs_of_decisions(rows)
    cost, stakes = np.where(is_flagged, flagged, cleared), np.abs(flagged - cleared)
    saving, sides = cost - np.where(chosen, flagged, cleared), is_positive.astype(np.intp)
    terms = [Term(), Term(cost), Term(saving), Term(stakes, sides, 2), Term(stakes**2, sides, 2)]
    return Tally(len(rows), terms, Money.of_sums)


def cost_of_cuts(rows: Predictions) -> Floats:
    """The mean cost of flagging the rows with the i highest distinct scores, from none to all."""
    assert rows.ranking is not None
    steps = np.unique(-rows.ranking, return_inverse=True)[1]
    shares = 1 / len(rows) if rows.weights is None else rows.weights / rows.weights.sum()
    cleared, flagged = (np.bincount(steps, shares * each) for each in costs_of_decisions(rows))
    return np.asarray(np.append(0, flagged.cumsum()) + np.append(cleared[::-1].cumsum()[::-1], 0))
