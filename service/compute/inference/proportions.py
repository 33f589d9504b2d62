"""Scores that are a proportion, or rise with one: Wilson's interval, and McNemar's test."""

from math import sqrt

import numpy as np

from service.compute.arrays import Bools, Floats, divide
from service.compute.inference.results import Difference
from service.compute.metrics.evidence import Evidence
from service.compute.metrics.rates import RATES, ROW
from service.compute.metrics.rows import Predictions, Rows
from service.deferred import special

METHOD = "wilson"
_COMPLEMENTS = {"fpr": "specificity", "fnr": "recall", "error_rate": "accuracy"}
_OF_A_CLASS = [name for name, rate in RATES.items() if rate.wilson]
# With one label a row, each of these is accuracy under another name.
_RECALLS = ("recall_micro", "recall_weighted")
# So are these, or they rise with it, provided that each miss is another class's false positive.
_MICRO = ("precision_micro", "f1_micro", "fbeta_micro", "jaccard_micro")
# The part of the evidence that counts each one's hits and misses.
_SHARES = {"top_k_accuracy": "top_k", "coverage": "coverage", "within_one_accuracy": "steps"}


def wilson(successes: Floats, trials: Floats, level: float) -> Floats:
    """(2, ...): low and high. NaN with no trials."""
    z = special.ndtri((1 + level) / 2)
    margin = z * np.sqrt(divide(successes * (trials - successes), trials) + z**2 / 4)
    low, high = ((successes + z**2 / 2 + side * margin) / (trials + z**2) for side in (-1, 1))
    # Exactly 0 and 1 at the ends, which rounding would miss.
    return np.array([low * (successes > 0), np.maximum(high, successes == trials)])


def is_proportion(name: str, rows: Rows) -> bool:
    if name in _COMPLEMENTS or name in _OF_A_CLASS or name in _SHARES or name == "accuracy":
        return True
    if not isinstance(rows, Predictions):
        return False
    return name in _RECALLS or (name in _MICRO and (rows.answered is None or rows.skip))


def _counts(name: str, evidence: Evidence) -> tuple[Floats, Floats]:
    """Successes and trials: of every class for a rate, and else of a share or of accuracy."""
    if name in _SHARES:
        share = getattr(evidence, _SHARES[name])
        return share.hits, share.hits + share.misses
    confusion = evidence.confusion
    assert confusion is not None
    if name in RATES:
        return confusion.fractions[0, ROW[name]], confusion.fractions[1, ROW[name]]
    return confusion.right_and_wrong()[0], confusion.total


def exact_p(name: str, evidence: Evidence, bound: float, *, is_below: bool) -> float:
    """The chance of a score so far below or above `bound`, were that its true value."""
    if name in _COMPLEMENTS:
        return exact_p(_COMPLEMENTS[name], evidence, 1 - bound, is_below=not is_below)
    if name == "f1":
        name, bound = "jaccard", bound / (2 - bound)
    elif name == "jaccard_micro":
        bound = 2 * bound / (1 + bound)
    place = evidence.positive if name in RATES else ()
    successes, trials = (round(float(each[place])) for each in _counts(name, evidence))
    if is_below:
        return float(special.bdtr(successes, trials, bound))
    return float(special.bdtrc(successes - 1, trials, bound))


class Proportions:
    """Wilson's intervals for evidence of plain counts. Many scores share one, found once."""

    def __init__(self, evidence: Evidence, level: float) -> None:
        self._evidence, self._level = evidence, level
        self._found: dict[str, Floats] = {}

    def of_score(self, name: str) -> Floats:
        """(2, ...): low and high."""
        if name in _SHARES:
            return self._wilson(name)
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
            self._found[name] = wilson(*_counts(name, self._evidence), self._level)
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
