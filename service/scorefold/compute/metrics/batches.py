"""The evidence of many small subsets of a set of rows, on one leading axis."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.metrics.confusion import pair_tally
from scorefold.compute.metrics.evidence import (
    Evidence,
    evidence_of,
    sorted_components,
    summed_components,
    wants_logits,
)
from scorefold.compute.metrics.logits import Logits
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.rows import Predictions

# Above this, a subset's rows cost more than numpy's calls do, and `gather` sorts them faster.
_MOST_ROWS = 1024
# In a batch's largest array.
_MOST_CELLS = 2**18
# The two sides of every rate.
_CELLS_A_CLASS = 16


def plan_batches(rows: Predictions, sizes: Sequence[int], *, matrices: bool) -> Iterator[list[int]]:
    """The subsets to gather together. A subset that is too large for that is a batch of its own.

    Subsets go by size, since each is padded to the longest of its batch.
    """
    classes = rows.n_classes
    a_subset = classes * max(_CELLS_A_CLASS, classes if matrices else 0)
    a_row = 1 if rows.ranking is None else classes
    batch: list[int] = []
    for subset in sorted(range(len(sizes)), key=sizes.__getitem__):
        cells = (len(batch) + 1) * max(a_subset, a_row * sizes[subset])
        if batch and (cells > _MOST_CELLS or sizes[subset] > _MOST_ROWS):
            yield batch
            batch = []
        batch.append(subset)
    if batch:
        yield batch


def gather_batch(
    rows: Predictions, members: Sequence[Ints], *, matrices: bool
) -> tuple[Evidence, Floats | None]:
    """As `gather` of each of `members`; and their confusion matrices, if those are wanted."""
    sizes = np.array([len(indices) for indices in members])
    subsets = np.arange(len(sizes)).repeat(sizes)
    own = rows.take(np.concatenate(members))
    weights = matrix = None
    if own.weights is not None:
        # Subset by subset, or one of tiny weights would underflow beside the others.
        weights = own.weights / np.maximum.reduceat(own.weights, sizes.cumsum() - sizes)[subsets]
        if own.extra:
            weights *= (sizes / np.bincount(subsets, weights))[subsets]
    known = sorted_components(own, weights, partial(Sweep.of_subsets, sizes=sizes))
    if wants_logits(own):
        known["logits"] = Logits.of_rows(own, weights, sizes)
    if matrices and own.predicted is not None:
        tally = pair_tally(own)
        matrix = tally.read(tally.sums(own.amounts, subsets, len(sizes)))[..., :-1]
    return evidence_of(
        own, summed_components(own, weights, subsets, len(sizes), known=known)
    ), matrix
