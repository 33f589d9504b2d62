"""All folds of plain naive Bayes at once. Each gets what a fit on its training rows would give."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, renumber, take, weighted_counts
from scorefold.compute.cross_validation.partition import Partition, sum_of_others
from scorefold.compute.estimators.algorithms import ALGORITHMS
from scorefold.compute.features import MISSING, Forecast, TrainingSet
from scorefold.compute.folds.outcomes import Fold
from scorefold.compute.metrics.rows import focus_class
from scorefold.compute.naive_bayes.fit import Options, class_priors
from scorefold.compute.naive_bayes.likelihoods import (
    estimate_gaussians,
    log_densities,
    log_shares,
    plain_gaussians,
    sum_centred,
)
from scorefold.compute.naive_bayes.moments import BLOCK
from scorefold.compute.naive_bayes.posterior import log_of, to_forecast


def run_plain_folds(
    options: Options, repeat: int, assignments: Ints, data: TrainingSet
) -> list[Fold]:
    """Runs a repeat of plain naive Bayes in one pass. `assignments` has each row's fold."""
    partition = Partition.of(assignments)
    sizes, amounts = partition.by_class(data, None), partition.by_class(data, data.weights)
    support = np.column_stack([sum_of_others(column) for column in amounts.T])[:-1]
    priors = class_priors(support, options.priors)
    n_tested = np.diff(partition.edges)[:-1]
    n_trained = len(data.y) - n_tested

    # Its columns are the tested rows, fold by fold.
    joint = _numeric_joint(data, partition, options, (priors > 0).T)
    unseen = np.zeros((partition.n_folds, len(data.features.levels)), dtype=np.intp)
    # A fit scales the weights of its own rows to mean 1.
    scales = n_trained / support.sum(1)
    for feature in range(len(data.features.levels)):
        unseen[:, feature] = _add_category(joint, data, feature, partition, scales)
    joint += log_of(priors).T.repeat(n_tested, 1)

    outcomes = zip(
        partition.numbers.tolist(),
        n_trained.tolist(),
        (partition.rows[start:stop] for start, stop in pairwise(partition.edges[:-1].tolist())),
        _forecasts(joint, partition, focus_class(data.n_classes, data.positive)),
        support > 0,
        sizes[:-1] > 0,
        unseen,
        [True] * partition.n_folds,
        strict=True,
    )
    return [Fold(repeat, *outcome) for outcome in outcomes]


def _gaussians(
    data: TrainingSet, partition: Partition, options: Options
) -> Iterator[tuple[range, Floats, Floats, Bools]]:
    """Runs of folds, with `estimate_gaussians` of their training rows."""
    shares_floor = ALGORITHMS[options.algorithm].shares_floor
    without_weights = partition.training_moments(replace(data, weights=None))
    for folds, classes in partition.training_moments(data):
        unweighted = classes if shares_floor else None
        if shares_floor and data.weights is not None:
            _, unweighted = next(without_weights)
        yield folds, *estimate_gaussians(classes, options.var_smoothing, unweighted)


def _numeric_joint(
    data: TrainingSet, partition: Partition, options: Options, known: Bools
) -> Floats:
    """The numeric features' log-likelihoods. `known`, (classes, folds), marks trained classes."""
    numeric, edges = data.features.numeric, partition.edges
    joint = np.zeros((data.n_classes, edges[-2]))
    if len(numeric) == 0:
        return joint
    for folds, means, stds, varies in _gaussians(data, partition, options):
        rows = partition.rows_of(folds)
        if len(rows) == len(folds):
            # A row a fold, so that rows and models line up. Weight 0 drops a constant feature.
            terms = log_densities(numeric.T[rows], means, stds, varies.astype(np.float64))
            joint[:, edges[folds.start] : edges[folds.stop]] = sum_centred(terms, known[:, folds])
            continue
        for place, fold in enumerate(folds):
            model = plain_gaussians(means[:, place], stds[:, place], varies[place]).informative()
            tested = slice(edges[fold], edges[fold + 1])
            joint[:, tested] = model.joint(numeric.take(partition.rows[tested], 1), known[:, fold])
    return joint


def _add_category(
    joint: Floats, data: TrainingSet, feature: int, partition: Partition, scales: Floats
) -> Ints:
    """Adds a categorical feature's terms. Returns each fold's test rows of an unseen category.

    Only the cells (a bucket and a level) that hold rows are counted: folds x levels can be vast.
    """
    n_folds, n_levels = partition.n_folds, data.features.levels[feature]
    codes = data.features.categorical[feature, partition.rows]
    places = (codes != MISSING).nonzero()[0]
    if len(places) == 0:
        return np.zeros(n_folds, dtype=np.intp)
    rows = partition.rows[places]
    distinct, cells = renumber(partition.buckets[rows] * n_levels + codes[places])
    buckets, levels = np.divmod(distinct, n_levels)
    holders = np.bincount(levels)
    is_unseen = holders[levels] == 1
    n_seen = np.count_nonzero(holders) - np.bincount(buckets[is_unseen], minlength=n_folds + 1)

    # The cells whose rows get a term, and where those rows are in `joint`.
    counted = (buckets < n_folds) & ~is_unseen & (n_seen[buckets] > 1)
    folds, has_term = buckets[counted], counted[cells]
    columns, sources = places[has_term], (counted.cumsum() - 1)[cells[has_term]]
    y, weights = data.y[rows], take(data.weights, rows)
    for index in range(data.n_classes):
        members = (y == index).nonzero()[0]
        own = weighted_counts(cells[members], take(weights, members), len(distinct))
        counts = sum_of_others(own, levels)[counted]
        totals = sum_of_others(weighted_counts(buckets, own, n_folds + 1))[folds]
        terms = log_shares(scales[folds] * counts, scales[folds] * totals, n_seen[folds])
        joint[index, columns] += terms[sources]
    return np.bincount(buckets[cells[is_unseen[cells]]], minlength=n_folds + 1)[:-1]


def _forecasts(joint: Floats, partition: Partition, focus: int | None) -> Iterator[Forecast]:
    """Each fold's forecast. Small folds are worked out together, a block at a time."""
    edges = partition.edges[:-1].tolist()
    step = max(BLOCK * partition.n_folds // joint.size, 1)
    for first in range(0, partition.n_folds, step):
        run = edges[first : first + step + 1]
        whole = to_forecast(joint[:, run[0] : run[-1]], focus)
        for start, stop in pairwise(run):
            rows = slice(start - run[0], stop - run[0])
            yield Forecast(whole.predicted[rows], whole.ranking[rows], whole.probabilities[rows])
