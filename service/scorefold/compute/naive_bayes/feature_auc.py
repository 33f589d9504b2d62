"""A feature's AUC: how well plain naive Bayes on that feature alone ranks the rows."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, take, weighted_counts
from scorefold.compute.features import Features, TrainingSet
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.naive_bayes.model import NaiveBayes
from scorefold.compute.naive_bayes.moments import BLOCK
from scorefold.compute.naive_bayes.posterior import log_odds, log_of

CHANCE = 0.5
# Up to this many, setting up a sweep for each feature costs more than sorting their indices.
_FEW_ROWS = 1_500


def feature_aucs(plain: NaiveBayes, scored: TrainingSet) -> Floats:
    """Each feature's AUC on the rows of `scored`, ranked by log-odds.

    With more than two classes, the unweighted mean of the one-against-rest AUCs. CHANCE for a
    feature that `plain` lacks, and NaN for all unless two of its classes are among the rows.
    """
    known = plain.priors.nonzero()[0]
    tested = (scored.support()[known] > 0).nonzero()[0]
    if len(tested) < 2:
        return np.full(scored.features.n_features, np.nan)
    aucs = np.full(scored.features.n_features, CHANCE)
    # With two classes both directions give the same AUC, so one is enough.
    members = [scored.y == index for index in known[tested[1:] if len(known) == 2 else tested]]
    for features, rankings in _rankings(plain, scored.features, tested):
        by_class = zip(members, rankings, strict=True)
        aucs[features] = np.mean([_aucs(*pair, scored.weights) for pair in by_class], 0)
    return aucs


def _rankings(plain: NaiveBayes, table: Features, tested: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Log-odds in blocks: (`tested` known classes, or the second of two; features; rows)."""
    known, gaussians = plain.priors.nonzero()[0], plain.gaussians
    log_priors = log_of(plain.priors)[known, None]
    blocks: Iterator[tuple[Ints, Floats]] = (
        (np.array([feature]), terms[:, None]) for feature, terms in plain.table_terms(table)
    )
    if len(known) == 2 and table.n_rows > _FEW_ROWS:
        for column, feature in enumerate(gaussians.indices):
            means, stds = gaussians.means[known, column], gaussians.stds[known, column]
            yield feature[None], _rank_by_distance(table.numeric[feature], means, stds)[None, None]
    else:
        blocks = chain(gaussians.blocks(table.numeric), blocks)
    for features, likelihoods in blocks:
        if len(known) == 2:
            yield features, (likelihoods[known[1]] - likelihoods[known[0]])[None]
        else:
            odds = log_odds(likelihoods[known].reshape(len(known), -1) + log_priors)
            yield features, odds[tested].reshape(len(tested), len(features), -1)


def _rank_by_distance(values: Floats, means: Floats, stds: Floats) -> Floats:
    """A ranking equal to that by the two Gaussians' log-ratio, in half the passes."""
    ranking, step, scales = np.empty(len(values)), BLOCK // 4, 1 / stds[:, None]
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(values), step):
            squares = values[start : start + step] - means[:, None]
            squares *= scales
            squares *= squares
            np.subtract(squares[0], squares[1], out=ranking[start : start + step])
    # A missing value ranks where the log-ratio is 0.
    ranking[np.isnan(ranking)] = 2 * (np.log(stds[1]) - np.log(stds[0]))
    return ranking


def _aucs(is_member: Bools, rankings: Floats, weights: Floats | None) -> Floats:
    """The AUC of each row of `rankings`."""
    count, n_rows = rankings.shape
    if count == 1 or n_rows > _FEW_ROWS:
        return np.array([Sweep.of_scores(is_member, each, weights).roc_auc() for each in rankings])
    # One batch of sweeps, with a step for each distinct score.
    order = rankings.argsort(1)[:, ::-1]
    falling = np.take_along_axis(rankings, order, 1)
    steps = np.zeros(order.shape, dtype=np.intp)
    steps[:, 1:] = (falling[:, 1:] != falling[:, :-1]).cumsum(1)
    cells = steps + n_rows * np.arange(count)[:, None] + steps.size * is_member[order]
    totals = weighted_counts(cells.ravel(), take(weights, order.ravel()), 2 * steps.size)
    negatives, positives = totals.reshape(2, count, n_rows)
    return Sweep(positives, negatives).roc_auc()


def aucs_of_noise(data: TrainingSet) -> Floats:
    """About what each feature would score in sample if it told nothing.

    Fitting d free parameters separates two equal distributions by sqrt(d (1/n1 + 1/n2)) standard
    deviations, and a small separation of s gives an AUC of 1/2 + s / (2 sqrt(pi)).
    """
    sizes = np.bincount(data.y)
    rarest = sizes[sizes > 0].min()
    features = data.features
    free = np.array([2] * len(features.numeric) + [max(n - 1, 0) for n in features.levels])
    separation = np.sqrt(free * (1 / rarest + 1 / (len(data.y) - rarest)))
    noise: Floats = np.minimum(CHANCE + separation / (2 * np.sqrt(np.pi)), 1)
    return noise
