"""What each fold's training rows add up to, without a pass over them for each fold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats, Ints, renumber, weighted_counts
from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.splits import ALWAYS_TRAIN
from scorefold.compute.naive_bayes.moments import BLOCK, Moments

# Taking away no more than this share of a sum costs two bits at most.
_SAFE_SHARE = 0.75


@dataclass(frozen=True)
class Partition:
    """Rows in buckets: one a fold, and a last one, perhaps empty, for the rows that always train.

    Bucket b holds `rows[edges[b]:edges[b + 1]]`, in ascending order. `buckets` has each row's
    bucket, and `numbers` each fold's number.
    """

    numbers: Ints
    buckets: Ints
    rows: Ints
    edges: Ints

    @classmethod
    def of(cls, assignments: Ints) -> "Partition":
        always = assignments == ALWAYS_TRAIN
        numbers, buckets = renumber(np.where(always, assignments.max() + 1, assignments))
        numbers = numbers[:-1] if always.any() else numbers
        # Narrow integers get a radix sort.
        rows = buckets.astype(np.min_scalar_type(len(numbers))).argsort(kind="stable")
        sizes = np.bincount(buckets, minlength=len(numbers) + 1)
        return cls(numbers, buckets, rows, np.append(0, sizes.cumsum()))

    @property
    def n_folds(self) -> int:
        return len(self.numbers)

    def rows_of(self, buckets: range) -> Ints:
        return self.rows[self.edges[buckets.start] : self.edges[buckets.stop]]

    def by_class(self, data: TrainingSet, weights: Floats | None) -> Floats:
        """The weight of each bucket's rows, (buckets, classes)."""
        cells, n_buckets = self.buckets * data.n_classes + data.y, self.n_folds + 1
        return weighted_counts(cells, weights, n_buckets * data.n_classes).reshape(n_buckets, -1)

    def training_moments(self, data: TrainingSet) -> Iterator[tuple[range, Moments]]:
        """Runs of folds, with the moments of their training rows, (classes, folds, features)."""
        always = self._pooled(data, range(self.n_folds, self.n_folds + 1))
        return self._descend(data, range(self.n_folds), always)

    def _descend(
        self, data: TrainingSet, folds: range, outside: Moments
    ) -> Iterator[tuple[range, Moments]]:
        """Halves `folds` until their moments fit in a block. `outside` covers all other rows."""
        if len(folds) == 1 or len(folds) * outside.totals.size <= BLOCK:
            rows, shape = self.rows_of(folds), (len(folds), *outside.totals.shape)
            cells = (self.buckets[rows] - folds.start) * data.n_classes + data.y[rows]
            n_cells = len(folds) * data.n_classes
            own = Moments.of_groups(data.features.numeric, data.weights, rows, cells, n_cells)
            training = own.map(lambda array: array.reshape(shape)).without_each(outside)
            yield folds, training.map(lambda array: array.swapaxes(0, 1).copy())
        else:
            first, second = folds[: len(folds) // 2], folds[len(folds) // 2 :]
            yield from self._descend(data, first, outside.merged(self._pooled(data, second)))
            yield from self._descend(data, second, outside.merged(self._pooled(data, first)))

    def _pooled(self, data: TrainingSet, buckets: range) -> Moments:
        rows, numeric = self.rows_of(buckets), data.features.numeric
        return Moments.of_groups(numeric, data.weights, rows, data.y[rows], data.n_classes)


def sum_of_others(amounts: Floats, groups: Ints | None = None) -> Floats:
    """For each amount, the sum of the others in its group. All are 0 or more.

    Subtracting one that dwarfs the others would leave rounding error, so those are added anew.
    """
    groups = np.zeros(len(amounts), dtype=np.intp) if groups is None else groups
    totals = np.bincount(groups, amounts)[groups]
    dwarfs = amounts > _SAFE_SHARE * totals
    rest = np.bincount(groups, np.where(dwarfs, 0, amounts))[groups]
    return np.where(dwarfs, rest, totals - amounts)
