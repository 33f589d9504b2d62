"""Scales for the small bars that tables draw beside their numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import isinf

from scorefold.compute.metrics.table import METRICS
from scorefold_schemas.changes import ChangedSlice
from scorefold_schemas.compare import PairedGateResult
from scorefold_schemas.uncertainty import Comparison


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def percent(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return round(100 * min(max(share, 0), 1), 1)


UNIT = Scale(0, 1)


def up_to(values: Iterable[float | None]) -> Scale:
    return Scale(0, max((value for value in values if value), default=1))


def of_score(name: str, values: Iterable[float | None] = ()) -> Scale:
    """0 to 1, stretched only as far as `values` need."""
    known = [value for value in values if value is not None]
    metric, high = METRICS[name], max([1.0, *known])
    least = min(known, default=0)
    low = 0 if least >= 0 else least if isinf(metric.low) else metric.low
    return Scale(low, high * 1.1 if isinf(metric.high) else high)


def around_zero(
    comparisons: Iterable[Comparison | PairedGateResult | ChangedSlice], mark: float = 0
) -> Scale:
    ends = (end for each in comparisons for end in (each.difference, each.low, each.high))
    reach = 1.05 * max((abs(end) for end in (*ends, mark) if end), default=1)
    return Scale(-reach, reach)
