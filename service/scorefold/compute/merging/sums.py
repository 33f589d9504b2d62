"""The sums of one part's rows, which add up to those of a folder, and the sample that they make."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import nan
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints, count_distinct
from scorefold.compute.inference.bins import tallier_for
from scorefold.compute.inference.pseudo_rows import pseudo_rows_for
from scorefold.compute.inference.samples import (
    BUNDLES,
    MOST_CELLS,
    Sample,
    Table,
    bundle_of,
    cell_table,
    distinct_answers,
    is_drawn_by_cell,
    reader,
)
from scorefold.compute.inference.sizes import Sizes
from scorefold.compute.metrics.evidence import (
    AS_WEIGHED,
    Evidence,
    evidence_of,
    sum_component,
    talliers,
    wants_logits,
)
from scorefold.compute.metrics.rows import Predictions, Rows
from scorefold.compute.metrics.tally import Tallier
from scorefold.deferred import sparse

# Groups are told apart by so many random numbers, which is plenty to see that they are few.
GROUP_SLOTS = 2**14
Talliers = Mapping[str, Tallier]


def plan_tallies(sample: Rows, *, resampled: bool) -> Talliers:
    """For all parts of a folder, from a `sample` of its rows that has each of their classes."""
    components = list(talliers(sample))
    if resampled and not isinstance(sample, Predictions):
        components.append("error_sizes")
    elif resampled and isinstance(sample, Predictions) and sample.ranking is not None:
        components.append("rankings" if sample.focus is None else "sweep")
    if isinstance(sample, Predictions) and wants_logits(sample):
        components.append("logits")
    return {component: tallier_for(component, sample) for component in components}


def _needs_no_bundles(like: Rows, component: str) -> bool:
    has_few_cells = isinstance(like, Predictions) and like.n_classes**2 <= MOST_CELLS
    return has_few_cells and is_drawn_by_cell(like, component)


@dataclass(frozen=True)
class Sums:
    """`tables` are (bundles, width), by component. Weights count in a common `unit`.

    `cells` has the rows, and then the weight, in each cell of the confusion matrix.
    """

    sizes: Sizes
    tables: Mapping[str, Floats]
    cells: sparse.csr_array | None
    unit: float

    @classmethod
    def of_rows(cls, rows: Rows, plan: Talliers, unit: float, slots: Ints | None) -> Sums:
        """With `slots`, which are as `slots_of` gives them, the tables can be resampled."""
        weights = None if rows.weights is None else rows.weights / unit
        bundles = None if slots is None else slots // (GROUP_SLOTS // BUNDLES)
        tables = {}
        for component, tallier in plan.items():
            by = None if _needs_no_bundles(rows, component) else bundles
            tables[component], _ = sum_component(
                component, tallier, rows, weights, by, 1 if by is None else BUNDLES
            )
        groups = None if rows.groups is None else slots
        sizes = Sizes.of_weights(rows, weights, groups, GROUP_SLOTS)
        return cls(sizes, tables, _cells(rows), unit)

    def __add__(self, other: Sums) -> Sums:
        tables = {
            component: own + other.tables[component] for component, own in self.tables.items()
        }
        cells = None if self.cells is None else self.cells + other.cells
        return Sums(self.sizes + other.sizes, tables, cells, self.unit)


def slots_of(numbers: Ints, seed: int) -> Ints:
    """From a number for each row, or for its group, that is the same in whichever part it is."""
    return bundle_of(numbers, seed, GROUP_SLOTS)


def _cells(rows: Rows) -> sparse.csr_array | None:
    if not isinstance(rows, Predictions) or rows.predicted is None:
        return None
    k = rows.n_classes
    pairs = rows.true * (k + 1) + rows.answers()
    distinct, counts = count_distinct(pairs, None)
    weights = counts if rows.weights is None else count_distinct(pairs, rows.weights)[1]
    layout = np.tile(distinct, 2), np.arange(3) * len(distinct)
    return sparse.csr_array((np.append(counts, weights), *layout), (2, k * (k + 1)))


@dataclass(frozen=True)
class SummedSample(Sample):
    """All of a folder's rows, or a slice. `ordered` has the evidence that took a sort."""

    like: Rows
    sums: Sums
    plan: Talliers
    ordered: Mapping[str, Any]

    @property
    def sizes(self) -> Sizes:
        return self.sums.sizes

    def cells(self, *, weighed: bool = True) -> Predictions:
        """The confusion matrix, in the form that a request sends one in."""
        assert isinstance(self.like, Predictions) and self.sums.cells is not None
        found = self.sums.cells[[int(weighed)]]
        true, answers = np.divmod(found.indices.astype(np.intp), self.like.n_classes + 1)
        return self.like.as_cells(true, answers, found.data)

    def evidence(self) -> Evidence:
        like, components = self.like, dict(self.ordered)
        if isinstance(like, Predictions) and not self.sizes.count(scored=True):
            like = replace(like, zero_division=nan)
        for component in [*talliers(like), *self.plan.keys() & {"logits"}]:
            sums = self.sums.tables[component].sum(0) * (
                self.sums.unit if component in AS_WEIGHED else 1
            )
            components[component] = self.plan[component](like).read(sums)
        return evidence_of(like, components)

    def table(self, component: str, seed: int) -> Table:
        tallier, sums = self.plan[component], self.sums.tables[component]
        if len(sums) == 1:
            cells = distinct_answers([self.cells()], MOST_CELLS)
            assert cells is not None
            table = cell_table(component, tallier, cells[0])
        else:
            table = Table(
                sums[self._occupied()],
                reader(self.like, component, tallier(self.like)),
                is_bundled=True,
            )
        table = table.with_pseudo_rows(tallier, pseudo_rows_for(self.like, self.sizes, component))
        if component == "sweep" and self.like.weights is not None:
            # A point that counts rows takes their weights to have a mean of 1.
            read, mean = table.read, self.sizes.mean_weight
            return replace(table, read=lambda sums: read(sums / mean))
        return table

    def _occupied(self) -> Ints:
        """An empty bundle would make a few rows or groups pass for more."""
        held = [sums.any(1) for sums in self.sums.tables.values() if len(sums) > 1]
        return np.flatnonzero(np.any(held, axis=0))

    @property
    def can_resample(self) -> bool:
        return self.like.groups is None or len(self._occupied()) > 1
