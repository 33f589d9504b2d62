"""The population stability index (PSI) of credit scoring."""

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.deferred import special

# The share that an empty bin counts as, or its logarithm would be infinite.
_EMPTY = 1e-4
_BINS = 10
_MOST_CATEGORIES = 50
# A category with this share of either table, and so many rows, always has its own bin.
_COMMON_SHARE, _COMMON_ROWS = 0.005, 20


def by_deciles(reference_sorted: Floats, values: Floats) -> Ints:
    """(2, bins): the counts of both, in bins that end at the reference's deciles."""
    edges = np.unique(
        reference_sorted[-(-len(reference_sorted) * np.arange(1, _BINS) // _BINS) - 1]
    )
    if edges[-1] == reference_sorted[-1]:
        # Or a flag that is mostly 1 would have all its rows in one bin.
        edges = np.union1d(edges, np.nextafter(edges[-1], -np.inf, dtype=edges.dtype))
    sides = (reference_sorted, np.sort(values))
    return np.array([np.diff([0, *e.searchsorted(edges, "right"), len(e)]) for e in sides])


def by_category(reference: Ints, values: Ints, size: int) -> Ints:
    """As `by_deciles`. Of many categories, the rare ones share a bin."""
    counts = np.array([np.bincount(codes, minlength=size) for codes in (reference, values)])
    if size <= _MOST_CATEGORIES:
        return counts
    # Equally common ones go or stay together, so that the order of the rows decides nothing.
    is_kept = counts[0] > np.sort(counts[0])[-_MOST_CATEGORIES]
    common = np.maximum(_COMMON_SHARE * counts.sum(1, keepdims=True), _COMMON_ROWS)
    is_kept |= (counts >= common).any(0)
    return np.column_stack([counts[:, is_kept], counts[:, ~is_kept].sum(1)])


def psi(counts: Ints) -> tuple[float, float]:
    """The index, and its 95% point for two samples of one population, from chi-squared."""
    counts = counts[:, counts.any(0)]
    sizes = counts.sum(1)
    old, new = np.where(counts > 0, counts / sizes[:, None], _EMPTY)
    by_chance = special.chdtri(len(old) - 1, 0.05) * (1 / sizes).sum() if len(old) > 1 else 0
    return float((new - old) @ np.log(new / old)), float(by_chance)
