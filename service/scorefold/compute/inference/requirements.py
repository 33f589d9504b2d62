"""A bound that a score must keep: a gate, or a constraint on a threshold."""

from dataclasses import dataclass
from math import inf, isnan
from typing import Any

from scorefold.compute.inference.results import ROUNDING, Bounds, Difference
from scorefold.compute.metrics.metric import Metric

PASSED, INCONCLUSIVE, FAILED = "passed", "inconclusive", "failed"


@dataclass(frozen=True)
class Requirement:
    metric: Metric
    least: float = -inf
    most: float = inf
    on_interval: bool = False

    def holds(self, low: Any, high: Any) -> Any:
        """Whether each range is within bounds; false for NaN. 1 - 0.7 keeps "at most 0.3"."""
        least, most = self.least, self.most
        return (low >= least - ROUNDING * abs(least)) & (high <= most + ROUNDING * abs(most))

    def margin(self, value: float) -> float:
        """How far inside the bounds `value` is."""
        return -inf if isnan(value) else min(value - self.least, self.most - value)

    def judge(self, value: float, bounds: Bounds | None) -> str:
        """Inconclusive if there is no value, or if it holds but its interval reaches outside."""
        if isnan(value):
            return INCONCLUSIVE
        if not self.holds(value, value):
            return FAILED
        if self.on_interval and (bounds is None or not self.holds(bounds.low, bounds.high)):
            return INCONCLUSIVE
        return PASSED


def judge_no_worse(difference: Difference, metric: Metric, margin: float) -> str:
    """Whether the interval of one score minus another shows the first worse by at most `margin`."""
    lead = difference if metric.higher_is_better else difference.reversed()
    if lead.low >= -margin - ROUNDING:
        return PASSED
    return FAILED if lead.high < -margin else INCONCLUSIVE
