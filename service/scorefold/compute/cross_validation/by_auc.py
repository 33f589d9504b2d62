"""All folds of a two-class model that weighs by AUC. They share moments, and one sort a feature."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scorefold.compute.arrays import Floats, Ints, take
from scorefold.compute.cross_validation.partition import Partition
from scorefold.compute.estimators.decision import Decision
from scorefold.compute.estimators.recipe import Recipe, Trained
from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.outcomes import Fold, evaluate_fold, run_fold
from scorefold.compute.folds.splits import Plan
from scorefold.compute.metrics.rows import focus_class
from scorefold.compute.naive_bayes.fit import Statistics, weigh_features
from scorefold.compute.naive_bayes.likelihoods import Gaussians, estimate_gaussians, plain_gaussians
from scorefold.compute.naive_bayes.sorted_auc import ClassRows, fold_aucs


@dataclass(frozen=True, kw_only=True)
class _FoldStatistics(Statistics):
    """A fold's statistics. `data` keeps only the numeric features whose `known` AUC is NaN."""

    shared: Gaussians
    known: Floats

    @property
    def n_numeric(self) -> int:
        return len(self.known)

    @cached_property
    def gaussians(self) -> Gaussians:
        return self.shared

    @cached_property
    def aucs(self) -> Floats:
        aucs = np.append(self.known, np.full(len(self.data.features.levels), np.nan))
        if (unknown := np.isnan(aucs)).any():
            aucs[unknown] = Statistics(self.data, self.options).aucs
        return aucs


def run_auc_folds(recipe: Recipe, repeat: int, assignments: Ints, data: TrainingSet) -> list[Fold]:
    """Runs a repeat of a model that weighs by AUC. `assignments` has each row's fold."""
    partition = Partition.of(assignments)
    plan = Plan("predefined", partition.n_folds, assignments=assignments)
    splits = (replace(split, repeat=repeat) for split in plan.split(data.y))
    sizes = partition.by_class(data, None)
    if data.n_classes != 2 or (sizes[:-1] == sizes.sum(0)).any():
        return [run_fold(data, recipe.fit, split) for split in splits]
    runs = (
        estimate_gaussians(classes, recipe.options.var_smoothing, None)
        for _, classes in partition.training_moments(data)
    )
    means, stds, varies = (np.concatenate(each, -2) for each in zip(*runs, strict=True))
    aucs = _aucs(data, partition, means, stds)
    unknown = data.features.numeric[np.isnan(aucs[:, 0])]
    rest = replace(data, features=replace(data.features, numeric=unknown))
    decision = Decision(focus_class(data.n_classes, data.positive))
    assert recipe.algorithm.by_auc is not None
    folds = []
    for place, split in enumerate(splits):
        statistics = _FoldStatistics(
            rest.take(split.train),
            recipe.options,
            shared=plain_gaussians(means[:, place], stds[:, place], varies[place]),
            known=aucs[:, place],
        )
        model = Trained(
            weigh_features(recipe.algorithm.by_auc, statistics), decision, recipe.options
        )
        folds.append(evaluate_fold(data, model, split))
    return folds


def _aucs(data: TrainingSet, partition: Partition, means: Floats, stds: Floats) -> Floats:
    """AUCs as (numeric features, folds). NaN where each fold must measure for itself."""
    rare_first = np.bincount(data.y).argsort()
    members = [(data.y == index).nonzero()[0] for index in rare_first]
    buckets = partition.buckets.astype(np.min_scalar_type(partition.n_folds))
    sides = [(rows, buckets[rows], take(data.weights, rows)) for rows in members]
    aucs = np.full((len(data.features.numeric), partition.n_folds), np.nan)
    for feature, values in enumerate(data.features.numeric):
        if np.isnan(values).any():
            continue
        rare, common = (ClassRows(values[rows], folds, weights) for rows, folds, weights in sides)
        found = fold_aucs(rare, common, means[rare_first, :, feature], stds[rare_first, :, feature])
        if found is not None:
            aucs[feature] = found
    return aucs
