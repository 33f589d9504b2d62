"""A random sample of each class in each slice, which is the same however the rows are split."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from scorefold.compute.arrays import Floats, Ints, renumber
from scorefold.compute.inference.bins import SAMPLED_ROWS
from scorefold.compute.inference.samples import scrambled
from scorefold.compute.merging.ranges import members_of
from scorefold.compute.metrics.rows import Predictions, Rows

R = TypeVar("R", bound=Rows)
_LEAST_ROWS = 64


def priorities_of(numbers: Ints, weights: Floats | None) -> Floats:
    """The rows of the highest are sampled, and so heavy rows the more often (priority sampling)."""
    chances = (scrambled(numbers, 1) + 1) / 2**53
    return (1 if weights is None else weights) / chances


def sample_strata(
    priorities: Floats, classes: Ints, slices: Ints | None, budget: int
) -> Iterator[Ints]:
    """The rows that are sampled of each class in each slice, about `budget` in all.

    Those of several parts, sampled again, give the sample of them all.
    """
    strata = classes if slices is None else slices * (classes.max() + 1) + classes
    distinct, strata = renumber(strata)
    most = min(max(budget // len(distinct), _LEAST_ROWS), SAMPLED_ROWS)
    for _, rows in members_of(strata.astype(np.min_scalar_type(len(distinct)))):
        yield rows if len(rows) <= most else rows[priorities[rows].argpartition(-most)[-most:]]


def samples_by_scope(rows: R, numbers: Ints, scopes: Ints, budget: int) -> dict[int, R]:
    """Each scope's own sample, from rows that hold all of theirs. `scopes` is (slicings, rows)."""
    priorities, found = priorities_of(numbers, rows.weights), {}
    classes = rows.true if isinstance(rows, Predictions) else np.zeros(len(rows), np.intp)
    for slicing in (np.zeros(len(rows), np.intp), *(each.astype(np.intp) for each in scopes)):
        kept = np.sort(np.concatenate(list(sample_strata(priorities, classes, slicing, budget))))
        for scope, members in members_of(slicing[kept]):
            own = found[scope] = rows.take(kept[members])
            if own.weights is not None and len(own) >= _LEAST_ROWS:
                # A light row stands for the others like it, which were passed over.
                least = priorities[kept[members]].min()
                found[scope] = replace(own, weights=np.maximum(own.weights, least))
    return found
