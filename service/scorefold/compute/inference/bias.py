"""The bias of an average over classes, which its interval and its test must allow for.

A class's F1 or average precision is biased by about 1 / its rows. Averaging over many classes
shrinks the spread but not that bias, and a resample adds the bias a second time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.inference.samples import Table
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions, Rows

# Resampling alone can put a median of n values this many deviations, over sqrt(n), off its mark.
_NOISE = 3.5
# Resamples that are scored a second time. Their middle is all that is read, and that takes few.
_RESCORED = 100


def is_biased(rows: Rows, metric: Metric) -> bool:
    """Whether an average's bias matters. With two classes, it is slight beside the spread."""
    if metric.over_classes is None:
        return False
    return bool((rows.n_classes if isinstance(rows, Predictions) else rows.true.shape[1]) > 2)


@dataclass(frozen=True)
class Bias:
    """Resamples lie `drift` above the score, and the score `least` to `most` above the truth."""

    drift: float = 0.0
    least: float = 0.0
    most: float = 0.0


class BiasGauge:
    """Watches the resamples of one table's scores, or of two tables' differences.

    The bias depends on whether chance or design set the classes' sizes, which rows do not tell.
    So it is gauged with everything resampled, and again with only false positives resampled, and
    is taken to lie anywhere between those two and none.
    """

    def __init__(self, rows: Rows, tables: Sequence[Table], metrics: Sequence[Metric]) -> None:
        self._metrics = [metric for metric in metrics if is_biased(rows, metric)]
        self._samples: list[Evidence] = []
        self._rescored: list[Floats] = []
        if self._metrics:
            self._samples = [table.read(_probes(table)) for table in tables]
            self._own, *probed = self._measure(self._samples).T
            # Pseudo-rows pull the scores by this much on average. That is meant, and is no bias.
            kinds = 1 if tables[0].pseudo_rows is None else tables[0].pseudo_rows.shape[0]
            each = tables[0].pseudo_count / kinds
            self._pulls = each * sum((p - self._own for p in probed), np.zeros(len(self._own)))

    def _measure(self, sides: Sequence[Evidence]) -> Floats:
        """(metrics, ...)."""
        first, *second = (np.array([m.measure(side) for m in self._metrics]) for side in sides)
        return first - second[0] if second else first

    def watch(self, batches: Sequence[Evidence]) -> None:
        """Takes each chunk that `resample` yields."""
        wanted = _RESCORED - sum(chunk.shape[1] for chunk in self._rescored)
        if wanted and self._samples and batches[0].confusion is not None:
            pairs = zip(batches, self._samples, strict=True)
            self._rescored.append(self._measure([_with_own_truth(*pair, wanted) for pair in pairs]))

    def bias(self, metric: Metric, drawn: Floats) -> Bias:
        """The metric's bias, given its value in every resample, `drawn`."""
        drawn = drawn[~np.isnan(drawn)]
        if metric not in self._metrics or len(drawn) < 2:
            return Bias()
        place = self._metrics.index(metric)
        # The median, since one stray class that drops out of some resamples would move the mean.
        offset = np.median(drawn) - self._own[place] - self._pulls[place]
        drift = _beyond_noise(offset, drawn, len(drawn))
        found = [0.0, drift]
        if self._rescored:
            rescored = np.hstack(self._rescored)[place]
            lift = _beyond_noise(rescored.mean() - self._own[place], drawn, len(rescored))
            # Scores are convex in false positives, so a fall in one is the pseudo-rows' doing.
            found.append(max(lift, 0) if len(self._samples) == 1 else lift)
        return Bias(drift, metric.bias_factor * min(found), metric.bias_factor * max(found))


def _probes(table: Table) -> Floats:
    """The sample's sums; then with a pseudo-row of every right kind, and of every wrong kind.

    Classes add up, so those two show what all the kinds do one by one.
    """
    return np.array([table.with_each(*gained) for gained in ((0, 0), (1, 0), (0, 1))])


def _with_own_truth(batch: Evidence, sample: Evidence, count: int) -> Evidence:
    """The first `count` resamples' false positives, beside the sample's own hits and misses."""
    drawn, own = batch.confusion, sample.confusion
    assert drawn is not None and own is not None
    tp, fp, fn = np.broadcast_arrays(own.tp[0], drawn.fp[:count], own.fn[0])
    tn = np.maximum(own.tn[0] + own.fp[0] - fp, 0)
    return replace(batch, confusion=Confusion(tp, fp, fn, tn, own.zero_division, own.beta))


def _beyond_noise(offset: float, drawn: Floats, count: int) -> float:
    """0 if the middle of `count` resamples could be that far off by chance."""
    return float(offset) if abs(offset) > _NOISE * drawn.std() / sqrt(count) else 0.0
