"""Cross-validating and timing every model on one data set, through the workflow of `/cv`."""

from dataclasses import dataclass
from functools import partial
from statistics import median
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.study.datasets import DataSet
from benchmarks.study.ebm import run_ebm
from scorefold.compute.arrays import Floats
from scorefold.context import Context
from scorefold.limits import Limits
from scorefold.operations import CROSS_VALIDATE
from scorefold.settings import Settings
from scorefold.tables.lists import columns_of
from scorefold.tables.training import read_training_table
from scorefold.workflows.experiments.fitting import prepare
from scorefold.workflows.experiments.splitting import plan_splits
from scorefold_schemas.cv import CvOptions, CvRequest
from scorefold_schemas.estimators import Estimator

MODELS: dict[str, dict[str, Any]] = {
    "ga2m": {"algorithm": "ga2m"},
    "shapes": {"algorithm": "ga2m", "max_pairs": 0},
    "learned": {"algorithm": "learned_wnb"},
    "auto": {"algorithm": "auto"},
    "nb": {"algorithm": "nb"},
    "uniform": {"algorithm": "nb", "priors": "uniform"},
    "wnb": {"algorithm": "wnb"},
    "d_wnb": {"algorithm": "d_wnb"},
    "a_wnb": {"algorithm": "a_wnb"},
    "binned": {"algorithm": "da_wnb"},
    "da1": {"algorithm": "da_wnb", "variant": "paper"},
    "da2": {"algorithm": "da_wnb", "variant": "paper", "form": "da2"},
    "density": {"algorithm": "da_wnb", "variant": "paper", "sharpening": "density"},
    "calibrated": {"algorithm": "da_wnb", "variant": "paper", "calibrate": True},
    "prior": {"algorithm": "dummy"},
    "logistic": {"algorithm": "logistic_regression", "class_weight": "balanced"},
    "forest": {"algorithm": "balanced_random_forest"},
    "boosting": {"algorithm": "hist_gradient_boosting", "class_weight": "balanced"},
}
# InterpretML's, and so not among `MODELS`.
EBM = "EBM"
SCORE_NAMES = {
    "balanced_accuracy": "balanced accuracy",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
    "recall": "recall",
    "accuracy": "accuracy",
    "log_loss": "log loss",
}
_TIMED_FITS = 3


class Experiment(NamedTuple):
    models: tuple[str, ...]
    scores: tuple[str, ...]
    cv: CvOptions = CvOptions(folds=5, repeats=1, seed=0)


CHOICE = Experiment(
    ("ga2m", "shapes", "learned", "auto", "da1", "logistic", "forest", "boosting", EBM),
    ("balanced_accuracy", "roc_auc", "average_precision"),
)
VARIANTS = Experiment(
    ("binned", "da1", "nb", "learned", "auto", "ga2m", "prior"),
    ("balanced_accuracy", "roc_auc", "average_precision", "log_loss"),
)
MANY_CLASSES = Experiment(
    ("ga2m", "learned", "binned", "da1", "forest", "boosting"), ("balanced_accuracy", "roc_auc")
)
PAPER = Experiment(
    (
        *("nb", "uniform", "wnb", "d_wnb", "a_wnb", "da1", "da2", "density", "calibrated"),
        *("prior", "binned", "learned", "ga2m"),
    ),
    ("balanced_accuracy", "roc_auc", "recall", "accuracy", "log_loss"),
    CvOptions(folds=5, repeats=2, seed=0),
)


@dataclass(frozen=True)
class Result:
    """`scores[model][score]` is a mean over the folds."""

    data: DataSet
    scores: dict[str, dict[str, float]]
    fit_seconds: dict[str, float]


class Results(NamedTuple):
    """Of each experiment, on each of its sets."""

    choice: list[Result]
    variants: list[Result]
    many_classes: list[Result]
    paper: list[Result]


def run(data: DataSet, experiment: Experiment) -> Result:
    scores, fit_seconds = {}, {}
    for model in experiment.models:
        measure = run_ebm if model == EBM else partial(_run_ours, MODELS[model])
        scores[model], fit_seconds[model] = measure(data, experiment.cv)
    return Result(data, scores, fit_seconds)


def _run_ours(
    options: dict[str, Any], data: DataSet, cv: CvOptions
) -> tuple[dict[str, float], float]:
    context = Context(Settings())
    request = CvRequest(
        X=data.X,
        y=data.y,
        feature_names=data.feature_names,
        positive_label=data.rare_class[0] if len(set(data.y)) == 2 else None,
        estimator=Estimator(**options),
        cv=cv,
    )
    with threadpool_limits(1):
        means = CROSS_VALIDATE(request, context).mean
    scores = {name: mean for name, mean in means.items() if mean is not None}
    if request.positive_label is None:
        scores["roc_auc"] = scores["roc_auc_ovr"]
    return scores, _time_fit(request, context.limits)


def _time_fit(request: CvRequest, limits: Limits) -> float:
    """The median CPU time on the first training folds. Cross-validating was the warm-up."""
    table = read_training_table(request, columns_of(request), limits)
    recipe = prepare(request.estimator, table, limits).recipe
    splits = list(plan_splits(request.cv, table.y, None, table.rows, limits))
    seconds = []
    # Entered anew, since the limit misses libraries that the warm-up loaded.
    with threadpool_limits(1):
        for split in splits[:_TIMED_FITS]:
            fold = table.data.take(split.train)
            start = process_time()
            recipe.fit(fold)
            seconds.append(process_time() - start)
    return median(seconds)


def across(results: list[Result], model: str, score: str) -> Floats:
    """One model's score on each set."""
    return np.array([result.scores[model][score] for result in results])


def gain(results: list[Result], model: str, score: str, over: str = "nb") -> Floats:
    """In points, on each set. Rounded, so that a tie summed in another order is still a tie."""
    return (100 * (across(results, model, score) - across(results, over, score))).round(9)


def milliseconds(results: list[Result], model: str) -> Floats:
    return np.array([1000 * result.fit_seconds[model] for result in results])
