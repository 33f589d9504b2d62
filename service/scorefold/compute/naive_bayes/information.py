"""Information-based feature weights: gain ratio, and correlation-based selection (CFS)."""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide, take
from scorefold.compute.features import MISSING, TrainingSet
from scorefold.compute.naive_bayes.bins import bin_codes, quantile_edges

_BINS = 10
# Less information than this is rounding error.
_NOTHING = 1e-12


def _entropy(codes: Ints, weights: Floats | None) -> float:
    if codes.max() > 4 * len(codes):
        codes = np.unique(codes, return_inverse=True)[1]
    counts = np.bincount(codes, weights)
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


@dataclass(frozen=True)
class _Pair:
    """Two variables' entropies and mutual information, over the rows that have both.

    The information is scaled by those rows' share, so a sparse feature does not look strong.
    """

    first: float
    second: float
    shared: float

    @classmethod
    def of(cls, a: Ints, b: Ints, weights: Floats | None) -> "_Pair":
        both = (a != MISSING) & (b != MISSING)
        if not both.any():
            return cls(0, 0, 0)
        share = float(np.average(both, weights=weights))
        a, b, weights = a[both], b[both], take(weights, both)
        first, second = _entropy(a, weights), _entropy(b, weights)
        shared = first + second - _entropy(a * (b.max() + 1) + b, weights)
        return cls(first, second, share * shared if shared > _NOTHING else 0)

    def gain_ratio(self) -> float:
        return self.shared and self.shared / self.first

    def symmetrical_uncertainty(self) -> float:
        return self.shared and 2 * self.shared / (self.first + self.second)


def _discretise(data: TrainingSet) -> list[Ints]:
    binned = [bin_codes(column, quantile_edges(column, _BINS)) for column in data.features.numeric]
    return [*binned, *data.features.categorical]


def gain_ratio_weights(data: TrainingSet, varies: Bools) -> Floats:
    """Gain ratios scaled to mean 1 over the features that vary; all 1 if none tells anything."""
    ratios = np.array([_Pair.of(c, data.y, data.weights).gain_ratio() for c in _discretise(data)])
    return divide(ratios * varies.sum(), ratios.sum(), 1.0)


def select_by_correlation(data: TrainingSet) -> Bools:
    """Greedily adds the feature that most raises the merit, until none does.

    The merit of k features is sum(r_cf) / sqrt(k + 2 sum(r_ff)), with r the symmetrical
    uncertainty between a feature and the class (cf), or between two of the features (ff).
    """
    columns = _discretise(data)

    def correlations(other: Ints) -> Floats:
        pairs = (_Pair.of(column, other, data.weights) for column in columns)
        return np.array([pair.symmetrical_uncertainty() for pair in pairs], dtype=np.float64)

    relevance = correlations(data.y)
    selected = np.zeros(len(columns), dtype=bool)
    overlap = np.zeros(len(columns))
    merit = redundancy = 0.0
    while True:
        spread = np.sqrt(selected.sum() + 1 + 2 * (redundancy + overlap))
        merits = np.where(selected, 0, (relevance[selected].sum() + relevance) / spread)
        best = merits.argmax()
        if merits[best] <= merit + _NOTHING:
            return selected
        selected[best], merit, redundancy = True, merits[best], redundancy + overlap[best]
        overlap += correlations(columns[best])
