"""Fitting the family. The paper's members differ only in how they weigh each feature."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scorefold.compute.arrays import Bools, Floats, divide
from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.folds.splits import inner_splits
from scorefold.compute.naive_bayes.feature_auc import CHANCE, feature_aucs
from scorefold.compute.naive_bayes.information import gain_ratio_weights, select_by_correlation
from scorefold.compute.naive_bayes.learned import fit_learned
from scorefold.compute.naive_bayes.likelihoods import (
    Gaussians,
    count_levels,
    fit_gaussians,
    level_log_likelihoods,
    seen_levels,
)
from scorefold.compute.naive_bayes.model import NaiveBayes

# A perfect feature would otherwise get a Gaussian of no width.
_LEAST_SPREAD = 0.001
# Weighted sums can put an AUC of exactly one half a rounding error below it.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Options:
    """The family's options. `given` has those of any algorithm, by name."""

    algorithm: str = "da_wnb"
    variant: str = "binned"
    form: str = "da1"
    sharpening: str = "std"
    feature_auc: str = "in_sample"
    weights: list[float] | None = None
    priors: str | list[float] | None = None
    var_smoothing: float = 1e-9
    max_pairs: int = 30
    metric: str = "balanced_accuracy"
    seed: int = 0
    given: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Statistics:
    """What plain naive Bayes learns of the features that vary, each part when first needed."""

    data: TrainingSet
    options: Options
    shares_floor: bool = False

    @property
    def n_numeric(self) -> int:
        return len(self.data.features.numeric)

    @property
    def n_features(self) -> int:
        return self.n_numeric + len(self.data.features.levels)

    @cached_property
    def gaussians(self) -> Gaussians:
        return fit_gaussians(self.data, self.options.var_smoothing, shared_floor=self.shares_floor)

    @cached_property
    def counts(self) -> dict[int, Floats]:
        columns = zip(self.data.features.categorical, self.data.features.levels, strict=True)
        counts = enumerate(count_levels(codes, levels, self.data) for codes, levels in columns)
        return {feature: table for feature, table in counts if seen_levels(table).sum() > 1}

    def _plain(self) -> NaiveBayes:
        tables = {feature: level_log_likelihoods(table) for feature, table in self.counts.items()}
        return NaiveBayes(class_priors(self.data.support(), "empirical"), self.gaussians, tables)

    @cached_property
    def aucs(self) -> Floats:
        """Each feature's AUC, in sample or as a mean over inner folds. CHANCE if undefined."""
        data = self.data
        if self.options.feature_auc == "in_sample":
            measured = [feature_aucs(self._plain(), data)]
        else:
            measured = [
                feature_aucs(replace(self, data=data.take(s.train))._plain(), data.take(s.test))
                for s in inner_splits(data, self.options.seed)
            ]
        return divide(np.nansum(measured, 0), (~np.isnan(measured)).sum(0), CHANCE)

    def is_numeric(self) -> Bools:
        return np.arange(self.n_features) < self.n_numeric

    def varies(self) -> Bools:
        varies = np.zeros(self.n_features, dtype=bool)
        varies[self.gaussians.indices] = True
        varies[[self.n_numeric + feature for feature in self.counts]] = True
        return varies


class Weighting(NamedTuple):
    """Each feature's factors: W on its log-likelihood (0 drops it), V on counts, S on its std."""

    weights: Floats
    count_weights: Floats | float = 1.0
    spreads: Floats | float = 1.0


Weigh = Callable[[Statistics], Weighting]


@dataclass(frozen=True)
class Fitted:
    """A model, with what there is to tell about each feature."""

    model: NaiveBayes
    weights: Floats
    statistics: Statistics
    converged: bool = True
    # False if calibration found its scores to say nothing of rows that it did not count.
    has_signal: bool = True

    def joint(self, features: Features) -> Floats:
        return self.model.joint(features)

    def with_priors(self, priors: Floats) -> "Fitted":
        return replace(self, model=replace(self.model, priors=priors))

    def selected(self) -> Bools:
        selected = self.weights > 0
        selected[list(self.model.curves)] = True
        return selected


def weigh_equally(statistics: Statistics) -> Weighting:
    return Weighting(np.ones(statistics.n_features))


def weigh_by_gain_ratio(statistics: Statistics) -> Weighting:
    if (given := statistics.options.weights) is not None:
        return Weighting(np.array(given, dtype=np.float64))
    return Weighting(gain_ratio_weights(statistics.data, statistics.varies()))


def weigh_by_correlation(statistics: Statistics) -> Weighting:
    weights = np.where(select_by_correlation(statistics.data), 2.0, 1.0)
    return Weighting(weights, weights)


def weigh_by_auc(statistics: Statistics) -> Weighting:
    return _sharpen(statistics, np.where(statistics.is_numeric(), 1, statistics.aucs), 1.0)


def weigh_deeply_by_auc(statistics: Statistics) -> Weighting:
    weights = 2 * statistics.aucs if statistics.options.form == "da1" else 1 + statistics.aucs
    return _sharpen(statistics, weights, weights)


def _sharpen(statistics: Statistics, weights: Floats, count_weights: Floats | float) -> Weighting:
    aucs, sharpening = statistics.aucs, statistics.options.sharpening
    weights = weights * (aucs >= CHANCE - _ROUNDING)
    spreads = np.maximum(1 - aucs, _LEAST_SPREAD)
    if sharpening == "density":
        weights = np.where(statistics.is_numeric(), weights / spreads**2, weights)
    return Weighting(weights, count_weights, spreads if sharpening == "std" else 1.0)


def class_priors(support: Floats, priors: str | list[float] | None) -> Floats:
    """The priors. A class with no training row has no likelihood, and so gets 0.

    `support` is (..., classes).
    """
    if priors is None or priors == "empirical":
        shares = support
    else:
        shares = (support > 0) * (1.0 if priors == "uniform" else np.array(priors))
    normalised: Floats = shares / shares.sum(-1, keepdims=True)
    return normalised


def fit_learned_weights(data: TrainingSet, options: Options) -> Fitted:
    priors = class_priors(data.support(), options.priors)
    return Fitted(*fit_learned(data, priors), Statistics(data, options))


def fit_weighted(weigh: Weigh, data: TrainingSet, options: Options, shares_floor: bool) -> Fitted:
    return weigh_features(weigh, Statistics(data, options, shares_floor))


def weigh_features(weigh: Weigh, statistics: Statistics) -> Fitted:
    priors = class_priors(statistics.data.support(), statistics.options.priors)
    weights, count_weights, spreads = np.broadcast_arrays(*weigh(statistics))
    weights = weights * statistics.varies()

    plain, numeric = statistics.gaussians, statistics.gaussians.indices
    gaussians = replace(plain, stds=plain.stds * spreads[numeric], weights=weights[numeric])
    tables = {}
    for feature, counts in statistics.counts.items():
        position = statistics.n_numeric + feature
        if weights[position] > 0:
            table = level_log_likelihoods(counts, count_weights[position])
            tables[feature] = weights[position] * table
    return Fitted(NaiveBayes(priors, gaussians.informative(), tables), weights, statistics)
