"""A score over an evaluation's runs, as places in percent, which a template draws at any size."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, log10

from scorefold.render.bars import Scale
from scorefold.render.words import ends
from scorefold_schemas.evaluations import RunSummary

_MOST_STEPS = 4


@dataclass(frozen=True)
class Point:
    """`y` counts down from the top. Without an interval, `top` and `bottom` are None."""

    run: RunSummary
    x: float
    y: float
    top: float | None
    bottom: float | None


@dataclass(frozen=True)
class Trend:
    """A line joins only neighbours of one test set: a step between two sets is not the model's.

    `ticks` are the labels of the axis by their `y`, and `width` is the room of one run.
    """

    metric: str
    lines: list[list[Point]]
    bands: list[list[Point]]
    ticks: dict[float, str]
    width: float

    @property
    def points(self) -> list[Point]:
        return [point for line in self.lines for point in line]


def _axis(values: Sequence[float]) -> tuple[Scale, dict[float, str]]:
    """Round steps that take in all the values."""
    low, high = min(values), max(values)
    rough = max(high - low, abs(high) / 100, 1e-3) / _MOST_STEPS
    power = 10.0 ** floor(log10(rough))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
    # Rounded, or a score of exactly 1 might get a step above it.
    last = ceil(round(high / step, 9))
    first = min(floor(round(low / step, 9)), last - 1)
    if low == high == 0:
        first, last = 0, 1
    scale = Scale(first * step, last * step)
    form = f".{max(-floor(log10(step)), 0)}f" if abs(high) < 1e5 else ".3g"
    steps = [n * step for n in range(first, last + 1)]
    return scale, {100 - scale.percent(each): format(each, form) for each in steps}


def trend(metric: str, runs: Sequence[RunSummary]) -> Trend:
    """`runs` are oldest first, and one at least has the score."""
    spans = [ends(run.intervals.get(metric)) for run in runs]
    scores = [run.scores.get(metric) for run in runs]
    known = [each for each in scores if each is not None]
    scale, ticks = _axis(known + [end for span in spans for end in span or ()])
    width = 100 / len(runs)

    def point(place: int, score: float) -> Point:
        bottom, top = [100 - scale.percent(end) for end in spans[place] or ()] or (None, None)
        x = round(width * (place + 0.5), 2)
        return Point(runs[place], x, round(100 - scale.percent(score), 1), top, bottom)

    def kind(place: int) -> object:
        return scores[place] is None, runs[place].test_set, runs[place].positive_label

    stretches = (
        [point(place, score) for place in places if (score := scores[place]) is not None]
        for _, places in groupby(range(len(runs)), kind)
    )
    lines = list(filter(None, stretches))
    bands = [
        list(points)
        for line in lines
        for has_band, points in groupby(line, lambda each: each.top is not None)
        if has_band
    ]
    return Trend(metric, lines, bands, ticks, round(width, 2))
