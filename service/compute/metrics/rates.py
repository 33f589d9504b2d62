"""Every rate of one class against the rest. Each gives a score, and that score's averages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from service.compute.arrays import Floats
from service.compute.metrics.rows import Task

Side = Literal["positives", "negatives"]


@dataclass(frozen=True)
class Rate:
    """`fraction` gives a numerator, and a denominator that is no less, even by rounding."""

    fraction: Callable[..., tuple[Floats, Floats]]
    meaning: str
    empty: str = "is neither in the truth nor predicted"  # Why a class has it at 0/0.
    tested_on: Side = "positives"  # It says nothing of a fold that lacks these rows.
    averaged_in: tuple[Task, ...] = (Task.CLASSIFICATION, Task.MULTILABEL)
    higher_is_better: bool = True
    option: str | None = None
    wilson: bool = False  # It is a share of rows, or rises with one. If not, it is resampled.


RATES = {
    "precision": Rate(
        lambda tp, fp, fn, tn, beta: (tp, tp + fp),
        "The share of a class's predictions that are right",
        empty="is never predicted",
        wilson=True,
    ),
    "recall": Rate(
        lambda tp, fp, fn, tn, beta: (tp, tp + fn),
        "The share of a class's rows that are found",
        empty="is not in the truth",
        wilson=True,
    ),
    "f1": Rate(
        lambda tp, fp, fn, tn, beta: (2 * tp, 2 * tp + fp + fn),
        "The harmonic mean of a class's precision and recall",
        wilson=True,
    ),
    "fbeta": Rate(
        lambda tp, fp, fn, tn, beta: (tp, tp + fn * (beta**2 / (1 + beta**2)) + fp / (1 + beta**2)),
        "Like f1, with recall counting `beta` times as much as precision",
        option="beta",
    ),
    "jaccard": Rate(
        lambda tp, fp, fn, tn, beta: (tp, tp + fp + fn),
        "The overlap of a class's rows and its predictions, over their union",
        wilson=True,
    ),
    "specificity": Rate(
        lambda tp, fp, fn, tn, beta: (tn, tn + fp),
        "The share of other classes' rows that are kept out of a class",
        empty="is the only one in the truth",
        tested_on="negatives",
        averaged_in=(Task.CLASSIFICATION,),
        wilson=True,
    ),
    "npv": Rate(
        lambda tp, fp, fn, tn, beta: (tn, tn + fn),
        "The share of rows kept out of a class that truly are not in it",
        empty="is the only one predicted",
        tested_on="negatives",
        averaged_in=(),
        wilson=True,
    ),
}
# Where a rate is in the arrays that hold them all.
ROW = {name: row for row, name in enumerate(RATES)}
