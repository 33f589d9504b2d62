"""Finding the slices where a model is weak."""

from dataclasses import replace
from itertools import groupby
from math import isnan
from operator import attrgetter

import numpy as np

from scorefold.compute.inference.bootstrap import Confidence, effective_size
from scorefold.compute.metrics.evidence import Evidence, gather
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import METRICS, applicable, score
from scorefold.compute.weak_slices.bins import LEAST_ROWS
from scorefold.compute.weak_slices.scorer import is_searchable, scorer_of
from scorefold.compute.weak_slices.search import (
    MOST_SLICES,
    Findings,
    findable_gap,
    most_steps,
    search,
)
from scorefold.context import Context
from scorefold.errors import invalid
from scorefold.limits import Limits
from scorefold.tables.columns import Columns
from scorefold.tables.numbers import check_length
from scorefold.tables.predictions import PredictionTable, read_predictions
from scorefold.tables.search_features import SearchFeature, read_search_features
from scorefold.wording import Words, show
from scorefold.workflows.answer_size import check_results
from scorefold.workflows.answers import or_null, warn_of_each
from scorefold.workflows.scoring.metric_names import find_metric
from scorefold.workflows.scoring.score_doubts import score_doubts
from scorefold.workflows.scoring.slice_conditions import describe, to_condition
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.weak_slices import (
    SearchConfidence,
    WeakSlice,
    WeakSlicesRequest,
    WeakSlicesResponse,
)

_DEFAULT_METRIC = "accuracy"
_OF_LABELS = ("confusion", "steps")
# Working values beside the features.
_CELLS_A_ROW = 16
# Below this many groups, or rows' worth of weight, a half can confirm little.
_ENOUGH_UNITS = 30
# The size of the slice that a warning takes as its example of what could be missed.
_EXAMPLE_SHARE = 0.05
# Enough to see that scores are inverted, without sorting a million.
_DOUBTED_ROWS = 20_000


def find_weak_slices(
    request: WeakSlicesRequest, columns: Columns, context: Context
) -> WeakSlicesResponse:
    (scored,) = read_predictions(columns, request, context.limits)
    rows, classes = scored.predictions, scored.classes
    evidence = gather(replace(rows, ranking=None))
    metric = _find_metric(request.metric or _DEFAULT_METRIC, rows, evidence)
    table = columns.read_features(context.limits)
    check_length((table.field,), range(table.n_rows), scored.sampling.n_sent, "y_true")
    check_search(list(table.columns), scored, metric, context.limits, table.field)
    places = scored.sampling.keep(np.arange(table.n_rows))
    if (covered := rows.counted_in(metric.component)) is not None:
        rows, places = rows.among(metric.component), places[covered]
    if not len(rows):
        cause = f"leaves no row that {metric.name} covers, as none has an answer."
        raise invalid(Code.OUT_OF_RANGE, ("abstain",), cause, "Check which values are no answer.")
    searched = replace(scored, predictions=rows)
    features, about_features = read_search_features(table, columns, searched, places)
    confidence = Confidence(**(request.confidence.model_dump() if request.confidence else {}))

    bins = [feature.bins for feature in features]
    found = search(bins, scorer_of(metric, rows), confidence.level, confidence.seed)
    warnings = [*_score_doubts(scored), *scored.warnings, *table.warnings]
    by_code = attrgetter("code")
    for _, alike in groupby(sorted(about_features, key=by_code), by_code):
        warnings += warn_of_each(list(alike), lambda warning: warning)
    return WeakSlicesResponse(
        n=len(rows),
        n_confirming=len(found.confirming),
        labels=classes.labels,
        positive_label=classes.positive_label,
        threshold=scored.threshold,
        metric=metric.name,
        score=or_null(float(metric.compute(evidence))),
        confidence=SearchConfidence(level=confidence.level, seed=confidence.seed),
        features=[feature.name for feature in features],
        n_tested=found.tested,
        slices=_slices(found, features),
        warnings=warnings + _verdict(found, rows, len(features), float(metric.measure(evidence))),
    )


def _find_metric(name: str, rows: Predictions, evidence: Evidence) -> Metric:
    if name in METRICS and not is_searchable(METRICS[name]):
        cause = f"is {show(name)}, which slices cannot be searched by."
        remedy = "Use a score of predicted labels, `log_loss` or `brier_score`."
        raise invalid(Code.UNKNOWN_METRIC, ("metric",), cause, remedy)
    available = [each.name for each in applicable(evidence) if is_searchable(each)]
    metric = find_metric(name, available, ("metric",))
    if metric.component in _OF_LABELS and rows.predicted is None:
        needed = Words("is needed for {name}, as {y_score} is not within [0, 1].", name=name)
        raise invalid(Code.MISSING_FIELD, ("threshold",), needed)
    return metric


def check_search(
    names: list[str],
    scored: PredictionTable,
    metric: Metric,
    limits: Limits,
    field: str,
    times: int = 1,
) -> None:
    """Limits so many searches of the named features."""
    rows = scored.predictions
    limits.check_rows(len(rows), _CELLS_A_ROW)
    steps = times * most_steps(
        len(rows), len(names), rows.n_classes if metric.component in _OF_LABELS else 1
    )
    limits.check("max_work", steps, "steps of searching (rows x pairs of features)", (field,))
    # A slice names two features, in its conditions and again in its description.
    longest = [max(names, key=len, default="")] * MOST_SLICES * times
    check_results(limits, scored.classes.labels, [*names, *longest])


def _score_doubts(scored: PredictionTable) -> list[Notice]:
    rows = scored.predictions
    if rows.ranking is None:
        return score_doubts(scored, {})
    # An odd step, or rows that alternate between two classes would show only one.
    some = rows.take(slice(None, None, len(rows) // _DOUBTED_ROWS | 1))
    aucs = score(gather(some), ["roc_auc", "roc_auc_ovr"])
    return score_doubts(replace(scored, predictions=some), aucs, rows)


def _slices(found: Findings, features: list[SearchFeature]) -> list[WeakSlice]:
    slices = []
    for each in found.slices:
        conditions, figures = [to_condition(features, c) for c in each.conditions], each.contrast
        slices.append(
            WeakSlice(
                conditions=conditions,
                description=describe(conditions),
                n=figures.n,
                score=figures.score,
                rest=figures.rest,
                low=or_null(figures.bounds.low),
                high=or_null(figures.bounds.high),
                harm=figures.harm,
                p_adjusted=each.p_adjusted,
            )
        )
    return slices


def _verdict(found: Findings, rows: Predictions, n_features: int, whole: float) -> list[Notice]:
    """Why nothing was found, and how far that can be trusted."""
    metric, warnings = found.confirming.metric, []
    smaller = min(len(found.confirming), len(rows) - len(found.confirming))
    if isnan(whole):
        message = f"{metric.name} is undefined for these rows, so no slice can be weak in it."
        return [Notice(code=Code.UNDEFINED_SCORE, message=message, metric=metric.name)]
    if smaller < 2 * LEAST_ROWS:
        message = (
            f"Nothing was searched: that takes {2 * LEAST_ROWS} rows in each of two halves, and "
            f"one has {smaller}. Send more {'rows' if rows.groups is None else 'rows or groups'}."
        )
        return [Notice(code=Code.TOO_LITTLE_TO_SEARCH, message=message)]
    if not n_features:
        message = "Nothing was searched, as no feature is left."
        return [Notice(code=Code.TOO_LITTLE_TO_SEARCH, message=message)]
    if (units := effective_size(rows)) < _ENOUGH_UNITS:
        kind = "rows" if rows.groups is None else "groups"
        message = (
            f"The rows are worth only {units:.0f} equal, independent {kind}, and half of them "
            "confirm. Even a very weak slice can be missed, and intervals are rough."
        )
        warnings.append(Notice(code=Code.TOO_LITTLE_TO_SEARCH, message=message))
    if not found.slices:
        gap = findable_gap(found.confirming, _EXAMPLE_SHARE)
        missed = f"unless its {metric.name} is worse than the rest's by about {gap:.2g} or more"
        worst = min(metric.goodness(metric.low), metric.goodness(metric.high))
        if gap >= metric.goodness(whole) - worst or units < _ENOUGH_UNITS:
            missed = "however weak it is"
        message = (
            f"No weak slice was confirmed. One that holds {_EXAMPLE_SHARE:.0%} of these rows can "
            f"be missed {missed}."
        )
        warnings.append(Notice(code=Code.NO_WEAK_SLICE, message=message, metric=metric.name))
    return warnings
