"""All folds of the default model, for two classes. They share one sort and one count a feature.

A number is cut once, at the edges of every fold together. A fold's bins are runs of those cells,
so its counts are sums of theirs, and its scores are looked up by cell.
"""

from dataclasses import dataclass, replace

import numpy as np

from scorefold.compute.arrays import Floats, Ints, weighted_counts
from scorefold.compute.cross_validation.partition import Partition
from scorefold.compute.estimators.decision import Decision
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.outcomes import Fold, run_fold
from scorefold.compute.folds.splits import Plan
from scorefold.compute.metrics.ranking import sort_with_order
from scorefold.compute.metrics.rows import focus_class
from scorefold.compute.naive_bayes.copies import LEAST_COPIED_SHARE, count_repeated
from scorefold.compute.naive_bayes.moments import BLOCK
from scorefold.compute.naive_bayes.pooled_bins import count_bins, pooled_edges, pooled_ranks
from scorefold.compute.naive_bayes.ratios import Ratios
from scorefold.compute.naive_bayes.scaling import fit_scaling


@dataclass(frozen=True)
class _Cells:
    """One feature: each row's cell, and each cell's level in each fold, (folds, cells).

    The last cell, and the last level, are for a missing value. Categories have no `bins`.
    """

    codes: Ints
    levels: Ints
    bins: Ints | None


def run_binned_folds(
    recipe: Recipe, repeat: int, assignments: Ints, data: TrainingSet
) -> list[Fold]:
    """Runs a repeat of the binned model. `assignments` has each row's fold."""
    partition = Partition.of(assignments)
    plan = Plan("predefined", partition.n_folds, assignments=assignments)
    splits = (replace(split, repeat=repeat) for split in plan.split(data.y))
    sizes = partition.by_class(data, None)
    support = sizes.sum(0) - sizes[:-1]
    is_simple = data.n_classes == 2 and data.weights is None and data.groups is None
    if not is_simple or (count_repeated(data) >= LEAST_COPIED_SHARE * support).any():
        return [run_fold(data, recipe.fit, split) for split in splits]

    left_out, tested = _margins(data, partition)
    decision, scaling, folds = Decision(focus_class(2, data.positive)), None, []
    for place, split in enumerate(splits):
        scores = np.zeros((2, len(split.train)))
        scores[1] = left_out[:, place].take(split.train)
        scaling = fit_scaling(scores, data.y[split.train], None, scaling)
        joint = np.outer([0, scaling.slope], tested[split.test]) + scaling.shifts[:, None]
        forecast = decision.at_shares(support[place]).forecast(joint)
        classes = support[place] > 0, sizes[place] > 0
        unseen = data.features.count_unseen(split.train, split.test)
        outcome = len(split.train), split.test, forecast, *classes, unseen
        folds.append(Fold(repeat, split.fold, *outcome, converged=True))
    return folds


def _margins(data: TrainingSet, partition: Partition) -> tuple[Floats, Floats]:
    """The second class's score less the first's.

    As (rows, folds) for a training row that is left out, and as (rows,) in the row's own fold.
    """
    n_rows, n_folds = len(data.y), partition.n_folds
    left_out, tested = np.zeros((n_rows, n_folds)), np.zeros(n_rows)
    strata, folds = 2 * partition.buckets + data.y, np.arange(n_folds)[:, None]
    members = [(data.y == index).nonzero()[0] for index in range(2)]
    buckets, features = partition.buckets.astype(np.min_scalar_type(n_folds)), data.features
    for position in range(features.n_features):
        if position < len(features.numeric):
            cells = _cut(features.numeric[position], members, buckets, n_folds)
        else:
            width = features.levels[position - len(features.numeric)] + 1
            codes = features.categorical[position - len(features.numeric)] % width
            cells = _Cells(codes, np.tile(np.arange(width), (n_folds, 1)), None)
        width = cells.levels.shape[1]
        places = strata * width + cells.codes
        ratios = _ratios(cells, np.bincount(places, minlength=(n_folds + 1) * 2 * width))
        terms, (own, other) = ratios.terms(), ratios.left_out_terms()
        # By bucket, class and cell, as `places` is. The last bucket is never tested.
        plain = np.zeros((n_folds + 1, 2, width))
        plain[:-1] = (terms[:, 1] - terms[:, 0])[folds, cells.levels][:, None]
        tested += plain.take(places)
        by_class = other[:, 1] - own[:, 0], own[:, 1] - other[:, 0]
        table = np.hstack([margins[folds, cells.levels] for margins in by_class]).T.copy()
        places, step = data.y * width + cells.codes, BLOCK // n_folds
        for start in range(0, n_rows, step):
            left_out[start : start + step] += table.take(places[start : start + step], 0)
    return left_out, tested


def _ratios(cells: _Cells, counts: Ints) -> Ratios:
    """Each fold's training ratios, from `counts`, a flat (buckets, classes, cells)."""
    n_folds, width = len(cells.levels), cells.levels.max() + 1
    by_bucket = counts.reshape(n_folds + 1, 2, -1)
    training = (by_bucket.sum(0) - by_bucket[:-1]).astype(np.float64)
    places = width * np.arange(2 * n_folds).reshape(-1, 2, 1) + cells.levels[:, None]
    by_level = weighted_counts(places.ravel(), training.ravel(), 2 * n_folds * width)
    return Ratios.of_counts(by_level.reshape(n_folds, 2, width), cells.bins)


def _cut(values: Floats, members: list[Ints], buckets: Ints, n_folds: int) -> _Cells:
    if (missing := np.isnan(values)).any():
        members = [rows[~missing[rows]] for rows in members]
    classes = [_sorted(values, rows) for rows in members]
    edges = pooled_edges([_pools(rising, buckets[rows], n_folds) for rows, rising in classes])
    finest = np.unique(edges[np.isfinite(edges)])
    codes = np.full(len(values), len(finest) + 1)
    for rows, rising in classes:
        sizes = np.diff(rising.searchsorted(finest), prepend=0, append=len(rows))
        codes[rows] = np.arange(len(sizes)).repeat(sizes)
    levels = np.zeros((n_folds, len(finest) + 2), dtype=np.intp)
    levels[:, 1:-1] = [own.searchsorted(finest, "right") for own in edges]
    levels[:, -1] = edges.shape[1] + 1
    return _Cells(codes, levels, count_bins(edges))


def _sorted(values: Floats, rows: Ints) -> tuple[Ints, Floats]:
    if len(rows) == 0:
        return rows, np.empty(0)
    order, rising = sort_with_order(values[rows])
    return rows[order], rising


def _pools(rising: Floats, buckets: Ints, n_folds: int) -> Floats:
    """`pool_values` of each fold's training rows, from one class's sorted values."""
    sizes = np.bincount(buckets, minlength=n_folds + 1)
    ranks = pooled_ranks(len(rising) - sizes[:-1])
    tested = np.split(buckets.argsort(kind="stable"), sizes[:-1].cumsum())
    for own, places in zip(ranks, tested, strict=False):
        # From a rank among the training rows to one among all.
        own += (places - np.arange(len(places))).searchsorted(own, "right")  # noqa: PLW2901
    return np.append(rising, np.nan)[ranks]
