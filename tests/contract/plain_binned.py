"""The binned DA-WNB written from its formulas, with loops, scikit-learn's AUC and SciPy's BFGS."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp
from sklearn.metrics import roc_auc_score

from scorefold.compute.naive_bayes.bins import quantile_edges


class PlainFeature:
    def __init__(self, cells, y, weights, classes):
        present = [row for row, cell in enumerate(cells) if cell is not None]
        self.edges = None
        if not any(isinstance(cell, str | bool) for cell in cells):
            pool = []
            for label in classes:
                own = sorted(cells[row] for row in present if y[row] == label)
                ranks = np.linspace(0, len(own) - 1, min(len(own), 256))
                pool += [own[round(rank)] for rank in ranks]
            self.edges = quantile_edges(np.array(pool, dtype=float), 32)
        levels = [self.level(cell) for cell in cells]
        known = set(levels) - {None} if self.edges is None else range(len(self.edges) + 1)
        self.totals, self.counts = (
            np.zeros(len(classes)),
            {a: np.zeros(len(classes)) for a in known},
        )
        for row in present:
            self.totals[y[row]] += weights[row]
            for level in known:
                self.counts[level][y[row]] += weights[row] * self.closeness(level, levels[row])

        self.weight = 1
        joint = np.array([self.term(cell) for cell in cells]) + np.log(np.bincount(y, weights))
        self.auc = np.mean(
            [
                roc_auc_score(
                    np.equal(y, label),
                    (joint[:, label] - logsumexp(np.delete(joint, label, 1), 1)).round(9),
                    sample_weight=weights,
                )
                for label in classes
            ]
        )
        self.weight = 2 * self.auc if self.auc > 0.5 + 1e-9 else 0

    def level(self, cell):
        return cell if cell is None or self.edges is None else int(sum(self.edges <= cell))

    def closeness(self, first, second):
        if self.edges is None:
            return first == second
        return math.exp(-(((first - second) * 16 / (len(self.edges) + 1)) ** 2) / 2)

    def term(self, cell, without=0):
        """`without` has the weight to take from each class."""
        if self.level(cell) not in self.counts:
            return np.zeros(len(self.totals))
        counts, totals = self.counts[self.level(cell)] - without, self.totals - without
        expected = totals * counts.sum() / max(totals.sum(), 1e-300)
        return self.weight * np.log((self.weight * counts + 1) / (self.weight * expected + 1))


class PlainBinned:
    """`y` holds 0, 1, ... `folds` has each row's inner fold, in place of leaving one out."""

    def __init__(self, X, y, sample_weight=None, folds=None, calibrated=True):
        weights = np.ones(len(y)) if sample_weight is None else np.array(sample_weight)
        weights, classes = weights / weights.mean(), range(max(y) + 1)
        self.features = [PlainFeature(c, y, weights, classes) for c in zip(*X, strict=True)]
        self.shares = np.bincount(y, weights) / len(y)
        if not calibrated:
            return
        truth = np.eye(len(classes))[y]
        if folds is None:
            own = zip(X, truth * weights[:, None], strict=True)
            scores = np.array([self.score(row, without) for row, without in own])
        else:
            scores = np.zeros(truth.shape)
            for fold in set(folds):
                train = np.flatnonzero(np.not_equal(folds, fold))
                rows = [X[i] for i in train], [y[i] for i in train], weights[train]
                inner = PlainBinned(*rows, calibrated=False)
                for row in np.flatnonzero(np.equal(folds, fold)):
                    scores[row] = inner.score(X[row])
        blend = 1 / (2 + len(y) - np.bincount(y).max())
        targets = (1 - blend) * truth + blend * self.shares

        def loss(point):
            logs = log_softmax(point[0] * scores + point[1:], 1)
            return point[0] ** 2 / 2 - weights @ (targets * logs).sum(1)

        bounds = [(0.001, None)] + [(None, None)] * len(classes)
        start = np.ones(len(bounds))
        found = minimize(loss, start, jac="3-point", bounds=bounds, tol=1e-15)
        self.slope, self.shifts = found.x[0], found.x[1:]

    def score(self, row, without=0):
        return sum(f.term(cell, without) for f, cell in zip(self.features, row, strict=True))

    def probabilities(self, X):
        scores = np.array([self.score(row) for row in X])
        return np.exp(log_softmax(self.slope * scores + self.shifts, 1))
