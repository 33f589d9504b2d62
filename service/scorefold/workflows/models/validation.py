"""Checking a model against plain naive Bayes and a constant before anyone relies on it."""

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.estimators.constant import constant_fold
from scorefold.compute.estimators.recipe import Recipe
from scorefold.compute.features import TrainingSet
from scorefold.compute.folds.outcomes import Fold, mean_and_std, pool, score_fold
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rates import ROW
from scorefold.compute.naive_bayes.fit import Options
from scorefold.context import Context
from scorefold.errors import InvalidInputError, invalid
from scorefold.tables.columns import Column
from scorefold.tables.training import TrainingTable
from scorefold.wording import Words, show, word
from scorefold.workflows.answers import with_nulls
from scorefold.workflows.experiments.fitting import Prepared, run_folds
from scorefold.workflows.experiments.splitting import plan_splits
from scorefold.workflows.experiments.training_warnings import constant_warnings
from scorefold_schemas.base import Label, Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.cv import CvOptions
from scorefold_schemas.estimators import Estimator
from scorefold_schemas.models import Validation

VALIDATION_FOLDS = 5
_CLEAR_LOSS = 0.1
_PLAIN = Recipe(Options("nb"))


def _evaluate(data: TrainingSet, folds: list[Fold], rare: int) -> tuple[dict[str, float], float]:
    """Mean scores, and the recall of class `rare`."""
    confusion = gather(pool(data, folds, data.weights)).confusion
    assert confusion is not None
    mean, _ = mean_and_std([score_fold(data, fold) for fold in folds])
    return mean, float(confusion.per_class[ROW["recall"], rare])


def not_validated(reason: str, label: Label = None) -> Notice:
    message = f"The model was not validated: {reason}"
    return Notice(code=Code.NOT_VALIDATED, message=message, label=label)


def _too_few(unit: str, label: Label, count: int) -> Notice:
    needed = f"{VALIDATION_FOLDS} {unit} of every class"
    return not_validated(f"that takes {needed}, and class {show(label)} has {count}.", label)


def _scarcest_in_groups(y: Ints, groups: Ints, n_classes: int) -> tuple[int, int]:
    """The class that the fewest groups hold, of those with rows, and how many do."""
    classes, counts = np.unique(np.unique(groups * n_classes + y) % n_classes, return_counts=True)
    return int(classes[counts.argmin()]), int(counts.min())


def validate(
    table: TrainingTable, groups: Column | None, prepared: Prepared, context: Context
) -> tuple[Validation | None, list[Notice]]:
    """Cross-validates a model in training. `groups` is the column of the table's groups."""
    data, estimator = table.data, prepared.estimator
    sizes = np.bincount(data.y, minlength=data.n_classes)
    rarest = np.flatnonzero(sizes == sizes[sizes > 0].min()).tolist()
    rare = data.positive if data.positive is not None and data.positive in rarest else rarest[0]
    label = table.classes.labels[rare]
    if sizes[rare] < VALIDATION_FOLDS:
        return None, [_too_few("rows", label, sizes[rare])]
    if data.groups is not None:
        scarcest, count = _scarcest_in_groups(data.y, data.groups, data.n_classes)
        if count < VALIDATION_FOLDS:
            return None, [_too_few("groups", table.classes.labels[scarcest], count)]

    options = CvOptions(folds=VALIDATION_FOLDS, seed=0)
    try:
        splitting = plan_splits(options, table.y, groups, table.rows, context.limits)
        folds, nb_folds = run_folds(data, [prepared.recipe, _PLAIN], splitting, context)
    except InvalidInputError as error:
        if groups is not None:
            # Folds that split a group would flatter the model, so there is no falling back on them.
            return None, [_cannot_keep_groups(error)]
        if error.loc[:1] != ("cv",):
            raise
        # It would blame `cv`, which a request to train does not have.
        remedy = Words("{first} Or set this to false.", first=error.remedy)
        raise invalid(error.code, ("validate",), error.cause, remedy) from None
    scores, recall = _evaluate(data, folds, rare)
    nb_scores, nb_recall = _evaluate(data, nb_folds, rare)
    constant, _ = mean_and_std([score_fold(data, constant_fold(data, fold)) for fold in folds])
    validation = Validation(
        scores=with_nulls(scores),
        nb_scores=with_nulls(nb_scores),
        constant_scores=with_nulls(constant),
        cv=splitting.options,
    )
    warnings = constant_warnings(estimator, scores["log_loss"], constant["log_loss"])
    accuracy, nb_accuracy = scores["accuracy"], nb_scores["accuracy"]
    recall_lost, accuracy_lost = nb_recall - recall, nb_accuracy - accuracy
    # Trading one for the other is what a cut at the classes' shares is for.
    by_design = prepared.recipe.algorithm.binned and (
        scores["balanced_accuracy"] >= nb_scores["balanced_accuracy"]
    )
    if by_design or round(max(recall_lost, accuracy_lost), 9) < _CLEAR_LOSS:
        return validation, warnings
    metric = "recall" if recall_lost >= accuracy_lost else "accuracy"
    message = (
        f"This model loses clearly to plain `nb` on {metric}. Its recall of class {show(label)} "
        f"is {recall:.2f} against {nb_recall:.2f}, and its accuracy {accuracy:.2f} against "
        f"{nb_accuracy:.2f}. {_remedy(estimator, metric, data.n_classes)}"
    )
    behind = Notice(code=Code.LOSES_TO_NB, message=message, metric=metric, label=label)
    return validation, [behind, *warnings]


def _cannot_keep_groups(error: InvalidInputError) -> Notice:
    subject = {Code.IMPOSSIBLE_SPLIT: "The number of folds ", Code.TOO_FEW_ROWS: "The estimator "}
    return not_validated(
        f"{VALIDATION_FOLDS} stratified folds of whole groups could not be run. "
        f"{subject.get(error.code, '')}{word(error.cause)} Cross-validate it with other folds."
    )


def _remedy(estimator: Estimator, metric: str, n_classes: int) -> str:
    if estimator.variant == "binned":
        return "Try `ga2m` or `learned_wnb`, which allow for features that repeat each other."
    tuned = estimator.threshold_objective or estimator.threshold_costs
    if metric == "recall" and estimator.calibrate and not tuned:
        if n_classes > 2:
            return "A calibrated model seldom picks a rare class: try `ga2m`, uncalibrated."
        return (
            "A calibrated model seldom gives a rare class over 0.5: add `threshold_objective` or "
            "`threshold_costs`."
        )
    if estimator.sharpening == "std":
        return (
            'Narrowed Gaussians shift the decision boundary: try `sharpening: "density"`, or the '
            "algorithm `ga2m` or `learned_wnb`."
        )
    if metric == "accuracy":
        return (
            "If the recall gained is not worth that, try `calibrate: true` with no tuned "
            'threshold, or `auto` with `metric: "accuracy"`.'
        )
    option = 'priors: "uniform"' if n_classes > 2 else 'threshold_objective: "balanced_accuracy"'
    return f"Try `ga2m` or `learned_wnb` with its defaults, or `{option}`."
