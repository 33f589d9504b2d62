"""Scores that are a proportion, or rise with one: Wilson's interval, and McNemar's test."""

from math import sqrt

import numpy as np

from scorefold.compute.arrays import Bools, Floats, divide
from scorefold.compute.inference.results import Difference
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.proportion import Proportion
from scorefold.compute.metrics.rates import RATES, ROW
from scorefold.compute.metrics.rows import Predictions, Rows
from scorefold.compute.metrics.table import METRICS
from scorefold.deferred import special

METHOD = "wilson"


def wilson(successes: Floats, trials: Floats, level: float) -> Floats:
    """Wilson's interval as (2, ...): low and high. NaN with no trials."""
    z = special.ndtri((1 + level) / 2)
    margin = z * np.sqrt(divide(successes * (trials - successes), trials) + z**2 / 4)
    low, high = ((successes + z**2 / 2 + side * margin) / (trials + z**2) for side in (-1, 1))
    # Exactly 0 and 1 at the ends, which rounding would miss.
    return np.array([low * (successes > 0), np.maximum(high, successes == trials)])


def is_proportion(name: str, rows: Rows) -> bool:
    if (proportion := METRICS[name].proportion) is None:
        return False
    if not isinstance(rows, Predictions):
        return not proportion.one_label
    return not proportion.every_answer or rows.answered is None or rows.skip


def _proportion(name: str) -> Proportion:
    proportion = METRICS[name].proportion
    assert proportion is not None
    return proportion


def _counts(of: str, evidence: Evidence) -> tuple[Floats, Floats]:
    """Successes and trials: of every class for a rate, and else of a share or of accuracy."""
    if of == "selection_rate" and (counts := evidence.confusion) is not None:
        return (counts.tp + counts.fp)[..., evidence.positive], counts.total
    if of != "accuracy" and of not in RATES:
        share = getattr(evidence, of)
        return share.hits, share.hits + share.misses
    confusion = evidence.confusion
    assert confusion is not None
    if of in RATES:
        return confusion.fractions[0, ROW[of]], confusion.fractions[1, ROW[of]]
    return confusion.right_and_wrong()[0], confusion.total


def exact_p(name: str, evidence: Evidence, bound: float, *, is_below: bool) -> float:
    """The chance of a score so far below or above `bound`, were that its true value."""
    of, link = _proportion(name).of, _proportion(name).link
    place = evidence.positive if of in RATES else ()
    successes, trials = (round(float(each[place])) for each in _counts(of, evidence))
    if is_below == link.rises:
        return float(special.bdtr(successes, trials, link.to_proportion(bound)))
    return float(special.bdtrc(successes - 1, trials, link.to_proportion(bound)))


class Proportions:
    """Wilson's intervals for evidence of plain counts. Many scores share one, found once.

    They are those of a sample that has each row so many `times`.
    """

    def __init__(self, evidence: Evidence, level: float, times: float = 1) -> None:
        self._evidence, self._level, self._times = evidence, level, times
        self._found: dict[str, Floats] = {}

    def of_score(self, name: str) -> Floats:
        """A score's interval as (2, ...): low and high."""
        bounds = self.of_classes(name)
        return bounds[..., self._evidence.positive] if _proportion(name).of in RATES else bounds

    def of_classes(self, name: str) -> Floats:
        """As `of_score`, but a rate has a last axis of classes."""
        of, link = _proportion(name).of, _proportion(name).link
        if of not in self._found:
            successes, trials = (self._times * each for each in _counts(of, self._evidence))
            self._found[of] = wilson(successes, trials, self._level)
        bounds: Floats = link.to_score(self._found[of])
        return bounds if link.rises else bounds[::-1]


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
