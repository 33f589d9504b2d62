"""Nadeau and Bengio's corrected t, for scores over cross-validation splits.

Training sets overlap, so J splits are not independent. The variance of their mean is taken as
(1/J + n_test/n_train) s^2, with J - 1 degrees of freedom. Splits with a NaN are left out.
"""

from math import nan, sqrt

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.inference.results import Difference
from scorefold.deferred import special

METHOD = "corrected_t"


def corrected_t(values: Floats, test_to_train: float | None, level: float) -> Difference:
    """The mean of `values`, tested against 0. No `test_to_train` means that no test is valid."""

    values = values[~np.isnan(values)]
    splits = len(values)
    mean = float(values.mean()) if splits else nan
    if splits < 2 or test_to_train is None:
        return Difference(mean)
    error = sqrt((1 / splits + test_to_train) * values.var(ddof=1))
    margin = error * special.stdtrit(splits - 1, (1 + level) / 2)
    if np.abs(values).max() < 1e-12:
        p_value = 1.0
    else:
        p_value = 2 * special.stdtr(splits - 1, -abs(mean) / error) if error else 0.0
    return Difference(mean, float(mean - margin), float(mean + margin), METHOD, float(p_value))
