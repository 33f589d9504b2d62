"""`rows_needed` from pilots, against the size at which fresh samples do settle the question."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any

import numpy as np

import scorefold
from benchmarks.simulation.labels.populations import population
from benchmarks.simulation.labels.trials import planned
from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.paired import compare
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS

PILOTS, PILOT_ROWS = 40, 1000
_RUNS, _HALVINGS, _CONFIDENCE = 100, 7, Confidence(resamples=200)
Keywords = dict[str, Any]


@dataclass(frozen=True)
class Question:
    """Whether boosting's score, or its lead over `other`, clears a bound that is `gap` below it.

    Or else, as a `width`, when its interval reaches `gap` to either side. `from_plan` asks a
    planned pilot about random labels.
    """

    task: str
    metric: str
    gap: float
    other: str | None = None
    is_planned: bool = False
    width: bool = False
    from_plan: bool = False

    def _samples(self, n: int, runs: int, seed: int) -> list[list[Predictions]]:
        models = [population(self.task, each) for each in ("boosting", self.other) if each]
        if self.is_planned:
            return [s for _, s in planned(models[0], "none", n, runs, *models[1:], seed=seed)]
        drawn = np.random.default_rng(seed).integers(len(models[0]), size=(runs, n))
        return [[model.take(rows) for model in models] for rows in drawn]

    def _interval(self, sides: list[Predictions]) -> Any:
        metrics = [METRICS[self.metric]]
        if self.other:
            return compare(sides[0], sides[1], metrics, _CONFIDENCE)[self.metric]
        found = find_intervals(sides[0], gather(sides[0]), metrics, _CONFIDENCE, per_class=False)
        return found.scores[self.metric]

    def _value(self, sides: list[Predictions]) -> float:
        first, *others = (float(METRICS[self.metric].measure(gather(each))) for each in sides)
        return first - sum(others)

    def simulated(self) -> int:
        """The rows at which half of all samples settle it."""
        truth = self._value([population(self.task, m) for m in ("boosting", self.other) if m])
        least, most = PILOT_ROWS / 2, PILOT_ROWS * 25
        for step in range(_HALVINGS):
            n = round(sqrt(least * most))
            found = map(self._interval, self._samples(n, _RUNS, seed=(step + 1) * _RUNS))
            settled = [
                each.high - each.low <= 2 * self.gap if self.width else each.low >= truth - self.gap
                for each in found
            ]
            least, most = (least, n) if np.mean(settled) >= 0.5 else (n, most)
        return round(sqrt(least * most))

    def foretold(self) -> list[int]:
        """By each pilot, through the Python calls, with the bound `gap` below what it shows."""
        pilots = replace(self, is_planned=self.is_planned or self.from_plan)
        with warnings.catch_warnings(action="ignore", category=scorefold.ScorefoldWarning):
            found = [self._ask(sides) for sides in pilots._samples(PILOT_ROWS, PILOTS, seed=0)]
        return [each for each in found if each is not None]

    def _ask(self, sides: list[Predictions]) -> Any:
        first, bound = sides[0], self._value(sides) - self.gap
        outputs: list[Keywords] = [
            {"y_pred": each.predicted, "y_score" if each.focus else "y_proba": each.ranking}
            for each in sides
        ]
        design: Keywords = {"sample_weight": first.weights, "strata": first.strata}
        ask: Callable[..., Any] = scorefold.metrics
        if self.width:
            goal: Keywords = {"metric": self.metric, "half_width": self.gap}
            found = scorefold.labels_needed(first.true, **outputs[0], **design, **goal)
            return found.planned_rows_needed if self.is_planned else found.rows_needed
        given = outputs[0]
        gate: Keywords = {"min": bound, "on_interval": True}
        if self.other:
            # A margin cannot be negative, so the gate is put the other way round, and is to fail.
            ask, given = scorefold.compare, {"candidates": dict(zip("ab", outputs, strict=True))}
            a, b = "ab" if bound < 0 else "ba"
            gate = {"candidate": a, "against": b, "margin": abs(bound)}
        gates = [{"metric": self.metric, **gate}]
        return ask(first.true, **given, **design, gates=gates).gates[0].rows_needed


QUESTIONS = {
    "gate on accuracy": Question("proteins", "accuracy", 0.01),
    "gate on a rare F1": Question("worst proteins", "f1", 0.05),
    "gate on a rare ROC AUC": Question("worst proteins", "roc_auc", 0.025),
    "gate on a rare MCC": Question("chess", "matthews_corrcoef", 0.03),
    "gate on a rare F1, planned": Question("worst proteins", "f1", 0.03, is_planned=True),
    "gate on macro F1, six classes": Question("soil", "f1_macro", 0.012),
    "paired gate on accuracy": Question("proteins", "accuracy", 0.012, "logistic"),
    "paired gate on a rare F1": Question("chess", "f1", 0.06, "logistic"),
    "paired gate on ROC AUC": Question("proteins", "roc_auc", 0.01, "logistic"),
    "paired gate on a rare F1, planned": Question("chess", "f1", 0.03, "logistic", is_planned=True),
    "width of a rare F1": Question("worst proteins", "f1", 0.05, width=True),
    "width of a rare F1, planned": Question(
        "worst proteins", "f1", 0.03, is_planned=True, width=True
    ),
    "width of a rare F1, by a planned pilot": Question(
        "worst proteins", "f1", 0.05, width=True, from_plan=True
    ),
    "width of a rare MCC, by a planned pilot": Question(
        "worst proteins", "matthews_corrcoef", 0.1, width=True, from_plan=True
    ),
    "width of average precision": Question("proteins", "average_precision", 0.012, width=True),
}
