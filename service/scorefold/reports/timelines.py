"""Plots over a monitor's windows. As in `plots`, no user's text enters matplotlib."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.render.clock import Clock
from scorefold.render.sections import Some
from scorefold.render.windows import Drifted, ValueSeries, slice_series
from scorefold.reports.plots import COLOURS, GREY, image
from scorefold_schemas.base import Label
from scorefold_schemas.monitor_results import AlertState, Window, WindowSlice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SCORE, BAND, ESTIMATE, BOUND, EPISODE = COLOURS[0], "#cfe4f2", COLOURS[4], "#9c2414", "#fde3df"
# Without vermilion, which would be taken for the bound.
_OF_SERIES = (COLOURS[0], *COLOURS[2:5], *COLOURS[6:8])
_WIDE, _HALF, _NARROW = (11.5, 2.3), (5.7, 2.0), (4.0, 2.1)
_DAY = 86_400
# Matplotlib overflows on an axis that reaches for the largest floats.
_FARTHEST_BOUND = 1e12


@dataclass(frozen=True)
class Plot:
    """A wide plot is drawn again for a phone, where it would be too small or need scrolling."""

    wide: str
    narrow: str
    legend: list[tuple[Any, str]]


def _numbers(values: Iterable[float | None]) -> Floats:
    return np.array(list(values), np.float64)


class Timeline:
    """Times are days since 1970, which is how matplotlib counts dates."""

    def __init__(self, windows: Sequence[Window], clock: Clock) -> None:
        self._windows, self._clock = windows, clock
        self._starts = _numbers(each.start.timestamp() for each in windows) / _DAY
        self._ends = _numbers(each.end.timestamp() for each in windows) / _DAY
        self._middles = (self._starts + self._ends) / 2
        self._gaps = np.flatnonzero(self._starts[1:] > self._ends[:-1]) + 1
        self._judged = np.array([each.judged for each in windows])

    def score(self, metric: str) -> str:
        return self._image(lambda axes: self._score(axes, metric), _HALF)

    def watched(self, alert: AlertState) -> Plot:
        def draw(axes: "Axes") -> None:
            self._score(axes, alert.metric)
            self._alert(axes, alert)

        return self._plot(draw, [])

    def slices(self, alert: AlertState) -> tuple[Plot, Some[ValueSeries]]:
        """Only the first value gets its band, as several would hide each other."""
        series = slice_series(alert, self._windows)
        coloured = list(zip(series.shown, _OF_SERIES, strict=False))

        def draw(axes: "Axes") -> None:
            for each in series.shown[len(coloured) :]:
                self._line(axes, self._scores(each.parts, alert.metric), GREY, linewidth=0.6)
            for each, colour in reversed(coloured):
                self._series(axes, self._scores(each.parts, alert.metric), colour)
            for each in series.shown[:1]:
                self._band(axes, each.parts, alert.metric)
            self._alert(axes, alert)

        legend: list[tuple[Label, str]] = [(each.value, colour) for each, colour in coloured]
        return self._plot(draw, legend), series

    def labelled_share(self) -> str:
        def draw(axes: "Axes") -> None:
            self._series(axes, _numbers(w.n_labelled / w.n for w in self._windows), SCORE)
            axes.set_ylim(-0.06, 1.06)
            axes.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])

        return self._image(draw, _HALF)

    def rows(self) -> str:
        def draw(axes: "Axes") -> None:
            for field, colour in (("n", GREY), ("n_labelled", SCORE)):
                counts = _numbers(getattr(each, field) for each in self._windows)
                self._steps(axes, np.zeros_like(counts), counts, colour)
            axes.set_ylim(bottom=0)
            axes.locator_params("y", integer=True)
            axes.yaxis.set_major_formatter("{x:,.0f}")

        return self._image(draw, _HALF)

    def drift(self, columns: Sequence[Drifted]) -> Plot:
        coloured = list(zip(columns, _OF_SERIES, strict=False))
        found = [{(d.column, d.kind): d.distance for d in each.drift} for each in self._windows]

        def draw(axes: "Axes") -> None:
            for column, colour in reversed(coloured):
                key = column.largest.column, column.largest.kind
                distances = _numbers(each.get(key) for each in found)
                self._line(axes, distances, colour, marker="o", markersize=2.5)
            axes.set_ylim(bottom=0)

        return self._plot(draw, [(each.name, colour) for each, colour in coloured])

    def _plot(self, draw: Callable[["Axes"], None], legend: list[tuple[Any, str]]) -> Plot:
        return Plot(self._image(draw, _WIDE), self._image(draw, _NARROW), legend)

    def _score(self, axes: "Axes", metric: str) -> None:
        self._series(axes, self._scores(self._windows, metric), SCORE)
        self._band(axes, self._windows, metric)
        self._estimate(axes, metric)

    def _image(self, draw: Callable[["Axes"], None], size: tuple[float, float]) -> str:
        def with_dates(axes: "Axes") -> None:
            from matplotlib import dates

            axes.ticklabel_format(axis="y", useOffset=False)
            draw(axes)
            # Room for five windows at least, so that one does not fill the plot.
            first, last, width = self._starts[0], self._ends[-1], self._ends[0] - self._starts[0]
            room = max((5 * width - (last - first)) / 2, 0.005 * (last - first))
            axes.set_xlim(first - room, last + room)
            zone: Any = self._clock.zone
            ticks = dates.AutoDateLocator(zone, 3, 2 + round(size[0]))  # type: ignore[no-untyped-call]
            # Or the last tick of a month would run into the first of the next.
            ticks.interval_multiples = last - first < 4
            axes.xaxis.set_major_locator(ticks)
            words = dates.ConciseDateFormatter(ticks, zone, show_offset=False)  # type: ignore[no-untyped-call]
            words.formats[2], words.zero_formats[2:4] = "%d %b", ["%d %b"] * 2
            axes.xaxis.set_major_formatter(words)

        return image(with_dates, *size)

    @staticmethod
    def _scores(parts: Sequence[Window | WindowSlice | None], metric: str) -> Floats:
        return _numbers(None if each is None else each.scores.get(metric) for each in parts)

    def _line(self, axes: "Axes", values: Floats, colour: str, **look: Any) -> None:
        """Broken where windows have no rows."""
        x, y = (np.insert(each, self._gaps, np.nan) for each in (self._middles, values))
        axes.plot(x, y, color=colour, **{"linewidth": 1.2, **look})

    def _series(self, axes: "Axes", values: Floats, colour: str) -> None:
        """A window that is not judged is hollow, and only a dotted line leads to it."""
        size = 4.5 if len(values) <= 70 else 3
        self._line(axes, values, colour, linestyle=":", linewidth=0.9)
        self._line(axes, np.where(self._judged, values, np.nan), colour, marker="o", ms=size, mew=0)
        x, y = self._middles[~self._judged], values[~self._judged]
        axes.plot(x, y, "o", color=colour, markerfacecolor="white", markersize=size, zorder=3)

    def _steps(self, axes: "Axes", low: Floats, high: Floats, colour: str) -> None:
        """As wide as each window, so that one between two gaps shows too."""
        edges = np.column_stack([self._starts, self._ends]).ravel()
        x, y1, y2 = (
            np.insert(each, 2 * self._gaps, np.nan)
            for each in (edges, low.repeat(2), high.repeat(2))
        )
        axes.fill_between(x, y1, y2, color=colour, linewidth=0)

    def _band(
        self, axes: "Axes", parts: Sequence[Window | WindowSlice | None], metric: str
    ) -> None:
        found = [None if each is None else each.intervals.get(metric) for each in parts]
        low, high = (
            _numbers(getattr(each, end, None) for each in found) for end in ("low", "high")
        )
        fitted, sure = axes.dataLim.frozen(), self._judged & ~np.isnan(low + high)
        self._steps(axes, low, high, BAND)
        # The wide band of a window with a few labels would flatten the rest, so it may run over.
        if sure.any():
            axes.dataLim.set(fitted)
            axes.update_datalim([(self._starts[0], y) for y in (low[sure].min(), high[sure].max())])

    def _estimate(self, axes: "Axes", metric: str) -> None:
        found = [(each.estimate or {}).get(metric) for each in self._windows]
        value, low, high = (
            _numbers(getattr(each, field, None) for each in found)
            for field in ("value", "low", "high")
        )
        # Beside the middle, where the score of the labelled rows is.
        x, known = (self._middles + self._ends) / 2, ~np.isnan(value)
        axes.vlines(x[known], low[known], high[known], color=ESTIMATE, linewidth=1.2)
        axes.plot(x[known], value[known], "D", color=ESTIMATE, markersize=4, mew=0)

    def _alert(self, axes: "Axes", alert: AlertState) -> None:
        for bound in (alert.min, alert.max):
            if bound is not None and abs(bound) < _FARTHEST_BOUND:
                axes.axhline(bound, color=BOUND, linewidth=1, linestyle=(0, (5, 3)))
                axes.update_datalim([(self._starts[0], bound)])
        axes.autoscale_view()
        spans = {
            (each.start.timestamp() / _DAY, each.end.timestamp() / _DAY if each.end else np.inf)
            for each in alert.episodes
        }
        # Merged, as the values of a slicing may have thousands between them.
        merged: list[list[float]] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], end)
            elif end > self._starts[0]:
                merged.append([max(start, self._starts[0]), end])
        for start, end in merged:
            axes.axvspan(start, min(end, self._ends[-1]), color=EPISODE, linewidth=0, zorder=0)
