"""The evidence of many small parts of a set of rows, on one leading axis."""

from collections.abc import Iterator, Sequence

import numpy as np

from service.compute.arrays import Floats, Ints, masked, mean_one, weighted_counts
from service.compute.metrics.confusion import Confusion
from service.compute.metrics.evidence import Evidence, options_of, with_misses
from service.compute.metrics.probability import RowLosses, Share, top_k_credits
from service.compute.metrics.ranking import ClassRankings, Sweep
from service.compute.metrics.rows import Predictions
from service.compute.metrics.steps import Steps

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
    true, ranking, focus = own.true, own.ranking, own.focus
    weights = confusion = matrix = sweep = rankings = losses = top_k = coverage = steps = None
    if own.predicted is not None:
        confusion, matrix = _count(own, parts, len(sizes), matrices=matrices)
        confusion = with_misses(confusion, own, parts * own.n_classes + true)
    if rows.weights is not None and ranking is not None:
        # Part by part, or one of tiny weights would underflow beside the others.
        weights = np.concatenate([mean_one(rows.weights[indices]) for indices in members])
    weights = masked(weights, ranked := own.counted_in("sweep"))
    if ranking is not None and focus is not None:
        sweep = Sweep.of_parts(true == focus, ranking, weights, sizes)
    elif ranking is not None:
        rankings = ClassRankings.of_sweeps(
            Sweep.of_parts(true == c, column, weights, sizes) for c, column in enumerate(ranking.T)
        )
    if own.probabilities is not None:
        losses = RowLosses.of_predictions(own).summed_by(parts, weights)
        if own.top_k is not None:
            top_k = Share.of_parts(top_k_credits(own), masked(own.weights, ranked), parts)
    if own.answered is not None:
        coverage = Share.of_parts(own.answered, own.amounts, parts)
    if own.positions is not None and confusion is not None:
        steps = Steps.of_parts(own, masked(own.amounts, own.counted_in("steps")), parts)
    found = confusion, sweep, rankings, losses, top_k, coverage, steps
    return Evidence(own.positive, *found, options=options_of(own)), matrix


def _count(
    rows: Predictions, parts: Ints, n_parts: int, *, matrices: bool
) -> tuple[Confusion, Floats | None]:
    assert rows.predicted is not None
    classes, conventions = rows.n_classes, (rows.zero_division, rows.beta or 1.0)
    true, amounts = parts * classes + rows.true, masked(rows.amounts, rows.answered)
    if not matrices:
        predicted, shape = parts * classes + rows.predicted, (n_parts, classes)
        return Confusion.of_labels(true, predicted, amounts, shape, *conventions), None
    cells = weighted_counts(true * classes + rows.predicted, amounts, n_parts * classes**2)
    matrix = cells.reshape(n_parts, classes, classes)
    return Confusion.of_matrix(matrix, *conventions), matrix
