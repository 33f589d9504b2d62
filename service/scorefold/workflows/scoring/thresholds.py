"""Choosing a decision threshold."""

from dataclasses import replace
from math import isnan
from sys import float_info

import numpy as np

from scorefold.compute.folds.splits import INNER_FOLDS
from scorefold.compute.inference.requirements import Requirement
from scorefold.compute.inference.threshold_search import (
    MOST_CONFIRMATIONS,
    MOST_RESAMPLED_CUTS,
    Search,
    cut_at,
)
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.point_thresholds import bounded_aim
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import label_scores, score
from scorefold.compute.metrics.thresholds import Objective, best_score, least_cost
from scorefold.context import Context
from scorefold.errors import invalid, required
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.costs import read_costs
from scorefold.tables.extra_scores import extra_scores_of
from scorefold.tables.labels import Classes
from scorefold.tables.predictions import read_predictions
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.answers import amounts, with_nulls
from scorefold.workflows.scoring.confidence import (
    add_intervals,
    check_resampling,
    check_sortable,
    echo,
    read_requirements,
    resolve_confidence,
    sample_caveats,
)
from scorefold.workflows.scoring.metric_names import find_objective
from scorefold.workflows.scoring.metrics import score_rows
from scorefold.workflows.scoring.score_doubts import score_doubts
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.metrics import ClassOptions
from scorefold_schemas.thresholds import ThresholdRequest, ThresholdResponse

_DEFAULT_OBJECTIVE = "f1"
_BUDGET = "selection_rate"
_STEPS_A_CUT = 50


def find_threshold(
    request: ThresholdRequest, columns: Columns, context: Context
) -> ThresholdResponse:
    classes, rows, doubts = _read(request, columns, context.limits)
    check_results(context.limits, classes.labels)
    objective = request.objective
    if objective is None and request.costs is None:
        objective = _DEFAULT_OBJECTIVE
    search = _plan(request, objective, rows, context.limits)
    threshold = search.best_threshold(rows)
    on_interval = any(constraint.on_interval for constraint in search.constraints)
    with_intervals = request.confidence is not None or on_interval
    answer = ThresholdResponse(
        n=len(rows),
        labels=classes.labels,
        positive_label=classes.positive_label,
        objective=objective,
        confidence=echo(search.confidence) if with_intervals else None,
        feasible=threshold is not None,
        threshold=threshold,
        confusion_matrix=None,
        scores=None,
        cross_fitted_scores=None,
        warnings=doubts,
    )
    if threshold is None:
        message = "No threshold keeps the constraints. Loosen one, or send more rows."
        answer.warnings.append(Notice(code=Code.INFEASIBLE, message=message))
        if with_intervals:
            answer.warnings += sample_caveats(rows)
        return answer

    decided = cut_at(rows, threshold)
    scored = score_rows(decided, classes)
    assert scored.matrix is not None
    answer.confusion_matrix, answer.scores = amounts(scored.matrix), with_nulls(scored.scores)
    answer.warnings += scored.warnings
    if request.costs:
        answer.cost = scored.scores["mean_cost"]
    if with_intervals:
        add_intervals(answer, decided, scored.evidence, search.confidence)
    _add_cross_fitted(answer, search, rows)
    return answer


def _read(
    request: ThresholdRequest, columns: Columns, limits: Limits
) -> tuple[Classes, Predictions, list[Notice]]:
    y_true = required(columns.truth, "y_true")
    required(columns.outputs.y_score, "y_score")
    check_sortable(len(y_true), limits)
    options = ClassOptions(
        labels=request.labels,
        positive_label=request.positive_label,
        beta=request.beta,
        as_is=request.as_is,
    )
    (table,) = read_predictions(columns, options, limits, prevalence=request.prevalence)
    if not table.predictions.support().all():
        remedy = "A threshold is chosen between rows of both."
        raise invalid(Code.ONE_CLASS, ("y_true",), "holds one class only.", remedy)
    scores = table.predictions.ranking
    if scores is not None and scores.max() == float_info.max:
        loc = ("y_score", int(table.sampling.keep(np.arange(len(y_true)))[scores.argmax()]))
        cause = "is the largest number there is, so no threshold can lie above it."
        raise invalid(Code.OUT_OF_RANGE, loc, cause, "Rescale.")
    # Cuts are made by rank alone, and every fold would copy the other columns.
    has_budget = "@top=" in str(request.objective) or _BUDGET in extra_scores_of(request)
    extra = (_BUDGET,) if has_budget else ()
    ranked = replace(table.predictions, predicted=None, probabilities=None, extra=extra)
    doubts = [*score_doubts(table, score(gather(ranked), ["roc_auc"])), *table.warnings]
    if request.costs is not None:
        costs = read_costs(request.costs, table.classes, columns, table.sampling)
        ranked = replace(ranked, costs=costs)
    return table.classes, ranked, doubts


def _plan(
    request: ThresholdRequest, objective: str | None, rows: Predictions, limits: Limits
) -> Search:
    available = label_scores(with_beta=request.beta is not None)
    constraints = read_requirements(request.constraints or [], [*available, _BUDGET], "constraints")
    aim: Objective | None
    if request.costs is None and (point := bounded_aim(str(objective), len(rows))) is not None:
        aim = best_score(point.aim)
        constraints.append(Requirement(point.bounded, point.least, point.most))
    elif request.costs is None:
        aim = best_score(find_objective(str(objective), available, ("objective",)))
    elif request.objective is None:
        aim = None if request.costs.by_row else least_cost(*request.costs.regrets)
    else:
        raise invalid(
            Code.CONFLICTING_FIELDS, ("costs",), "cannot go with `objective`.", "Give one."
        )
    search = Search(aim, constraints, resolve_confidence(request.confidence, limits))
    if search.resampled(rows):
        searches = 1 + INNER_FOLDS
        more = searches * (MOST_RESAMPLED_CUTS * _STEPS_A_CUT + len(rows) / 5)
        times = searches + MOST_CONFIRMATIONS
        check_resampling(cut_at(rows, 0.0), search.confidence, limits, times=times, more=more)
    return search


def _add_cross_fitted(answer: ThresholdResponse, search: Search, rows: Predictions) -> None:
    pooled, folds, infeasible = search.cross_fit(rows)
    if infeasible or not folds:
        message = "There are too few rows or groups to cross-fit."
        if folds:
            message = (
                f"With a fold held out, no threshold was feasible {infeasible} times in {folds}, "
                "so the constraints barely hold. `cross_fitted_scores` covers any other folds."
            )
        answer.warnings.append(Notice(code=Code.PARTLY_CROSS_FITTED, message=message))
    if pooled is None:
        return
    evidence = gather(pooled)
    answer.cross_fitted_scores = with_nulls(score(evidence))
    if answer.cost is not None:
        answer.cross_fitted_cost = answer.cross_fitted_scores["mean_cost"]
    for constraint in search.constraints:
        name, value = constraint.metric.name, float(constraint.metric.measure(evidence))
        if not constraint.holds(value, value):
            mend = "" if constraint.on_interval else " Set `on_interval` to leave a margin."
            outcome = "undefined" if isnan(value) else f"{value:.3f}"
            message = f"Cross-fitted, {name} is {outcome}, which breaks its constraint.{mend}"
            answer.warnings.append(
                Notice(code=Code.OPTIMISTIC_THRESHOLD, message=message, metric=name)
            )
