"""Finding rows that were copied, as by a join or by oversampling. They defeat leave-one-out."""

import numpy as np

from scorefold.compute.arrays import Floats, Ints
from scorefold.compute.features import Features, TrainingSet

# Copies matter once they are this share of some class's rows.
LEAST_COPIED_SHARE = 0.2
# Equal rows are copies if independent features would give fewer than this share of them.
_BY_CHANCE = 0.05
# Copies agree in their class. Rows that are merely alike often do not.
_MOST_MIXED_SHARE = 0.02
# Fewer distinct rows than this, or a row with more than that share, make a table of kinds.
_LEAST_KINDS, _MOST_SHARE = 25, 0.1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def _hashes(features: Features) -> Ints:
    hashes = np.zeros(features.n_rows, dtype=np.uint64)
    for column in (*features.numeric, *features.categorical):
        hashes ^= column.astype(np.float64, copy=False).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MIXER
    return hashes.view(np.intp)


def count_repeated(data: TrainingSet) -> Ints:
    """For each class, its rows whose features some other row has too."""
    hashes = _hashes(data.features)
    ordered = np.sort(hashes)
    repeated = np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])
    return np.bincount(data.y[repeated], minlength=data.n_classes)


def find_copies(data: TrainingSet) -> Ints | None:
    """A group for each row, which it shares with its copies. None if copies are few.

    A table of a few categories repeats its rows by nature, and those are no copies.
    """
    n_rows = len(data.y)
    enough = np.maximum(LEAST_COPIED_SHARE * np.bincount(data.y, minlength=data.n_classes), 1)
    if (count_repeated(data) < enough).all():
        return None
    _, first, kinds, sizes = np.unique(
        _hashes(data.features), return_index=True, return_inverse=True, return_counts=True
    )
    unlikely = _log_chances(data.features)[first] < np.log(_BY_CHANCE * sizes / n_rows)
    most = max(np.sqrt(n_rows), _MOST_SHARE * n_rows * (len(sizes) >= _LEAST_KINDS))
    is_copy = (unlikely & (sizes > 1) & (sizes <= most))[kinds]
    mixed = (np.bincount(kinds, data.y != data.y[first][kinds]) > 0)[kinds]
    if (is_copy & mixed).sum() > _MOST_MIXED_SHARE * is_copy.sum():
        return None
    if (np.bincount(data.y[is_copy], minlength=data.n_classes) < enough).all():
        return None
    return np.where(is_copy, first[kinds], np.arange(n_rows))


def _log_chances(features: Features) -> Floats:
    """Each row's log-probability, if its features were independent."""
    chances = np.zeros(features.n_rows)
    for column in (*features.numeric, *features.categorical):
        _, values, counts = np.unique(column, return_inverse=True, return_counts=True)
        chances += np.log(counts / features.n_rows)[values]
    return chances
