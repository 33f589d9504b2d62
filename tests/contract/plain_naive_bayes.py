"""The weighted naive Bayes family, one cell at a time: slow, and easy to hold against the docs."""

import numpy as np
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

from tests.contract.plain_information import gain_ratios, selected_by_cfs


def log_odds(joint, column):
    return joint[:, column] - logsumexp(np.delete(joint, column, axis=1), axis=1)


def mean_and_variance(pairs):
    values, weights = zip(*pairs, strict=True)
    mean = np.average(values, weights=weights)
    return mean, np.average((np.array(values) - mean) ** 2, weights=weights)


class PlainFeature:
    def __init__(self, values, y, weights, var_smoothing):
        self.cells = [cell for cell in zip(values, y, weights, strict=True) if cell[0] is not None]
        self.seen = {value for value, _, _ in self.cells}
        self.categorical = isinstance(self.cells[0][0], str | bool)
        self.var_smoothing = var_smoothing
        if not self.categorical:
            self.overall = mean_and_variance([(v, w) for v, _, w in self.cells])
            labels = {c for _, c, _ in self.cells}
            self.by_class = {label: mean_and_variance(self.own(label)) for label in labels}

    def own(self, label):
        return [(v, w) for v, c, w in self.cells if c == label]

    def log_likelihood(self, value, label, count_factor=1.0, spread_factor=1.0):
        if value is None or (self.categorical and value not in self.seen):
            return 0.0
        if self.categorical:
            own = self.own(label)
            matching = count_factor * sum(w for v, w in own if v == value)
            return np.log((matching + 1) / (count_factor * sum(w for _, w in own) + len(self.seen)))
        mean, variance = self.by_class.get(label, self.overall)
        spread = spread_factor * np.sqrt(variance + self.var_smoothing * self.overall[1])
        return -(((value - mean) / spread) ** 2) / 2 - np.log(spread * np.sqrt(2 * np.pi))


class PlainModel:
    def __init__(self, X, y, estimator, sample_weight=None):
        weights = np.ones(len(y)) if sample_weight is None else np.array(sample_weight)
        weights = weights / weights.mean()
        self.labels = sorted(set(y))
        shares = np.array([weights[np.array(y) == label].sum() for label in self.labels]) / len(y)
        priors = estimator.get("priors", shares)
        self.log_priors = np.log(np.ones(len(shares)) if isinstance(priors, str) else priors)
        self.features, self.aucs, self.factors = [], [], []
        given = feature_weights(X, y, weights, estimator)
        for index, values in enumerate(zip(*X, strict=True)):
            feature = PlainFeature(values, y, weights, estimator.get("var_smoothing", 1e-9))
            alone = np.log(shares) + [
                [feature.log_likelihood(value, label) for label in self.labels] for value in values
            ]
            auc = np.mean(
                [
                    roc_auc_score(np.array(y) == label, log_odds(alone, c), sample_weight=weights)
                    for c, label in enumerate(self.labels)
                ]
            )
            self.features.append(feature)
            self.aucs.append(auc)
            self.factors.append(factors(estimator, auc, feature.categorical, given[index]))

    def joint(self, X):
        joint = np.tile(self.log_priors, (len(X), 1))
        for r, row in enumerate(X):
            for value, feature, (w, v, s) in zip(row, self.features, self.factors, strict=True):
                joint[r] += [w * feature.log_likelihood(value, c, v, s) for c in self.labels]
        return joint


def feature_weights(X, y, weights, estimator):
    """The weights that do not come from AUCs."""
    if estimator["algorithm"] == "wnb":
        return estimator.get("weights") or gain_ratios(X, y, weights)
    doubled = selected_by_cfs(X, y, weights) if estimator["algorithm"] == "d_wnb" else []
    return [1 + (index in doubled) for index in range(len(X[0]))]


def factors(estimator, auc, categorical, given):
    """W, V and S."""
    if estimator["algorithm"] in ("nb", "wnb"):
        return given, 1, 1
    if estimator["algorithm"] == "d_wnb":
        return given, given, 1
    if auc < 0.5:
        return 0, 1, 1
    if estimator["algorithm"] == "a_wnb":
        weight, count_factor = (auc if categorical else 1), 1
    else:
        weight = count_factor = 1 + auc if estimator.get("form") == "da2" else 2 * auc
    spread, sharpening = max(1 - auc, 0.001), estimator.get("sharpening", "std")
    if sharpening == "density" and not categorical:
        weight /= spread**2
    return weight, count_factor, spread if sharpening == "std" else 1
