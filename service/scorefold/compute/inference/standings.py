"""Ranking many sets of predictions for the same rows, and finding which are tied with the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan, nan

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.inference.results import ROUNDING, Difference
from scorefold.compute.metrics.metric import Metric


@dataclass(frozen=True)
class Standing:
    """Of the candidate at `place`. Without a score it has no `rank`; the best has no p-value."""

    place: int
    score: float
    rank: int | None
    tied_with_best: bool
    p_adjusted: float = nan


def best_of(scores: Sequence[float], metric: Metric) -> int:
    """The place of the best score: of equal ones, the first."""
    return int(np.nan_to_num(metric.goodness(np.array(scores)), nan=-np.inf).argmax())


def stand(
    scores: Sequence[float], metric: Metric, test: Callable[[int, int], Difference], level: float
) -> list[Standing]:
    """Best first. `test` is asked only for the best against each other one, by their places.

    With a chance of at least `level`, all that are truly the best are tied with it, all at once.
    """
    goodness, best = metric.goodness(np.array(scores)), best_of(scores, metric)
    order = np.argsort(-goodness, kind="stable").tolist()
    others = [place for place in order if place != best and not isnan(scores[place])]
    p_values = np.array([test(best, place).p_value for place in others])
    adjusted = dict(zip(others, allow_for_picking(p_values).tolist(), strict=True))
    standings = []
    for place in order:
        if isnan(score := scores[place]):
            standings.append(Standing(place, score, None, False))
            continue
        rank = 1 + int((goodness > goodness[place] + ROUNDING).sum())
        p_value = adjusted.get(place, nan)
        standings.append(Standing(place, score, rank, not p_value < 1 - level, p_value))
    return standings


def allow_for_picking(p_values: Floats) -> Floats:
    """Adjusts the two-sided p-values of the best against each other candidate.

    Any of the k candidates could have come out best, so each that is not yet shown to be worse
    faces k - 1 one-sided tests. This is Holm's method over all of those.
    """
    order, rivals = p_values.argsort(), len(p_values)
    tests = (rivals + 1 - np.arange(rivals)) * rivals / 2
    adjusted = np.empty(rivals)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * tests), 1)
    return adjusted
