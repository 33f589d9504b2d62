"""The passes over ranges of scores: one for the ranking scores, and one more for curves."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from scorefold.compute.arrays import Floats
from scorefold.compute.merging.lines import Draw, Extent, Stops, joined, lines_of, plan_stops
from scorefold.compute.merging.ranges import Range, Ranked, ranges_of
from scorefold.compute.merging.sweeps import Swept, joined_sizes, size_range
from scorefold.compute.metrics.curves import Line, most_points
from scorefold.compute.metrics.ranking import ClassRankings
from scorefold.compute.metrics.regression import ErrorSizes
from scorefold.compute.metrics.rows import Predictions, Rows
from scorefold.workflows.scoring.by_parts.counting import BY_ERROR, BY_SURENESS, Order

Collect = Callable[[Sequence[Callable[[list[bytes]], Any]]], Iterator[Any]]
# An order, and the place of a line among those that are drawn of it.
Curve = tuple[Order, int]
SweepRange = Callable[[Ranked, Range], dict[int, Swept]]
Draws = Mapping[Order, Sequence[Draw]]


@dataclass
class Sorted:
    """By scope; `sweeps` then by class."""

    sweeps: dict[int, dict[int, Swept]] = field(default_factory=lambda: defaultdict(dict))
    error_sizes: dict[int, ErrorSizes] = field(default_factory=dict)
    lines: dict[Curve, Line] = field(default_factory=dict)

    def parts(self, scope: int, label: int | None, like: Rows) -> dict[str, Any]:
        """Of the scope's evidence; with a `label`, for that class against the rest."""
        if not isinstance(like, Predictions):
            return {"error_sizes": self.error_sizes[scope]}
        sweeps, focus = self.sweeps[scope], like.focus if label is None else label
        if not sweeps:
            return {}
        if focus is None:
            return {"rankings": ClassRankings.of_sweeps(sweeps.values())}
        return {"sweep": sweeps[focus]}


def _rows(pieces: list[bytes]) -> dict[Order, Ranked]:
    by_task = list(map(pickle.loads, pieces))
    return {order: Ranked.joined([each[order] for each in by_task]) for order in by_task[0]}


def _lines(order: Order, rows: Ranked, within: Range, drawn: Draws) -> dict[Curve, Line]:
    draws = drawn[order]
    return {(order, n): line for n, line in enumerate(lines_of(rows, within, draws)) if line}


def _sweep(
    ranges: Mapping[Order, Range], drawn: Draws, sweep: SweepRange, pieces: list[bytes]
) -> tuple[dict[tuple[Order, int], Any], dict[Curve, Extent]]:
    found: dict[tuple[Order, int], Any] = {}
    extents: dict[Curve, Extent] = {}
    for order, rows in _rows(pieces).items():
        if order != BY_SURENESS:
            reduce = size_range if order == BY_ERROR else sweep
            found |= {(order, scope): each for scope, each in reduce(rows, ranges[order]).items()}
        if order in drawn:
            extents |= {
                c: Extent.of_line(v) for c, v in _lines(order, rows, ranges[order], drawn).items()
            }
    return found, extents


def _visit(
    drawn: Draws, ranges: Mapping[Order, Range], stops: Mapping[Curve, Stops], pieces: list[bytes]
) -> dict[Curve, Line]:
    rows = _rows(pieces)
    return {
        curve: stops[curve].on(line)
        for order in {order for order, _ in stops}
        for curve, line in _lines(order, rows[order], ranges[order], drawn).items()
    }


def sort_ranges(
    edges: Mapping[Order, Floats],
    totals: Mapping[Order, Floats],
    collect: Collect,
    drawn: Draws,
    points: int | None,
    sweep: SweepRange,
) -> Sorted:
    """The orders that are `drawn` get curves of so many `points`."""
    by_order = [ranges_of(edges[order], totals[order]) for order in edges]
    ranges = [dict(zip(edges, each, strict=True)) for each in zip(*by_order, strict=True)]
    reduced: dict[tuple[Order, int], list[Any]] = defaultdict(list)
    extents: dict[Curve, dict[int, Extent]] = defaultdict(dict)
    tasks = [partial(_sweep, each, drawn, sweep) for each in ranges]
    for index, (own, measured) in enumerate(collect(tasks)):
        for key, each in own.items():
            reduced[key].append(each)
        for curve, extent in measured.items():
            extents[curve][index] = extent
    found = Sorted()
    for order in edges:
        for scope in range(totals[order].shape[2]) if order != BY_SURENESS else ():
            if isinstance(order, int):
                found.sweeps[scope][order] = Swept.joined(reduced[order, scope])
            else:
                found.error_sizes[scope] = joined_sizes(reduced[order, scope])
    if points is not None:
        found.lines = _draw(drawn, ranges, extents, collect, points)
    return found


def _draw(
    drawn: Draws,
    ranges: Sequence[Mapping[Order, Range]],
    extents: Mapping[Curve, Mapping[int, Extent]],
    collect: Collect,
    points: int,
) -> dict[Curve, Line]:
    stops: list[dict[Curve, Stops]] = [{} for _ in ranges]
    for curve, by_range in extents.items():
        falling = sorted(by_range, reverse=True)
        most = most_points(drawn[curve[0]][curve[1]], points)
        planned = plan_stops([by_range[index] for index in falling], most)
        for index, own in zip(falling, planned, strict=True):
            stops[index][curve] = own
    visited = list(
        collect([partial(_visit, drawn, *each) for each in zip(ranges, stops, strict=True)])
    )
    return {c: joined([each[c] for each in visited[::-1] if c in each]) for c in extents}
