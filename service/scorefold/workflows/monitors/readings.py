"""What alerts need of a window. It is small, as they replay every window that there has been."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import orjson

from scorefold.compute.monitoring.truth import OF_ONE_SIDE
from scorefold_schemas.base import Scores
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import Window, WindowSlice
from scorefold_schemas.monitors import AlertRule


class Reading(NamedTuple):
    """One alert's score of a window, or of the slice with that `value`; or why it was `skipped`."""

    value: Any
    score: float | None = None
    low: float | None = None
    high: float | None = None
    skipped: str | None = None
    size: int = 1


class Readings(NamedTuple):
    """What alerts read of a window. `alerts` has, for each, the whole's reading or its slices'."""

    alerts: list[list[Reading]]
    judged: bool
    labelled_share: float
    scores: Scores

    @classmethod
    def of(cls, window: Window, rules: Sequence[AlertRule]) -> Self:
        alerts = [
            [_read(window, None, rule.metric)]
            if rule.slice is None
            else [_read(s, s.value, rule.metric) for s in window.slices if s.name == rule.slice]
            for rule in rules
        ]
        return cls(alerts, window.judged, window.n_labelled / window.n, window.scores)

    @classmethod
    def parse(cls, document: str) -> Self:
        alerts, *rest = orjson.loads(document)
        return cls([[Reading(*each) for each in alert] for alert in alerts], *rest)

    def dump(self) -> str:
        return orjson.dumps(self, tuple).decode()


def _read(part: Window | WindowSlice, value: Any, metric: str) -> Reading:
    if not part.n_labelled:
        return Reading(value, skipped="has no truth")
    # Windows that expired under an earlier release keep their biased scores.
    is_unbiased = metric in OF_ONE_SIDE and part.scores.get(metric) is not None
    if not is_unbiased and any(each.code == Code.UNEVEN_TRUTH for each in part.warnings):
        return Reading(value, skipped="has uneven truth")
    if metric not in part.scores:
        return Reading(value, skipped=f"lacks the scores or probabilities that {metric} needs")
    interval = part.intervals.get(metric)
    if interval is None or interval.low is None or interval.high is None:
        return Reading(value, skipped=f"leaves {metric}, or its interval, undefined")
    return Reading(value, part.scores[metric], interval.low, interval.high, size=part.n_labelled)
