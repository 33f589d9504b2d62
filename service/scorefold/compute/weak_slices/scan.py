"""The most promising slices of one and two features, from histograms of the rows' harm."""

from collections.abc import Sequence
from heapq import nlargest
from itertools import combinations

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.weak_slices.bins import Binned, Condition, Runs, Slice
from scorefold.compute.weak_slices.scorer import Scorer

SHORTLIST = 24
# What a comparison must add to the squared z, so that a slice has none that noise put there.
_PRICE = 4.0
_REFINEMENTS = 2


def price(features: Sequence[Binned], conditions: Slice) -> float:
    ranges = (features[f].fine for f, _, _ in conditions)
    terms = (
        runs.terms[(runs.start == start) & (runs.stop == stop)][0]
        for runs, (_, start, stop) in zip(ranges, conditions, strict=True)
    )
    return _PRICE * float(sum(terms))


def shortlist(features: Sequence[Binned], scorer: Scorer) -> list[Slice]:
    """Every pair is tried on coarse ranges, and the best pairs again on fine ones."""
    if not scorer.harm.any():
        return []
    harm = scorer.harm / np.abs(scorer.harm).max()
    # A row's own square alone would favour slices that are all wrong, the mean alone tiny ones.
    own, usual = np.square(harm), np.square(scorer.mass)
    amounts = harm / np.sqrt(own.sum()), (own / own.sum() + usual / usual.sum()) / 2
    found: dict[Slice, float] = {}
    for index, feature in enumerate(features):
        table = _running_sums(feature.codes.astype(np.intp), amounts, (feature.n_bins,))
        merit, best = _best(_within(table, feature.fine), feature.fine.terms)
        found[_conditions((index, feature.fine, best))] = merit
    pairs = (
        (*_best_coarse(features[a], features[b], amounts), a, b)
        for a, b in combinations(range(len(features)), 2)
    )
    for _, start, a, b in nlargest(SHORTLIST, pairs):
        first, second = features[a], features[b]
        merit, i, j = _refine(first, second, _pair_sums(first, second, amounts), start)
        found[_conditions((a, first.fine, i), (b, second.fine, j))] = merit
    return nlargest(SHORTLIST, filter(None, found), key=found.__getitem__)


def _conditions(*chosen: tuple[int, Runs, int]) -> Slice:
    return tuple(
        Condition(feature, int(runs.start[i]), int(runs.stop[i]))
        for feature, runs, i in chosen
        if runs.terms[i]
    )


def _running_sums(codes: Ints, amounts: Sequence[Floats], shape: tuple[int, ...]) -> Floats:
    """(amounts, ...), with a leading 0 on each axis: a run's sum is then one difference."""
    table = np.zeros((len(amounts), *(size + 1 for size in shape)))
    for sums, each in zip(table, amounts, strict=True):
        inner = sums[(slice(1, None),) * len(shape)]
        inner[:] = np.bincount(codes, each, inner.size).reshape(shape)
    for axis in range(1, table.ndim):
        table.cumsum(axis, out=table)
    return table


def _pair_sums(first: Binned, second: Binned, amounts: Sequence[Floats]) -> Floats:
    codes = first.codes * np.uint16(second.n_bins) + second.codes
    return _running_sums(codes.astype(np.intp), amounts, (first.n_bins, second.n_bins))


def _within(table: Floats, runs: Runs, axis: int = 1) -> Floats:
    return table.take(runs.stop, axis) - table.take(runs.start, axis)


def _best(sums: Floats, terms: Ints) -> tuple[float, int]:
    """The greatest signed z squared, less its price, and its flat index."""
    harm, variance = sums
    merits = harm * np.abs(harm) / (variance * (1 - variance) + 1e-9) - _PRICE * terms
    best = int(merits.argmax())
    return float(merits.flat[best]), best


def _best_coarse(first: Binned, second: Binned, amounts: Sequence[Floats]) -> tuple[float, int]:
    """With the second feature's part in it, among its coarse runs."""
    sums = _within(_within(_pair_sums(first, second, amounts), first.coarse), second.coarse, 2)
    merit, best = _best(sums, first.coarse.terms[:, None] + second.coarse.terms)
    return merit, best % len(second.coarse.terms)


def _refine(first: Binned, second: Binned, table: Floats, start: int) -> tuple[float, int, int]:
    """Each feature in turn takes its best fine run, or drops out, while the other's is held."""
    runs, j = second.coarse, start
    for _ in range(_REFINEMENTS):
        held = table[:, :, runs.stop[j]] - table[:, :, runs.start[j]]
        _, i = _best(_within(held, first.fine), first.fine.terms)
        held, runs = table[:, first.fine.stop[i]] - table[:, first.fine.start[i]], second.fine
        merit, j = _best(_within(held, runs), runs.terms + first.fine.terms[i])
    return merit, i, j
