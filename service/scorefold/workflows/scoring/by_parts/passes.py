"""The passes over one folder, and the sums that they leave."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise, starmap
from itertools import count as count_up
from math import ceil, frexp, ldexp
from typing import Any, TypeVar

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.inference.samples import BUNDLES
from scorefold.compute.inference.sizes import WEIGHT
from scorefold.compute.merging.lines import Draw
from scorefold.compute.merging.ranges import edges_of
from scorefold.compute.merging.strata import samples_by_scope
from scorefold.compute.merging.sums import GROUP_SLOTS, SummedSample, plan_tallies
from scorefold.compute.merging.sweeps import sweep_range
from scorefold.compute.metrics.curves import risk_by_coverage
from scorefold.compute.metrics.rows import Estimates, Predictions
from scorefold.compute.metrics.table import points_of
from scorefold.context import Context
from scorefold.mapper import Mapper
from scorefold.tables.files.folder import Folder
from scorefold.tables.slices import Slicing
from scorefold.workflows.scoring.by_parts.counting import (
    BY_SURENESS,
    Counted,
    Order,
    Plan,
    count,
    merge_counts,
    read_behind,
    view_of,
)
from scorefold.workflows.scoring.by_parts.scopes import FolderScopes
from scorefold.workflows.scoring.by_parts.sorting import Sorted, SweepRange, sort_ranges
from scorefold.workflows.scoring.by_parts.survey import Question, merge_surveys, survey
from scorefold.workflows.scoring.confidence import resolve_confidence, wants_intervals, wants_tests
from scorefold.workflows.scoring.curves import LINES, calibration_edges
from scorefold.workflows.scoring.scored import Scored
from scorefold_schemas.assessment import AssessedRows
from scorefold_schemas.regression import RegressionRequest

Result = TypeVar("Result")

# So many rows of each range are in the sample that places its edges, which fixes its size to 5%.
_SAMPLED_A_RANGE = 400
# And so many rows place the bins of a calibration curve, which fixes their counts to 2%.
_FOR_DECILES = 2**15


class Passes:
    """Surveys the folder when it is made. No task gets much over `rows_a_task`."""

    def __init__(
        self, question: Question, folder: Folder, rows_a_task: int, mapper: Mapper, context: Context
    ) -> None:
        self._question, self._mapper, self._context = question, mapper, context
        self.whole, self._stretches = folder.whole, folder.stretches(rows_a_task)
        self._n_ranges = ceil(len(self.whole) / rows_a_task)
        self._done = count_up(1)
        roles = question.roles
        sorts = isinstance(question.request, RegressionRequest) or bool(
            roles.y_score or roles.y_proba
        )
        draws = bool(getattr(question.request, "curves", False))
        sorted_times = sorts + draws
        self._steps = 2 * len(self._stretches) + sorted_times * self._n_ranges
        context.report(0, self._steps)
        sampled = min(
            max(_SAMPLED_A_RANGE / rows_a_task, draws * _FOR_DECILES / max(len(self.whole), 1)), 1
        )
        tasks = [partial(survey, question, each, sampled) for each in self._stretches]
        self.survey = merge_surveys(question, self._counting(mapper.map(tasks)), self.whole)

    def _counting(self, results: Iterator[Result]) -> Iterator[Result]:
        for result in results:
            self._context.report(min(next(self._done), self._steps), self._steps)
            yield result

    def run(
        self,
        request: Any,
        like: Predictions | Estimates,
        slicings: Mapping[str, Slicing],
        orders: Sequence[Order],
        score: Callable[[SummedSample], Scored],
        gated: Sequence[int] = (),
        drawn: Sequence[int] = (),
        points: int | None = None,
        sampled: Floats | None = None,
    ) -> tuple[FolderScopes, Counted, Sorted]:
        """`like` and `slicings` are the exemplars'. `gated` classes also stand against the rest."""
        ends = list(accumulate((len(each.values) for each in slicings.values()), initial=1))
        numbers: dict[str | None, range] = {None: range(1)}
        numbers.update(zip(slicings, starmap(range, pairwise(ends)), strict=True))
        question, seed = replace(self._question, request=request), self._seed(request)
        # A power of two, so that dividing by it and multiplying again changes no digit.
        unit = 1.0 if like.weights is None else ldexp(1, frexp(like.weights.max())[1])
        plan = Plan(question, self.survey.exemplars, ends[-1], seed, unit, sampled=sampled)
        plan = self._with_samples(plan, orders, gated, drawn)
        self._check_size(plan, like)
        tasks = [partial(count, plan, each) for each in self._stretches]
        by_task = self._mapper.shuffle(tasks, self._n_ranges if orders else 0)
        counted, ordered = merge_counts(self._counting(by_task), request.worst_rows or 0), Sorted()
        if orders:
            ordered = sort_ranges(
                plan.edges,
                counted.totals,
                lambda tasks: self._counting(self._mapper.reduce(tasks)),
                _draws(plan, counted),
                points,
                _sweeper(plan, counted, like),
            )
        views = {label: view_of(like.take(slice(1)), label) for label in (None, *gated)}
        samples = {
            key: SummedSample(views[key[1]], sums, plan.tallies[key], ordered.parts(*key, like))
            for key, sums in counted.sums.items()
        }
        return FolderScopes(samples, numbers, score), counted, ordered

    def _with_samples(
        self, plan: Plan, orders: Sequence[Order], gated: Sequence[int], drawn: Sequence[int]
    ) -> Plan:
        """With what the survey's samples settle: the ranges' edges, and every scope's tallies."""
        sample = read_behind(plan, self.survey.sample, self.whole)
        edges = {order: edges_of(sample.ranked(order).scores, self._n_ranges) for order in orders}
        own = read_behind(plan, self.survey.strata, self.whole)
        by_scope = samples_by_scope(own.rows, own.numbers, own.scopes, self._question.budget)
        tallies = {
            (scope, label): plan_tallies(view_of(rows, label), resampled=plan.seed is not None)
            for scope, rows in by_scope.items()
            for label in (None, *gated)
        }
        if isinstance(sample.rows, Predictions):
            ranked = sample.rows.among("sweep")
            plan = replace(plan, drawn={c: calibration_edges(ranked, c) for c in drawn})
        return replace(plan, edges=edges, tallies=tallies)

    def _seed(self, request: AssessedRows) -> int | None:
        if not (wants_intervals(request) or wants_tests(request)):
            return None
        return resolve_confidence(request.confidence, self._context.limits).seed

    def _check_size(self, plan: Plan, like: Predictions | Estimates) -> None:
        """What is merged grows with the slices and the classes, and barely with the rows."""
        classes = like.n_classes if isinstance(like, Predictions) else 1
        sparse = classes**2 + (0 if like.groups is None else GROUP_SLOTS * classes)
        cells = min(len(plan.tallies) * sparse, len(self.whole))
        cells += plan.n_scopes * 4 * len(plan.edges) * self._n_ranges
        for (_, label), tallies in plan.tallies.items():
            row = view_of(like.take(slice(1)), label)
            width = sum(tallier(row).width for tallier in tallies.values())
            cells += width * (1 if plan.seed is None else BUNDLES)
        what = "cells to merge (they grow with slices, classes and intervals)"
        self._context.limits.check(
            "max_cells", cells, what, ("slices" if plan.n_scopes > 1 else "confidence",)
        )


def _sweeper(plan: Plan, counted: Counted, like: Predictions | Estimates) -> SweepRange:
    sizes = (counted.sums[scope, None].sizes for scope in range(plan.n_scopes))
    points = points_of(vars(like).get("extra", ()))
    return partial(
        sweep_range,
        points=points,
        mean_weights=plan.unit_weight * np.array([each.mean_weight for each in sizes if points]),
        placed=plan.seed is not None and like.are_counts,
    )


def _draws(plan: Plan, counted: Counted) -> dict[Order, Sequence[Draw]]:
    """The curves of each order that has any."""
    draws: dict[Order, Sequence[Draw]] = dict.fromkeys(plan.drawn, LINES)
    if BY_SURENESS in plan.edges:
        answered = counted.totals[BY_SURENESS][:, :, 0].sum() / plan.unit_weight
        share = answered / counted.sums[0, None].sizes.of_classes(WEIGHT).sum()
        draws[BY_SURENESS] = [partial(risk_by_coverage, answered=share)]
    return draws
