"""The search from end to end: halve the rows, propose on one half, confirm on the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, inf, sqrt

import numpy as np

from scorefold.compute.arrays import Bools, Ints, renumber
from scorefold.compute.inference.results import holm
from scorefold.compute.weak_slices.bins import LEAST_ROWS, Binned, Slice, members
from scorefold.compute.weak_slices.contrast import (
    BLOCKS,
    Contrast,
    by_unit,
    contrast,
    effective_count,
    excess_harm,
    gap_of,
    has_room,
)
from scorefold.compute.weak_slices.scan import SHORTLIST, price, shortlist
from scorefold.compute.weak_slices.scorer import NEGLIGIBLE, Scorer

MOST_SLICES = 10
# In standard errors, on the half that chose the slice. Noise reaches about 4 there.
_CONVINCING, _PROMISING, _FINDABLE = 5.0, 2.0, 4.5
# Each slice that is tested makes the others harder to confirm.
_MOST_DOUBTFUL = 4
# Of two slices' union. Above it, they are one weak spot.
_MOST_OVERLAP = 0.5
# What a pair's table of bins costs, a score of one class, and a row's test, in rows of a histogram.
_STEPS_A_PAIR, _STEPS_A_CLASS, _STEPS_A_TEST = 30_000, 20, 8


@dataclass(frozen=True)
class WeakSlice:
    conditions: Slice
    contrast: Contrast
    p_adjusted: float


@dataclass(frozen=True)
class Findings:
    """The weak slices. `confirming` is the half that the figures come from."""

    slices: list[WeakSlice]
    tested: int
    confirming: Scorer


def most_steps(rows: int, features: int, classes: int) -> float:
    """The cost of a search in which every round finds a slice."""
    scan = (comb(features, 2) + features + SHORTLIST) * (rows / 2 + _STEPS_A_PAIR)
    scores = _STEPS_A_CLASS * classes * (4 * classes + 2 * BLOCKS)
    return MOST_SLICES * (scan + scores + SHORTLIST * _STEPS_A_TEST * rows / 2)


def halve(n_rows: int, groups: Ints | None, seed: int) -> tuple[Ints, Ints]:
    """The rows that propose, and those that confirm, each shuffled. No group is in both."""
    random = np.random.default_rng(seed)
    order = random.permutation(n_rows)
    if groups is None:
        return order[: n_rows // 2], order[n_rows // 2 :]
    groups = renumber(groups)[1]
    sizes = np.bincount(groups)
    # Groups of like size are paired off, so that the halves are of like size too.
    by_size = np.lexsort((random.random(len(sizes)), -sizes))
    tosses = random.integers(2, size=len(sizes)).repeat(2)[: len(sizes)]
    confirms = np.empty(len(sizes), dtype=bool)
    confirms[by_size] = (np.arange(len(sizes)) + tosses) % 2
    second = confirms[groups[order]]
    return order[~second], order[second]


def search(features: Sequence[Binned], scorer: Scorer, level: float, seed: int) -> Findings:
    """Weak slices, most harmful first. The chance that any is not weak is at most 1 - `level`."""
    halves = halve(len(scorer), scorer.rows.groups, seed)
    first, second = ([feature.take(rows) for feature in features] for rows in halves)
    return search_halves(first, scorer.take(halves[0]), second, scorer.take(halves[1]), level)


def search_halves(
    first: Sequence[Binned],
    proposing: Scorer,
    second: Sequence[Binned],
    confirming: Scorer,
    level: float,
) -> Findings:
    """As `search`, of the features and the scorer of each half."""
    if not first or min(len(proposing), len(confirming)) < 2 * LEAST_ROWS:
        return Findings([], 0, confirming)
    proposed = _propose(first, proposing)
    confirmed = _confirm(proposed, second, confirming, level)
    confirmed.sort(key=lambda each: -each.contrast.harm)
    return Findings(confirmed, len(proposed), confirming)


def _repeats(inside: Bools, earlier: Sequence[Bools]) -> bool:
    return any((inside & each).sum() > _MOST_OVERLAP * (inside | each).sum() for each in earlier)


def _propose(features: Sequence[Binned], scorer: Scorer) -> list[Slice]:
    """A convincing slice's rows are set aside, or its variants would crowd all others out."""
    chosen: dict[Slice, Bools] = {}
    free = np.arange(len(scorer))
    for _ in range(MOST_SLICES):
        left, bins = scorer, features
        if len(free) < len(scorer):
            left, bins = scorer.take(free), [feature.take(free) for feature in features]
        # The scan knows neither of groups nor of the score's curvature.
        excess = {each: excess_harm(left, members(bins, each)) for each in shortlist(bins, left)}
        promising = [each for each in excess if excess[each] >= _PROMISING]
        promising.sort(key=lambda each: price(bins, each) - excess[each] ** 2)
        doubtful = 0
        for conditions in promising:
            inside = members(features, conditions)
            if _repeats(inside, list(chosen.values())) or not gap_of(scorer, inside) > NEGLIGIBLE:
                continue
            chosen[conditions] = inside
            if excess[conditions] >= _CONVINCING:
                free = free[~inside[free]]
                break
            doubtful += 1
            if doubtful == _MOST_DOUBTFUL:
                break
        if doubtful or len(free) == len(left):
            break
    return list(chosen)[:MOST_SLICES]


def _confirm(
    proposed: Sequence[Slice], features: Sequence[Binned], scorer: Scorer, level: float
) -> list[WeakSlice]:
    insides = [members(features, conditions) for conditions in proposed]
    contrasts = [contrast(scorer, inside, level) for inside in insides]
    adjusted = holm(np.array([each.p_value for each in contrasts])).tolist()
    confirmed: list[WeakSlice] = []
    free = np.ones(len(scorer), dtype=bool)
    for conditions, inside, found, p in zip(proposed, insides, contrasts, adjusted, strict=True):
        if p > 1 - level or not has_room(inside):
            continue
        # A slice that is weak only through the rows of an earlier one tells nothing new.
        if (inside & ~free).any():
            beyond = contrast(scorer.take(np.flatnonzero(free)), inside[free], level)
            if beyond.p_value * len(proposed) > 1 - level:
                continue
        confirmed.append(WeakSlice(conditions, found, p))
        free &= ~inside
    return confirmed


def findable_gap(confirming: Scorer, share: float) -> float:
    """About the least gap that is usually found in a slice with this share of the rows."""
    if not len(confirming):
        return inf
    rows = share * effective_count(confirming.mass if confirming.harm.any() else confirming.weights)
    variance = np.square(by_unit(confirming, confirming.harm)).sum() / share
    # A slice's added errors add to its spread, which makes this a quadratic.
    half = _FINDABLE**2 / (2 * rows)
    return half + sqrt(half**2 + _FINDABLE**2 * variance)
