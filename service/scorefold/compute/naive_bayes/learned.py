"""`learned_wnb`: the weights are fitted, not derived.

Each feature offers a log-likelihood ratio, and each numeric one its standardised value too.
A class-balanced, L2-penalised softmax loss weighs these terms. The model stays additive.
"""

from dataclasses import replace

import numpy as np

from scorefold.compute.arrays import Floats, Ints, divide
from scorefold.compute.features import MISSING, TrainingSet
from scorefold.compute.naive_bayes.bins import bin_codes, quantile_edges
from scorefold.compute.naive_bayes.likelihoods import Gaussians, count_levels, seen_levels
from scorefold.compute.naive_bayes.model import Curve, NaiveBayes
from scorefold.compute.naive_bayes.posterior import log_of, softmax

_BINS = 32
# The standard deviation, in bins, of the kernel that shares a bin's count with its neighbours.
_SMOOTHING = 1.5
# A pseudo-count, spread as all rows are, that pulls a small class's ratios towards 1.
_PSEUDO_COUNT = 4.0
_RATIO_PENALTY = 3.0
_VALUE_PENALTY = 0.3
_MOST_ITERATIONS = 200


def _ratios(codes: Ints, levels: int, data: TrainingSet, *, ordered: bool) -> tuple[Floats, Floats]:
    """log p(level | class) / p(level), centred over classes, with a last column for MISSING.

    Also (classes, rows): each row's ratios as they would be without that row.
    """
    counts = count_levels(codes, levels, data)
    seen = seen_levels(counts)
    counts[:, MISSING] = 0
    totals = counts.sum(1, keepdims=True)
    if ordered:
        distance = np.subtract.outer(np.arange(levels + 1), np.arange(levels + 1))
        counts = counts @ np.exp(-0.5 * (distance / _SMOOTHING) ** 2)
    # What a class would count at each level, per row of its own, if the feature told nothing.
    expected = np.where(seen, divide(counts.sum(0), totals.sum(), 0.0), 1)

    def log_ratio(count: Floats, total: Floats, share: Floats) -> Floats:
        smoothed = np.maximum(count, 0) / share + _PSEUDO_COUNT
        ratio: Floats = np.log(smoothed / (np.maximum(total, 0) + _PSEUDO_COUNT))
        return ratio

    table = log_ratio(counts, totals, expected)
    left_out = table[:, codes]
    own = 1.0 if data.weights is None else data.weights
    left_out[data.y, np.arange(len(codes))] = log_ratio(
        counts[data.y, codes] - own, totals[data.y, 0] - own, expected[codes]
    )
    return (table - table.mean(0)) * seen, (left_out - left_out.mean(0)) * seen[codes]


def _standardiser(values: Floats, weights: Floats | None, edges: Floats) -> Curve:
    """A curve that holds only how to standardise a feature that is not constant."""
    present = ~np.isnan(values)
    values, weights = values[present], None if weights is None else weights[present]
    low, high = values.min(), values.max()
    unit = (values - low) / (high - low)
    mean = np.average(unit, weights=weights)
    std = np.sqrt(np.average((unit - mean) ** 2, weights=weights))
    scale = max((high - low) * std, np.finfo(float).tiny)
    return Curve(edges, np.empty(0), np.empty(0), low, high, low + (high - low) * mean, scale)


def _minimise(ratios: Floats, values: Floats, data: TrainingSet) -> tuple[Floats, Floats, Floats]:
    """Weights for `ratios` (terms, classes, rows), slopes for `values` (terms, rows), intercepts.

    With two classes this is logistic regression on the difference between them.
    """
    # Imported here: it is slow to load, and only this fit needs it.
    from scipy.optimize import minimize

    n_ratios, n_classes, n_rows = ratios.shape
    support = data.support()
    balance = divide(n_rows / np.count_nonzero(support), support, 0.0)[data.y]
    balance *= 1.0 if data.weights is None else data.weights
    flat_ratios = ratios.reshape(n_ratios, n_classes * n_rows)
    design = np.vstack([values, np.ones(n_rows)])
    truth = data.y * n_rows + np.arange(n_rows)
    absent = log_of(np.sign(support))[:, None]
    # Two classes split each slope in halves, which the factor 2 makes up for.
    of_a_class = [2 * _VALUE_PENALTY] * len(values) + [0]
    penalties = np.array([_RATIO_PENALTY] * n_ratios + of_a_class * n_classes)
    # Terms differ in scale by orders of magnitude, which would slow the optimiser down.
    spread = np.append((ratios**2).mean(1) @ balance, np.tile(design**2 @ balance, n_classes))
    scales = 1 / np.sqrt(spread / 4 + penalties)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        point = scaled * scales
        joint = point[n_ratios:].reshape(n_classes, -1) @ design + absent
        joint += (point[:n_ratios] @ flat_ratios).reshape(n_classes, n_rows)
        joint -= joint.max(0)
        errors = np.exp(joint)
        totals = errors.sum(0)
        value = balance @ (np.log(totals) - joint.take(truth)) + penalties @ point**2 / 2
        errors *= balance / totals
        errors.reshape(-1)[truth] -= balance
        gradient = np.concatenate([flat_ratios @ errors.ravel(), (errors @ design.T).ravel()])
        return value, (gradient + penalties * point) * scales

    bounds = [(0, None)] * n_ratios + [(None, None)] * (len(penalties) - n_ratios)
    options = {"maxiter": _MOST_ITERATIONS, "ftol": 1e-6}
    start = np.zeros(len(penalties))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    point = found.x * scales
    linear = point[n_ratios:].reshape(n_classes, -1)
    return point[:n_ratios], linear[:, :-1], linear[:, -1]


def fit_learned(data: TrainingSet, priors: Floats) -> tuple[NaiveBayes, Floats]:
    """The model, and the weight on each feature's ratio. The fit itself assumes equal priors."""
    features, n_numeric = data.features, len(data.features.numeric)
    ratios: dict[int, tuple[Floats, Floats]] = {}
    curves: dict[int, Curve] = {}
    for feature, column in enumerate(features.numeric):
        if np.fmax.reduce(column) > np.fmin.reduce(column):
            edges = quantile_edges(column, _BINS)
            ratios[feature] = _ratios(bin_codes(column, edges), len(edges) + 1, data, ordered=True)
            curves[feature] = _standardiser(column, data.weights, edges)
    for feature, codes in enumerate(features.categorical):
        if len(np.unique(codes[codes != MISSING])) > 1:
            levels = features.levels[feature]
            ratios[n_numeric + feature] = _ratios(codes, levels, data, ordered=False)

    left_out = np.array([by_row for _, by_row in ratios.values()])
    values = np.array([curve.standardise(features.numeric[f]) for f, curve in curves.items()])
    fitted, slopes, intercepts = _minimise(
        left_out.reshape(len(ratios), data.n_classes, features.n_rows),
        values.reshape(len(curves), features.n_rows),
        data,
    )
    weights = np.zeros(features.n_features)
    weights[list(ratios)] = fitted
    tables = {position: weights[position] * table for position, (table, _) in ratios.items()}
    model = NaiveBayes(
        priors=softmax((intercepts + log_of(priors))[:, None])[:, 0],
        gaussians=Gaussians.none(data.n_classes),
        tables={p - n_numeric: t for p, t in tables.items() if p >= n_numeric and weights[p] > 0},
        curves={
            feature: replace(curve, steps=tables[feature], slopes=slope)
            for (feature, curve), slope in zip(curves.items(), slopes.T, strict=True)
        },
    )
    return model, weights
