"""A curve that runs through many ranges of scores, thinned to the points of `Line.thinned`.

Where those lie depends on the whole length. So each range is measured first, and then visited.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.merging.ranges import Range, Ranked
from scorefold.compute.metrics.curves import Line, milestones
from scorefold.compute.metrics.ranking import Sweep
from scorefold.compute.metrics.thresholds import Cuts

Draw = Callable[[Cuts], Line | None]


def lines_of(rows: Ranked, within: Range, draws: Sequence[Draw]) -> list[Line | None]:
    """The stretch of each line that lies in the range, over all scopes."""
    scores, sides, tied = np.empty(0), np.empty((2, 0)), within.tied[0]
    if len(rows.scores):
        scores, below = Cuts.steps(rows.is_positive, rows.scores, rows.weights)
        sides = np.array([below.positives, below.negatives])
    if tied.any():
        scores, sides = np.append(within.edge, scores), np.column_stack([tied, sides])
    if not len(scores):
        return [None] * len(draws)
    cuts = Cuts.of_steps(scores, Sweep(*sides)).between(within.above[0], within.below[0])
    # A point before the first score is the last of the range above, if there is one.
    lines = [draw(cuts) for draw in draws]
    if not within.above[0].any():
        return lines
    return [line and line.take(slice(int(np.isnan(line.thresholds[0])), None)) for line in lines]


@dataclass(frozen=True)
class Extent:
    """A stretch's two `ends`, and how far it goes `across`, and `up` or down, between them."""

    points: int
    ends: Line
    across: float
    up: float
    height: float

    @classmethod
    def of_line(cls, line: Line) -> "Extent":
        across, up = (float(np.abs(np.diff(each)).sum()) for each in (line.x, line.y))
        return cls(len(line.x), line.take(np.array([0, -1])), across, up, float(line.y.max()))


@dataclass(frozen=True)
class Stops:
    """How far into a stretch the points to keep are. Without a `way`, all are kept."""

    way: Floats | None = None
    height: float = 1.0

    def on(self, line: Line) -> Line:
        if self.way is None:
            return line
        kept = line.travelled(self.height).searchsorted(self.way)
        return line.take(np.unique(np.minimum(kept, len(line.x) - 1)))


def joined(lines: Sequence[Line]) -> Line:
    return Line(*map(np.concatenate, zip(*(vars(line).values() for line in lines), strict=True)))


def plan_stops(extents: Sequence[Extent], most: int) -> list[Stops]:
    """For a line's stretches, from the highest scores down."""
    if sum(extent.points for extent in extents) <= most:
        return [Stops()] * len(extents)
    height = max(1.0, *(extent.height for extent in extents))
    lengths = np.array([extent.across + extent.up / height for extent in extents])
    between = np.diff(joined([extent.ends for extent in extents]).travelled(height))[1::2]
    ends = (lengths + np.append(0, between)).cumsum()
    way = milestones(ends[-1], most)
    ways = np.split(np.append(way, np.inf), way.searchsorted(ends[:-1], "right"))
    return [Stops(own - start, height) for own, start in zip(ways, ends - lengths, strict=True)]
