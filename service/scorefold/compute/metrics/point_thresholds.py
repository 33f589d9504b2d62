"""The threshold that an operating point stands for: a label score to make best, within a bound."""

from math import inf
from typing import NamedTuple

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.point_table import FORMS
from scorefold.compute.metrics.points import SLACK
from scorefold.compute.metrics.table import METRICS


class BoundedAim(NamedTuple):
    aim: Metric
    bounded: Metric
    least: float
    most: float

    def objective(self, evidence: Evidence) -> Floats:
        """Where no cut keeps the bound, the best is the one that comes nearest."""
        value = self.bounded.compute(evidence)
        short = np.maximum(self.least - value, value - self.most)
        return np.where(short > SLACK, -short, self.aim.compute(evidence))


def bounded_aim(name: str, n_rows: int | None = None) -> BoundedAim | None:
    """None unless one threshold gives the named score. A count of rows is one of `n_rows`."""
    if name not in METRICS or (point := METRICS[name].point) is None:
        return None
    form = name.partition("=")[0]
    aim, _, kept = form.partition("@")
    if kept == "top":
        if point.is_count and n_rows is None:
            return None
        share = point.level / n_rows if point.is_count and n_rows else point.level
        return BoundedAim(METRICS["recall"], METRICS["selection_rate"], -inf, share)
    if not FORMS[form].is_bound:
        return None
    bounds = (point.level, inf) if METRICS[kept].higher_is_better else (-inf, point.level)
    return BoundedAim(METRICS[aim], METRICS[kept], *bounds)
