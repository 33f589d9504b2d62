"""`scorefold.metrics` on a pandas frame, beside scikit-learn and our own compute layer."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from numpy.testing import assert_allclose
from sklearn import metrics

import scorefold
from benchmarks.speed.race import Race
from benchmarks.speed.ranking import all_scores, scored

_WORK = "`scorefold.metrics`, a frame of 1M scores"
_AVERAGES = {"": "binary", "_macro": "macro", "_micro": "micro", "_weighted": "weighted"}


def _ours(frame: Any) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
        return scorefold.metrics(y_true="truth", y_score="p", data=frame).scores


def _scikit_learn(frame: Any) -> dict[str, float]:
    """Each of our scores that it has a function for, in as few calls as give them."""
    true, p = frame["truth"].to_numpy(), frame["p"].to_numpy()
    predicted = (p >= 0.5).astype(int)
    found = {
        "accuracy": metrics.accuracy_score(true, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(true, predicted),
        "matthews_corrcoef": metrics.matthews_corrcoef(true, predicted),
        "cohen_kappa": metrics.cohen_kappa_score(true, predicted),
        "roc_auc": metrics.roc_auc_score(true, p),
        "average_precision": metrics.average_precision_score(true, p),
        "log_loss": metrics.log_loss(true, p),
        "brier_score": metrics.brier_score_loss(true, p),
    }
    for suffix, average in _AVERAGES.items():
        *rates, _ = metrics.precision_recall_fscore_support(true, predicted, average=average)
        names = (name + suffix for name in ("precision", "recall", "f1"))
        found |= dict(zip(names, rates, strict=True))
        found[f"jaccard{suffix}"] = metrics.jaccard_score(true, predicted, average=average)
    return found


def _agree(ours: dict[str, float], theirs: dict[str, float]) -> None:
    for name, value in theirs.items():
        assert_allclose(ours[name], value, rtol=1e-9, err_msg=name)


def races(n: int = 1_000_000) -> Iterator[Race]:
    rows = scored(n)
    ours = partial(_ours, frame := pd.DataFrame({"truth": rows.true, "p": rows.ranking}))
    yield Race(_WORK, "16 scikit-learn calls", 10, ours, partial(_scikit_learn, frame), _agree)
    yield Race(_WORK, "our compute layer", 1 / 1.5, ours, partial(all_scores, rows), _agree)
