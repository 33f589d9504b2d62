"""The bounds that alerts hold scores to: as stated, or what the reference's windows score."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.table import METRICS, applicable
from scorefold.compute.monitoring.alerts import (
    Bound,
    Series,
    bound_of_pool,
    bound_of_windows,
    resemble,
)
from scorefold.compute.monitoring.shifts import ENOUGH_WINDOWS
from scorefold.tables.labels import as_text
from scorefold.tables.monitors.cells import UNKNOWN
from scorefold.tables.monitors.scoring import to_slicing
from scorefold.workflows.monitors.reference import (
    FEWEST_ROWS,
    RUN_COUNTS,
    Summary,
    WindowScores,
    may_be_in_time_order,
    windows_of,
)
from scorefold.workflows.monitors.window import Sample
from scorefold_schemas.monitor_results import WindowSlice
from scorefold_schemas.monitors import AlertRule


def key_of(value: Any) -> str | None:
    """A slicing's value, in whatever type it was sent."""
    return None if value is None else as_text(value)


def bounds_of(
    rule: AlertRule,
    summary: Summary | None,
    part: WindowSlice | None = None,
    series: Series | None = None,
) -> list[Bound]:
    """A rule's bounds for the whole or a slice. Empty if the reference has no interval for it."""
    stated = zip((rule.min, rule.max), (False, True), strict=True)
    if bounds := [Bound(v, ceiling, is_stated=True) for v, ceiling in stated if v is not None]:
        return bounds
    interval = None if summary is None else (part or summary).intervals.get(rule.metric)
    if summary is None or interval is None or interval.low is None or interval.high is None:
        return []
    ceiling = not METRICS[rule.metric].higher_is_better
    end, where = (
        interval.high if ceiling else interval.low,
        part and (part.name, key_of(part.value)),
    )
    bound = pooled = bound_of_pool(end, rule.metric, ceiling=ceiling)
    for each in (w for w in summary.windows if (w.metric, w.slice) == (rule.metric, where)):
        usual = np.array([each.scores, each.sizes])
        if not each.are_runs or (series is not None and resemble(usual, series)):
            bound = bound_of_windows(usual, abs(each.pooled - end), ceiling=ceiling)
            # Runs straddle windows, and so are still somewhat pooled.
            bound = bound._replace(slack=each.are_runs * pooled.slack / 2)
    tolerance = (rule.tolerance or 0) * (1 if ceiling else -1)
    return [bound._replace(value=bound.value + tolerance)]


def score_windows(sample: Sample) -> Iterator[WindowScores]:
    """A reference's scores by window, for each alert that takes its bound from it."""
    rules = [r for r in sample.definition.alerts if r.min is None and r.max is None]
    if rules:
        yield from _scored(sample, np.arange(len(sample.rows)), None, {r.metric for r in rules})
    for name in sorted({rule.slice for rule in rules if rule.slice is not None}):
        if (slicing := to_slicing(sample.rows, name, sample.inventory)) is not None:
            metrics = {rule.metric for rule in rules if rule.slice == name}
            for value, members in zip(slicing.values, slicing.rows_by_value(), strict=True):
                yield from _scored(sample, members, (name, key_of(value)), metrics)


def _scored(
    sample: Sample, members: Ints, where: tuple[str, str | None] | None, metrics: set[str]
) -> Iterator[WindowScores]:
    members = members[sample.everything.true[members] != UNKNOWN]
    cuts = [list(windows_of(sample.rows, sample.definition.calendar, members).values())]
    if are_runs := not cuts[0]:
        if where is not None or not may_be_in_time_order(sample.rows):
            return
        cuts = [np.array_split(members, n) for n in RUN_COUNTS if n * FEWEST_ROWS <= len(members)]
    pooled = gather(sample.everything.take(members))
    watched = applicable(pooled, sorted(metrics))
    for parts in cuts:
        evidence = (gather(sample.everything.take(each)) for each in parts)
        table = np.array([[metric.measure(each) for metric in watched] for each in evidence])
        sizes = np.array([len(each) for each in parts])
        for metric, scores in zip(watched, table.T, strict=True):
            if (known := np.isfinite(scores)).sum() >= ENOUGH_WINDOWS:
                yield WindowScores(
                    metric=metric.name,
                    slice=where,
                    pooled=float(metric.measure(pooled)),
                    scores=scores[known].tolist(),
                    sizes=sizes[known].tolist(),
                    are_runs=are_runs,
                )
