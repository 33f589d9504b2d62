"""Array types and the few operations that every part of the compute layer needs."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

Value = TypeVar("Value")
Array = TypeVar("Array", bound=NDArray[Any])


class lazy(Generic[Value]):
    """`functools.cached_property` without the lock that Python 3.11 shares among all instances.

    That lock makes threads wait for each other, and costs more than a small array operation.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._name] = self._compute(instance)
        return value


def divide(numerator: Any, denominator: Any, otherwise: Any = np.nan) -> Floats:
    """numerator / denominator, or `otherwise` where the denominator is 0."""
    if has_no_zero(denominator):
        quotient: Floats = numerator / denominator
    else:
        defined = denominator != 0
        quotient = np.where(defined, numerator / np.where(defined, denominator, 1), otherwise)
    return quotient


def has_no_zero(values: Any) -> bool:
    """Whether it is a numpy value without a 0, so that `divide` always gives a numpy value."""
    if isinstance(values, np.generic):
        return bool(values)
    return isinstance(values, np.ndarray) and bool(np.count_nonzero(values) == values.size)


def mean_one(weights: Floats | None) -> Floats | None:
    """The weights at a mean of 1: they are importance, not counts, so scale must not matter."""
    if weights is None:
        return None
    bounded = weights / weights.max()
    scaled: Floats = bounded / bounded.mean()
    return scaled


def softmax(logits: Floats) -> Floats:
    """Softmax over the last axis. Halving first keeps the widest difference from overflowing."""
    halves = logits / 2
    odds = np.exp(2 * np.maximum(halves - halves.max(-1, keepdims=True), -1000))
    shares: Floats = odds / odds.sum(-1, keepdims=True)
    return shares


def take(values: Array | None, rows: Ints | Bools | slice) -> Array | None:
    return None if values is None else cast(Array, values[rows])


def masked(weights: Floats | None, counted: Bools | None) -> Floats | None:
    """The weights, with 0 for the rows that are not `counted`."""
    if counted is None:
        return weights
    return counted.astype(np.float64) if weights is None else weights * counted


def weighted_counts(codes: Ints, weights: Floats | None, length: int) -> Floats:
    return np.bincount(codes, weights, length).astype(np.float64, copy=False)


def renumber(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes in ascending order, and each code's place among them."""
    if codes.max() > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    occurs = np.bincount(codes) > 0
    return occurs.nonzero()[0], (occurs.cumsum() - 1)[codes]


def count_distinct(codes: Ints, weights: Floats | None) -> tuple[Ints, Floats]:
    """The distinct codes in ascending order, and the weight of each. Weights are above 0."""
    if codes.max() > 4 * len(codes):
        distinct, places = renumber(codes)
        return distinct, weighted_counts(places, weights, 0)
    counts = weighted_counts(codes, weights, 0)
    return counts.nonzero()[0], counts[counts > 0]
