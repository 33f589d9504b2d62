"""Coverage of the intervals of scored label sets, and of cross-fitted recalibration."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.special import expit

import scorefold

PAGE = Path(__file__).parents[2] / "docs" / "methods" / "text.md"
RUNS = 400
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


def _margins(seed: int, n: int) -> tuple[Any, Any]:
    random = np.random.default_rng([seed, n])
    true = (random.random(n) < 0.3).astype(int)
    return true, 4 * (random.normal(size=n) + 1.5 * true - 1)


def _calibration_trial(n: int, method: Any, run: int) -> Trial:
    found = scorefold.calibration(*_margins(run, n), method=method, confidence={"seed": run})
    true, margins = _margins(0, 50_000)
    truth = scorefold.metrics(true, y_score=found.apply(margins)).scores
    intervals: dict[str, Any] = found.after.intervals or {}
    for name, each in intervals.items():
        yield name, each.low <= truth[name] <= each.high


TRIALS: dict[str, Callable[[int], Trial]] = {
    "sets, 200 rows": partial(_label_trial, 200, False),
    "sets, 2,000 rows": partial(_label_trial, 2000, False),
    "sets, 1,000 rows with weights and groups": partial(_label_trial, 1000, True),
    **{
        f"{method}, 1,000 rows": partial(_calibration_trial, 1000, method)
        for method in ("sigmoid", "temperature", "isotonic")
    },
}


def measure(name: str) -> str:
    hits = defaultdict(list)
    with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
        for run in range(RUNS):
            for score, held in TRIALS[name](run):
                hits[score].append(held)
    rates = {score: float(np.mean(held)) for score, held in hits.items()}
    worst = min(rates, key=rates.__getitem__)
    short = ", ".join(f"`{score}`" for score, rate in rates.items() if rate < 0.93)
    return (
        f"| {name} | **{rates[worst]:.1%}** (`{worst}`) | {median(rates.values()):.1%} | {short} |"
    )


def rewrite() -> None:
    start, lines = (
        "<!-- text_table -->\n",
        ["| rows | lowest | median | under 93% |", "|---" * 4 + "|"],
    )
    for name in TRIALS:
        lines.append(measure(name))
        print(lines[-1], flush=True)
    PAGE.write_text(
        PAGE.read_text().split(start)[0] + start + "\n".join([*lines, "<!-- end -->\n"])
    )
