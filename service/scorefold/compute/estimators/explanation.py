"""Each feature's share of a prediction's log-odds."""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide
from scorefold.compute.estimators.decision import Decision
from scorefold.compute.features import Features
from scorefold.compute.ga2m.model import Additive, pairs_of
from scorefold.compute.naive_bayes.posterior import log_of


@dataclass(frozen=True)
class Explanation:
    """The log-odds of `label` against `rival`, as `base` plus `contributions`.

    `contributions` is (features and then pairs, rows).
    """

    label: Ints
    rival: Ints
    base: Floats
    contributions: Floats


def explain(model: Additive, decision: Decision, features: Features) -> Explanation:
    """Explains the positive class of two, or else the label against the runner-up.

    Calibration is not additive. It stretches all of a row's contributions by one factor, which
    keeps their signs and proportions, and makes them sum to the calibrated log-odds.
    """
    rows = np.arange(features.n_rows)
    joint = model.joint(features)
    final = decision.calibrate(joint)
    if decision.focus is None:
        label, rival = (-decision.votes(joint)).argsort(0, kind="stable")[:2]
    else:
        label, rival = np.full(len(rows), decision.focus), np.full(len(rows), 1 - decision.focus)
    contributions = np.zeros((features.n_features + len(pairs_of(model)), len(rows)))
    for position, term in model.terms(features):
        contributions[position] = term[label, rows] - term[rival, rows]
    priors = decision.calibrate(log_of(model.priors)[:, None])[:, 0]
    base = priors[label] - priors[rival]
    if decision.calibrations:
        total = final[label, rows] - final[rival, rows]
        with np.errstate(over="ignore", invalid="ignore"):
            contributions *= np.maximum(divide(total - base, contributions.sum(0), 0.0), 0)
            # Contributions that all but cancel cannot be stretched; `base` then holds the whole.
            contributions[:, ~np.isfinite(contributions.sum(0))] = 0
        base = total - contributions.sum(0)
    return Explanation(label, rival, base, contributions)
