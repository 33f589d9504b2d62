"""A feature's AUC: how well plain naive Bayes on that feature alone ranks the rows."""

from collections.abc import Iterator, Mapping

import numpy as np

from service.compute.arrays import Floats
from service.compute.features import Features, TrainingSet
from service.compute.metrics.ranking import Sweep
from service.compute.naive_bayes.likelihoods import Gaussians, level_log_likelihoods
from service.compute.naive_bayes.posterior import log_odds, log_of

CHANCE = 0.5


def _likelihoods_by_feature(
    features: Features, gaussians: Gaussians, counts: Mapping[int, Floats]
) -> Iterator[tuple[int, Floats]]:
    """Each usable feature's position, and its log-likelihoods as (classes, rows)."""
    classes = range(len(gaussians.means))
    for column, feature in enumerate(gaussians.indices):
        alone, values = gaussians.select(slice(column, column + 1)), features.numeric[feature, None]
        yield feature, np.concatenate([alone.log_likelihoods(values, index) for index in classes])
    for feature, table in counts.items():
        codes = features.categorical[feature]
        yield len(features.numeric) + feature, level_log_likelihoods(table)[:, codes]


def feature_aucs(data: TrainingSet, gaussians: Gaussians, counts: Mapping[int, Floats]) -> Floats:
    """(features,), on the rows of `data`, ranked by log-odds.

    With more than two classes, the unweighted mean of the one-against-rest AUCs. CHANCE for a
    constant feature, or with one class.
    """
    aucs = np.full(data.features.n_features, CHANCE)
    support = data.support()
    present = support.nonzero()[0]
    if len(present) < 2:
        return aucs
    log_priors = log_of(support / support.sum())[present, None]
    # With two classes both directions give the same AUC, so one is enough.
    members = [data.y == index for index in (present[1:] if len(present) == 2 else present)]
    for feature, likelihoods in _likelihoods_by_feature(data.features, gaussians, counts):
        if len(present) == 2:
            rankings = (likelihoods[present[1]] - likelihoods[present[0]])[None]
        else:
            rankings = log_odds(likelihoods[present] + log_priors)
        aucs[feature] = np.mean(
            [
                Sweep.of_scores(is_member, ranking, data.weights).roc_auc()
                for is_member, ranking in zip(members, rankings, strict=True)
            ]
        )
    return aucs
