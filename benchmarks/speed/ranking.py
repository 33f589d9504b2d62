"""ROC AUC and the bootstrap, beside rapidstats and scikit-learn.

Each side starts from columns in its own form: encoded numpy arrays for us and scikit-learn, and
polars series for rapidstats, which may use every core.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import rapidstats
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

from benchmarks.speed.race import Load, Race, best_seconds
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import BOOTSTRAP, Intervals, find_intervals
from scorefold.compute.metrics.confusion import count_matrix
from scorefold.compute.metrics.evidence import Evidence, gather
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, applicable, score
from scorefold.compute.metrics.thresholds import Cuts

_POSITIVE_SHARE = 0.05
_CONFIDENCE = Confidence(resamples=1000)
# As a share of the interval's width. Two bootstraps' bounds differ by about 0.03 of it.
_MONTE_CARLO_ERROR = 0.12
# The label scores that both sides have: our names, and rapidstats'.
_SHARED_SCORES = {
    "accuracy": "acc",
    "balanced_accuracy": "balanced_accuracy",
    "matthews_corrcoef": "mcc",
    "precision": "precision",
    "recall": "tpr",
    "specificity": "tnr",
    "npv": "npv",
    "f1": "fbeta",
    "jaccard": "threat_score",
}
# rapidstats 0.4.2 crashes on 1,000 Poisson resamples of ROC AUC, unless they come in chunks.
_SAMPLINGS: tuple[dict[str, Any], ...] = (
    {"sampling_method": "multinomial"},
    {"sampling_method": "poisson", "chunksize": 100},
)


def races() -> Iterator[Race]:
    yield from _roc_auc_races()
    yield _label_resampling_race()
    yield _roc_auc_resampling_race()


def loads() -> Iterator[Load]:
    def load(
        work: str, size: int, make: Callable[[int], Predictions], run: Callable[[Predictions], Any]
    ) -> Load:
        return Load(f"compute: {work}", size, lambda n: partial(run, make(n)))

    yield load("ROC AUC", 1_000_000, _ranked, _roc_auc)
    yield load("all scores of y_score", 1_000_000, scored, all_scores)
    yield load("all scores of y_proba, 5 classes", 100_000, _five_classes, all_scores)
    yield load("every cut of y_score", 100_000, _ranked, _cuts)
    yield load("1,000 resamples of label scores", 100_000, _labelled, _all_intervals)
    yield load("1,000 resamples of ROC AUC", 100_000, _weighted, _roc_auc_interval)
    yield load("all intervals of y_score", 100_000, scored, _all_intervals)


def scored(n: int) -> Predictions:
    """As a request with `y_score` gives them. No two scores tie, which is our slowest case."""
    random = np.random.default_rng(0)
    true = (random.random(n) < _POSITIVE_SHARE).astype(np.intp)
    scores = expit(random.normal(size=n) + 1.5 * true - 1.5)
    return Predictions(
        n_classes=2,
        true=true,
        predicted=(scores >= 0.5).astype(np.intp),
        ranking=scores,
        probabilities=np.column_stack([1 - scores, scores]),
        positive=1,
    )


def _ranked(n: int) -> Predictions:
    return replace(scored(n), predicted=None, probabilities=None)


def _labelled(n: int) -> Predictions:
    return replace(scored(n), ranking=None, probabilities=None)


def _weighted(n: int) -> Predictions:
    return replace(_ranked(n), weights=np.random.default_rng(1).uniform(0.5, 1.5, n))


def _five_classes(n: int) -> Predictions:
    random = np.random.default_rng(0)
    true = random.integers(5, size=n)
    shares = softmax(random.normal(size=(n, 5)) + np.eye(5)[true], axis=1)
    return Predictions(
        n_classes=5, true=true, predicted=shares.argmax(1), ranking=shares, probabilities=shares
    )


def _evidence(rows: Predictions) -> Evidence:
    """As `/metrics` gathers it."""
    if rows.predicted is None:
        return gather(rows)
    return gather(rows, count_matrix(rows.true, rows.predicted, rows.amounts, rows.n_classes))


def _roc_auc(rows: Predictions) -> float:
    return float(METRICS["roc_auc"].compute(_evidence(rows)))


def all_scores(rows: Predictions) -> dict[str, float]:
    return score(_evidence(rows))


def _cuts(rows: Predictions) -> Cuts:
    assert rows.ranking is not None
    return Cuts.of_scores(rows.true == 1, rows.ranking, rows.weights)


def _all_intervals(rows: Predictions) -> Intervals:
    evidence = _evidence(rows)
    return find_intervals(rows, evidence, applicable(evidence), _CONFIDENCE, per_class=True)


def _roc_auc_interval(rows: Predictions) -> Intervals:
    return find_intervals(rows, _evidence(rows), [METRICS["roc_auc"]], _CONFIDENCE, per_class=False)


def _roc_auc_races() -> Iterator[Race]:
    rows = _ranked(1_000_000)
    is_positive = rows.true == 1
    peers: list[tuple[str, int, Callable[..., Any], Callable[[Any], Any]]] = [
        ("rapidstats", 3, rapidstats.metrics.roc_auc, pl.Series),
        ("scikit-learn", 12, roc_auc_score, np.asarray),
    ]
    for peer, target, roc_auc, column in peers:
        yield Race(
            "compute: ROC AUC, 1M rows, 5% positive",
            peer,
            target,
            partial(_roc_auc, rows),
            partial(roc_auc, column(is_positive), column(rows.ranking)),
            partial(np.testing.assert_allclose, rtol=1e-10),
        )


def _label_resampling_race() -> Race:
    """Every label score's interval, from the rows.

    The work differs. We count the rows once and resample the four counts, and give Wilson's
    interval to the scores that are proportions. rapidstats resamples all of its 27 statistics.
    """
    rows = _labelled(100_000)
    columns = pl.Series(rows.true == 1), pl.Series(np.asarray(rows.predicted) == 1)

    def agree(ours: Intervals, theirs: Any) -> None:
        for name, their_name in _SHARED_SCORES.items():
            _check_bounds(ours, name, getattr(theirs, their_name))

    return Race(
        "compute: 1,000 resamples of label scores, 100k rows",
        "rapidstats",
        200,
        partial(_all_intervals, rows),
        _fastest_bootstrap(lambda bootstrap: bootstrap.confusion_matrix(*columns)),
        agree,
    )


def _roc_auc_resampling_race() -> Race:
    """Both sides get weights, since without them the service takes DeLong's interval instead.

    The work differs. We deal the rows into MOST_UNITS bundles and resample those, while rapidstats
    resamples single rows. Both then score every resample on all of its rows.
    """
    rows = _weighted(100_000)
    columns = pl.Series(rows.true == 1), pl.Series(rows.ranking), pl.Series(rows.weights)

    def agree(ours: Intervals, theirs: tuple[float, float, float]) -> None:
        np.testing.assert_equal(ours.scores["roc_auc"].method, BOOTSTRAP)
        _check_bounds(ours, "roc_auc", theirs)

    return Race(
        "compute: 1,000 resamples of ROC AUC, 100k rows, 5% positive",
        "rapidstats",
        10,
        partial(_roc_auc_interval, rows),
        _fastest_bootstrap(lambda bootstrap: bootstrap.roc_auc(*columns)),
        agree,
    )


def _fastest_bootstrap(run: Callable[[Any], Any]) -> Callable[[], Any]:
    """With the sampling method that wins a short trial, as that depends on the score."""

    def bound(resamples: int, sampling: dict[str, Any]) -> Callable[[], Any]:
        bootstrap = rapidstats.Bootstrap(resamples, seed=0, **sampling)  # type: ignore[attr-defined]
        return partial(run, bootstrap)

    seconds = best_seconds(*(bound(50, sampling) for sampling in _SAMPLINGS))
    return bound(_CONFIDENCE.resamples, _SAMPLINGS[int(np.argmin(seconds))])


def _check_bounds(ours: Intervals, name: str, theirs: tuple[float, float, float]) -> None:
    bounds, (low, _, high) = ours.scores[name], theirs
    np.testing.assert_allclose(
        [bounds.low, bounds.high],
        [low, high],
        rtol=0,
        atol=_MONTE_CARLO_ERROR * (high - low),
        err_msg=name,
    )
