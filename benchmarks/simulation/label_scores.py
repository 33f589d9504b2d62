"""Coverage of the intervals of scored label sets, and of cross-fitted recalibration."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.special import expit, softmax

import scorefold
from benchmarks.simulation.pages import Table

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "text.md"
RUNS = 1000
_RANKED = ("roc_auc", "average_precision")
# Each interval's name, whether it held the truth.
Trial = Iterator[tuple[str, bool]]


def _sets(seed: int, n: int, *, dependent: bool, **options: Any) -> Any:
    """If `dependent`, rows have weights, and groups of four share half of their noise."""
    random = np.random.default_rng([seed, n])
    true, noise = random.random((n, 3)) < [0.6, 0.3, 0.1], random.normal(size=(n, 3))
    if dependent:
        groups = np.arange(n) // 4
        noise = (noise + random.normal(size=(n, 3))[groups]) / np.sqrt(2)
        options |= {
            "sample_weight": random.uniform(0.2, 2, n),
            "groups": groups if options else None,
        }
    return scorefold.multilabel(true, y_score=expit(noise + 1.5 * true - 1), **options)


@cache
def _population() -> Any:
    return _sets(0, 400_000, dependent=False)


def _label_trial(n: int, dependent: bool, run: int) -> Trial:
    truth, found = _population(), _sets(run, n, dependent=dependent, confidence={"seed": run})
    for name, each in found.intervals.items():
        if name.startswith(_RANKED):
            yield name, each.low <= truth.scores[name] <= each.high
    for own, true in zip(found.per_class, truth.per_class, strict=True):
        for name in _RANKED:
            each = own.intervals[name]
            yield f"{name} of label {own.label}", each.low <= getattr(true, name) <= each.high


def _outputs(seed: int, n: int, shares: tuple[float, ...]) -> tuple[Any, Any]:
    """The truth, and probabilities that are too extreme."""
    random = np.random.default_rng([seed, n])
    true = random.choice(len(shares), n, p=shares)
    logits = random.normal(size=(n, len(shares))) + np.eye(len(shares))[true] + np.log(shares)
    return true, softmax(2 * logits, axis=1)


@cache
def _new_rows(shares: tuple[float, ...]) -> tuple[Any, Any]:
    return _outputs(0, 100_000, shares)


def _scores_of(true: Any, chances: Any, names: list[str]) -> dict[str, float]:
    return scorefold.compute_metrics(names)((np.log(chances.clip(1e-300)), true))


@cache
def _as_sent(shares: tuple[float, ...]) -> Any:
    true, chances = _outputs(0, 1_000_000, shares)
    return scorefold.metrics(true, y_proba=chances).scores


def _calibration_trial(n: int, shares: tuple[float, ...], method: Any, run: int) -> Trial:
    true, chances = _outputs(run, n, shares)
    found = scorefold.calibration(true, y_proba=chances, method=method, confidence={"seed": run})
    true, chances = _new_rows(shares)
    mapped = _scores_of(true, found.apply(chances), list(found.after.scores))
    for side, truth in (("before", _as_sent(shares)), ("after", mapped)):
        for name, each in getattr(found, side).intervals.items():
            yield f"{side}.{name}", each.low <= truth[name] <= each.high


_COMMON, _RARE, _THREE = (0.7, 0.3), (0.98, 0.02), (0.5, 0.3, 0.2)
TRIALS: dict[str, Callable[[int], Trial]] = {
    "sets, 200 rows": partial(_label_trial, 200, False),
    "sets, 2,000 rows": partial(_label_trial, 2000, False),
    "sets, 1,000 rows with weights and groups": partial(_label_trial, 1000, True),
    "sigmoid, 1,000 rows, 30%": partial(_calibration_trial, 1000, _COMMON, "sigmoid"),
    "sigmoid, 2,000 rows, 2%": partial(_calibration_trial, 2000, _RARE, "sigmoid"),
    "isotonic, 1,000 rows, 30%": partial(_calibration_trial, 1000, _COMMON, "isotonic"),
    "temperature, 500 rows, 3 classes": partial(_calibration_trial, 500, _THREE, "temperature"),
}


def _row(name: str) -> Iterator[str]:
    hits = defaultdict(list)
    with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
        for run in range(RUNS):
            for score, held in TRIALS[name](run):
                hits[score].append(held)
    rates = {score: float(np.mean(held)) for score, held in hits.items()}
    worst = min(rates, key=rates.__getitem__)
    short = ", ".join(f"`{score}` {rate:.1%}" for score, rate in rates.items() if rate < 0.93)
    yield f"| {name} | {rates[worst]:.1%} (`{worst}`) | {median(rates.values()):.1%} | {short} |"


_HEADER = "| rows | lowest | median | under 93% |\n|---|---|---|---|"
TABLE = Table(PAGE, "text_table", _HEADER, TRIALS, _row)
