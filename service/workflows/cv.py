"""Cross-validating an estimator."""

from math import ceil, isnan

import numpy as np

from api_schemas.base import Notice
from api_schemas.cv import CvRequest, CvResponse, FoldPrediction, FoldScores
from service.compute.cross_validation.folds import Fold, mean_and_std, pool, run_fold, score_fold
from service.context import Context
from service.errors import show
from service.settings import Settings
from service.tables.predictions import PredictionTable
from service.tables.training import TrainingTable, read_training_table
from service.workflows.answers import warn_of_each, with_nulls
from service.workflows.estimators import check_work, fitter, resolve_estimator, training_warnings
from service.workflows.metrics import score_table
from service.workflows.splitting import Splitting, lacking_class_warnings, plan_splits

# An object in an answer takes about as much memory as this many bare numbers.
_VALUES_A_PREDICTION = 10


def cross_validate(request: CvRequest, context: Context) -> CvResponse:
    settings = context.settings
    table = read_training_table(request, settings)
    estimator = resolve_estimator(request.estimator, table)
    splitting = plan_splits(request.cv, table.y, request.groups, table.rows, settings)
    _check_size(table, splitting, settings, with_predictions=bool(request.return_predictions))

    data, fit = table.data, fitter(estimator)
    folds = [run_fold(data, fit, split) for split in splitting]
    first_repeat = pool(data, [fold for fold in folds if fold.repeat == 0], table.weights)
    pooled = score_table(PredictionTable(table.classes, first_repeat))
    warnings = training_warnings(estimator, table) + _fold_warnings(table, splitting, folds)

    if splitting.plan.strategy == "leave_one_out":
        by_fold, mean, std = [], pooled.scores, dict.fromkeys(pooled.scores)
        message = "One-row folds have no scores: `mean` holds the pooled ones, and `std` is null."
        warnings += [Notice(code="pooled_scores", message=message), *pooled.warnings]
    else:
        by_fold = [score_fold(data, fold) for fold in folds]
        mean, std = map(with_nulls, mean_and_std(by_fold))
        warnings += _undefined_warnings(by_fold)
    return CvResponse(
        labels=table.classes.labels,
        positive_label=table.classes.positive_label,
        mean=mean,
        std=std,
        folds=[
            FoldScores(
                repeat=fold.repeat,
                fold=fold.fold,
                n_train=fold.n_train,
                n_test=len(fold.test),
                scores=with_nulls(scores),
            )
            for fold, scores in zip(folds, by_fold, strict=False)
        ],
        pooled=pooled,
        estimator=estimator,
        cv=splitting.options,
        predictions=_predictions(table, folds) if request.return_predictions else None,
        warnings=warnings,
    )


def _check_size(
    table: TrainingTable, splitting: Splitting, settings: Settings, *, with_predictions: bool
) -> None:
    plan, n_classes = splitting.plan, len(table.classes)
    check_work(table.data, splitting.count, settings)
    tested = plan.repeats * ceil(len(table.rows) * (plan.test_size or 1))
    settings.check("max_cells", tested * n_classes, "probabilities (repeats x rows x classes)")
    if with_predictions:
        values = tested * (n_classes + _VALUES_A_PREDICTION)
        settings.check("max_answer_values", values, "values in the answer", ("return_predictions",))


def _fold_warnings(table: TrainingTable, splitting: Splitting, folds: list[Fold]) -> list[Notice]:
    labels = table.classes.labels
    trained, tested = np.array([(fold.trained, fold.tested) for fold in folds]).swapaxes(0, 1)
    warnings = lacking_class_warnings(splitting.plan, table.data.y, labels, trained, tested)

    totals = np.sum([fold.unseen_categories for fold in folds], axis=0).tolist()
    unseen = {name: n for name, n in zip(table.schema.categories, totals, strict=True) if n}

    def warn_unseen(name: str) -> Notice:
        message = (
            f"{unseen[name]:,} test rows have a category of {show(name)} that their training fold "
            "lacks. The feature was skipped for them."
        )
        return Notice(code="unseen_category", message=message, feature=name)

    warnings += warn_of_each(list(unseen), warn_unseen)
    if splitting.plan.strategy == "leave_one_out":
        return warnings

    predicted = np.array([np.isin(range(len(labels)), f.forecast.predicted) for f in folds])
    unpredicted = (tested & ~predicted).sum(0)

    def warn_unpredicted(index: int) -> Notice:
        message = (
            f"Class {show(labels[index])} is never predicted in {unpredicted[index]:,} of "
            f"{len(folds):,} folds. Its precision there is 0/0, and counts as 0."
        )
        return Notice(
            code="zero_division", message=message, metric="precision", label=labels[index]
        )

    return warnings + warn_of_each(np.flatnonzero(unpredicted).tolist(), warn_unpredicted)


def _undefined_warnings(by_fold: list[dict[str, float]]) -> list[Notice]:
    warnings = []
    for name in by_fold[0]:
        if count := sum(isnan(scores[name]) for scores in by_fold):
            outcome = "so is its mean" if count == len(by_fold) else "its mean covers the rest"
            message = (
                f"{name} is null in {count:,} of {len(by_fold):,} folds, whose test rows lack a "
                f"class; {outcome}."
            )
            warnings.append(Notice(code="undefined_score", message=message, metric=name))
    return warnings


def _predictions(table: TrainingTable, folds: list[Fold]) -> list[FoldPrediction]:
    predictions = [
        FoldPrediction(
            repeat=fold.repeat, fold=fold.fold, row=row, y_pred=label, probabilities=probabilities
        )
        for fold in folds
        for row, label, probabilities in zip(
            table.rows[fold.test].tolist(),
            table.classes.decode(fold.forecast.predicted),
            fold.forecast.probabilities.tolist(),
            strict=True,
        )
    ]
    return sorted(predictions, key=lambda prediction: (prediction.repeat, prediction.row))
