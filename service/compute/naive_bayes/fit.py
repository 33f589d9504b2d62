"""Fitting the family. The paper's members differ only in how they weigh each feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from service.compute.arrays import Bools, Floats, divide
from service.compute.features import Features, TrainingSet
from service.compute.folds.inner import inner_splits
from service.compute.naive_bayes.feature_auc import CHANCE, feature_aucs
from service.compute.naive_bayes.information import gain_ratio_weights, select_by_correlation
from service.compute.naive_bayes.learned import fit_learned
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
    sharpening: str = "std"
    feature_auc: str = "in_sample"
    weights: list[float] | None = None
    priors: str | list[float] = "empirical"
    var_smoothing: float = 1e-9
    seed: int = 0

    @property
    def shares_floor(self) -> bool:
        """Whether the widest feature sets every feature's least variance, as in scikit-learn."""
        return self.algorithm == "gaussian_nb"


@dataclass(frozen=True)
class Statistics:
    """What plain naive Bayes learns of the features that vary, each part when first needed."""

    data: TrainingSet
    options: Options

    @cached_property
    def gaussians(self) -> Gaussians:
        options = self.options
        return fit_gaussians(self.data, options.var_smoothing, shared_floor=options.shares_floor)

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
        """Out of fold, the mean over inner folds. CHANCE where there is nothing to measure."""
        data = self.data
        if self.options.feature_auc == "in_sample":
            measured = [feature_aucs(self._plain(), data)]
        else:
            measured = [
                feature_aucs(
                    Statistics(data.take(s.train), self.options)._plain(), data.take(s.test)
                )
                for s in inner_splits(data, self.options.seed)
            ]
        return divide(np.nansum(measured, 0), (~np.isnan(measured)).sum(0), CHANCE)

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
    converged: bool = True

    def joint(self, features: Features) -> Floats:
        return self.model.joint(features)

    def selected(self) -> Bools:
        selected = self.weights > 0
        selected[list(self.model.curves)] = True
        return selected


def _weigh(statistics: Statistics, options: Options) -> Weighting:
    data = statistics.data
    ones = np.ones(data.features.n_features)
    match options.algorithm:
        case "a_wnb" | "da_wnb":
            return _weigh_by_auc(statistics.aucs, len(data.features.numeric), options)
        case "d_wnb":
            weights = ones + select_by_correlation(data)
            return Weighting(weights, weights, ones)
        case "wnb" if options.weights is None:
            return Weighting(gain_ratio_weights(data, statistics.varies()), ones, ones)
        case "wnb":
            return Weighting(np.array(options.weights, dtype=np.float64), ones, ones)
        case _:
            return Weighting(ones, ones, ones)


def _weigh_by_auc(aucs: Floats, n_numeric: int, options: Options) -> Weighting:
    ones, is_numeric = np.ones(len(aucs)), np.arange(len(aucs)) < n_numeric
    if options.algorithm == "a_wnb":
        weights, count_weights = np.where(is_numeric, 1, aucs), ones
    else:
        weights = count_weights = 2 * aucs if options.form == "da1" else 1 + aucs
    weights = weights * (aucs >= CHANCE - _ROUNDING)
    spreads = np.maximum(1 - aucs, _LEAST_SPREAD)
    if options.sharpening == "density":
        weights = np.where(is_numeric, weights / spreads**2, weights)
    return Weighting(weights, count_weights, spreads if options.sharpening == "std" else ones)


def class_priors(support: Floats, priors: str | list[float]) -> Floats:
    """A class with no training row has no likelihood, and so gets a prior of 0.

    `support` is (..., classes).
    """
    if priors == "empirical":
        shares = support
    else:
        shares = (support > 0) * (1.0 if priors == "uniform" else np.array(priors))
    normalised: Floats = shares / shares.sum(-1, keepdims=True)
    return normalised


def fit_naive_bayes(data: TrainingSet, options: Options) -> Fitted:
    statistics, priors = Statistics(data, options), class_priors(data.support(), options.priors)
    if options.algorithm == "learned_wnb":
        return Fitted(*fit_learned(data, priors), statistics)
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
    return Fitted(NaiveBayes(priors, gaussians.informative(), tables), weights, statistics)
