"""Array types and the few operations that every part of the compute layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


def divide(numerator: Any, denominator: Any, otherwise: Any = np.nan) -> Floats:
    """numerator / denominator, or `otherwise` where the denominator is 0."""
    defined = denominator != 0
    quotient: Floats = np.where(defined, numerator / np.where(defined, denominator, 1), otherwise)
    return quotient


def mean_one(weights: Floats | None) -> Floats | None:
    """Weights are importance, not counts, so their scale must not matter."""
    if weights is None:
        return None
    bounded = weights / weights.max()
    scaled: Floats = bounded / bounded.mean()
    return scaled


def take(values: Floats | None, rows: Ints | Bools | slice) -> Floats | None:
    return None if values is None else values[rows]


def weighted_counts(codes: Ints, weights: Floats | None, length: int) -> Floats:
    return np.bincount(codes, weights, length).astype(np.float64, copy=False)
