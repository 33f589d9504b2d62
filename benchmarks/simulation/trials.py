"""Seeded trials of the service's own code."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtr

from benchmarks.simulation.crowds import Crowd, evidence_of
from benchmarks.simulation.worlds import BINARY, WORLDS
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.paired import compare
from scorefold.compute.metrics.table import METRICS
from scorefold.context import Context
from scorefold.operations import COMPARE, FIND_THRESHOLD
from scorefold.settings import Settings
from scorefold.workflows.scoring.confidence import class_caveats
from scorefold_schemas.compare import CompareRequest
from scorefold_schemas.thresholds import ThresholdRequest

_CONTEXT = Context(Settings())
# Fewer than the default, since a resample costs more with every class.
_CROWD_RESAMPLES = 200
COMPARED = (
    "accuracy",
    "roc_auc",
    "balanced_accuracy",
    "matthews_corrcoef",
    "precision",
    "recall",
    "f1",
    "average_precision",
    "ks",
    "log_loss",
    "brier_score",
    "ece",
)


def _ask(world: str, body: dict[str, Any]) -> Any:
    return WORLDS[world].workflow(WORLDS[world].schema(**body), _CONTEXT)


@cache
def _population(world: str) -> Any:
    """The true scores are those of a million rows or more."""
    draw = WORLDS[world].population or WORLDS[world].draw
    body = draw(np.random.default_rng(0), WORLDS[world].population_size)
    return _ask(world, body | {"groups": None})


def coverage(world: str, size: int, runs: int) -> tuple[dict[str, float], float]:
    """How often each 95% interval holds the truth, and how often the answer called them rough."""
    truth, random = _population(world), np.random.default_rng([1, size])
    hits: dict[str, list[bool]] = defaultdict(list)
    rough = 0
    for run in range(runs):
        answer = _ask(world, WORLDS[world].draw(random, size) | {"confidence": {"seed": run}})
        rough += any(warning.code == "rough_interval" for warning in answer.warnings)
        found = [(name, truth.scores[name], bounds) for name, bounds in answer.intervals.items()]
        for place, scores in enumerate(getattr(answer, "per_class", ())):
            for rate, bounds in scores.intervals.items():
                found.append(
                    (f"{rate} of class {place}", getattr(truth.per_class[place], rate), bounds)
                )
        for name, true, bounds in found:
            if bounds.low is not None:
                hits[name].append(bounds.low <= true <= bounds.high)
    return {name: float(np.mean(held)) for name, held in hits.items()}, rough / runs


def crowd_coverage(crowd: Crowd) -> dict[str, tuple[float, float, float]]:
    """For each average: how often its interval held the truth, was called rough, and either.

    These skip the workflows, whose answers hold a matrix of classes x classes.
    """
    truth, random = crowd.truth(), np.random.default_rng([4, crowd.classes, crowd.rows])
    metrics = [METRICS[name] for name in truth if METRICS[name].over_classes]
    outcomes = defaultdict(list)
    for run in range(crowd.runs):
        sides: list[Any] = crowd.draw(random)
        confidence = Confidence(resamples=_CROWD_RESAMPLES, seed=run)
        evidence = [evidence_of(rows) for rows in sides]
        found: dict[str, Any] = (
            compare(sides[0], sides[1], metrics, confidence)
            if crowd.paired
            else find_intervals(sides[0], evidence[0], metrics, confidence, per_class=False).scores
        )
        pairs = zip(sides, evidence, strict=True)
        rough = {notice.metric for pair in pairs for notice in class_caveats(*pair, metrics)}
        for name, bounds in found.items():
            held = bounds.low <= truth[name] <= bounds.high
            outcomes[name].append((held, name in rough, held or name in rough))
    return {name: tuple(np.mean(each, axis=0)) for name, each in outcomes.items()}


def false_alarms(world: str, size: int, runs: int) -> dict[str, float]:
    """How often each test gives p < 0.05 for two equally good candidates."""
    random = np.random.default_rng([2, size])
    alarms = dict.fromkeys(COMPARED, 0)
    for _ in range(runs):
        request = CompareRequest(**BINARY[world].equal_rivals(random, size), metrics=list(COMPARED))
        for pair in COMPARE(request, _CONTEXT).comparisons:
            alarms[pair.metric] += pair.p_value is not None and pair.p_value < 0.05
    return {name: count / runs for name, count in alarms.items()}


def kept_promises(separation: float, runs: int, *, on_interval: bool) -> tuple[float, float]:
    """The most recall with precision >= 0.6, chosen on 50,000 rows with 0.3% positives.

    Returns how often a threshold was found, and how often its true precision then was 0.6.
    """
    random, share = np.random.default_rng(3), 0.003
    constraint = {"metric": "precision", "min": 0.6, "on_interval": on_interval}
    kept = []
    for _ in range(runs):
        y = random.random(50_000) < share
        scores = random.normal(size=len(y)) + separation * y
        body = {"y_true": y.tolist(), "y_score": scores.tolist(), "constraints": [constraint]}
        threshold = FIND_THRESHOLD(ThresholdRequest(**body, objective="recall"), _CONTEXT).threshold
        if threshold is not None:
            right, wrong = share * ndtr(separation - threshold), (1 - share) * ndtr(-threshold)
            kept.append(right / (right + wrong) >= 0.6)
    return len(kept) / runs, float(np.mean(kept))
