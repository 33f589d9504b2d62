"""Numeric features cut into bins of about equal size."""

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import MISSING


def quantile_edges(values: Floats, bins: int) -> Floats:
    """Ascending edges, halfway between neighbouring values; none for a constant feature.

    A value that fills a bin by itself, such as the 0 of a sparse count, gets a bin of its own.
    """
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < 2:
        return np.empty(0)
    quantiles = ordered[np.arange(1, bins) * len(ordered) // bins]
    first, past = ordered.searchsorted(quantiles, "left"), ordered.searchsorted(quantiles, "right")
    cuts = np.concatenate([first, past[(past - first) * bins >= len(ordered)]])
    cuts = cuts[(cuts > 0) & (cuts < len(ordered))]
    edges: Floats = np.unique(ordered[cuts - 1] / 2 + ordered[cuts] / 2)
    return edges


def bin_codes(values: Floats, edges: Floats) -> Ints:
    return np.where(np.isnan(values), MISSING, edges.searchsorted(values, "right"))
