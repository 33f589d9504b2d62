"""Fitting the family. Its members differ only in how they weigh each feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from service.compute.arrays import Bools, Floats
from service.compute.features import Features, Forecast, TrainingSet
from service.compute.metrics.evidence import focus_class
from service.compute.naive_bayes.feature_auc import CHANCE, feature_aucs
from service.compute.naive_bayes.likelihoods import (
    Gaussians,
    count_levels,
    fit_gaussians,
    level_log_likelihoods,
    seen_levels,
)
from service.compute.naive_bayes.model import NaiveBayes

# A perfect feature would otherwise get a Gaussian of no width.
_LEAST_SPREAD = 0.001
# Weighted sums can put an AUC of exactly one half a rounding error below it.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Options:
    algorithm: str = "da_wnb"
    form: str = "da1"
    priors: str | list[float] = "empirical"
    var_smoothing: float = 1e-9


@dataclass(frozen=True)
class Statistics:
    """What plain naive Bayes learns. Constant features are left out."""

    data: TrainingSet
    gaussians: Gaussians
    counts: dict[int, Floats]

    @classmethod
    def of(cls, data: TrainingSet, options: Options) -> "Statistics":
        shared_floor = options.algorithm == "gaussian_nb"
        gaussians = fit_gaussians(data, options.var_smoothing, shared_floor=shared_floor)
        columns = zip(data.features.categorical, data.features.levels, strict=True)
        counts = enumerate(count_levels(codes, levels, data) for codes, levels in columns)
        return cls(
            data, gaussians, {f: table for f, table in counts if seen_levels(table).sum() > 1}
        )

    @cached_property
    def aucs(self) -> Floats:
        return feature_aucs(self.data, self.gaussians, self.counts)

    def varies(self) -> Bools:
        features = self.data.features
        varies = np.zeros(features.n_features, dtype=bool)
        varies[self.gaussians.indices] = True
        varies[[len(features.numeric) + feature for feature in self.counts]] = True
        return varies


@dataclass(frozen=True)
class Weighting:
    """For each feature: W on its log-likelihood (0 drops it), V on its counts, S on its std."""

    weights: Floats
    count_weights: Floats
    spreads: Floats


@dataclass(frozen=True)
class Fitted:
    """A model, with what there is to tell about each feature."""

    model: NaiveBayes
    weights: Floats
    statistics: Statistics

    def forecast(self, features: Features) -> Forecast:
        return self.model.forecast(features)


def _weigh(statistics: Statistics, options: Options) -> Weighting:
    features = statistics.data.features
    ones = np.ones(features.n_features)
    if options.algorithm in ("nb", "gaussian_nb"):
        return Weighting(ones, ones, ones)
    aucs = statistics.aucs
    kept = aucs >= CHANCE - _ROUNDING
    spreads = np.maximum(1 - aucs, _LEAST_SPREAD)
    if options.algorithm == "a_wnb":
        is_numeric = np.arange(features.n_features) < len(features.numeric)
        return Weighting(np.where(is_numeric, 1, aucs) * kept, ones, spreads)
    weights = 2 * aucs if options.form == "da1" else 1 + aucs
    return Weighting(weights * kept, weights, spreads)


def class_priors(support: Floats, priors: str | list[float]) -> Floats:
    """A class with no training row has no likelihood, and so gets a prior of 0."""
    if priors == "empirical":
        shares = support
    else:
        shares = (support > 0) * (1.0 if priors == "uniform" else np.array(priors))
    normalised: Floats = shares / shares.sum()
    return normalised


def fit_naive_bayes(data: TrainingSet, options: Options) -> Fitted:
    statistics = Statistics.of(data, options)
    weighting = _weigh(statistics, options)
    weights = weighting.weights * statistics.varies()

    numeric = statistics.gaussians.indices
    gaussians = statistics.gaussians.narrowed(weighting.spreads[numeric], weights[numeric])
    tables = {}
    for feature, counts in statistics.counts.items():
        position = len(data.features.numeric) + feature
        if weights[position] > 0:
            table = level_log_likelihoods(counts, weighting.count_weights[position])
            tables[feature] = weights[position] * table
    model = NaiveBayes(
        class_priors(data.support(), options.priors),
        gaussians.informative(),
        tables,
        focus_class(data.n_classes, data.positive),
    )
    return Fitted(model, weights, statistics)
