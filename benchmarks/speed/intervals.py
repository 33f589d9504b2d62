"""What intervals cost through the Python API, beside the same call without them."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from scipy.special import expit

import scorefold
from benchmarks.speed.race import Race

_MANY, _FEW, _SLICES = 1_000_000, 20_000, 20
_POINTS = ["recall@fpr=0.01", "recall@precision=0.9", "precision@recall=0.8"]
_POINTS += ["recall@top=5%", "roc_auc@fpr=0.1"]


def _quietly(score: Callable[..., Any], **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
        return score(**options)


def _agree(ours: Any, plain: Any) -> None:
    assert ours.scores == plain.scores
    for name in ours.scores.keys() - {"max_error"}:
        assert ours.intervals[name].low <= ours.scores[name] <= ours.intervals[name].high, name


def _race(work: str, most: float, score: Callable[..., Any]) -> Race:
    seeds = count()

    def ours() -> Any:
        # With a new seed each time, so that no call finds the draws of the one before.
        return _quietly(score, confidence={"seed": next(seeds)})

    plain = partial(_quietly, score)
    return Race(f"intervals {work}", "the same call without them", 1 / most, ours, plain, _agree)


def _scored(n: int, **options: Any) -> Callable[..., Any]:
    """30% of the rows are positive, and the scores are probabilities."""
    random = np.random.default_rng(0)
    truth = (random.random(n) < 0.3).astype(int)
    scores = expit(random.normal(size=n) + 1.5 * truth - 1)
    return partial(scorefold.metrics, truth, y_score=scores, **options)


def _with_points(how: str, score: Callable[..., Any]) -> Race:
    def agree(ours: Any, plain: Any) -> None:
        assert ours.scores.keys() - plain.scores.keys() == set(_POINTS)

    ours, plain = partial(_quietly, score, extra_scores=_POINTS), partial(_quietly, score)
    work = f"five operating points on 1M scores{how}"
    return Race(work, "the same call without them", 1 / 1.5, ours, plain, agree)


def races() -> Iterator[Race]:
    random = np.random.default_rng(1)
    weights, slices = (
        random.lognormal(0, 0.5, _MANY),
        {"shop": random.integers(_SLICES, size=_MANY)},
    )
    true = random.normal(10, 2, _MANY)
    yield _race("on 1M scores", 3, _scored(_MANY))
    yield _race("on 1M scores with weights", 3, _scored(_MANY, sample_weight=weights))
    yield _race(f"on 1M scores in {_SLICES} slices", 3, _scored(_MANY, slices=slices))
    estimates = partial(scorefold.regression, true, true + random.normal(size=_MANY))
    yield _race("of regression, 1M rows", 3, estimates)
    yield _race("on 20,000 scores", 5, _scored(_FEW))
    yield _with_points("", _scored(_MANY))
    yield _with_points(", with intervals", _scored(_MANY, confidence=0.95))
