"""Cross-validating and timing every model on one data set, through the workflow of `/cv`."""

from dataclasses import dataclass
from statistics import median
from time import process_time
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from api_schemas.cv import CvOptions, CvRequest
from api_schemas.estimators import Estimator
from benchmarks.study.datasets import DataSet
from service.compute.arrays import Floats
from service.context import Context
from service.limits import Limits
from service.operations import CROSS_VALIDATE
from service.settings import Settings
from service.tables.lists import columns_of
from service.tables.training import read_training_table
from service.workflows.experiments.fitting import prepare
from service.workflows.experiments.splitting import plan_splits

CV = CvOptions(folds=5, repeats=2, seed=0)
MODELS: dict[str, dict[str, Any]] = {
    "nb": {"algorithm": "nb"},
    "wnb": {"algorithm": "wnb"},
    "d_wnb": {"algorithm": "d_wnb"},
    "a_wnb": {"algorithm": "a_wnb"},
    "da1": {"algorithm": "da_wnb", "form": "da1"},
    "da2": {"algorithm": "da_wnb", "form": "da2"},
    "density": {"algorithm": "da_wnb", "sharpening": "density"},
    "learned": {"algorithm": "learned_wnb"},
    "auto": {"algorithm": "auto"},
    "uniform": {"algorithm": "nb", "priors": "uniform"},
    "logistic": {"algorithm": "logistic_regression", "class_weight": "balanced"},
    "forest": {"algorithm": "balanced_random_forest"},
}
# Run for their log loss only.
CALIBRATION: dict[str, dict[str, Any]] = {
    "calibrated": {"algorithm": "da_wnb", "calibrate": True},
    "prior": {"algorithm": "dummy"},
}
SCORES = {
    "roc_auc": "ROC AUC",
    "recall": "recall",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
}
_TIMED_FITS = 3


@dataclass(frozen=True)
class Result:
    """`scores[model][score]` is a mean over the folds."""

    data: DataSet
    scores: dict[str, dict[str, float]]
    fit_seconds: dict[str, float]


def run(data: DataSet) -> Result:
    context = Context(Settings())
    scores, fit_seconds = {}, {}
    for model, options in (MODELS | CALIBRATION).items():
        request = CvRequest(
            X=data.X,
            y=data.y,
            feature_names=data.feature_names,
            positive_label=data.rare_class[0],
            estimator=Estimator(**options),
            cv=CV,
        )
        with threadpool_limits(1):
            means = CROSS_VALIDATE(request, context).mean
        scores[model] = {name: mean for name, mean in means.items() if mean is not None}
        if model in MODELS:
            fit_seconds[model] = _time_fit(request, context.limits)
    return Result(data, scores, fit_seconds)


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
