"""How often an estimate's interval holds the score that its window ends up with."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import isnan

import numpy as np
from scipy.special import expit, logit, softmax

from benchmarks.simulation.monitors.alerts import PREVALENCES, REFERENCES
from benchmarks.simulation.monitors.days import (
    HEALTHY,
    LARGE_DROP,
    ThreeClasses,
    TwoClasses,
    best_threshold,
)
from benchmarks.simulation.worlds import Random
from service.compute.arrays import Floats
from service.compute.metrics.evidence import gather
from service.compute.metrics.rows import Predictions
from service.compute.metrics.table import METRICS
from service.compute.monitoring.estimate import Calibration, estimate

_ROWS, _MANY = 5000, 40
SAME, INPUTS, WORSE = "nothing", "inputs move", "large drop"
_NO_LABELS, _FLAGGED_FIRST = "none", "90% of flagged, 5% of the rest"


def _two(random: Random, n: int, change: str, prevalence: float) -> Predictions:
    true = random.random(n) < prevalence
    scores = random.normal(size=n) + true * (LARGE_DROP if change == WORSE else HEALTHY)
    if change == INPUTS:
        scores += 0.3
        true = random.random(n) < expit(HEALTHY * (scores - HEALTHY / 2) + logit(prevalence))
    flagged = (scores > best_threshold(prevalence)).astype(np.intp)
    return Predictions(
        n_classes=2, true=true.astype(np.intp), predicted=flagged, ranking=scores, positive=1
    )


def _three(random: Random, n: int, change: str, _prevalence: float) -> Predictions:
    true = random.choice(3, n, p=ThreeClasses.shares)
    raised = np.eye(3)[true] * (LARGE_DROP if change == WORSE else HEALTHY)
    scores = random.normal(size=(n, 3)) + raised + [0, 0, 0.3 * (change == INPUTS)]
    chances = softmax(HEALTHY * scores + np.log(ThreeClasses.shares), axis=1)
    if change == INPUTS:
        true = (random.random((n, 1)) > chances.cumsum(1)[:, :2]).sum(1)
    return Predictions(n_classes=3, true=true, predicted=chances.argmax(1), ranking=chances)


def _many(random: Random, n: int, change: str, _prevalence: float) -> Predictions:
    """Later classes are rarer and more often wrong, and a mistake is a near miss."""
    shares = np.arange(1.0, _MANY + 1) ** (-0.3 if change == INPUTS else -0.5)
    predicted = random.choice(_MANY, n, p=shares / shares.sum())
    wrong = random.random(n) < (0.1 + 0.2 * predicted / _MANY) * (1.75 if change == WORSE else 1)
    true = (predicted + wrong * random.choice([-2, -1, 1, 2], n)) % _MANY
    return Predictions(n_classes=_MANY, true=true, predicted=predicted)


def _flagged(of_flagged: float, of_rest: float) -> Callable[[Predictions], Floats]:
    return lambda rows: np.where(rows.predicted == 0, of_rest, of_flagged)


# Each row's chance to have its truth. Rows predicted as the first class are not flagged.
LABELS: dict[str, Callable[[Predictions], Floats]] = {
    _NO_LABELS: _flagged(0, 0),
    "a random 10%": _flagged(0.1, 0.1),
    _FLAGGED_FIRST: _flagged(0.9, 0.05),
    "90% of flagged, no others": _flagged(0.9, 0),
    "50% of positives, 10% of the rest": lambda rows: np.where(rows.true == 0, 0.1, 0.5),
}
CASES = [
    (SAME, _NO_LABELS),
    (SAME, "a random 10%"),
    (SAME, _FLAGGED_FIRST),
    (WORSE, "a random 10%"),
    (WORSE, _FLAGGED_FIRST),
    (INPUTS, _NO_LABELS),
    (WORSE, _NO_LABELS),
    (WORSE, "90% of flagged, no others"),
    (SAME, "50% of positives, 10% of the rest"),
]
_OF_TWO, _OF_MORE = TwoClasses.names[:-1], ThreeClasses.names
# What draws the rows, whether they keep their scores, and the label scores that are checked.
POPULATIONS = {
    "2 classes": (_two, True, _OF_TWO),
    "2, labels only": (_two, False, _OF_TWO),
    "3 classes": (_three, True, _OF_MORE),
    "3, labels only": (_three, False, _OF_MORE),
    f"{_MANY}, labels only": (_many, False, _OF_MORE),
}


def coverage(population: str, seed: int, runs: int) -> list[dict[str, float]]:
    """For each case, how often each score was held, and under "changed" how often that warned."""
    draw, has_scores, names = POPULATIONS[population]
    random = np.random.default_rng([seed, 2, list(POPULATIONS).index(population)])
    outcomes: list[dict[str, list[bool]]] = [defaultdict(list) for _ in CASES]
    for run in range(runs):
        prevalence, size = PREVALENCES[run % 2], REFERENCES[run // 2 % 2]
        reference = draw(random, size, SAME, prevalence)
        calibration = Calibration.of(reference if has_scores else replace(reference, ranking=None))
        for (change, labels), outcome in zip(CASES, outcomes, strict=True):
            rows = draw(random, _ROWS, change, prevalence)
            known = random.random(_ROWS) < LABELS[labels](rows)
            found = estimate(calibration, replace(rows, true=np.where(known, rows.true, -1)))
            evidence = gather(rows if rows.n_classes == 2 else replace(rows, ranking=None))
            for name in (name for name in (*names, "roc_auc") if name in found.scores):
                _, low, high = found.scores[name]
                if not isnan(final := float(METRICS[name].measure(evidence))):
                    outcome[name].append(low - 1e-12 <= final <= high + 1e-12)
            outcome["changed"].append(bool(found.changed))
    return [{name: float(np.mean(each)) for name, each in case.items()} for case in outcomes]


def coverage_table(seed: int, runs: int = 200) -> Iterator[list[str]]:
    found = [coverage(population, seed, runs) for population in POPULATIONS]
    yield ["change", "labels so far", *POPULATIONS, "`roc_auc`", "`calibration_changed`"]
    for case, of_case in zip(CASES, zip(*found, strict=True), strict=True):
        area, changed = of_case[0].pop("roc_auc"), [each.pop("changed") for each in of_case]
        held = [list(each.values()) for each in of_case]
        cells = [f"{np.mean(each):.0%} ({min(each):.0%})" for each in held]
        yield [*case, *cells, f"{area:.0%}", f"{min(changed):.0%} to {max(changed):.0%}"]
