"""Fitting on one split's training rows and scoring its test rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any

import numpy as np

from scorefold.compute.arrays import Bools, Floats, Ints, divide, take
from scorefold.compute.features import Forecast, Forecaster, TrainingSet
from scorefold.compute.folds.splits import Split
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, score


@dataclass(frozen=True)
class Fold:
    """One split's outcome. `trained` and `tested` mark the classes on each side of it.

    A caller's own model gives `Predictions`, which may lack scores. `choice` is as in `Forecaster`.
    """

    repeat: int
    fold: int
    n_train: int
    test: Ints
    forecast: Forecast | Predictions
    trained: Bools
    tested: Bools
    unseen_categories: Ints
    converged: bool
    choice: int | None = None

    @property
    def predicted(self) -> Ints:
        assert self.forecast.predicted is not None
        return self.forecast.predicted

    @property
    def answers(self) -> Ints:
        """The predicted classes, with the number of classes standing for no answer."""
        return self.forecast.answers() if isinstance(self.forecast, Predictions) else self.predicted


def classes_of(data: TrainingSet, rows: Ints) -> Bools:
    return np.bincount(data.y[rows], minlength=data.n_classes) > 0


def run_fold(data: TrainingSet, fit: Callable[[TrainingSet], Forecaster], split: Split) -> Fold:
    """Fits and tests one split. `fit` sees the training rows alone, so nothing can leak."""
    return evaluate_fold(data, fit(data.take(split.train)), split)


def evaluate_fold(data: TrainingSet, model: Forecaster, split: Split) -> Fold:
    return Fold(
        split.repeat,
        split.fold,
        len(split.train),
        split.test,
        model.forecast(data.features.take(split.test)),
        classes_of(data, split.train),
        classes_of(data, split.test),
        data.features.count_unseen(split.train, split.test),
        model.classifier.converged,
        model.choice,
    )


def pool(data: TrainingSet, folds: Sequence[Fold], weights: Floats | None) -> Predictions:
    """The test rows of `folds`, as one set of predictions."""
    rows = np.concatenate([fold.test for fold in folds])

    def joined(name: str) -> Any:
        columns = [getattr(fold.forecast, name) for fold in folds]
        return None if columns[0] is None else np.concatenate(columns)

    pooled = Predictions(
        n_classes=data.n_classes,
        true=data.y[rows],
        predicted=joined("predicted"),
        ranking=joined("ranking"),
        probabilities=joined("probabilities"),
        weights=take(weights, rows),
        positive=data.positive,
        positions=data.positions,
        extra=data.extra,
        costs=take(data.costs, rows),
    )
    if not isinstance(first := folds[0].forecast, Predictions):
        return pooled
    return replace(pooled, answered=joined("answered"), skip=first.skip, unranked=first.unranked)


def fully_answered(data: TrainingSet, fold: Fold) -> Fold:
    """Gives a model that never abstains its coverage, beside one that may."""
    answered = np.ones(len(fold.test), bool)
    return replace(fold, forecast=replace(pool(data, [fold], None), answered=answered))


def score_fold(data: TrainingSet, fold: Fold, of_class: int | None = None) -> dict[str, float]:
    """A fold's scores; with `of_class`, as if that were the positive one of two."""
    rows, tested = pool(data, [fold], data.scored_weights), fold.tested
    if of_class is not None:
        rows = rows.against_the_rest(of_class)
    if of_class is not None or rows.skip:
        tested = rows.among("confusion").support() > 0
    scores = score(gather(rows))
    if rows.positive is not None and (not tested[rows.positive] or tested.sum() == 1):
        # scikit-learn averages in a 0 for these, which punishes the model for the split.
        lacking = "negatives" if tested[rows.positive] else "positives"
        scores |= {name: nan for name in scores if METRICS[name].tested_on == lacking}
    return scores


def mean_and_std(by_fold: Sequence[dict[str, float]]) -> tuple[dict[str, float], dict[str, float]]:
    """Each score's mean and std (ddof 0) over the folds that define it; NaN if none does."""
    names = list(by_fold[0])
    values = np.array([[scores[name] for name in names] for scores in by_fold])
    defined = ~np.isnan(values)
    mean = divide(values.sum(0, where=defined), defined.sum(0))
    std = np.sqrt(divide(((values - mean) ** 2).sum(0, where=defined), defined.sum(0)))
    return dict(zip(names, mean.tolist(), strict=True)), dict(zip(names, std.tolist(), strict=True))
