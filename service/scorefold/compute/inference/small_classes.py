"""Classes too small to resample, and the averages that they leave in doubt."""

from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, divide, lazy, mean_one, renumber
from scorefold.compute.inference.proportions import wilson
from scorefold.compute.inference.samples import Sample
from scorefold.compute.metrics.confusion import Confusion
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import PredictedSets
from scorefold.compute.metrics.tally import Tally, Term

# One or two rows show little of a class's spread, and suggest other classes that have none.
ENOUGH_ROWS = 3
# Simulated coverage falls under 92% once such classes hold more of an average's variance.
_MOST_VARIANCE = {"occurring": 0.25, "true": 0.25, "weighted": 0.1}


@dataclass(frozen=True)
class ClassSizes:
    """Each class's effective sample size (Kish), in rows or groups."""

    sample: Sample

    @lazy
    def true(self) -> Floats:
        return self._effective(predicted=False)

    @lazy
    def occurring(self) -> Floats:
        """A class that is only ever predicted counts its predictions."""
        if self.true.all():
            return self.true
        return np.where(self.true > 0, self.true, self._effective(predicted=True))

    def _effective(self, *, predicted: bool) -> Floats:
        rows = self.sample.like
        if not isinstance(rows, PredictedSets):
            return self.sample.sizes.effective_by_class(predicted=predicted)
        labels = rows.predicted if predicted else rows.true
        if rows.are_counts:
            return np.asarray(labels.sum(0), dtype=np.float64)
        units = np.arange(len(rows)) if rows.groups is None else renumber(rows.groups)[1]
        tally = Tally(len(rows), [Term(labels, None, labels.shape[1])])
        held = tally.sparse_sums(mean_one(rows.weights), units, units.max() + 1)
        return divide(held.sum(0) ** 2, held.power(2).sum(0), 0.0)

    def too_small(self, metric: Metric) -> tuple[int, int]:
        """The small classes, or 0 if they weigh little in `metric`; and all that it averages."""
        assert metric.over_classes is not None
        sizes = self.occurring if metric.over_classes == "occurring" else self.true
        sizes = sizes[sizes > 0]
        # A class's score varies as 1 / its size, and its weight counts squared.
        variances = sizes if metric.over_classes == "weighted" else 1 / sizes
        is_small = sizes.round() < ENOUGH_ROWS
        matter = variances[is_small].sum() > _MOST_VARIANCE[metric.over_classes] * variances.sum()
        return int(is_small.sum()) if matter else 0, len(sizes)

    def found(self, confusion: Confusion) -> tuple[Floats, Floats]:
        """For each class in y_true, the effective size of the rows that were found, and of all."""
        present = (self.true > 0) & (confusion.support > 0)
        sizes = self.true[present]
        return confusion.tp[present] / confusion.support[present] * sizes, sizes

    def highest_g_mean(self, confusion: Confusion, level: float) -> float:
        """With every class's recall at its own upper bound."""
        return float(np.exp(np.log(wilson(*self.found(confusion), level)[1]).mean()))
