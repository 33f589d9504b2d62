"""Intervals for the ratios and differences of groups' rates, and for their extremes.

They are recovered from each rate's own interval (MOVER; Newcombe's method for a difference, and
Donner and Zou's for a ratio), and so serve counts, weights, strata and folders alike.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide, mean_one, renumber
from scorefold.compute.inference.results import Bounds
from scorefold.compute.metrics.risk_table import ERROR_RATES, SELECTED
from scorefold.compute.metrics.rows import Predictions
from scorefold.deferred import sparse, special

METHOD = "mover"


@dataclass(frozen=True)
class Rates:
    """Rates and the ends of their intervals, in arrays of one shape."""

    value: Floats
    low: Floats
    high: Floats

    def __getitem__(self, place: Any) -> "Rates":
        return Rates(self.value[place], self.low[place], self.high[place])

    def widened(self, level: float, tests: int) -> "Rates":
        """With tails that are `tests` times smaller, by Wilson's formula at each arm's own size."""
        tail = (1 - level) / 2
        stretch, ends = (special.ndtri(tail / tests) / special.ndtri(tail)) ** 2, []
        for end, side in ((self.low, -1), (self.high, 1)):
            # It is z ** 2 / n, for the number of trials whose interval would end there.
            k = stretch * divide((self.value - end) ** 2, end * (1 - end), 0.0)
            reach = np.sqrt(k * self.value * (1 - self.value) + k**2 / 4)
            ends.append((self.value + k / 2 + side * reach) / (1 + k))
        return Rates(self.value, np.minimum(ends[0], self.low), np.maximum(ends[1], self.high))


def _least_difference(a: Rates, b: Rates, correlation: Any) -> Floats:
    down, up = a.value - a.low, b.high - b.value
    spread = np.maximum(down**2 + up**2 - 2 * correlation * down * up, 0)
    return np.asarray(a.value - b.value - np.sqrt(spread))


def _least_ratio(a: Rates, b: Rates, correlation: Any) -> Floats:
    """The ratio r at which the interval of a - r b ends at 0."""
    down, up = a.value - a.low, b.high - b.value
    middle, last = a.value * b.value - correlation * down * up, a.value**2 - down**2
    root = np.sqrt(np.maximum(middle**2 - (b.value**2 - up**2) * last, 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(last == 0, 0 * b.value, last / (middle + root))


def differences(a: Rates, b: Rates, correlation: Any) -> Rates:
    low, high = _least_difference(a, b, correlation), -_least_difference(b, a, correlation)
    return Rates(a.value - b.value, low, high)


def ratios(a: Rates, b: Rates, correlation: Any) -> Rates:
    """`high` is infinite if `b` may be 0."""
    with np.errstate(divide="ignore"):
        high = 1 / _least_ratio(b, a, correlation)
    return Rates(divide(a.value, b.value), _least_ratio(a, b, correlation), high)


def _of_pairs(compare: Any, rates: Rates, correlations: Floats) -> tuple[Floats, Floats]:
    """The ends for every ordered pair of different groups."""
    found = compare(rates[..., :, None], rates[..., None, :], correlations)
    apart = ~np.eye(rates.value.shape[-1], dtype=bool)
    return found.low[..., apart].ravel(), found.high[..., apart].ravel()


def extremes(rates: Rates, correlations: Floats, level: float) -> tuple[Bounds, Bounds]:
    """Of the parity ratio and the odds difference. `rates` are (GROUP_RATES, groups).

    The far end holds if it holds for the pair that is truly furthest apart. Any pair may look so
    by chance, so the end nearer to parity must hold for all at once, which Bonferroni ensures.
    """
    pairs = rates.value.shape[-1] * (rates.value.shape[-1] - 1)
    selected, linked = rates[SELECTED], correlations[SELECTED]
    low = np.fmin.reduce(_of_pairs(ratios, selected, linked)[0])
    high = np.fmin.reduce(_of_pairs(ratios, selected.widened(level, pairs), linked)[1])
    errors, linked = rates[ERROR_RATES], correlations[ERROR_RATES]
    least = np.fmax.reduce(_of_pairs(differences, errors.widened(level, 2 * pairs), linked)[0])
    most = np.fmax.reduce(_of_pairs(differences, errors, linked)[1])
    return Bounds(low, high, METHOD).within(0, 1), Bounds(least, most, METHOD).within(0, 1)


def correlations_of(rows: Predictions, codes: Ints, rates: Floats) -> Floats:
    """(GROUP_RATES, groups, groups), for `rows` of two classes whose `groups` span those `codes`.

    Where candidates compete for one post, one group's gain is another's loss. A positive
    correlation would narrow an interval on the word of an estimate, and is taken as 0.
    """
    size = rates.shape[1]
    if rows.groups is None:
        return np.broadcast_to(0.0, (len(rates), size, size))
    is_true, is_chosen, units = rows.true == 1, rows.answers() == 1, renumber(rows.groups)[1]
    weights, counted = mean_one(rows.weights), rows.counted_in("confusion")
    amounts = (1.0 if weights is None else weights) * (True if counted is None else counted)
    fractions = (is_chosen, True), (is_chosen, is_true), (is_chosen, ~is_true), (is_true, is_chosen)
    found = []
    for own, (hits, among) in zip(np.nan_to_num(rates), fractions, strict=True):
        pulls = sparse.csr_array(((hits - own[codes]) * among * amounts, (units, codes)))
        products = (pulls.T @ pulls).toarray()
        spreads = np.sqrt(products.diagonal())
        found.append(divide(products, np.outer(spreads, spreads), 0.0))
    return np.minimum(found, 0)
