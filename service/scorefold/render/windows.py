"""Summaries of a monitor's windows and alerts, for its tables and its plots."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean

from scorefold.compute.inference.requirements import FAILED, INCONCLUSIVE, PASSED
from scorefold.compute.metrics import prominence
from scorefold.compute.metrics.table import METRICS
from scorefold.render.sections import Name, Phrase, Score, Some
from scorefold.render.words import required
from scorefold_schemas.base import Label, Notice
from scorefold_schemas.monitor_results import AlertState, ColumnDrift, Episode, Window, WindowSlice

_WORST_FIRST = (FAILED, INCONCLUSIVE, PASSED)
_MOST_VALUES = 50
_OUTPUTS = ("y_pred", "y_score")


def worst_first(alerts: Sequence[AlertState]) -> list[AlertState]:
    return sorted(alerts, key=lambda each: _WORST_FIRST.index(each.status))


def latest_first(episodes: Sequence[Episode]) -> list[Episode]:
    """Open ones lead, however long ago they began."""
    return sorted(episodes, key=lambda each: (each.end is not None, -each.start.timestamp()))


def subject(alert: AlertState) -> Phrase:
    """The score that an alert watches, and where."""
    if alert.slice is None:
        return Score(alert.metric)
    return (Score(alert.metric), " in each ", Name(alert.slice, 60))


def bound(alert: AlertState) -> str:
    return required(alert.min, alert.max)


def score_names(windows: Sequence[Window]) -> list[str]:
    """Those that some window has a value or an estimate of."""
    found = {name for each in windows for name, value in each.scores.items() if value is not None}
    for each in windows:
        found.update(name for name, e in (each.estimate or {}).items() if e.value is not None)
    return [name for name in METRICS if name in found] + sorted(found - set(METRICS))


def unwatched_headlines(windows: Sequence[Window], alerts: Sequence[AlertState]) -> list[str]:
    watched = {each.metric for each in alerts if each.slice is None}
    headlines = prominence.headline_scores(dict.fromkeys(score_names(windows), 0.0))
    return [name for name in headlines if name not in watched]


@dataclass(frozen=True)
class ValueSeries:
    """One value of a slicing. `parts` has its slice of each window, if it has rows there."""

    value: Label
    parts: list[WindowSlice | None]


def slice_series(alert: AlertState, windows: Sequence[Window]) -> Some[ValueSeries]:
    found = value_series(alert.slice, alert.metric, [alert], windows)
    return Some(found[:_MOST_VALUES], len(found))


def value_series(
    slicing: str | None, metric: str | None, alerts: Sequence[AlertState], windows: Sequence[Window]
) -> list[ValueSeries]:
    """The values at fault, then those that have been, and then those that score worst."""
    by_value: dict[str, ValueSeries] = {}
    for place, window in enumerate(windows):
        for part in (each for each in window.slices if each.name == slicing):
            # By `repr`, as Python takes 1 and True for one key.
            if (key := repr(part.value)) not in by_value:
                by_value[key] = ValueSeries(part.value, [None] * len(windows))
            by_value[key].parts[place] = part
    suspects = [value for alert in alerts for value in alert.not_passed or ()]
    suspects += [each.value for alert in alerts for each in latest_first(alert.episodes)]
    places = {key: place for place, key in enumerate(dict.fromkeys(map(repr, suspects)))}
    sign = 1 if metric is None or METRICS[metric].higher_is_better else -1

    def rank(series: ValueSeries) -> tuple[float, float]:
        scores = (part.scores.get(metric or "") for part in series.parts if part)
        known = [score for score in scores if score is not None]
        return places.get(repr(series.value), inf), sign * fmean(known) if known else inf

    return sorted(by_value.values(), key=rank)


@dataclass(frozen=True)
class Drifted:
    """A column that has drifted in `count` windows, from `first` to `last`."""

    largest: ColumnDrift
    count: int
    first: Window
    last: Window

    @property
    def name(self) -> str:
        return self.largest.column + " (missing values)" * (self.largest.kind == "missing")


def drifted(windows: Sequence[Window]) -> list[Drifted]:
    """Inputs come before the model's outputs, whose drift follows from theirs."""
    found = defaultdict(list)
    for window in windows:
        for each in window.drift:
            if each.drifted:
                found[each.column, each.kind].append((each, window))
    columns = [
        Drifted(max((d for d, _ in s), key=lambda d: d.distance), len(s), s[0][1], s[-1][1])
        for s in found.values()
    ]
    return sorted(columns, key=lambda c: (c.largest.column in _OUTPUTS, -c.largest.distance))


def drifted_in(episode: Episode, windows: Sequence[Window]) -> list[Drifted] | None:
    """None if no window of the episode has drift measured, which is not the same as no drift."""
    start, end = episode.start.timestamp(), episode.end.timestamp() if episode.end else inf
    within = [each for each in windows if each.drift and start <= each.start.timestamp() < end]
    return drifted(within) if within else None


def window_warnings(windows: Sequence[Window]) -> list[tuple[Notice, Window, int]]:
    """The latest of each kind, its window, and how many windows have that kind."""
    latest = {each.code: (each, window) for window in windows for each in window.warnings}
    counts = Counter(code for window in windows for code in {each.code for each in window.warnings})
    return [(notice, window, counts[code]) for code, (notice, window) in latest.items()]
