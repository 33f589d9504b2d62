"""The passes over one folder, and the rows that stand in for it afterwards."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count as count_up
from math import ceil
from typing import Any, TypeVar

from api_schemas.assessment import AssessedRows
from service.compute.arrays import Floats
from service.compute.inference.bootstrap import MOST_UNITS
from service.compute.merging.ranges import edges_of
from service.compute.metrics.rows import Estimates, Predictions
from service.context import Context
from service.mapper import Mapper
from service.tables.files.folder import Folder
from service.tables.slices import Slicing
from service.workflows.scoring.by_parts.counting import (
    BY_SURENESS,
    Counted,
    Order,
    Plan,
    count,
    merge_counts,
    read_behind,
)
from service.workflows.scoring.by_parts.sorting import Sorted, sort_ranges
from service.workflows.scoring.by_parts.survey import Question, merge_surveys, survey
from service.workflows.scoring.confidence import resolve_confidence, wants_intervals, wants_tests

R = TypeVar("R", Predictions, Estimates)
Result = TypeVar("Result")

# So many rows of each range are in the sample that places its edges, which fixes its size to 5%.
_SAMPLED_A_RANGE = 400
_SUMS_A_BUNDLE = 16


class Passes:
    """Surveys the folder when it is made. No task gets much over `rows_a_task`."""

    def __init__(
        self, question: Question, folder: Folder, rows_a_task: int, mapper: Mapper, context: Context
    ) -> None:
        self._question, self._mapper, self._context = question, mapper, context
        self.whole, self._stretches = folder.whole, folder.stretches(rows_a_task)
        self._n_ranges = ceil(len(self.whole) / rows_a_task)
        self._done = count_up(1)
        sorts = not hasattr(question.request, "y_score") or any(
            map(question.roles.get, ("y_score", "y_proba"))
        )
        sorted_times = sorts + bool(getattr(question.request, "curves", False))
        self._steps = 2 * len(self._stretches) + sorted_times * self._n_ranges
        context.report(0, self._steps)
        sampled = min(_SAMPLED_A_RANGE / rows_a_task, 1)
        tasks = [partial(survey, question, each, sampled) for each in self._stretches]
        self.survey = merge_surveys(question, self._counting(mapper.map(tasks)), self.whole)

    def _counting(self, results: Iterator[Result]) -> Iterator[Result]:
        for result in results:
            self._context.report(min(next(self._done), self._steps), self._steps)
            yield result

    def run(
        self,
        request: Any,
        like: R,
        slicings: Mapping[str, Slicing],
        orders: Sequence[Order],
        drawn: Sequence[int] = (),
        points: int | None = None,
        sampled: Floats | None = None,
    ) -> tuple[R, Counted, Sorted]:
        """`like` and `slicings` are the witnesses'."""
        n_scopes = 1 + sum(len(slicing.values) for slicing in slicings.values())
        question, seed = replace(self._question, request=request), self._seed(request)
        self._check_size(like, n_scopes, len(orders), is_bundled=seed is not None)
        plan = Plan(question, self.survey.witnesses, n_scopes, seed, drawn=drawn, sampled=sampled)
        sample = read_behind(plan, self.survey.sample, self.whole)
        edges = {order: edges_of(sample.ranked(order).scores, self._n_ranges) for order in orders}
        tasks = [partial(count, replace(plan, edges=edges), each) for each in self._stretches]
        dealt = self._mapper.deal(tasks, self._n_ranges if orders else 0)
        counted, ordered = merge_counts(self._counting(dealt), request.worst_rows or 0), Sorted()
        if orders:
            ordered = sort_ranges(
                edges,
                counted.totals,
                lambda tasks: self._counting(self._mapper.collect(tasks)),
                [order for order in orders if order in drawn or order == BY_SURENESS],
                points,
                placed=seed is not None and like.weights is None,
            )

        def stand_ins(scope: int, slices: Mapping[str, Sequence[R]]) -> R:
            sweeps, sizes = ordered.sweeps[scope], ordered.error_sizes.get(scope)
            return counted.counts[scope].stand_ins(like, sweeps, sizes, slices)

        scopes = count_up(1)
        slices = {
            name: [stand_ins(next(scopes), {}) for _ in slicing.values]
            for name, slicing in slicings.items()
        }
        return stand_ins(0, slices), counted, ordered

    def _seed(self, request: AssessedRows) -> int | None:
        if not (wants_intervals(request) or wants_tests(request)):
            return None
        return resolve_confidence(request.confidence, self._context.limits).seed

    def _check_size(
        self, like: Predictions | Estimates, scopes: int, orders: int, *, is_bundled: bool
    ) -> None:
        """What is merged grows with the slices and the classes, and barely with the rows."""
        pairs = like.n_classes**2 if isinstance(like, Predictions) else 2
        bundles = MOST_UNITS if is_bundled else 1
        cells = min(scopes * pairs * (1 if like.weights is None else bundles), len(self.whole))
        cells += scopes * (bundles * _SUMS_A_BUNDLE + 4 * orders * self._n_ranges)
        what = "cells to merge (they grow with slices, classes and intervals)"
        self._context.limits.check("max_cells", cells, what, ("slices",))
