"""Cross-validating estimators, alone or against each other."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import ceil

import numpy as np

from api_schemas.base import Notice
from api_schemas.cv import (
    CvCompareRequest,
    CvCompareResponse,
    CvRequest,
    CvResponse,
    FoldedRows,
    FoldPrediction,
    FoldScores,
)
from api_schemas.estimators import Estimator
from api_schemas.metrics import MetricsResponse
from api_schemas.uncertainty import Comparison, Interval
from service.compute.arrays import Floats
from service.compute.folds.outcomes import Fold, mean_and_std, pool, score_fold
from service.compute.inference.corrected_t import METHOD, corrected_t
from service.compute.inference.results import Bounds
from service.compute.metrics.metric import Metric
from service.compute.metrics.table import METRICS, available_from_model
from service.context import Context
from service.errors import InvalidInputError, moved
from service.tables.columns import Columns
from service.tables.predictions import PredictionTable
from service.tables.training import TrainingTable, read_training_table
from service.wording import show
from service.workflows.answer_size import check_results
from service.workflows.answers import to_interval, with_nulls
from service.workflows.experiments.fitting import (
    Prepared,
    check_work,
    fold_work,
    prepare,
    run_folds,
)
from service.workflows.experiments.fold_warnings import fold_warnings, undefined_warnings
from service.workflows.experiments.splitting import Splitting, plan_splits
from service.workflows.experiments.training_warnings import training_warnings
from service.workflows.scoring.comparisons import check_distinct, compare_pairs, find_metrics
from service.workflows.scoring.curves import points_wanted
from service.workflows.scoring.metrics import add_details, score_table

_LEVEL = 0.95
# An object in an answer takes about as much memory as this many bare numbers.
_VALUES_A_PREDICTION = 10


def cross_validate(request: CvRequest, columns: Columns, context: Context) -> CvResponse:
    table = read_training_table(request, columns, context.limits)
    prepared = prepare(request.estimator, table, context.limits)
    return next(_run_each(request, columns, table, [prepared], context))


def compare_estimators(
    request: CvCompareRequest, columns: Columns, context: Context
) -> CvCompareResponse:
    limits = context.limits
    table = read_training_table(request, columns, limits)
    candidates = [
        prepare(estimator, table, limits, ("estimators", index))
        for index, estimator in enumerate(request.estimators)
    ]
    names = _name(candidates)
    available = _available(table)
    metrics = find_metrics(request.metrics or ["balanced_accuracy"], available)
    results: list[CvResponse] = []
    try:
        for result in _run_each(request, columns, table, candidates, context):
            results.append(result)
    except InvalidInputError as error:
        # A fit that is refused blames `estimator`; here the caller needs to know which.
        if error.loc != ("estimator",):
            raise
        raise moved(error, ("estimators", len(results))) from None
    ratio = _test_to_train(results[0].cv.strategy, results[0].folds)
    differences = {
        (a, b): {m.name: corrected_t(_values(x, m) - _values(y, m), ratio, _LEVEL) for m in metrics}
        for (a, x), (b, y) in combinations(enumerate(results), 2)
    }
    comparisons, winner = compare_pairs(names, metrics, differences, _LEVEL)
    warnings = list(table.warnings)
    if any(comparison.test is None for comparison in comparisons):
        message = (
            "Where `test` is null, no test is valid: it takes two splits or more in which the "
            "score is defined, and a strategy other than `leave_one_out` and `time_series`."
        )
        warnings.append(Notice(code="no_test", message=message))
    if flat := [c for c in comparisons if _has_no_width(c) and c.p_value != 1]:
        message = (
            f"{show(flat[0].a)} and {show(flat[0].b)} differ by the same {flat[0].metric} in every "
            "fold. Such an interval has no width, and its p-value overstates the evidence."
        )
        warnings.append(Notice(code="zero_width_interval", message=message, metric=flat[0].metric))
    return CvCompareResponse(
        results=results,
        metrics=[metric.name for metric in metrics],
        comparisons=comparisons,
        winner=winner,
        warnings=warnings,
    )


def _available(table: TrainingTable) -> list[str]:
    options = () if table.data.positions is None else ("ordinal",)
    return available_from_model(len(table.classes), table.classes.positive, options)


def _name(candidates: list[Prepared]) -> list[str]:
    """Gives each its algorithm's name by default, and its place too where that is taken."""
    estimators = [candidate.estimator for candidate in candidates]
    wanted = [str(estimator.name or estimator.algorithm) for estimator in estimators]
    for place, (estimator, name) in enumerate(zip(estimators, wanted, strict=True), start=1):
        taken = estimator.name is None and wanted.count(name) > 1
        estimator.name = f"{name}#{place}" if taken else name
    names = [str(estimator.name) for estimator in estimators]
    check_distinct(names, "estimators")
    return names


def _run_each(
    request: FoldedRows,
    columns: Columns,
    table: TrainingTable,
    candidates: list[Prepared],
    context: Context,
) -> Iterator[CvResponse]:
    """Each candidate in turn, on the same splits."""
    limits = context.limits
    splitting = plan_splits(request.cv, table.y, columns.groups, table.rows, limits, columns.sent)
    plan, n_classes = splitting.plan, len(table.classes)
    check_work(sum(fold_work(candidate, plan, table) for candidate in candidates), limits)
    tested = plan.repeats * ceil(len(table.rows) * (plan.test_size or 1))
    limits.check("max_cells", tested * n_classes, "probabilities (repeats x rows x classes)")
    scores = len(_available(table))
    values = len(candidates) * (
        n_classes**2 * (request.matrices is not False) + splitting.count * scores
    )
    limits.check("max_answer_values", values, "values in the answer")
    if request.return_predictions:
        values = len(candidates) * tested * (n_classes + _VALUES_A_PREDICTION)
        limits.check("max_answer_values", values, "values in the answer", ("return_predictions",))
    labelled = tested if request.return_predictions else 0
    check_results(limits, table.classes.labels, table.schema.names, len(candidates), labelled)
    data = replace(table.data, groups=plan.groups)
    grouped = replace(table, data=data, rows=columns.as_sent(table.rows))
    outcomes = run_folds(grouped.data, [each.recipe for each in candidates], splitting, context)
    for candidate in candidates:
        folds = next(outcomes)
        first_repeat = pool(data, [fold for fold in folds if fold.repeat == 0], table.weights)
        scored = PredictionTable(table.classes, first_repeat)
        pooled = score_table(scored, matrices=request.matrices is not False)
        points = points_wanted(request, first_repeat, limits, len(candidates))
        add_details(pooled, scored, request, points, limits)
        yield _describe(request, grouped, splitting, candidate.estimator, folds, pooled)


def _describe(
    request: FoldedRows,
    table: TrainingTable,
    splitting: Splitting,
    estimator: Estimator,
    folds: list[Fold],
    pooled: MetricsResponse,
) -> CvResponse:
    data, plan = table.data, splitting.plan
    warnings = training_warnings(estimator, table) + fold_warnings(table, plan, folds)

    if plan.strategy == "leave_one_out":
        by_fold, mean, std = [], pooled.scores, dict.fromkeys(pooled.scores)
        message = "One-row folds have no scores: `mean` holds the pooled ones, and `std` is null."
        warnings += [Notice(code="pooled_scores", message=message), *pooled.warnings]
    else:
        by_fold = [score_fold(data, fold) for fold in folds]
        mean, std = map(with_nulls, mean_and_std(by_fold))
        warnings += undefined_warnings(by_fold)
    fold_scores = [
        FoldScores(
            repeat=fold.repeat,
            fold=fold.fold,
            n_train=fold.n_train,
            n_test=len(fold.test),
            scores=with_nulls(scores),
        )
        for fold, scores in zip(folds, by_fold, strict=False)
    ]
    intervals = _intervals(by_fold, _test_to_train(plan.strategy, fold_scores))
    if flat := [name for name, interval in (intervals or {}).items() if _has_no_width(interval)]:
        message = (
            f"Every fold gave the same value for {len(flat)} scores, such as {flat[0]}. Their "
            "intervals have no width, which understates the uncertainty."
        )
        warnings.append(Notice(code="zero_width_interval", message=message))
    return CvResponse(
        labels=table.classes.labels,
        positive_label=table.classes.positive_label,
        mean=mean,
        std=std,
        intervals=intervals,
        folds=fold_scores,
        pooled=pooled,
        estimator=estimator,
        cv=splitting.options,
        predictions=_predictions(table, folds) if request.return_predictions else None,
        warnings=warnings,
    )


def _values(result: CvResponse, metric: Metric) -> Floats:
    by_fold = [fold.scores for fold in result.folds] or [result.mean]
    return np.array([scores[metric.name] for scores in by_fold], dtype=np.float64)


def _test_to_train(strategy: str | None, folds: list[FoldScores]) -> float | None:
    """None where the splits are too few, or not alike, for the corrected t."""
    if len(folds) < 2 or strategy == "time_series":
        return None
    return sum(fold.n_test for fold in folds) / sum(fold.n_train for fold in folds)


def _intervals(by_fold: list[dict[str, float]], ratio: float | None) -> dict[str, Interval] | None:
    if ratio is None:
        return None
    intervals = {}
    for name in by_fold[0]:
        mean = corrected_t(np.array([scores[name] for scores in by_fold]), ratio, _LEVEL)
        bounds = Bounds(mean.low, mean.high, METHOD).within(METRICS[name].low, METRICS[name].high)
        intervals[name] = to_interval(bounds)
    return intervals


def _has_no_width(bounds: Interval | Comparison) -> bool:
    return bounds.low is not None and bounds.high is not None and bounds.high - bounds.low < 1e-12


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
