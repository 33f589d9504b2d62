"""Means and variances of groups of rows, in a form that merges without losing precision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints

# Values worked on at once: small enough to stay in the processor's cache.
BLOCK = 2**16


@dataclass(frozen=True)
class Moments:
    """Moments of the values present, (groups, ..., features). `totals` is their weight.

    `means` and population `variances` are on a scale where `low` is 0 and `high` is 1. There,
    neither large nor tiny units can overflow a square, and an offset costs no digits.
    Without a value, `low` and `high` are NaN and the rest 0.
    """

    low: Floats
    high: Floats
    totals: Floats
    means: Floats
    variances: Floats

    @classmethod
    def empty(cls, *shape: int) -> "Moments":
        return cls(*np.full((2, *shape), np.nan), *np.zeros((3, *shape)))

    @classmethod
    def of_groups(
        cls, numeric: Floats, weights: Floats | None, rows: Ints, groups: Ints, n_groups: int
    ) -> "Moments":
        """The moments of `rows`, as (groups, features). `groups` has each such row's group."""
        moments = cls.empty(n_groups, len(numeric))
        if len(rows) == 0:
            return moments
        # Narrow integers get a radix sort.
        rows = rows[groups.astype(np.min_scalar_type(n_groups)).argsort(kind="stable")]
        sizes = np.bincount(groups)
        filled = sizes.nonzero()[0]
        weights = None if weights is None else weights[rows]
        step = max(BLOCK // len(rows), 1)
        for start in range(0, len(numeric), step):
            block = slice(start, start + step)
            found = _of_runs(numeric[block].take(rows, 1), weights, sizes[filled])
            for whole, part in zip(moments._arrays(), found._arrays(), strict=True):
                whole[filled, block] = part.T
        return moments

    def _arrays(self) -> tuple[Floats, ...]:
        return self.low, self.high, self.totals, self.means, self.variances

    def map(self, rearrange: Callable[[Floats], Floats]) -> "Moments":
        return Moments(*map(rearrange, self._arrays()))

    def __getitem__(self, index: Any) -> "Moments":
        return self.map(lambda array: array[index])

    def __len__(self) -> int:
        return len(self.totals)

    def mean(self) -> Floats:
        return self.low + (self.high - self.low) * self.means

    def std(self) -> Floats:
        return (self.high - self.low) * np.sqrt(self.variances)

    def merged(self, other: "Moments") -> "Moments":
        """The moments of both sides, by Chan's formula. No term is negative, so none cancels."""
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        totals = self.totals + other.totals
        span, whole = _or_one(high - low), _or_one(totals)

        def rescaled(side: Moments) -> tuple[Floats, Floats, Floats]:
            # fmax turns an empty side's NaN into 0.
            scale = np.fmax((side.high - side.low) / span, 0)
            mean = np.fmax((side.low - low) / span, 0) + scale * side.means
            return side.totals / whole, mean, scale * scale * side.variances

        share_a, mean_a, variance_a = rescaled(self)
        share_b, mean_b, variance_b = rescaled(other)
        within = share_a * variance_a + share_b * variance_b
        between = share_a * share_b * (mean_a - mean_b) ** 2
        return Moments(low, high, totals, share_a * mean_a + share_b * mean_b, within + between)

    def pooled(self) -> "Moments":
        """All groups as one, without their axis."""
        if len(self) == 1:
            return self[0]
        halves = self._halves()
        return halves[0].merged(halves[1]).pooled()

    def without_each(self, outside: "Moments") -> "Moments":
        """For each group, the moments of all the others and `outside`.

        Taking a group away from the whole would leave rounding error where it held an outlier.
        So groups are paired, and each gets its partner and all that lies outside their pair.
        """
        if len(self) == 1:
            return outside[None]
        halves = self._halves()
        outside_pairs = halves[0].merged(halves[1]).without_each(outside)
        others = halves[::-1].merged(outside_pairs)
        return others.map(lambda array: np.concatenate(array)[: len(self)])

    def _halves(self) -> "Moments":
        """The groups as (2, half of them, ...), with an empty one last if they are odd."""
        even, shape = self, self.totals.shape[1:]
        if len(self) % 2:
            pairs = zip(self._arrays(), Moments.empty(1, *shape)._arrays(), strict=True)
            even = Moments(*map(np.concatenate, pairs))
        return even.map(lambda array: array.reshape(2, len(even) // 2, *shape))


def _or_one(divisors: Floats) -> Floats:
    return np.where(divisors > 0, divisors, 1)


def _of_runs(values: Floats, weights: Floats | None, sizes: Ints) -> Moments:
    """Moments as (features, runs) of `sizes` neighbouring columns. Overwrites `values`."""
    starts = sizes.cumsum() - sizes
    low, high = np.fmin.reduceat(values, starts, 1), np.fmax.reduceat(values, starts, 1)
    values -= low.repeat(sizes, 1)
    values /= _or_one(high - low).repeat(sizes, 1)
    missing = np.isnan(values)
    if missing.any():
        values[missing] = 0
        weights = ~missing * (1.0 if weights is None else weights)
    totals = np.empty(low.shape)
    totals[:] = sizes if weights is None else np.add.reduceat(weights, starts, -1)

    def average(terms: Floats) -> Floats:
        sums = np.add.reduceat(terms if weights is None else terms * weights, starts, 1)
        return sums / _or_one(totals)

    means = average(values)
    values -= means.repeat(sizes, 1)
    values *= values
    return Moments(low, high, totals, means, average(values))
