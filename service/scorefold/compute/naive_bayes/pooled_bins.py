"""Bins cut on a pool that every class fills alike, so that a rare class has bins of its own."""

import numpy as np

from scorefold.compute.arrays import Floats, Ints

BINS = 32
_POOLED = 256


def pooled_ranks(sizes: Ints) -> Ints:
    """For each size, up to 256 evenly spaced ranks, ends included, and then the size itself."""
    taken = np.minimum(sizes, _POOLED)[:, None]
    places, sizes = np.arange(max(taken.max(), 1)), sizes[:, None]
    ranks = np.rint(places * (sizes - 1) / np.maximum(taken - 1, 1)).astype(np.intp)
    return np.where(places < taken, ranks, sizes)


def pool_values(values: Floats) -> Floats:
    """One class's part of the pool, from its (features, rows). NaN pads a feature with gaps."""
    ordered = np.sort(values, axis=1)
    # NaN sorts last, so the rank past a feature's values holds one.
    return np.take_along_axis(ordered, pooled_ranks((~np.isnan(ordered)).sum(1)), 1)


def pooled_edges(pools: list[Floats]) -> Floats:
    """`quantile_edges` of each row of the classes' pools, padded with infinity."""
    pool = np.sort(np.hstack(pools), axis=1)
    width, sizes = pool.shape[1], (~np.isnan(pool)).sum(1, keepdims=True)
    is_start = np.ones((len(pool), width + 1), dtype=bool)
    is_start[:, 1:-1] = pool[:, 1:] != pool[:, :-1]
    places, rows = np.arange(width + 1), np.arange(len(pool))[:, None]
    quantiles = np.arange(1, BINS) * sizes // BINS
    # Where the run of each quantile's value starts, and where it ends.
    first = np.maximum.accumulate(places * is_start, 1)[rows, quantiles]
    starts = np.where(is_start, places, width)
    past = np.minimum.accumulate(starts[:, ::-1], 1)[rows, width - 1 - quantiles]
    cuts = np.hstack([first, np.where((past - first) * BINS >= sizes, past, 0)])
    middles = pool[rows, cuts - 1] / 2 + pool[rows, cuts % width] / 2
    edges = np.sort(np.where((cuts > 0) & (cuts < sizes), middles, np.inf), axis=1)
    edges[:, 1:][edges[:, 1:] == edges[:, :-1]] = np.inf
    edges.sort(axis=1)
    return edges[:, : np.isfinite(edges).sum(1).max()]


def count_bins(edges: Floats) -> Ints:
    bins: Ints = np.isfinite(edges).sum(1) + 1
    return bins


def bin_rows(values: Floats, edges: Floats) -> Ints:
    """Each row of `values` cut at its row of `edges`. A missing value comes after every bin."""
    codes = np.isnan(values) * np.uint8(edges.shape[1] + 1)
    # With so few edges, comparing to each is quicker than a binary search.
    for edge in edges.T:
        codes += (values >= edge[:, None]).view(np.uint8)
    return codes.astype(np.intp)
