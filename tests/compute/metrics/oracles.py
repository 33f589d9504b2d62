"""What each score must be: scikit-learn's or scipy's value, or a slow plain one where they have
none. NaN stands for a score that does not exist.
"""

import math
import warnings
from functools import partial

import numpy as np
from scipy import stats
from sklearn import metrics

from tests.compute.metrics import other_oracles, point_oracles
from tests.compute.metrics.bodies import FILL, take_rows, task_of

NO_ANSWER = -1


class Rows:
    """A request's rows of non-zero weight, with each class as its position in `labels`."""

    def __init__(self, body):
        weights = body.get("sample_weight", [1] * len(body["y_true"]))
        body = take_rows(body, np.flatnonzero(weights))
        code = body["labels"].index
        self.classes = list(range(len(body["labels"])))
        self.true = np.array([code(label) for label in body["y_true"]])
        self.weight = np.array([weight for weight in weights if weight], dtype=float)
        self.weighted = "sample_weight" in body
        self.positive = code(body["positive_label"]) if "positive_label" in body else None
        self.fill = FILL[body.get("zero_division", "zero")]
        self.beta, self.top_k = body.get("beta"), body.get("top_k")
        self.focus = 1 if self.positive is None else self.positive
        self.score = self.proba = None
        if "y_score" in body:
            self.score = np.array(body["y_score"], dtype=float)
            if all(0 <= value <= 1 for value in self.score):
                self.proba = np.column_stack([1 - self.score] * 2)
                self.proba[:, self.positive] = self.score
        if "y_proba" in body:
            self.proba = np.array(body["y_proba"])
            if len(self.classes) == 2:
                self.score = self.proba[:, self.focus]
        self.ordinal, self.abstain = body.get("ordinal"), "abstain" in body
        if "y_pred" in body:
            self.pred = np.array([NO_ANSWER if y is None else code(y) for y in body["y_pred"]])
        elif len(self.classes) == 2 and self.positive is not None:
            called = self.score >= body.get("threshold", 0.5)
            self.pred = np.where(called, self.positive, 1 - self.positive)
        else:
            self.pred = self.proba.argmax(axis=1)
        self.present = sorted({*self.true, *self.pred} - {NO_ANSWER})
        self.found = {}

    def counts(self, label):
        """tp, fp, fn and tn of one class against the rest."""
        actual, called = self.true == label, self.pred == label
        cells = (actual & called, ~actual & called, actual & ~called, ~actual & ~called)
        return [math.fsum(self.weight[cell]) for cell in cells]

    def ratio(self, part, rest):
        return part / (part + rest) if part + rest else self.fill


def plain(function):
    return lambda rows: function(rows.true, rows.pred, sample_weight=rows.weight)


def averaged(function, average, rows):
    fill = rows.fill
    if function is metrics.jaccard_score:
        # It takes no NaN, and only a class with no row at all divides by zero.
        if average is None and rows.positive not in rows.present:
            return fill
        fill = 0
    value = other_oracles.ask(
        function,
        rows,
        average,
        labels=rows.present if average else [rows.positive],
        sample_weight=rows.weight,
        zero_division=fill,
    )
    return value if average else value[0]


def specificity(rows, label):
    _, fp, _, tn = rows.counts(label)
    return rows.ratio(tn, fp)


def mean_specificity(rows, weighted):
    values = {label: specificity(rows, label) for label in rows.present}
    values = {label: value for label, value in values.items() if not math.isnan(value)}
    if not values:
        return math.nan
    support = [rows.weight[rows.true == label].sum() for label in values]
    # scikit-learn's weighted averages fall back to a plain mean when no support is left.
    return np.average([*values.values()], weights=support if weighted and any(support) else None)


def micro_specificity(rows):
    _, fp, _, tn = np.sum([rows.counts(label) for label in rows.present], axis=0)
    return rows.ratio(tn, fp)


def npv(rows):
    _, _, fn, tn = rows.counts(rows.positive)
    return rows.ratio(tn, fn)


def g_mean(rows):
    recalls = metrics.recall_score(
        rows.true, rows.pred, labels=np.unique(rows.true), average=None, sample_weight=rows.weight
    )
    return math.prod(recalls) ** (1 / len(recalls))


def matthews(rows):
    if len(set(rows.true)) == 1:
        return math.nan
    # scikit-learn means 0 here, but with weights it can divide one rounding error by another.
    return 0.0 if len(set(rows.pred)) == 1 else plain(metrics.matthews_corrcoef)(rows)


def roc_auc(rows, label, score):
    actual = rows.true == label
    if actual.all() or not actual.any():
        return math.nan
    return metrics.roc_auc_score(actual, score, sample_weight=rows.weight)


def average_precision(rows, label, score):
    if label is None or label not in rows.true:
        return math.nan
    return metrics.average_precision_score(rows.true == label, score, sample_weight=rows.weight)


def one_against_rest(function, rows, weighted=False):
    labels = np.unique(rows.true)
    values = [function(rows, label, rows.proba[:, label]) for label in labels]
    support = [rows.weight[rows.true == label].sum() for label in labels]
    return np.average(values, weights=support if weighted else None)


def ks(rows):
    actual = rows.true == rows.focus
    if actual.all() or not actual.any():
        return math.nan
    if not rows.weighted:
        return stats.ks_2samp(rows.score[actual], rows.score[~actual]).statistic
    fpr, tpr, _ = metrics.roc_curve(actual, rows.score, sample_weight=rows.weight)
    return np.abs(tpr - fpr).max()


def brier(rows):
    return metrics.brier_score_loss(
        rows.true, rows.proba, labels=rows.classes, sample_weight=rows.weight
    )


def log_loss(rows):
    return metrics.log_loss(rows.true, rows.proba, labels=rows.classes, sample_weight=rows.weight)


def ece(rows):
    if len(rows.classes) == 2:
        stated, happened = rows.proba[:, rows.focus], rows.true == rows.focus
    else:
        stated, happened = rows.proba.max(axis=1), rows.true == rows.proba.argmax(axis=1)
    gaps = [0.0] * 10
    for probability, outcome, weight in zip(stated, happened, rows.weight, strict=True):
        bin_number = sum(probability > edge for edge in np.linspace(0, 1, 11)[1:-1])
        gaps[bin_number] += weight * (probability - outcome)
    return sum(map(abs, gaps)) / rows.weight.sum()


def fbeta(average, rows):
    return averaged(partial(metrics.fbeta_score, beta=rows.beta), average, rows)


def top_k_accuracy(rows):
    """scikit-learn breaks ties by class order; here each place in a tie is equally likely."""
    credits = []
    for label, row in zip(rows.true, rows.proba, strict=True):
        places = np.flatnonzero(np.sort(row)[::-1] == row[label])
        credits.append(np.mean(places < rows.top_k))
    return np.average(credits, weights=rows.weight)


def steps_between(rows, true, pred):
    farthest = max(true, len(rows.classes) - 1 - true)
    return farthest if pred == NO_ANSWER else abs(true - pred)


def mean_step_error(rows):
    steps = [steps_between(rows, *pair) for pair in zip(rows.true, rows.pred, strict=True)]
    return np.average(steps, weights=rows.weight)


def weighted_kappa(kind, rows):
    if NO_ANSWER not in rows.pred:
        options = {"labels": rows.classes, "weights": kind, "sample_weight": rows.weight}
        return metrics.cohen_kappa_score(rows.true, rows.pred, **options)
    # Each row's truth against every row's prediction: chance is the whole table.
    costs = np.array([[steps_between(rows, t, p) for p in rows.pred] for t in rows.true])
    costs, shares = costs ** (1 if kind == "linear" else 2), rows.weight / rows.weight.sum()
    return 1 - (costs.diagonal() @ shares) / (shares @ costs @ shares)


def within_one(rows):
    is_near = (abs(rows.true - rows.pred) <= 1) & (rows.pred != NO_ANSWER)
    return np.average(is_near, weights=rows.weight)


ORDINAL = {
    "cohen_kappa_linear": partial(weighted_kappa, "linear"),
    "cohen_kappa_quadratic": partial(weighted_kappa, "quadratic"),
    "mean_step_error": mean_step_error,
    "within_one_accuracy": within_one,
}
COVERAGE = {"coverage": lambda rows: np.average(rows.pred != NO_ANSWER, weights=rows.weight)}
FAMILIES = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "jaccard": metrics.jaccard_score,
}
AVERAGES = ("macro", "micro", "weighted")

ALWAYS = {
    "accuracy": plain(metrics.accuracy_score),
    "error_rate": plain(metrics.zero_one_loss),
    "balanced_accuracy": plain(metrics.balanced_accuracy_score),
    "matthews_corrcoef": matthews,
    "cohen_kappa": plain(metrics.cohen_kappa_score),
    "g_mean": g_mean,
    "specificity_macro": partial(mean_specificity, weighted=False),
    "specificity_micro": micro_specificity,
    "specificity_weighted": partial(mean_specificity, weighted=True),
} | {
    f"{name}_{average}": partial(averaged, function, average)
    for name, function in FAMILIES.items()
    for average in AVERAGES
}
WITH_POSITIVE = {name: partial(averaged, function, None) for name, function in FAMILIES.items()} | {
    "specificity": lambda rows: specificity(rows, rows.positive),
    "npv": npv,
    "fpr": lambda rows: 1 - specificity(rows, rows.positive),
    "fnr": lambda rows: 1 - averaged(metrics.recall_score, None, rows),
}
WITH_SCORE = {
    "roc_auc": lambda rows: roc_auc(rows, rows.focus, rows.score),
    "average_precision": lambda rows: average_precision(rows, rows.positive, rows.score),
    "ks": ks,
}
WITH_MANY_SCORES = {
    "roc_auc_ovr": partial(one_against_rest, roc_auc),
    "roc_auc_ovr_weighted": partial(one_against_rest, roc_auc, weighted=True),
    "average_precision_macro": partial(one_against_rest, average_precision),
}
WITH_PROBABILITIES = {"log_loss": log_loss, "brier_score": brier, "ece": ece}

GROUPS = [
    (ALWAYS, lambda rows: True),
    (WITH_POSITIVE, lambda rows: rows.positive is not None),
    (WITH_SCORE, lambda rows: rows.score is not None),
    (WITH_MANY_SCORES, lambda rows: rows.proba is not None and len(rows.classes) > 2),
    (WITH_PROBABILITIES, lambda rows: rows.proba is not None),
    ({f"fbeta_{each}": partial(fbeta, each) for each in AVERAGES}, lambda rows: rows.beta),
    ({"fbeta": partial(fbeta, None)}, lambda rows: rows.beta and rows.positive is not None),
    ({"top_k_accuracy": top_k_accuracy}, lambda rows: rows.top_k),
    (
        {"observed_over_expected": point_oracles.observed_over_expected},
        lambda rows: (
            rows.proba is not None and rows.positive is not None and len(rows.classes) == 2
        ),
    ),
    (point_oracles.ON_REQUEST, lambda rows: False),
    (ORDINAL, lambda rows: rows.ordinal),
    (COVERAGE, lambda rows: rows.abstain),
]
TASKS = {
    "classification": (Rows, GROUPS),
    "multilabel": (other_oracles.Sets, other_oracles.MULTILABEL),
    "regression": (other_oracles.Numbers, other_oracles.REGRESSION),
}
ORACLE_NAMES = {
    task: {name for group, _ in groups for name in group} for task, (_, groups) in TASKS.items()
}


def expected_scores(body):
    """Exactly the scores that the request must be answered with, None where undefined."""
    read, groups = TASKS[task_of(body)]
    rows = read(body)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # scikit-learn warns of every undefined case
        values = {
            name: float(oracle(rows))
            for group, applies in groups
            if applies(rows)
            for name, oracle in group.items()
        }
    return {name: None if math.isnan(value) else value for name, value in values.items()}
