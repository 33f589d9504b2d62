"""How many labels a score takes, going by a pilot."""

from dataclasses import replace
from math import isnan

from scorefold.compute.inference.bootstrap import Confidence
from scorefold.compute.inference.intervals import find_intervals
from scorefold.compute.inference.results import Bounds
from scorefold.compute.inference.samples import RowSample
from scorefold.compute.labelling.needed import as_if_random, rows_at, times_needed
from scorefold.compute.metrics.metric import Metric
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import applicable, on_request
from scorefold.context import Context
from scorefold.errors import invalid
from scorefold.tables.columns import Columns
from scorefold.tables.predictions import read_predictions
from scorefold.workflows.answers import or_null, to_interval
from scorefold.workflows.scoring.confidence import (
    check_resampling,
    echo,
    resolve_confidence,
    sample_caveats,
)
from scorefold.workflows.scoring.metric_names import find_metric
from scorefold.workflows.scoring.metrics import report, score_rows
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.labels import NeededRequest, NeededResponse

# The rows that stand in for the population of a stratified pilot.
_STAND_INS = 20_000
_NARROWEST = 1e-5
_ROUGH = "It rests on few rows, so the labels needed may be off by a factor of two or more."


def count_labels(request: NeededRequest, columns: Columns, context: Context) -> NeededResponse:
    (table,) = read_predictions(columns, request, context.limits, request.top_k)
    rows = replace(table.predictions, extra=on_request([request.metric]))
    scored = score_rows(rows, table.classes, matrices=False)
    evidence, width = scored.evidence, request.half_width
    available = [each.name for each in applicable(evidence) if each.has_input(evidence)]
    metric = find_metric(request.metric, available, ("metric",))
    if 2 * width >= metric.high - metric.low:
        cause = f"is {width:g}, but {metric.name} lies in {metric.low:g}..{metric.high:g}."
        remedy = "Give it in the score's own units: 0.01 is one point in a hundred."
        raise invalid(Code.OUT_OF_RANGE, ("half_width",), cause, remedy)
    if width < _NARROWEST:
        cause, remedy = f"is {width:g}, which no sample reaches.", f"Give {_NARROWEST:g} at least."
        raise invalid(Code.OUT_OF_RANGE, ("half_width",), cause, remedy)
    if metric.point and metric.point.is_count:
        cause = f"is {metric.name}, which takes as many rows from a sample of any size."
        remedy = f"Give a share of all rows, as in {metric.name.partition('=')[0]}=1%."
        raise invalid(Code.CONFLICTING_FIELDS, ("metric",), cause, remedy)
    confidence = resolve_confidence(request.confidence, context.limits)
    check_resampling(rows, confidence, context.limits, times=3)
    bounds, needed = _rows_needed(rows, metric, width, confidence)
    planned, value = None, float(metric.measure(evidence))
    if rows.design is not None:
        size = max(_STAND_INS // (rows.n_classes // 2 or 1), len(rows))
        planned, needed = (
            needed,
            _rows_needed(as_if_random(rows, size), metric, width, confidence)[1],
        )
    warnings = [w for w in report(table, scored).warnings if w.metric in (None, metric.name)]
    if needed is None:
        why = f"undefined, as {metric.undefined}" if isnan(value) else "of unknown spread"
        message = f"In this pilot {metric.name} is {why}. Label more rows, and ask again."
        warnings.append(Notice(code=Code.NO_INTERVAL, message=message, metric=metric.name))
    elif sample_caveats(rows):
        warnings.append(Notice(code=Code.ROUGH_INTERVAL, message=f"The pilot is small. {_ROUGH}"))
    return NeededResponse(
        rows_needed=needed,
        planned_rows_needed=planned,
        metric=metric.name,
        half_width=width,
        n=len(rows),
        value=or_null(value),
        interval=to_interval(bounds),
        confidence=echo(confidence),
        warnings=warnings,
    )


def _rows_needed(
    rows: Predictions, metric: Metric, half_width: float, confidence: Confidence
) -> tuple[Bounds, int | None]:
    sample = RowSample(rows)
    found = find_intervals(sample, sample.evidence(), [metric], confidence, per_class=False)
    if (bounds := found.scores[metric.name]).is_flat and rows.design is None:
        return bounds, None
    times = times_needed(
        sample, metric, confidence, bounds, lambda low, high: (high - low) / 2 / half_width
    )
    return bounds, rows_at(rows, len(rows), times)
