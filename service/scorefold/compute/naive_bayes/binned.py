"""The default model: DA-WNB on smoothed bins, calibrated on rows that it did not count."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scorefold.compute.arrays import Floats, Ints, weighted_counts
from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.splits import inner_splits
from scorefold.compute.naive_bayes.copies import find_copies
from scorefold.compute.naive_bayes.fit import Fitted, Options, Statistics
from scorefold.compute.naive_bayes.likelihoods import Gaussians
from scorefold.compute.naive_bayes.model import Curve, NaiveBayes
from scorefold.compute.naive_bayes.moments import BLOCK
from scorefold.compute.naive_bayes.pooled_bins import (
    BINS,
    bin_rows,
    count_bins,
    pool_values,
    pooled_edges,
)
from scorefold.compute.naive_bayes.posterior import softmax
from scorefold.compute.naive_bayes.ratios import Ratios
from scorefold.compute.naive_bayes.scaling import LEAST_SLOPE, Scaling, fit_scaling

Resample = Callable[[TrainingSet], TrainingSet]


@dataclass(frozen=True, kw_only=True)
class _BinnedStatistics(Statistics):
    measured: Floats

    @cached_property
    def aucs(self) -> Floats:
        return self.measured


@dataclass(frozen=True)
class _Block:
    """Some features of one kind, at `positions`. Categories have no `edges`."""

    positions: Ints
    ratios: Ratios
    edges: Floats | None


def fit_binned(data: TrainingSet, options: Options, resample: Resample | None = None) -> Fitted:
    """Fits the binned model. `resample` changes the rows counted, never those that calibrate."""
    groups = _dependent_rows(data)
    if groups is None and resample is None:
        counted, scores = data, _LeftOutScores(data)
        blocks = [scores.add(block, codes) for block, codes in _count(data)]
        held_out = scores.total()
    else:
        draw = resample or (lambda rows: rows)
        held_out = _out_of_fold_scores(replace(data, groups=groups), draw, options.seed)
        counted = draw(data)
        blocks = [block for block, _ in _count(counted)]
    scaling = fit_scaling(held_out, data.y, data.weights)
    aucs, weights = np.empty((2, data.features.n_features))
    for block in blocks:
        aucs[block.positions], weights[block.positions] = block.ratios.aucs, block.ratios.weights
    statistics = _BinnedStatistics(counted, options, measured=aucs)
    model = _assemble(blocks, counted, scaling)
    return Fitted(model, weights, statistics, has_signal=scaling.slope > LEAST_SLOPE)


def _dependent_rows(data: TrainingSet) -> Ints | None:
    """The groups that must be left out whole, or None if a row at a time will do."""
    if data.groups is not None and 1 < len(np.unique(data.groups)) < len(data.y):
        return data.groups
    return find_copies(data)


def _out_of_fold_scores(data: TrainingSet, resample: Resample, seed: int) -> Floats:
    scores = np.zeros((data.n_classes, len(data.y)))
    unscaled = Scaling(1.0, np.zeros(data.n_classes))
    for split in inner_splits(data, seed) if len(data.y) > 1 else ():
        counted = resample(data.take(split.train))
        model = _assemble([block for block, _ in _count(counted)], counted, unscaled)
        scores[:, split.test] = model.joint(data.features.take(split.test))
    return scores


def _count(data: TrainingSet) -> Iterator[tuple[_Block, Ints]]:
    """Blocks of features, each with its rows' levels as (features, rows)."""
    numeric, levels = data.features.numeric, np.array(data.features.levels, dtype=np.intp)
    step = max(2 * BLOCK // (data.n_classes * max(len(data.y), BINS)), 1)
    members = [(data.y == index).nonzero()[0] for index in np.bincount(data.y).nonzero()[0]]
    for start in range(0, len(numeric), step):
        values = numeric[start : start + step]
        edges = pooled_edges([pool_values(values.take(rows, 1)) for rows in members])
        codes = bin_rows(values, edges)
        ratios = Ratios.of_counts(_tally(codes, edges.shape[1] + 2, data), count_bins(edges))
        yield _Block(start + np.arange(len(values)), ratios, edges), codes
    for size in np.unique(levels).tolist():
        alike = (levels == size).nonzero()[0]
        for some in np.split(alike, range(step, len(alike), step)):
            # MISSING wraps round to the last level.
            codes = data.features.categorical[some] % (size + 1)
            ratios = Ratios.of_counts(_tally(codes, size + 1, data), None)
            yield _Block(len(numeric) + some, ratios, None), codes


def _cells(codes: Ints, width: int, data: TrainingSet) -> Ints:
    """Each value's place in a flat (features, classes, `width`)."""
    cells: Ints = codes + width * data.y
    cells[1:] += width * data.n_classes * np.arange(1, len(codes))[:, None]
    return cells


def _tally(codes: Ints, width: int, data: TrainingSet) -> Floats:
    weights = None if data.weights is None else np.tile(data.weights, len(codes))
    size = len(codes) * data.n_classes * width
    counts = weighted_counts(_cells(codes, width, data).ravel(), weights, size)
    return counts.reshape(len(codes), data.n_classes, width)


class _LeftOutScores:
    """Each training row's scores as they would be without it, summed block by block."""

    def __init__(self, data: TrainingSet) -> None:
        self._data, self._truth = data, (data.y, np.arange(len(data.y)))
        self._scores = np.zeros((data.n_classes, len(data.y)))
        # What a row's own class scores beyond its entry in `_scores`.
        self._own = np.zeros(len(data.y))
        self._own_weights = None
        if data.weights is not None:
            self._own_weights = (data.y == np.arange(data.n_classes)[:, None]) * data.weights

    def add(self, block: _Block, codes: Ints) -> _Block:
        if self._own_weights is not None:
            self._scores += block.ratios.left_out_rows(codes, self._own_weights).sum(0)
            return block
        own, other = block.ratios.left_out_terms()
        self._own += (own - other).take(_cells(codes, own.shape[2], self._data)).sum(0)
        for table, levels in zip(other, codes, strict=True):
            self._scores += table.take(levels, 1)
        return block

    def total(self) -> Floats:
        scores = self._scores.copy()
        scores[self._truth] += self._own
        return scores


def _assemble(blocks: list[_Block], data: TrainingSet, scaling: Scaling) -> NaiveBayes:
    numeric, level = data.features.numeric, np.zeros(data.n_classes)
    lows, highs = (pick.reduce(numeric, 1).tolist() for pick in (np.fmin, np.fmax))
    curves, tables = {}, {}
    for block in blocks:
        terms = scaling.slope * block.ratios.terms()
        for place in block.ratios.weights.nonzero()[0].tolist():
            position = int(block.positions[place])
            if block.edges is None:
                tables[position - len(numeric)] = terms[place]
                continue
            edges = block.edges[place, : block.edges[place].searchsorted(np.inf)]
            # The column after its bins is padding, or that of a missing value: 0 either way.
            steps, low, high = terms[place, :, : len(edges) + 2], lows[position], highs[position]
            curves[position] = Curve(edges, steps, level, low, high, low, high - low)
    priors = softmax(scaling.shifts[:, None])[:, 0]
    return NaiveBayes(priors, Gaussians.none(data.n_classes), dict(sorted(tables.items())), curves)
