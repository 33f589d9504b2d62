"""The evidence of many small parts of a set of rows, on one leading axis."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.metrics.confusion import pair_tally
from scorefold.compute.metrics.evidence import Evidence, evidence_of, sorted_parts, summed_parts
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.rows import Predictions

# Above this, a part's rows cost more than numpy's calls do, and `gather` sorts them faster.
_MOST_ROWS = 1024
# In a batch's largest array.
_MOST_CELLS = 2**18
# The two sides of every rate.
_CELLS_A_CLASS = 16


def plan_batches(rows: Predictions, sizes: Sequence[int], *, matrices: bool) -> Iterator[list[int]]:
    """The parts to gather together. A part that is too large for that is a batch of its own.

    Parts go by size, since each is padded to the longest of its batch.
    """
    classes = rows.n_classes
    a_part = classes * max(_CELLS_A_CLASS, classes if matrices else 0)
    a_row = 1 if rows.ranking is None else classes
    batch: list[int] = []
    for part in sorted(range(len(sizes)), key=sizes.__getitem__):
        cells = (len(batch) + 1) * max(a_part, a_row * sizes[part])
        if batch and (cells > _MOST_CELLS or sizes[part] > _MOST_ROWS):
            yield batch
            batch = []
        batch.append(part)
    if batch:
        yield batch


def gather_batch(
    rows: Predictions, members: Sequence[Ints], *, matrices: bool
) -> tuple[Evidence, Floats | None]:
    """As `gather` of each of `members`; and their confusion matrices, if those are wanted."""
    sizes = np.array([len(indices) for indices in members])
    parts = np.arange(len(sizes)).repeat(sizes)
    own = rows.take(np.concatenate(members))
    weights = matrix = None
    if own.weights is not None:
        # Part by part, or one of tiny weights would underflow beside the others.
        weights = own.weights / np.maximum.reduceat(own.weights, sizes.cumsum() - sizes)[parts]
    known = sorted_parts(own, weights, partial(Sweep.of_parts, sizes=sizes))
    if matrices and own.predicted is not None:
        tally = pair_tally(own)
        matrix = tally.read(tally.sums(own.amounts, parts, len(sizes)))[..., :-1]
    return evidence_of(own, summed_parts(own, weights, parts, len(sizes), known=known)), matrix
