"""Scores' means over folds, and the intervals of those."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.outcomes import Fold, mean_and_std, score_fold
from scorefold.compute.inference.corrected_t import METHOD, corrected_t
from scorefold.compute.inference.results import Bounds
from scorefold.compute.metrics.table import METRICS

LEVEL = 0.95


@dataclass(frozen=True)
class Means:
    """Scores over folds, NaN if undefined. `bounds` is empty where no interval is valid."""

    by_fold: list[dict[str, float]]
    mean: dict[str, float]
    std: dict[str, float]
    bounds: dict[str, Bounds]


def size_ratio(strategy: str | None, sizes: Sequence[tuple[int, int]]) -> float | None:
    """The ratio of test to training rows. None if the splits are too few or unlike for a t."""
    if len(sizes) < 2 or strategy == "time_series":
        return None
    return sum(tested for tested, _ in sizes) / sum(trained for _, trained in sizes)


def means_of(
    data: TrainingSet, strategy: str, folds: Sequence[Fold], of_class: int | None = None
) -> Means:
    by_fold, bounds = [score_fold(data, fold, of_class) for fold in folds], {}
    ratio = size_ratio(strategy, [(len(fold.test), fold.n_train) for fold in folds])
    for name in () if ratio is None else by_fold[0]:
        mean = corrected_t(np.array([scores[name] for scores in by_fold]), ratio, LEVEL)
        metric = METRICS[name]
        bounds[name] = Bounds(mean.low, mean.high, METHOD).within(metric.low, metric.high)
    return Means(by_fold, *mean_and_std(by_fold), bounds)
