"""As `oracles`, for multilabel and regression scores."""

import math
from functools import partial

import numpy as np
from sklearn import metrics

from tests.compute.metrics.bodies import FILL

FOUND_TOGETHER = [metrics.precision_score, metrics.recall_score, metrics.f1_score]


def ask(function, rows, average, **options):
    """Three of scikit-learn's scores are parts of one slow call, so `rows.found` keeps that."""
    if function not in FOUND_TOGETHER:
        return function(rows.true, rows.pred, average=average, **options)
    if average not in rows.found:
        rows.found[average] = metrics.precision_recall_fscore_support(
            rows.true, rows.pred, average=average, **options
        )
    return rows.found[average][FOUND_TOGETHER.index(function)]


def counted(body, true, pred):
    weight = np.array(body.get("sample_weight", [1] * len(true)), dtype=float)
    return np.array(true)[weight > 0], np.array(pred)[weight > 0], weight[weight > 0]


class Sets:
    """Rows of non-zero weight, as indicator matrices."""

    def __init__(self, body):
        true, pred = (
            [[int(label in row) for label in body["labels"]] for row in body[field]]
            for field in ("y_true", "y_pred")
        )
        self.true, self.pred, self.weight = counted(body, true, pred)
        self.present = np.flatnonzero((self.true | self.pred).any(axis=0))
        self.fill, self.beta = FILL[body.get("zero_division", "zero")], body.get("beta")
        self.found = {}
        self.score = counted(body, true, body["y_score"])[1] if "y_score" in body else None


class Numbers:
    def __init__(self, body):
        self.true, self.pred, self.weight = counted(body, body["y_true"], body["y_pred"])


def plain(function):
    return lambda rows: function(rows.true, rows.pred, sample_weight=rows.weight)


def averaged(function, average, sets):
    if average != "samples" and len(sets.present) == 0:
        return sets.fill if average == "micro" else math.nan
    weight, fill = sets.weight, sets.fill
    if function is metrics.jaccard_score and math.isnan(fill):
        # It takes no NaN, and only a row with no label on either side divides by zero.
        weight, fill = weight * (sets.true | sets.pred).any(axis=1), 0
        if not weight.any():
            return math.nan
    labels = None if average == "samples" else sets.present
    return ask(function, sets, average, labels=labels, sample_weight=weight, zero_division=fill)


def fbeta(average, sets):
    return averaged(partial(metrics.fbeta_score, beta=sets.beta), average, sets)


def explained(function, is_perfect, rows):
    # With weights, scikit-learn's variance of a constant can be a rounding error and not 0.
    if np.ptp(rows.true) == 0:
        return float(is_perfect(rows.pred - rows.true))
    return plain(function)(rows)


def median_absolute_error(rows):
    """The middle of the values that make the weighted distance to the errors least."""
    sizes = np.abs(rows.pred - rows.true)
    distances = np.abs(sizes[:, None] - sizes) @ rows.weight
    best = sizes[np.isclose(distances, distances.min(), rtol=1e-13, atol=0)]
    if np.ptp(rows.weight) == 0:
        return metrics.median_absolute_error(rows.true, rows.pred)
    return (best.min() + best.max()) / 2


AVERAGES = ("macro", "micro", "weighted", "samples")
OF_SETS = {
    "accuracy": plain(metrics.accuracy_score),
    "error_rate": plain(metrics.zero_one_loss),
    "hamming_loss": plain(metrics.hamming_loss),
} | {
    f"{name}_{average}": partial(averaged, getattr(metrics, f"{name}_score"), average)
    for name in ("precision", "recall", "f1", "jaccard")
    for average in AVERAGES
}


def mape(rows):
    return plain(metrics.mean_absolute_percentage_error)(rows) if rows.true.all() else np.nan


OF_NUMBERS = {
    "r2": partial(explained, metrics.r2_score, lambda errors: not errors.any()),
    "explained_variance": partial(
        explained, metrics.explained_variance_score, lambda errors: np.ptp(errors) == 0
    ),
    "mae": plain(metrics.mean_absolute_error),
    "mse": plain(metrics.mean_squared_error),
    "rmse": plain(metrics.root_mean_squared_error),
    "mape": mape,
    "mean_error": lambda rows: np.average(rows.pred - rows.true, weights=rows.weight),
    "median_absolute_error": median_absolute_error,
    "max_error": lambda rows: metrics.max_error(rows.true, rows.pred),
}


def ranked(function, average, sets):
    """Labels whose own score is undefined are left out."""
    true, score = sets.true, sets.score
    if average == "micro":
        true, score = true.reshape(-1, 1), score.reshape(-1, 1)
    weight = np.repeat(sets.weight, len(true) // len(sets.true))
    defined = true.any(0) & (~true.all(0) | (function is metrics.average_precision_score))
    each = [function(true[:, c], score[:, c], sample_weight=weight) for c in defined.nonzero()[0]]
    support = weight @ true[:, defined] if average == "weighted" else None
    return np.average(each, weights=support) if each else math.nan


RANKED = {
    f"{name}_{average}": partial(ranked, getattr(metrics, f"{name}_score"), average)
    for name in ("roc_auc", "average_precision")
    for average in ("macro", "micro", "weighted")
}
MULTILABEL = [
    (RANKED, lambda sets: sets.score is not None),
    (OF_SETS, lambda sets: True),
    ({f"fbeta_{each}": partial(fbeta, each) for each in AVERAGES}, lambda sets: sets.beta),
]
REGRESSION = [(OF_NUMBERS, lambda rows: True)]
