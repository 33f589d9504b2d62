"""A table of money, made ready to resample."""

from dataclasses import replace

import numpy as np

from scorefold.compute.arrays import Floats, divide
from scorefold.compute.inference.pseudo_rows import LABELS_A_RESAMPLE
from scorefold.compute.inference.samples import Sample, Table
from scorefold.compute.inference.sizes import COUNT, SQUARE, WEIGHT
from scorefold.compute.metrics.evidence import Evidence
from scorefold.compute.metrics.money import Money

# Or one large row would give an interval that reaches tens of times its size.
_MOST_RAISED = 2


def at_own_size(table: Table, evidence: Evidence) -> Table:
    """A total is of as many rows as the sample has, however many a resample's bundles hold."""
    assert evidence.money is not None
    read, weight = table.read, evidence.money.weight

    def read_at_size(sums: Floats) -> Evidence:
        return read(divide(sums, sums[..., :1]) * weight)

    return replace(table, read=read_at_size)


def with_costly_mistakes(table: Table, sample: Sample) -> Table:
    """Pseudo-rows for each class: a mistake that only the expected cost avoids, or only it makes.

    Much of a cost can lie in a few rows, which a sample may have got right by luck. So each has
    the stake of the row that a unit of money drawn at random belongs to. The further that is above
    the mean stake, the larger are the rows that the sample lacks, and it is raised to match.
    """
    own, positive = Money.of_sums(table.total), vars(sample.like)["positive"]
    powers = np.array([sample.sizes.of_classes(power) for power in (COUNT, WEIGHT, SQUARE)])
    n, weight, square = np.stack([powers.sum(1) - powers[:, positive], powers[:, positive]], 1)
    stakes = divide(own.squared_stakes, own.stakes, 0.0) * divide(square, weight, 0.0)
    stakes *= np.minimum(np.sqrt(divide(stakes * n, own.stakes, 0.0)), _MOST_RAISED)
    rows = np.zeros((4, len(table.total)))
    columns = Money.of_sums(rows)
    columns.cost[2:], columns.saving[:] = stakes, np.append(-stakes, stakes)
    return replace(table, pseudo_rows=rows, pseudo_count=LABELS_A_RESAMPLE)
