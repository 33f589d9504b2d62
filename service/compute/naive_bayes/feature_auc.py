"""A feature's AUC: how well plain naive Bayes on that feature alone ranks the rows."""

import numpy as np

from service.compute.arrays import Floats
from service.compute.features import TrainingSet
from service.compute.metrics.ranking import Sweep
from service.compute.naive_bayes.model import NaiveBayes
from service.compute.naive_bayes.posterior import log_odds, log_of

CHANCE = 0.5


def feature_aucs(plain: NaiveBayes, scored: TrainingSet) -> Floats:
    """(features,), on the rows of `scored`, ranked by log-odds.

    With more than two classes, the unweighted mean of the one-against-rest AUCs. CHANCE for a
    feature that `plain` lacks, and NaN for all unless two of its classes are among the rows.
    """
    known = plain.priors.nonzero()[0]
    tested = (scored.support()[known] > 0).nonzero()[0]
    if len(tested) < 2:
        return np.full(scored.features.n_features, np.nan)
    aucs = np.full(scored.features.n_features, CHANCE)
    log_priors = log_of(plain.priors)[known, None]
    # With two classes both directions give the same AUC, so one is enough.
    members = [scored.y == index for index in known[tested[1:] if len(known) == 2 else tested]]
    for feature, likelihoods in plain.terms(scored.features):
        if len(known) == 2:
            rankings = (likelihoods[known[1]] - likelihoods[known[0]])[None]
        else:
            rankings = log_odds(likelihoods[known] + log_priors)[tested]
        aucs[feature] = np.mean(
            [
                Sweep.of_scores(is_member, ranking, scored.weights).roc_auc()
                for is_member, ranking in zip(members, rankings, strict=True)
            ]
        )
    return aucs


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
