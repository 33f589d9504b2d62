"""Whether two shares differ by more than chance."""

import numpy as np

from scorefold.compute.arrays import Floats, divide
from scorefold.deferred import special


def z_scores(first: Floats, second: Floats) -> Floats:
    """The signed root of a G-test of each pair of counts, (yes and no, pairs).

    It is above 0 where the first has the larger share, and standard normal if the shares are equal.
    """
    table = np.array([first, second])
    expected = divide(table.sum(0) * table.sum(1, keepdims=True), table.sum((0, 1)), 0.0)
    statistic = 2 * special.rel_entr(table, expected).sum((0, 1))
    return np.asarray(np.sign(first[0] - expected[0, 0]) * np.sqrt(np.maximum(statistic, 0)))


def critical_z(alpha: float, tests: int = 1) -> float:
    """The two-sided critical value at level `alpha`, with Bonferroni's correction for `tests`."""
    return -float(special.ndtri(alpha / 2 / max(tests, 1)))
