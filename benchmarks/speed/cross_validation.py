"""Cross-validation as a caller meets it: over HTTP, and of a slow classifier of their own."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import orjson
from numpy.testing import assert_allclose, assert_equal
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import scorefold
from benchmarks.speed import servers
from benchmarks.speed.race import Race
from scorefold.compute.arrays import Floats, Ints

_ROWS, _WIDTH = 2_000, 20


def _table() -> tuple[Floats, Ints]:
    random = np.random.default_rng(0)
    y = (random.random(_ROWS) < 0.3).astype(np.intp)
    return random.normal(size=(_ROWS, _WIDTH)) + 0.3 * y[:, None], y


def _boosting(X: Floats, y: Ints, n_jobs: int) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
        model = GradientBoostingClassifier(n_estimators=50, random_state=0)
        return scorefold.cv(model, X, y, cv=10, n_jobs=n_jobs).mean


def _same_probabilities(ours: Any, theirs: Floats) -> None:
    # The two smooth variances differently, in the ninth digit.
    assert_allclose([each["probabilities"] for each in ours["predictions"]], theirs, atol=1e-6)


def leave_one_out(server: Any) -> Race:
    X, y = _table()
    body = {"X": X.tolist(), "y": y.tolist(), "estimator": {"algorithm": "nb"}}
    options = {"cv": {"strategy": "leave_one_out"}, "return_predictions": True}
    return Race(
        "`/cv`, leave-one-out `nb`, 2,000 x 20",
        "`cross_val_predict(GaussianNB())`",
        60,
        partial(server.send, servers.request("/cv", orjson.dumps(body | options))),
        partial(cross_val_predict, GaussianNB(), X, y, cv=LeaveOneOut(), method="predict_proba"),
        _same_probabilities,
    )


def two_jobs() -> Race:
    work = "`scorefold.cv`, 10 folds of gradient boosting, `n_jobs=2`"
    ours, theirs = (partial(_boosting, *_table(), n_jobs) for n_jobs in (2, 1))
    return Race(work, "`n_jobs=1`", 1.6, ours, theirs, assert_equal)


def races() -> Iterator[Race]:
    with servers.scorefold() as server:
        yield leave_one_out(server)
    yield two_jobs()
