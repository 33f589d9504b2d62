"""`learned_wnb` one cell at a time, minimised by another method with numerical gradients."""

from bisect import bisect
from math import exp, log

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from tests.contract.plain_information import bin_edges, is_numeric
from tests.contract.plain_naive_bayes import mean_and_variance


class PlainTerm:
    def __init__(self, values, y, weights):
        self.numeric, self.labels = is_numeric(values), sorted(set(y))
        present = [row for row, value in enumerate(values) if value is not None]
        if self.numeric:
            self.edges = bin_edges(values, 32)
            self.range = min(values[r] for r in present), max(values[r] for r in present)
            self.mean, self.variance = mean_and_variance([(values[r], weights[r]) for r in present])
        self.cells = {row: (self.level(values[row]), y[row], weights[row]) for row in present}

    def level(self, value):
        return bisect(self.edges, value) if self.numeric else value

    def closeness(self, a, b):
        return exp(-0.5 * ((a - b) / 1.5) ** 2) if self.numeric else a == b

    def ratios(self, value, without=None):
        if value is None:
            return [0] * len(self.labels)
        level = self.level(value)
        near = {r: (self.closeness(level, v) * w, c, w) for r, (v, c, w) in self.cells.items()}
        share = sum(n for n, _, _ in near.values()) / sum(w for _, _, w in near.values())
        if share == 0:
            return [0] * len(self.labels)
        near.pop(without, None)
        return [
            log(sum(n for n, c, _ in near.values() if c == label) / share + 4)
            - log(sum(w for _, c, w in near.values() if c == label) + 4)
            for label in self.labels
        ]

    def standardised(self, value):
        if value is None or not self.numeric:
            return 0
        return (np.clip(value, *self.range) - self.mean) / self.variance**0.5


def learned_probabilities(X, y, sample_weight, fresh):
    """Under uniform priors, with the weight on each feature's ratio."""
    weights = np.array(sample_weight or [1] * len(y))
    weights = weights / weights.mean()
    terms = [PlainTerm(values, y, weights) for values in zip(*X, strict=True)]
    width, classes = len(terms), len(set(y))

    def design(rows, leave_out):
        ratios = [
            [t.ratios(v, r if leave_out else None) for t, v in zip(terms, row, strict=True)]
            for r, row in enumerate(rows)
        ]
        values = [[t.standardised(v) for t, v in zip(terms, row, strict=True)] for row in rows]
        return np.array(ratios), np.array(values)

    def joint(point, ratios, values):
        slopes = point[width:-classes].reshape(width, classes)
        return np.einsum("f,rfc->rc", point[:width], ratios) + values @ slopes + point[-classes:]

    training = design(X, leave_out=True)
    balance = weights * len(y) / classes / np.bincount(y, weights)[y]

    def loss(point):
        fit = -balance @ log_softmax(joint(point, *training), axis=1)[np.arange(len(y)), y]
        return fit + 1.5 * sum(point[:width] ** 2) + 0.3 * sum(point[width:-classes] ** 2)

    bounds = [(0, None)] * width + [(None, None)] * (width + 1) * classes
    point = minimize(loss, np.zeros(len(bounds)), method="SLSQP", bounds=bounds, tol=1e-10).x
    return softmax(joint(point, *design(fresh, leave_out=False)), axis=1), point[:width]
