"""Each task through the Python API, beside scikit-learn: CPU time on one thread, 30% positives."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from time import process_time
from typing import Any

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit, logit, softmax
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_predict
from threadpoolctl import threadpool_limits

import scorefold
from benchmarks.speed.race import Race
from scorefold.compute.arrays import Floats, Ints

_ROWS, _SLICES = 1_000_000, 20

_race = partial(Race, clock=process_time)


def _quietly(score: Callable[..., Any], *rows: Any, **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
        return score(*rows, **options)


def _same_scores(ours: Any, theirs: dict[str, float]) -> None:
    for name, value in theirs.items():
        assert_allclose(ours.scores[name], value, rtol=1e-9, err_msg=name)


def _scored() -> tuple[Ints, Floats]:
    random = np.random.default_rng(0)
    true = (random.random(_ROWS) < 0.3).astype(int)
    return true, expit(random.normal(size=_ROWS) + 1.5 * true - 1)


def multilabel(form: str, share: float) -> Race:
    """That `share` of the cells is true. A tenth of the predicted cells are drawn afresh."""
    random, shape = np.random.default_rng(0), (100_000, 100)
    true = random.random(shape) < share
    predicted = np.where(random.random(shape) < 0.1, random.random(shape) < share, true)
    convert = sparse.csr_array if form == "sparse" else np.asarray
    pair = [convert(marks.astype(int)) for marks in (true, predicted)]

    def theirs() -> dict[str, float]:
        report = metrics.classification_report(*pair, output_dict=True, zero_division=0)
        averages = ("micro", "macro", "weighted", "samples")
        return {f"f1_{each}": report[f"{each} avg"]["f1-score"] for each in averages}

    work = f"multilabel, 100,000 x 100, {form}, {share:.0%} true"
    ours = partial(_quietly, scorefold.multilabel, *pair)
    return _race(work, "`classification_report`", 3, ours, theirs, _same_scores)


def multilabel_scores() -> Race:
    random, shape = np.random.default_rng(0), (100_000, 30)
    true = (random.random(shape) < 0.1).astype(int)
    scores = expit(random.normal(size=shape) + 1.5 * true - 1)
    peers = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}

    def theirs() -> dict[str, float]:
        return {
            f"{name}_{average}": peer(true, scores, average=average)
            for name, peer in peers.items()
            for average in ("macro", "micro")
        }

    ours = partial(_quietly, scorefold.multilabel, true, y_score=scores)
    peer = "macro and micro ROC AUC and average precision"
    return _race("multilabel scores, 100,000 x 30", peer, 2, ours, theirs, _same_scores)


class _AsGiven(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted model whose one feature is its score."""

    def fit(self, _scores: Floats, true: Ints) -> "_AsGiven":
        self.classes_ = np.unique(true)
        return self

    def decision_function(self, scores: Floats) -> Floats:
        return scores[:, 0]

    def predict(self, scores: Floats) -> Ints:
        return (scores[:, 0] > 0).astype(int)


def recalibration(method: str) -> Race:
    """Both fit a map on all rows and one without each of five folds, and score the folds."""
    true, chances = _scored()
    true, chances = true[:300_000], chances[:300_000]
    scores = 3 * logit(chances)[:, None]
    model = CalibratedClassifierCV(FrozenEstimator(_AsGiven().fit(scores, true)), method=method)

    def theirs() -> float:
        mapped = cross_val_predict(model, scores, true, cv=5, method="predict_proba")[:, 1]
        model.fit(scores, true)
        metrics.roc_auc_score(true, mapped), metrics.log_loss(true, mapped)
        return float(metrics.brier_score_loss(true, mapped))

    def agree(ours: Any, theirs: float) -> None:
        # Each draws its own folds.
        assert_allclose(ours.after.scores["brier_score"], theirs, rtol=1e-3)

    ours = partial(_quietly, scorefold.calibration, true, scores[:, 0], method=method)
    work = f"`calibration`, {method}, 300,000 rows, cross-fitted"
    return _race(work, "`CalibratedClassifierCV`, and three scores", 2, ours, theirs, agree)


def regression() -> Race:
    random = np.random.default_rng(0)
    true = random.normal(10, 2, _ROWS)
    pair = true, true + random.normal(size=_ROWS)

    def theirs() -> dict[str, float]:
        return {
            "r2": metrics.r2_score(*pair),
            "mae": metrics.mean_absolute_error(*pair),
            "median_absolute_error": metrics.median_absolute_error(*pair),
        }

    ours = partial(_quietly, scorefold.regression, *pair)
    peer = "`r2_score`, and the mean and median absolute errors"
    return _race("regression, 1M rows", peer, 1, ours, theirs, _same_scores)


def thresholds() -> Race:
    true, scores = _scored()

    def agree(ours: Any, theirs: tuple[Floats, Floats, Floats]) -> None:
        precision, recall, cuts = theirs
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-300)
        assert_allclose([ours.threshold, ours.scores["f1"]], [cuts[f1.argmax()], f1.max()])

    ours = partial(_quietly, scorefold.thresholds, true, y_score=scores)
    theirs = partial(metrics.precision_recall_curve, true, scores)
    work = "`thresholds`, 1M rows, with its cross-fitting"
    return _race(work, "`precision_recall_curve`", 1, ours, theirs, agree)


def slices() -> Race:
    true, scores = _scored()
    shops = np.random.default_rng(1).integers(_SLICES, size=_ROWS)

    def of_shop(shop: int) -> dict[str, float]:
        y, p = true[own := shops == shop], scores[own]
        return {
            "f1": metrics.f1_score(y, p >= 0.5),
            "roc_auc": metrics.roc_auc_score(y, p),
            "average_precision": metrics.average_precision_score(y, p),
        }

    def theirs() -> list[dict[str, float]]:
        return list(map(of_shop, range(_SLICES)))

    def agree(ours: Any, theirs: list[dict[str, float]]) -> None:
        for own, expected in zip(ours.slices, theirs, strict=True):
            _same_scores(own, expected)

    ours = partial(_quietly, scorefold.metrics, true, y_score=scores, slices={"shop": shops})
    peer = "a loop over F1, ROC AUC and average precision"
    return _race(f"1M scores in {_SLICES} slices", peer, 5, ours, theirs, agree)


def probabilities() -> Race:
    random, rows, classes = np.random.default_rng(0), 50_000, 1_000
    true, logits = random.integers(classes, size=rows), random.normal(size=(rows, classes))
    logits[np.arange(rows), true] += 4
    chances = softmax(logits, axis=1)

    def theirs() -> dict[str, float]:
        predicted = chances.argmax(1)
        return {
            "accuracy": metrics.accuracy_score(true, predicted),
            "top_k_accuracy": metrics.top_k_accuracy_score(true, chances, k=5),
            "log_loss": metrics.log_loss(true, chances),
            "f1_macro": metrics.f1_score(true, predicted, average="macro"),
        }

    ours = partial(_quietly, scorefold.metrics, true, y_proba=chances, top_k=5)
    peer = "accuracy, top 5, log loss and macro F1"
    return _race("probabilities, 50,000 x 1,000", peer, 4, ours, theirs, _same_scores)


def races() -> Iterator[Race]:
    with threadpool_limits(1):
        for share in (0.03, 0.3):
            yield multilabel("sparse", share)
            yield multilabel("dense", share)
        yield multilabel_scores()
        yield from map(recalibration, ("sigmoid", "isotonic", "temperature"))
        yield regression()
        yield thresholds()
        yield slices()
        yield probabilities()
