"""Whether two shares differ by more than chance."""

import numpy as np

from service.compute.arrays import Bools, Floats, divide
from service.deferred import special


def differ(first: Floats, second: Floats, alpha: float) -> Bools:
    """A G-test of each pair of counts, (yes and no, pairs). All pairs together err at `alpha`."""
    table = np.array([first, second])
    expected = divide(table.sum(0) * table.sum(1, keepdims=True), table.sum((0, 1)), 0.0)
    statistic = 2 * special.rel_entr(table, expected).sum((0, 1))
    found: Bools = statistic > special.chdtri(1, alpha / max(len(statistic), 1))
    return found
