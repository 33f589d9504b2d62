"""Fairness with intervals, beside a short run of Fairlearn's bootstrap."""

from collections.abc import Iterator
from time import process_time
from typing import Any

import numpy as np
from fairlearn import metrics as fair
from sklearn.metrics import precision_score

import scorefold
from benchmarks.speed.race import Race

_ROWS, _GROUPS = 100_000, 4
# Its time grows with its resamples, so a few favour it. Ours has the default 1,000.
_RESAMPLES = 5
_RATES = {
    "selection_rate": fair.selection_rate,
    "true_positive_rate": fair.true_positive_rate,
    "false_positive_rate": fair.false_positive_rate,
    "precision": precision_score,
}


def _agree(ours: Any, theirs: Any) -> None:
    for name in _RATES:
        rates = [getattr(group, name).value for group in ours.fairness.groups]
        np.testing.assert_allclose(rates, theirs[0][name])


def races() -> Iterator[Race]:
    random = np.random.default_rng(0)
    group, truth = random.integers(_GROUPS, size=_ROWS), random.integers(2, size=_ROWS)
    decided = (random.normal(size=_ROWS) + 1.5 * truth + 0.1 * group > 1).astype(int)

    def ours() -> Any:
        asked: Any = {"slices": {"group": group}, "fairness": {"slice": "group"}}
        return scorefold.metrics(truth, decided, confidence=0.95, **asked)

    def theirs() -> Any:
        rows = {"y_true": truth, "y_pred": decided, "sensitive_features": group}
        frame = fair.MetricFrame(
            metrics=_RATES, n_boot=_RESAMPLES, ci_quantiles=[0.025, 0.975], random_state=0, **rows
        )
        return frame.by_group, frame.by_group_ci, frame.ratio_ci(), frame.difference_ci()

    work = f"fairness with intervals, {_ROWS:,} rows in {_GROUPS} groups"
    yield Race(work, f"Fairlearn, {_RESAMPLES} resamples", 20, ours, theirs, _agree, process_time)
