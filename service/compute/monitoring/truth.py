"""Whether the rows that have their truth can stand for the whole window."""

import numpy as np

from service.compute.arrays import Ints
from service.compute.monitoring.shares import differ

# Each is a share of the rows of one predicted class. Averages are not: which classes they cover,
# or what those weigh, depends on the other rows.
SURVIVE_UNEVEN = frozenset({"precision", "npv"})
_ALPHA = 0.01
# A ratio, since 2% against 1% distorts a score just as 100% against 50% does.
_EVEN_RATIO = 0.95


def is_uneven(rows: Ints, labelled: Ints) -> bool:
    """From counts by predicted class: whether one's labelled share is clearly not the others'."""
    counts = np.array([labelled, rows - labelled], dtype=np.float64)[:, rows > 0]
    if counts.shape[1] < 2:
        return False
    others = counts.sum(1, keepdims=True) - counts
    shares = np.array([counts[0] / counts.sum(0), others[0] / others.sum(0)])
    matters = shares.min(0) < _EVEN_RATIO * shares.max(0)
    return bool((matters & differ(counts, others, _ALPHA)).any())
