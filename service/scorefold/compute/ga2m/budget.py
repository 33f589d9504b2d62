"""How many columns a fit may have. It costs rows x columns^2, so they are rationed."""

from math import sqrt

import numpy as np

from scorefold.compute.arrays import Bools
from scorefold.compute.features import MISSING, Features

MOST_FEATURES = 100
MOST_PRODUCTS = 320
_MOST_CATEGORIES = 100
_CATEGORY_COLUMNS = 800
_COSINE_COLUMNS = 120


def varying(features: Features) -> Bools:
    """Whether each feature has two values or more."""
    numbers = np.fmax.reduce(features.numeric, 1) > np.fmin.reduce(features.numeric, 1)
    categories = [
        ((codes != MISSING) & (codes != codes.max())).any() for codes in features.categorical
    ]
    return np.append(numbers, categories).astype(bool)


def most_categories(levels: tuple[int, ...]) -> int:
    """How many of one feature's categories get a column: fewer where many features have many."""
    widest = np.sort(levels)[-MOST_FEATURES:]
    columns = np.minimum.outer(np.arange(1, _MOST_CATEGORIES + 1), widest).sum(1)
    return int((columns <= _CATEGORY_COLUMNS).sum())


def cosines(width: int) -> int:
    """How many cosines a numeric feature's shape gets. A narrow table can afford more."""
    return min(max(_COSINE_COLUMNS // max(width, 1), 4), 16)


def pair_count(width: int, max_pairs: int) -> int:
    return min(max_pairs, width * (width - 1) // 2)


def basis_size(width: int, max_pairs: int) -> int:
    """How many functions of each feature pairs may multiply. Fewer pairs can afford more."""
    return min(max(round(sqrt(MOST_PRODUCTS / max(pair_count(width, max_pairs), 1))), 4), 8)


def steps(rows: int, width: int, levels: tuple[int, ...], classes: int, max_pairs: int) -> float:
    """A bound on a fit's cost, in the steps of `algorithms.py`, fitted to measured times."""
    kept, most = min(width, MOST_FEATURES), most_categories(levels)
    each = [cosines(kept) + 1] * (width - len(levels)) + [min(count, most) for count in levels]
    shapes = sum(sorted(each)[-MOST_FEATURES:])
    products = min(pair_count(kept, max_pairs) * basis_size(kept, max_pairs) ** 2, MOST_PRODUCTS)

    def fit(columns: int) -> float:
        return rows * (40 + columns + columns**2 / 150) + columns**3 / 100

    one = fit(shapes) + (fit(shapes + products) if products else 0)
    return rows * width * (10 + classes) + one * (classes if classes > 2 else 1)
