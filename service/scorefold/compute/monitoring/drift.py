"""How far a column has moved from the reference: the largest gap in a share of the rows."""

from math import log, sqrt
from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Floats, Ints

_MATTERS = 0.1
# The 95% point of Kolmogorov's distribution.
_KOLMOGOROV = 1.358


class Drift(NamedTuple):
    """A column's `distance` from the reference, to which sampling adds under `margin` at 95%.

    `usual` is the largest distance of the reference's own windows, if it has any.
    """

    distance: float
    margin: float
    usual: float | None = None

    @property
    def drifted(self) -> bool:
        return self.distance > max(self.margin + _MATTERS, self.usual or 0)


def of_numbers(reference_sorted: Floats, values: Floats) -> Drift:
    """The Kolmogorov-Smirnov distance. Neither side may be empty, or hold NaN."""
    rising, size = np.sort(values), len(reference_sorted)
    shares = np.arange(len(rising) + 1) / len(rising)
    # The gap is widest at one of the window's values or just before it, so a large reference is
    # searched and never read through.
    ahead = shares[1:] - reference_sorted.searchsorted(rising, "right") / size
    behind = reference_sorted.searchsorted(rising, "left") / size - shares[:-1]
    distance = float(max(ahead.max(), behind.max()))
    return Drift(distance, _KOLMOGOROV * sqrt(1 / len(rising) + 1 / size))


def of_categories(reference_counted: tuple[Ints, Ints], values: Ints) -> Drift:
    """The total variation distance from distinct codes and their counts. Neither may be empty."""
    (old, old_counts), (new, new_counts) = reference_counted, np.unique(values, return_counts=True)
    size = int(old_counts.sum())
    _, in_old, in_new = np.intersect1d(old, new, assume_unique=True, return_indices=True)
    # In whole numbers, so that equal shares give exactly 0.
    common = np.minimum(old_counts[in_old] * len(values), new_counts[in_new] * size)
    distance = 1 - int(common.sum()) / (size * len(values))
    # Hoeffding's bound, over all 2 ** categories sets of categories.
    categories = len(old) + len(new) - len(common)
    noise = 1 / len(values) + 1 / size
    return Drift(distance, sqrt(noise * (categories * log(2) + log(20)) / 2))
