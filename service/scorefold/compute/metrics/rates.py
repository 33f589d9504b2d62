"""Every rate of one class against the rest. Each gives a score, and that score's averages."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.proportion import F1_OF_JACCARD, JACCARD_OF_F1, Proportion
from scorefold.compute.metrics.rows import Task

Side = Literal["positives", "negatives"]


@dataclass(frozen=True)
class Rate:
    """A rate, whose `fraction` has a denominator no less than its numerator, even by rounding."""

    fraction: Callable[..., tuple[Floats, Floats]]
    meaning: str
    empty: str = "is neither in the truth nor predicted"  # Why a class has it at 0/0.
    tested_on: Side = "positives"  # It says nothing of a fold that lacks these rows.
    averaged_in: tuple[Task, ...] = (Task.CLASSIFICATION, Task.MULTILABEL)
    higher_is_better: bool = True
    option: str | None = None
    # If it follows from no proportion of rows, it is resampled. `micro` is for that average.
    proportion: Proportion | None = None
    micro: Proportion | None = None
    # As in `Metric`, for the positive class and for the macro average.
    headline: tuple[int | None, int | None] = (None, None)
    minor: bool = False
    minor_averages: bool = False
    title: str = ""
    gloss: str = ""


_ACCURACY = Proportion("accuracy", one_label=True, every_answer=True)
RATES = {
    "precision": Rate(
        lambda tp, fp, fn, tn, beta: (tp, tp + fp),
        "The share of a class's predictions that are right",
        empty="is never predicted",
        proportion=Proportion("precision"),
        headline=(5, None),
        gloss="the share of flagged cases that are real",
        micro=_ACCURACY,
    ),
    "recall": Rate(
        lambda tp, fp, fn, tn, beta: (tp, tp + fn),
        "The share of a class's rows that are found",
        empty="is not in the truth",
        proportion=Proportion("recall"),
        headline=(6, None),
        gloss="the share of real cases that are found",
        micro=Proportion("accuracy", one_label=True),
    ),
    "f1": Rate(
        lambda tp, fp, fn, tn, beta: (2 * tp, 2 * tp + fp + fn),
        "The harmonic mean of a class's precision and recall",
        proportion=Proportion("jaccard", F1_OF_JACCARD),
        headline=(7, 7),
        title="F1",
        gloss="a balance of finding cases and avoiding false alarms",
        micro=_ACCURACY,
    ),
    "fbeta": Rate(
        lambda tp, fp, fn, tn, beta: (tp, tp + fn * (beta**2 / (1 + beta**2)) + fp / (1 + beta**2)),
        "Like f1, with recall counting `beta` times as much as precision",
        option="beta",
        title="F-beta",
        micro=_ACCURACY,
    ),
    "jaccard": Rate(
        lambda tp, fp, fn, tn, beta: (tp, tp + fp + fn),
        "The overlap of a class's rows and its predictions, over their union",
        proportion=Proportion("jaccard"),
        micro=replace(_ACCURACY, link=JACCARD_OF_F1),
        title="Jaccard index",
        minor=True,
    ),
    "specificity": Rate(
        lambda tp, fp, fn, tn, beta: (tn, tn + fp),
        "The share of other classes' rows that are kept out of a class",
        empty="is the only one in the truth",
        tested_on="negatives",
        averaged_in=(Task.CLASSIFICATION,),
        proportion=Proportion("specificity"),
        minor_averages=True,
        gloss="the share of other cases that raise no false alarm",
    ),
    "npv": Rate(
        lambda tp, fp, fn, tn, beta: (tn, tn + fn),
        "The share of rows kept out of a class that truly are not in it",
        empty="is the only one predicted",
        tested_on="negatives",
        averaged_in=(),
        proportion=Proportion("npv"),
        title="negative predictive value",
    ),
}
# Where a rate is in the arrays that hold them all.
ROW = {name: row for row, name in enumerate(RATES)}
