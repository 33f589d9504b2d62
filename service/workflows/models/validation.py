"""Checking a model against plain naive Bayes before anyone relies on it."""

import numpy as np

from api_schemas.base import Notice
from api_schemas.cv import CvOptions
from api_schemas.estimators import Estimator
from api_schemas.models import Validation
from service.compute.estimators.recipe import Recipe
from service.compute.features import TrainingSet
from service.compute.folds.outcomes import Fold, mean_and_std, pool, score_fold
from service.compute.metrics.evidence import gather
from service.compute.metrics.rates import ROW
from service.compute.naive_bayes.fit import Options
from service.context import Context
from service.errors import InvalidInputError, invalid
from service.tables.training import TrainingTable
from service.wording import Words, show
from service.workflows.answers import with_nulls
from service.workflows.experiments.fitting import run_folds
from service.workflows.experiments.splitting import plan_splits

VALIDATION_FOLDS = 5
_CLEAR_LOSS = 0.1


def _evaluate(data: TrainingSet, folds: list[Fold], rare: int) -> tuple[dict[str, float], float]:
    """Mean scores, and the recall of class `rare`."""
    confusion = gather(pool(data, folds, data.weights)).confusion
    assert confusion is not None
    mean, _ = mean_and_std([score_fold(data, fold) for fold in folds])
    return mean, float(confusion.per_class[ROW["recall"], rare])


def validate(
    table: TrainingTable, estimator: Estimator, recipe: Recipe, context: Context
) -> tuple[Validation | None, list[Notice]]:
    data = table.data
    sizes = np.bincount(data.y, minlength=data.n_classes)
    rarest = np.flatnonzero(sizes == sizes[sizes > 0].min()).tolist()
    rare = data.positive if data.positive is not None and data.positive in rarest else rarest[0]
    label = table.classes.labels[rare]
    if sizes[rare] < VALIDATION_FOLDS:
        message = (
            f"The model was not validated: that takes {VALIDATION_FOLDS} rows of every class, and "
            f"class {show(label)} has {sizes[rare]}."
        )
        return None, [Notice(code="not_validated", message=message, label=label)]

    options = CvOptions(folds=VALIDATION_FOLDS, seed=0)
    try:
        splitting = plan_splits(options, table.y, None, table.rows, context.limits)
    except InvalidInputError as error:
        # It would blame `cv`, which a request to train does not have.
        remedy = Words("{first} Or set this to false.", first=error.remedy)
        raise invalid(error.code, ("validate",), error.cause, remedy) from None
    folds, nb_folds = run_folds(data, [recipe, Recipe(Options("nb"))], splitting, context)
    scores, recall = _evaluate(data, folds, rare)
    nb_scores, nb_recall = _evaluate(data, nb_folds, rare)
    validation = Validation(
        scores=with_nulls(scores), nb_scores=with_nulls(nb_scores), cv=splitting.options
    )
    accuracy, nb_accuracy = scores["accuracy"], nb_scores["accuracy"]
    recall_lost, accuracy_lost = nb_recall - recall, nb_accuracy - accuracy
    if round(max(recall_lost, accuracy_lost), 9) < _CLEAR_LOSS:
        return validation, []
    metric = "recall" if recall_lost >= accuracy_lost else "accuracy"
    message = (
        f"This model loses clearly to plain `nb` on {metric}. Its recall of class {show(label)} "
        f"is {recall:.2f} against {nb_recall:.2f}, and its accuracy {accuracy:.2f} against "
        f"{nb_accuracy:.2f}. {_remedy(estimator, metric, data.n_classes)}"
    )
    return validation, [Notice(code="loses_to_nb", message=message, metric=metric, label=label)]


def _remedy(estimator: Estimator, metric: str, n_classes: int) -> str:
    tuned = estimator.threshold_objective or estimator.threshold_costs
    if metric == "recall" and estimator.calibrate and not tuned:
        if n_classes > 2:
            return "A calibrated model seldom picks a rare class: try `learned_wnb`, uncalibrated."
        return (
            "A calibrated model seldom gives a rare class over 0.5: add `threshold_objective` or "
            "`threshold_costs`."
        )
    if estimator.sharpening == "std":
        return (
            'Narrowed Gaussians shift the decision boundary: try `sharpening: "density"`, or the '
            "algorithm `learned_wnb` or `auto`."
        )
    if metric == "accuracy":
        return (
            "If the recall gained is not worth that, try `calibrate: true` with no tuned "
            'threshold, or `auto` with `metric: "accuracy"`.'
        )
    if n_classes > 2:
        return 'Try `learned_wnb` with its defaults, or `priors: "uniform"`.'
    return 'Try `learned_wnb` with its defaults, or `threshold_objective: "balanced_accuracy"`.'
