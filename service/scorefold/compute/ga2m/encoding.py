"""Each feature as a few functions of its bin or category."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scorefold.compute.arrays import Floats, Ints, divide, weighted_counts
from scorefold.compute.features import MISSING, TrainingSet
from scorefold.compute.ga2m import budget
from scorefold.compute.naive_bayes.model import Curve

# Twice over: by rows, and with the classes balanced, which resolves where a rare one lies.
_BINS = 32
# Off the round shares, where equal weights would leave the choice to rounding.
_QUANTILES = (np.arange(1, _BINS) + 1e-6) / _BINS
# The line is level over this share of the values at each end, so that outliers cannot tilt it.
_TAIL = 0.01
# A feature is screened by as few functions as any gets, at about the penalty of the fit.
_SCREENING_COSINES = 4
_SCREENING_PENALTY = 10.0


@dataclass(frozen=True)
class Encoded:
    """A feature as levels: bins, or categories by rank of weight, and a last for no value.

    `shares` is each level's share of the weight. A number has a `curve`, as yet without steps
    or slopes. For each of a feature's categories and then MISSING, `ranks` has its level.
    """

    position: int
    levels: NDArray[np.uint8]
    shares: Floats
    curve: Curve | None = None
    ranks: Ints | None = None

    @property
    def is_ordered(self) -> bool:
        return self.curve is not None or len(self.shares) == 2

    @property
    def has_line(self) -> bool:
        """Whether it gets a linear term, which through two bins would repeat the first cosine."""
        return self.curve is not None and len(self.shares) > 2

    def functions(self, cosines: int) -> Floats:
        """Its basis functions, (functions, levels + 1): of mean 0, and 0 for no value.

        Cosines of the rank shrink as they quicken, so that one penalty favours smooth shapes.
        """
        shares = self.shares
        if self.is_ordered:
            waves = np.arange(1, min(cosines + 1, len(shares)))[:, None]
            table = np.sqrt(2) * np.cos(np.pi * waves * (shares.cumsum() - shares / 2)) / waves
        else:
            table = np.eye(len(shares))
        functions = np.zeros((len(table), len(shares) + 1))
        functions[:, :-1] = table - (table @ shares)[:, None]
        return functions

    def spread_out(self, by_level: Floats) -> Floats:
        """The table as models hold it: a column for each bin or category, and for MISSING."""
        return by_level if self.ranks is None else by_level[:, self.ranks]


def encode(data: TrainingSet, weights: Floats) -> list[Encoded]:
    """The features that vary; of too many, those that tell most by themselves."""
    features, most = data.features, budget.most_categories(data.features.levels)
    found = []
    for position in budget.varying(features).nonzero()[0].tolist():
        if (index := position - len(features.numeric)) < 0:
            found.append(_number(position, features.numeric[position], weights))
        else:
            codes, levels = features.categorical[index], features.levels[index]
            found.append(_category(position, codes, levels, most, weights))
    usable = [each for each in found if len(each.shares) > 1]
    if len(usable) <= budget.MOST_FEATURES:
        return usable
    evidence = np.array([_evidence(each, data, weights) for each in usable])
    return [usable[i] for i in np.sort((-evidence).argsort(kind="stable")[: budget.MOST_FEATURES])]


def _number(position: int, values: Floats, weights: Floats) -> Encoded:
    order = values.argsort()[: np.count_nonzero(values == values)]
    ordered, totals, count = values[order], weights[order].cumsum(), len(order)
    # Bins start at each quantile's value, and after one that fills a bin, such as a count's 0.
    plain = ordered[(_QUANTILES * count).astype(np.intp)]
    weighted = ordered[totals.searchsorted(_QUANTILES * totals[-1])]
    starts, ends = ordered.searchsorted(plain), ordered.searchsorted(plain, "right")
    cuts = np.concatenate(
        [starts, ends[(ends - starts) * _BINS >= count], ordered.searchsorted(weighted)]
    )
    cuts = cuts[(cuts > 0) & (cuts < count)]
    edges = np.unique(ordered[cuts - 1] / 2 + ordered[cuts] / 2)
    bounds = np.concatenate([[0], ordered.searchsorted(edges), [count]])
    levels = np.full(len(values), len(edges) + 1, dtype=np.uint8)
    levels[order] = np.arange(len(edges) + 1, dtype=np.uint8).repeat(bounds[1:] - bounds[:-1])
    shares = np.bincount(levels, weights, len(edges) + 2)[:-1]
    curve = _line(ordered, edges, bounds)
    return Encoded(position, levels, divide(shares, shares.sum(), 0.0), curve)


def _line(ordered: Floats, edges: Floats, bounds: Ints) -> Curve:
    """How to standardise a number. Its bins start at `bounds` in `ordered`."""
    tail = int(_TAIL * len(ordered))
    # A tail never reaches past its bin, as that of a feature that is nearly always 0 would.
    low = ordered[max(min(tail, bounds[1] - 1), 0)]
    high = ordered[max(len(ordered) - 1 - tail, bounds[-2])]
    if low >= high:
        low, high = ordered[0], ordered[-1]
    unit = (ordered.clip(low, high) - low) / (high - low)
    mean = unit.sum() / len(unit)
    unit -= mean
    scale = max((high - low) * np.sqrt(unit @ unit / len(unit)), np.finfo(float).tiny)
    return Curve(edges, np.empty(0), np.empty(0), low, high, low + (high - low) * mean, scale)


def _category(position: int, codes: Ints, count: int, most: int, weights: Floats) -> Encoded:
    shifted = codes - MISSING
    totals, rows = (np.bincount(shifted, each, count + 1)[1:] for each in (weights, None))
    first = np.full(count + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    # By rows, or else a rare class's every category would push out the common ones.
    # Ties go by first appearance among these rows: the codes may follow rows that are held out.
    kept = np.lexsort((first[:-1], -rows))[: min(most, np.count_nonzero(rows))]
    kept = kept[(-totals[kept].round(9)).argsort(kind="stable")]
    ranks = np.full(count + 1, len(kept))
    ranks[kept] = np.arange(len(kept))
    shares = divide(totals[kept], totals[kept].sum(), 0.0)
    return Encoded(position, ranks[codes].astype(np.uint8), shares, ranks=ranks)


def _evidence(feature: Encoded, data: TrainingSet, weights: Floats) -> float:
    """About twice the log Bayes factor of the feature alone, so many categories earn nothing."""
    functions = feature.functions(_SCREENING_COSINES)
    width = functions.shape[1]
    counts = weighted_counts(data.y * width + feature.levels, weights, data.n_classes * width)
    counts = counts.reshape(data.n_classes, width)
    expected = np.outer(counts.sum(1) / counts.sum(), counts.sum(0))
    slopes, curvatures = (counts - expected) @ functions.T, expected / 2 @ functions.T**2
    gains = slopes**2 / (curvatures + _SCREENING_PENALTY)
    return float((gains - np.log1p(curvatures / _SCREENING_PENALTY)).sum())
