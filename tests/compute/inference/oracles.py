"""The documented methods, the slow way: pair by pair, row by row and cut by cut."""

import numpy as np
from scipy import stats


def draw_rows(seed, n, share=0.3, digits=2):
    """Labels, and two models' probabilities with ties. The first is the better."""
    random = np.random.default_rng(seed)
    y = (random.random(n) < share).astype(int)
    noise = random.normal(size=n)
    margins = (noise + 1.6 * y, 0.6 * noise + 0.8 * random.normal(size=n) + y)
    return y, *(stats.logistic.cdf(margin - 1).round(digits) for margin in margins)


def delong(y, *scores):
    """Each AUC, and the covariance matrices that the positives and the negatives contribute."""
    wins = np.array(
        [[[(p > q) + (p == q) / 2 for q in s[y == 0]] for p in s[y == 1]] for s in scores]
    )
    sides = (wins.mean(2), wins.mean(1))
    return wins.mean((1, 2)), [np.atleast_2d(np.cov(side)) / side.shape[1] for side in sides]


def label_scores(y, flagged, weights=None):
    """NaN for a 0/0."""
    weights = np.ones(len(y)) if weights is None else weights
    tn, fp, fn, tp = (weights[(y == t) & (flagged == f)].sum() for t in (0, 1) for f in (0, 1))
    with np.errstate(invalid="ignore"):
        return {
            "tn": tn,
            "fp": fp,
            "fn": fn,
            "tp": tp,
            "accuracy": (tp + tn) / weights.sum(),
            "precision": tp / (tp + fp),
            "recall": tp / (tp + fn),
            "fpr": fp / (fp + tn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        }


def some_scores(y, score, weights):
    """One score or more of each kind: label, ranking and probability."""
    steps = np.unique(-score, return_inverse=True)[1]
    gained, lost = (np.bincount(steps, weights * side) for side in (y, 1 - y))
    found, flagged = gained.cumsum(), (gained + lost).cumsum()
    labelled = label_scores(y, score >= 0.5, weights)
    return {
        **{name: labelled[name] for name in ("balanced_accuracy", "f1", "precision", "recall")},
        "roc_auc": lost @ (found - gained / 2) / gained.sum() / lost.sum(),
        "average_precision": gained @ (found / flagged) / gained.sum(),
        "brier_score": np.average((score - y) ** 2, weights=weights),
    }


def slow_bootstrap(measure, groups, resamples=600):
    """`measure(rows)`'s values by name, over resamples of whole groups."""
    random = np.random.default_rng(99)
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    drawn = []
    for _ in range(resamples):
        picks = random.integers(len(members), size=len(members))
        single = len(members) == len(groups)
        drawn.append(measure(picks if single else np.concatenate([members[i] for i in picks])))
    return {name: np.array([each[name] for each in drawn]) for name in drawn[0]}


def best_threshold(y, score, weights, goodness, allowed=lambda scores: True):
    """The highest of the best thresholds, or None."""
    best, best_value = None, -np.inf
    for threshold in [np.nextafter(score.max(), np.inf), *sorted(set(score), reverse=True)]:
        scores = label_scores(y, score >= threshold, weights)
        if allowed(scores) and (value := np.nan_to_num(goodness(scores))) > best_value + 1e-12:
            best, best_value = threshold, value
    return best
