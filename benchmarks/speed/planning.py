"""What a plan of labels costs through the Python API, beside scoring the same rows."""

import warnings
from collections.abc import Iterator
from functools import partial
from time import process_time
from typing import Any

import numpy as np
from scipy.special import expit

import scorefold
from benchmarks.speed.race import Race

_ROWS, _LABELS = 1_000_000, 1000


def _agree(plan: Any, scored: Any) -> None:
    assert round(sum(each.sample_weight for each in plan.items)) == scored.n


def _plan(**given: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
        return scorefold.plan_labels(n=_LABELS, **given)


def races() -> Iterator[Race]:
    """4% of the rows are positive, and the judge is right for 95%."""
    random = np.random.default_rng(0)
    truth = (random.random(_ROWS) < 0.04).astype(int)
    scores = expit(3 * truth - 3 + 1.3 * random.normal(size=_ROWS))
    scoring = partial(scorefold.metrics, truth, y_score=scores)
    for what, more in {
        "1M scores": {},
        "1M scores with a judge": {"judge": truth ^ (random.random(_ROWS) < 0.05)},
        "1M scores with ids": {"ids": random.permutation(_ROWS)},
    }.items():
        work, ours = f"plan {_LABELS:,} labels of {what}", partial(_plan, y_score=scores, **more)
        yield Race(work, "scoring them", 1 / 3, ours, scoring, _agree, process_time)
