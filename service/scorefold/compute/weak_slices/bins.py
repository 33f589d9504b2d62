"""Features as a few bins each, so that every condition is a run of neighbouring bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import floor, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorefold.compute.arrays import Bools, Floats, Ints
from scorefold.compute.features import MISSING

# Of a slice, and of the rest, in each half.
LEAST_ROWS = 10
MOST_CATEGORIES = 100
_QUANTILES = np.r_[0, 0.005, np.linspace(0.02, 0.98, 49), 0.995, 1]
_COARSE_BINS = 8
# Enough to place quantiles, and little beside a million.
_SAMPLE = 20_000


class Runs(NamedTuple):
    """Runs of bins, each from `start` to before `stop`, and the comparisons that it takes."""

    start: Ints
    stop: Ints
    terms: Ints


class Condition(NamedTuple):
    feature: int
    start: int
    stop: int


Slice = tuple[Condition, ...]


@dataclass(frozen=True)
class Binned:
    """Bins hold values in order, then missing ones, then categories too rare to search.

    `keys` has the cuts between a number's bins, or the category of each bin. `fine` has every
    condition, and first the one that all rows meet. `coarse` has those that pairs start from.
    """

    codes: NDArray[np.uint8]
    keys: Floats | Ints
    n_values: int
    fine: Runs
    coarse: Runs

    @property
    def n_bins(self) -> int:
        return self.n_values + 2

    def take(self, rows: Ints) -> "Binned":
        return replace(self, codes=self.codes[rows])


def members(features: Sequence[Binned], conditions: Slice) -> Bools:
    inside = np.ones(len(features[0].codes), dtype=bool)
    for feature, start, stop in conditions:
        inside &= (features[feature].codes >= start) & (features[feature].codes < stop)
    return inside


def roundest(above: float, most: float) -> float:
    """The number with the fewest digits in (above, most]. A last digit of 5 counts as half."""
    if above < 0 <= most:
        return 0.0
    first = floor(log10(max(abs(above), abs(most))))
    for power in range(first, max(first - 16, -300), -1):
        for step in (10, 5, 1):
            # Through text, as 3 * 0.1 is not 0.3.
            below = floor(most / 10.0**power / step)
            for multiple in (below + 1, below):
                if above < (cut := float(f"{multiple * step}e{power}")) <= most:
                    return cut
    return most


def round_cuts(values: Floats) -> Floats:
    """One between each two neighbouring quantiles, or distinct values if those are few."""
    known = values[~np.isnan(values)]
    if len(known) > _SAMPLE:
        known = known[np.random.default_rng(0).integers(len(known), size=_SAMPLE)]
    points, counts = np.unique(known, return_counts=True)
    if len(points) > len(_QUANTILES):
        places = counts.cumsum().searchsorted(_QUANTILES * len(known))
        # A common value, such as the 0 of a sparse count, gets a bin of its own.
        common = np.flatnonzero(counts > len(known) / 20)
        points = np.unique(points.take(np.r_[places, common - 1, common, common + 1], mode="clip"))
    return np.array(list(map(roundest, points[:-1].tolist(), points[1:].tolist())))


def bin_numbers(values: Floats) -> Binned:
    cuts = round_cuts(values)
    n_values = len(cuts) + 1
    codes = np.isnan(values) * np.uint8(n_values)
    # Counting the cuts below beats a binary search, which branches.
    for block in range(0, len(values), _SAMPLE):
        rows = slice(block, block + _SAMPLE)
        codes[rows] += (values[rows] >= cuts[:, None]).sum(0, dtype=np.uint8)
    edges = np.arange(n_values + 1)
    some = edges
    if n_values > _COARSE_BINS:
        below = np.r_[0, np.bincount(codes, minlength=n_values)[:n_values].cumsum()]
        even = below.searchsorted(np.linspace(0, below[-1], _COARSE_BINS + 1))
        some = np.unique(np.r_[even, n_values])
    fine, coarse = (_with_missing(_ranges(each), n_values) for each in (edges, some))
    return Binned(codes, cuts, n_values, _with_all(fine, n_values), coarse)


def bin_categories(codes: Ints, levels: int) -> Binned:
    counts = np.bincount(codes[codes != MISSING], minlength=levels)
    common = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
    common = common[counts[common] >= 2 * LEAST_ROWS]
    n_values = len(common)
    bins = np.full(levels + 1, n_values + 1, dtype=np.uint8)
    bins[common], bins[MISSING] = np.arange(n_values), n_values
    each = np.arange(n_values)
    runs = _with_missing(Runs(each, each + 1, np.ones_like(each)), n_values)
    return Binned(bins[codes], common, n_values, _with_all(runs, n_values), runs)


def _ranges(edges: Ints) -> Runs:
    start, stop = (edges[side] for side in np.triu_indices(len(edges), 1))
    return Runs(start, stop, 1 + ((start > 0) & (stop < edges[-1])))


def _with_missing(runs: Runs, n_values: int) -> Runs:
    return Runs(*map(np.append, runs, (n_values, n_values + 1, 1)))


def _with_all(runs: Runs, n_values: int) -> Runs:
    return Runs(*map(np.append, (0, n_values + 2, 0), runs))
