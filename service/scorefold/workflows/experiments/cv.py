"""Cross-validating estimators, alone or against each other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.folds.outcomes import Fold, fully_answered, pool
from scorefold.compute.inference.corrected_t import corrected_t
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions
from scorefold.context import Context
from scorefold.errors import InvalidInputError, moved
from scorefold.notices import said_of
from scorefold.tables.columns import Columns
from scorefold.tables.predictions import PredictionTable
from scorefold.tables.training import TrainingTable
from scorefold.wording import Location, show
from scorefold.workflows.answers import to_interval, with_nulls
from scorefold.workflows.experiments.fitting import run_folds
from scorefold.workflows.experiments.fold_warnings import fold_warnings, undefined_warnings
from scorefold.workflows.experiments.gates import FoldGates
from scorefold.workflows.experiments.means import LEVEL, means_of, size_ratio
from scorefold.workflows.experiments.slices import FoldSlices
from scorefold.workflows.experiments.splitting import Splitting
from scorefold.workflows.experiments.training_warnings import training_warnings
from scorefold.workflows.experiments.trial import Trial, plan_trial
from scorefold.workflows.scoring.comparisons import (
    check_distinct,
    compare_pairs,
    different_rows,
    find_metrics,
)
from scorefold.workflows.scoring.curves import points_wanted
from scorefold.workflows.scoring.metrics import add_details, score_table
from scorefold.workflows.scoring.score_doubts import doubts, named_doubts
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.curves import CurveOptions
from scorefold_schemas.cv import (
    Choice,
    CvCompareRequest,
    CvCompareResponse,
    CvRequest,
    CvResponse,
    FoldedRows,
    FoldPrediction,
    FoldScores,
)
from scorefold_schemas.estimators import Estimator
from scorefold_schemas.metrics import MetricsResponse
from scorefold_schemas.uncertainty import Comparison, Interval


def cross_validate(request: CvRequest, columns: Columns, context: Context) -> CvResponse:
    trial = plan_trial(request, {("estimator",): request.estimator}, columns, context)
    gates = FoldGates(request.gates or [], trial.table, trial.available(request))
    answer, folds = next(_run_each(request, columns, trial, context))
    gates.judge(answer, folds)
    return answer


def compare_estimators(
    request: CvCompareRequest, columns: Columns, context: Context
) -> CvCompareResponse:
    given: dict[Location, Estimator | None] = {
        ("estimators", index): each for index, each in enumerate(request.estimators)
    }
    trial = plan_trial(request, given, columns, context)
    names = _name(trial.estimators)
    metrics = find_metrics(request.metrics or ["balanced_accuracy"], trial.available(request))
    results: list[CvResponse] = []
    try:
        for result, _ in _run_each(request, columns, trial, context):
            results.append(result)
    except InvalidInputError as error:
        # A fit that is refused blames `estimator`; here the caller needs to know which.
        if error.loc != ("estimator",):
            raise
        raise moved(error, ("estimators", len(results))) from None
    sizes = [(fold.n_test, fold.n_train) for fold in results[0].folds]
    ratio = size_ratio(results[0].cv.strategy, sizes)
    differences = {
        (a, b): {m.name: corrected_t(_values(x, m) - _values(y, m), ratio, LEVEL) for m in metrics}
        for (a, x), (b, y) in combinations(enumerate(results), 2)
    }
    comparisons, winner = compare_pairs(names, metrics, differences, LEVEL)
    warnings = list(trial.table.warnings)
    for index, external in trial.externals.items():
        warnings += [said_of(names[index], each) for each in external.warnings]
        warnings += named_doubts(names[index], results[index].pooled.warnings)
    warnings += different_rows(
        [each.first.predictions for each in trial.externals.values()], metrics
    )
    if any(comparison.test is None for comparison in comparisons):
        message = (
            "Where `test` is null, no test is valid: it takes two splits or more in which the "
            "score is defined, and a strategy other than `leave_one_out` and `time_series`."
        )
        warnings.append(Notice(code=Code.NO_TEST, message=message))
    if flat := [c for c in comparisons if _has_no_width(c) and c.p_value != 1]:
        message = (
            f"{show(flat[0].a)} and {show(flat[0].b)} differ by the same {flat[0].metric} in every "
            "fold. Such an interval has no width, and its p-value overstates the evidence."
        )
        warnings.append(
            Notice(code=Code.ZERO_WIDTH_INTERVAL, message=message, metric=flat[0].metric)
        )
    return CvCompareResponse(
        results=results,
        metrics=[metric.name for metric in metrics],
        comparisons=comparisons,
        winner=winner,
        warnings=warnings,
    )


def _name(estimators: list[Estimator]) -> list[str]:
    """Gives each its algorithm's name by default, and its place too where that is taken."""
    wanted = [str(estimator.name or estimator.algorithm) for estimator in estimators]
    for place, (estimator, name) in enumerate(zip(estimators, wanted, strict=True), start=1):
        taken = estimator.name is None and wanted.count(name) > 1
        estimator.name = f"{name}#{place}" if taken else name
    names = [str(estimator.name) for estimator in estimators]
    check_distinct(names, "estimators")
    return names


def _run_each(
    request: FoldedRows, columns: Columns, trial: Trial, context: Context
) -> Iterator[tuple[CvResponse, list[Fold]]]:
    """Cross-validates each estimator in turn, on the same splits."""
    table, limits = trial.table, context.limits
    slices = FoldSlices(request, columns, table, limits)
    recipes = [each.recipe for each in trial.fitted.values()]
    outcomes = run_folds(table.data, recipes, trial.splitting, context)
    for index, estimator in enumerate(trial.estimators):
        external = trial.externals.get(index)
        folds = next(outcomes) if external is None else external.folds
        if external is None and request.abstain is not None:
            folds = [fully_answered(table.data, fold) for fold in folds]
        first = [fold for fold in folds if fold.repeat == 0]
        rows = pool(table.data, first, table.data.scored_weights)
        scored = PredictionTable(table.classes, rows)
        if external is not None:
            scored = replace(external.first, predictions=rows)
        pooled = score_table(scored, matrices=request.matrices is not False)
        wanted = (
            request if rows.ranking is not None or len(trial.estimators) == 1 else CurveOptions()
        )
        points = points_wanted(wanted, rows, limits, len(trial.estimators))
        add_details(pooled, scored, request, points, limits)
        slices.add(pooled, scored, first, len(trial.estimators))
        answer = _describe(request, table, trial.splitting, estimator, folds, pooled)
        if external is None:
            _add_choices(answer, folds, trial.fitted[index].candidates)
        else:
            answer.warnings[:0] = [w for w in doubts(pooled.warnings) if w not in answer.warnings]
            answer.warnings[:0] = external.warnings
        yield answer, folds


def _add_choices(answer: CvResponse, folds: list[Fold], candidates: list[Estimator]) -> None:
    if choices := [fold.choice for fold in folds if fold.choice is not None]:
        for scores, choice in zip(answer.folds, choices, strict=False):
            scores.chosen = candidates[choice]
        counts = Counter(choices).most_common()
        answer.choices = [Choice(estimator=candidates[c], folds=count) for c, count in counts]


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
        by_fold, intervals = [], None
        mean, std = pooled.scores, dict.fromkeys(pooled.scores)
        message = "One-row folds have no scores: `mean` holds the pooled ones, and `std` is null."
        warnings += [Notice(code=Code.POOLED_SCORES, message=message), *pooled.warnings]
    else:
        means = means_of(data, plan.strategy, folds)
        by_fold, mean, std = means.by_fold, with_nulls(means.mean), with_nulls(means.std)
        intervals = {name: to_interval(bounds) for name, bounds in means.bounds.items()} or None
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
    if flat := [name for name, interval in (intervals or {}).items() if _has_no_width(interval)]:
        message = (
            f"Every fold gave the same value for {len(flat)} scores, such as {flat[0]}. Their "
            "intervals have no width, which understates the uncertainty."
        )
        warnings.append(Notice(code=Code.ZERO_WIDTH_INTERVAL, message=message))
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


def _has_no_width(bounds: Interval | Comparison) -> bool:
    return bounds.low is not None and bounds.high is not None and bounds.high - bounds.low < 1e-12


def _probabilities(rows: Predictions) -> list[list[float]]:
    if rows.probabilities is None:
        return [[] for _ in rows.true]
    listed: list[list[float]] = rows.probabilities.tolist()
    if (known := rows.counted_in("losses")) is not None:
        return [each if is_known else [] for each, is_known in zip(listed, known, strict=True)]
    return listed


def _predictions(table: TrainingTable, folds: list[Fold]) -> list[FoldPrediction]:
    labels, rows = np.array([*table.classes.labels, None], object), pool(table.data, folds, None)
    sizes = [len(fold.test) for fold in folds]
    repeats = np.repeat([fold.repeat for fold in folds], sizes)
    numbers = np.repeat([fold.fold for fold in folds], sizes)
    sent = table.rows[np.concatenate([fold.test for fold in folds])]
    order = np.lexsort((sent, repeats))
    columns = (each[order].tolist() for each in (repeats, numbers, sent, labels[rows.answers()]))
    return [
        FoldPrediction(repeat=repeat, fold=fold, row=row, y_pred=label, probabilities=shares)
        for repeat, fold, row, label, shares in zip(
            *columns, _probabilities(rows.take(order)), strict=True
        )
    ]
