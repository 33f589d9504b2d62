"""Scores that are a proportion, or rise with one: Wilson's interval, and McNemar's test."""

from math import sqrt

import numpy as np

from service.compute.arrays import Bools, Floats, divide
from service.compute.inference.results import Difference
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.rates import RATES, ROW
from service.compute.metrics.rows import Task
from service.deferred import special

METHOD = "wilson"
_COMPLEMENTS = {"fpr": "specificity", "fnr": "recall", "error_rate": "accuracy"}
_OF_A_CLASS = [name for name, rate in RATES.items() if rate.wilson]
# With one label a row, each of these is accuracy under another name.
_ACCURACIES = ("precision_micro", "recall_micro", "f1_micro", "fbeta_micro", "recall_weighted")


def wilson(successes: Floats, trials: Floats, level: float) -> Floats:
    """(2, ...): low and high. NaN with no trials."""
    z = special.ndtri((1 + level) / 2)
    margin = z * np.sqrt(divide(successes * (trials - successes), trials) + z**2 / 4)
    low, high = ((successes + z**2 / 2 + side * margin) / (trials + z**2) for side in (-1, 1))
    # Exactly 0 and 1 at the ends, which rounding would miss.
    return np.array([low * (successes > 0), np.maximum(high, successes == trials)])


def is_proportion(name: str, task: Task) -> bool:
    if name in _COMPLEMENTS or name in _OF_A_CLASS or name == "accuracy":
        return True
    return task is Task.CLASSIFICATION and name in (*_ACCURACIES, "jaccard_micro", "top_k_accuracy")


class Proportions:
    """Wilson's intervals for evidence of plain counts. Many scores share one, found once."""

    def __init__(self, evidence: Evidence, level: float) -> None:
        self._evidence, self._level = evidence, level
        self._found: dict[str, Floats] = {}

    def of_score(self, name: str) -> Floats:
        """(2, ...): low and high."""
        if name == "top_k_accuracy" and (top := self._evidence.top_k) is not None:
            return wilson(top.hits, top.hits + top.misses, self._level)
        if name in _COMPLEMENTS:
            return 1 - self.of_score(_COMPLEMENTS[name])[::-1]
        if name in _OF_A_CLASS:
            return self.of_classes(name)[..., self._evidence.positive]
        bounds = self._wilson("accuracy")
        return bounds / (2 - bounds) if name == "jaccard_micro" else bounds

    def of_classes(self, rate: str) -> Floats:
        """(2, ..., classes). F1 is 2J / (1 + J), and Jaccard's J is a proportion."""
        bounds = self._wilson("jaccard" if rate == "f1" else rate)
        return 2 * bounds / (1 + bounds) if rate == "f1" else bounds

    def _wilson(self, name: str) -> Floats:
        if name not in self._found:
            confusion = self._evidence.confusion
            assert confusion is not None
            if name == "accuracy":
                successes, trials = confusion.right_and_wrong()[0], confusion.total
            else:
                successes, trials = confusion.fractions[:, ROW[name]]
            self._found[name] = wilson(successes, trials, self._level)
        return self._found[name]


def mcnemar(first: Bools, second: Bools, level: float) -> Difference:
    """The exact test of two paired rates, with Bonett and Price's interval for their difference."""
    n, ahead, behind = len(first), int((first & ~second).sum()), int((second & ~first).sum())
    tail = 0.5 if ahead == behind else special.bdtr(min(ahead, behind), ahead + behind, 0.5)
    value, centre = (ahead - behind) / n, (ahead - behind) / (n + 2)
    margin = special.ndtri((1 + level) / 2) * sqrt(
        ((ahead + behind + 2) / (n + 2) - centre**2) / (n + 2)
    )
    low, high = np.clip([min(centre - margin, value), max(centre + margin, value)], -1, 1).tolist()
    return Difference(value, low, high, "mcnemar", float(min(2 * tail, 1)))
