"""What an interval or a test gives, and how several tests are read together."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np

from scorefold.compute.arrays import Floats

# Sums of the same numbers in another order differ by less than this share of their size.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Bounds:
    """An interval, which is NaN where there is none."""

    low: float
    high: float
    method: str

    @property
    def is_flat(self) -> bool:
        return self.high - self.low <= ROUNDING * abs(self.high)

    def within(self, least: float, most: float) -> "Bounds":
        # NaN comes first, so that `max` and `min` keep it.
        low, high = (float(min(max(bound, least), most)) for bound in (self.low, self.high))
        return Bounds(low, high, self.method)


@dataclass(frozen=True)
class Difference:
    """The first score minus the second. No `test` if none is valid; NaN for what is unknown.

    `undefined` counts the resamples that the test had to leave out.
    """

    value: float
    low: float = nan
    high: float = nan
    test: str | None = None
    p_value: float = nan
    undefined: int = 0

    def reversed(self) -> "Difference":
        # From 0, which gives no -0.0.
        return replace(self, value=0 - self.value, low=0 - self.high, high=0 - self.low)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment over the p-values that are not NaN."""
    order = p_values.argsort()
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * remaining), 1)
    return adjusted
