"""A sample as intervals need it: its sizes, and a table of sums for each component."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from scorefold.compute.arrays import (
    Floats,
    Ints,
    count_distinct,
    lazy,
    masked,
    mean_one,
    renumber,
    take,
    weighted_counts,
)
from scorefold.compute.inference.bins import error_size_tally, tallier_for
from scorefold.compute.inference.pseudo_rows import PseudoRows, pseudo_rows_for
from scorefold.compute.inference.sizes import Sizes
from scorefold.compute.metrics.evidence import Evidence, gather, input_of, sum_component
from scorefold.compute.metrics.rows import Estimates, PredictedSets, Predictions, Rows
from scorefold.compute.metrics.tally import Tallier, Tally

# More units than MOST_UNITS are shuffled into bundles, which are as independent as the units were.
# Drawing bundles is an equally valid bootstrap, and costs the same for any number of rows.
MOST_UNITS, BUNDLES = 1024, 128
# Until the rarer classes have this effective size, there are MOST_UNITS bundles instead.
ENOUGH_TO_BUNDLE = 40
# Drawing more cells of a confusion matrix than this takes longer than drawing bundles.
MOST_CELLS = 256
# A dense product is about this many times quicker a value than a sparse one.
_DENSE_GAIN = 20


@dataclass(frozen=True)
class Table:
    """What each unit adds to the sums that `read` makes evidence of: (units, width), maybe sparse.

    A unit occurs once, or as often as `occurrences` says. `pseudo_rows` is what each pseudo-row
    adds, and a resample gains `pseudo_count` of those.
    """

    sums: Any
    read: Callable[[Floats], Evidence]
    occurrences: Floats | None = None
    pseudo_rows: Any = None
    pseudo_count: float = 0.0
    is_bundled: bool = False

    @lazy
    def total(self) -> Floats:
        """The sums of the sample itself."""
        times = np.ones(self.sums.shape[0]) if self.occurrences is None else self.occurrences
        return np.asarray(times @ self.sums)

    @property
    def n_units(self) -> float:
        return float(self.sums.shape[0] if self.occurrences is None else self.occurrences.sum())

    def with_each(self, right: float, wrong: float) -> Floats:
        """The sample's sums, with so many pseudo-rows of each right kind, and each wrong one."""
        if self.pseudo_rows is None:
            return self.total
        gained = np.repeat([right, wrong], self.pseudo_rows.shape[0] // 2)
        return np.asarray(self.total + gained @ self.pseudo_rows)

    def with_pseudo_rows(self, tallier: Tallier, pseudo_rows: PseudoRows | None) -> "Table":
        if pseudo_rows is None:
            return self
        sums = _each_row(tallier(pseudo_rows.rows), pseudo_rows.weights)
        if pseudo_rows.spared is not None:
            sums[:, pseudo_rows.spared] = 0
        return replace(self, pseudo_rows=sums, pseudo_count=pseudo_rows.count)


def _is_dense(tally: Tally, n_rows: int, n_units: int) -> bool:
    return n_units * tally.width <= max(_DENSE_GAIN * n_rows * len(tally.terms), 2**12)


def _each_row(tally: Tally, weights: Floats | None) -> Any:
    n = tally.n_rows
    return (tally.sums if _is_dense(tally, n, n) else tally.sparse_sums)(weights, np.arange(n), n)


def reader(like: Rows, component: str, tally: Tally) -> Callable[[Floats], Evidence]:
    bare, read = Evidence(vars(like).get("positive"), task=like.task), tally.read
    return lambda sums: replace(bare, **{component: read(sums)})


def scrambled(numbers: Ints, seed: int) -> Ints:
    """53 random bits for each number, and so the same in whichever part it is (SplitMix64)."""
    bits = numbers.astype(np.uint64)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits += np.random.SeedSequence(seed).generate_state(1, np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits >>= np.uint64(11)
    return bits.view(np.intp)


def bundle_of(numbers: Ints, seed: int, bundles: int = BUNDLES) -> Ints:
    """The bundle of each row's or group's number. `bundles` is a power of two."""
    return scrambled(numbers, seed) >> (54 - bundles.bit_length())


class Sample(ABC):
    """Rows in memory, or the sums of a folder's. `like` are rows with the same options."""

    like: Rows

    @property
    @abstractmethod
    def sizes(self) -> Sizes: ...

    @abstractmethod
    def evidence(self) -> Evidence: ...

    @abstractmethod
    def table(self, component: str, seed: int) -> Table:
        """For the named component of the evidence, with its pseudo-rows."""

    @property
    def has_few_rows(self) -> bool:
        """Whether a table can keep the order of every row."""
        return False

    @property
    def can_resample(self) -> bool:
        """One group resamples to itself, which would pass for certainty."""
        return self.like.groups is None or self.sizes.n_units > 1


class RowSample(Sample):
    """Rows in memory. It keeps their sizes and bundles, which several intervals share."""

    def __init__(self, rows: Rows) -> None:
        self.like, self._units = rows, dict[int, tuple[Ints, int]]()

    @lazy
    def sizes(self) -> Sizes:
        return Sizes.of_rows(self.like)

    @lazy
    def _weights(self) -> Floats | None:
        return mean_one(self.like.weights)

    @property
    def has_few_rows(self) -> bool:
        return len(self.like) <= MOST_UNITS

    @property
    def _is_large(self) -> bool:
        """Whether BUNDLES are enough."""
        return self.sizes.n_units > MOST_UNITS and self.sizes.informative >= ENOUGH_TO_BUNDLE

    def evidence(self) -> Evidence:
        return gather(self.like)

    def table(self, component: str, seed: int) -> Table:
        rows, tallier = self.like, tallier_for(component, self.like)
        if component == "error_sizes" and isinstance(rows, Estimates) and self.has_few_rows:
            tallier = partial(error_size_tally, sizes=np.unique(np.abs(rows.predicted - rows.true)))
        (table,) = self.tables([rows], [tallier], component, seed)
        return table.with_pseudo_rows(tallier, pseudo_rows_for(rows, self.sizes, component))

    def tables(
        self, sides: Sequence[Any], talliers: Sequence[Tallier], component: str, seed: int
    ) -> list[Table]:
        """Of one or two sets of predictions for these rows, with the same units."""
        if is_drawn_by_cell(self.like, component):
            cells = distinct_answers(sides, MOST_CELLS if self._is_large else MOST_UNITS)
            if cells is not None:
                return list(map(partial(cell_table, component), talliers, cells))
        elif isinstance(self.like, PredictedSets):
            # A row has a step for each label.
            pass
        elif self.like.are_counts and component in ("sweep", "error_sizes") and not self._is_large:
            tables = _tables_by_step(component, sides, talliers)
            if tables is not None:
                return tables
        return list(map(partial(self._table_by_unit, component, seed), talliers, sides))

    def _table_by_unit(self, component: str, seed: int, tallier: Tallier, rows: Rows) -> Table:
        (units, size), first = self.units(seed), tallier(rows.take(slice(1)))
        if _is_dense(first, len(rows), size):
            sums, _ = sum_component(component, tallier, rows, self._weights, units, size)
        else:
            weights = masked(self._weights, rows.counted_in(component))
            sums = tallier(rows).sparse_sums(weights, units, size)
        return Table(sums, reader(rows, component, first), is_bundled=size < self.sizes.n_units)

    def units(self, seed: int) -> tuple[Ints, int]:
        """Each row's unit of resampling, which is itself, its group or its bundle; and how many."""
        if seed not in self._units:
            rows, size = self.like, self.sizes.n_units
            units = np.arange(len(rows)) if rows.groups is None else renumber(rows.groups)[1]
            if size > MOST_UNITS:
                size = BUNDLES if self._is_large else MOST_UNITS
                units = bundle_of(units, seed, size)
            self._units[seed] = units, size
        return self._units[seed]


def as_sample(rows: Rows | Sample) -> Sample:
    return rows if isinstance(rows, Sample) else RowSample(rows)


def is_drawn_by_cell(like: Rows, component: str) -> bool:
    """Rows that count alike are one cell, and a multinomial draw of cells is a draw of rows."""
    if not isinstance(like, Predictions) or (component == "money" and like.repeats is None):
        return False
    return like.are_counts and input_of(component) == "predicted"


def distinct_answers(sides: Sequence[Predictions], most: int) -> list[Predictions] | None:
    """The cells of their joint confusion matrix, for each side. None if there are over `most`."""
    first = sides[0]
    shape = (first.n_classes, *[first.n_classes + 1] * len(sides))
    cells = first.true
    for side in sides:
        cells = cells * shape[1] + side.answers()
    if len(sides) == 1 and (counted := first.counted_in("confusion")) is not None:
        # Rows that are left out add nothing, and so are all alike.
        cells = np.where(counted, cells, prod(shape) - 1)
    distinct, counts = count_distinct(cells, first.repeats)
    if len(distinct) > most and first.repeats is None:
        return None
    true, *answers = np.unravel_index(distinct, shape)
    return [side.as_cells(true, own, counts) for side, own in zip(sides, answers, strict=True)]


def cell_table(component: str, tallier: Tallier, cells: Predictions) -> Table:
    tally = tallier(cells)
    sums = _each_row(tally, masked(None, cells.counted_in(component)))
    return Table(sums, reader(cells, component, tally), cells.repeats)


def _tables_by_step(
    component: str, sides: Sequence[Rows], talliers: Sequence[Tallier]
) -> list[Table] | None:
    """Tables whose units are the rows that share a step on every side. None if those are many."""
    tallies, kinds = [], np.zeros(len(sides[0]), np.intp)
    for rows, tallier in zip(sides, talliers, strict=True):
        tallies.append(tally := tallier(rows))
        ((_, cells, width),), counted = tally.terms, rows.counted_in(component)
        kinds = kinds * (width + 1) + (
            cells if counted is None else np.where(counted, cells, width)
        )
    distinct, kinds = renumber(kinds)
    if len(distinct) > MOST_UNITS:
        return None
    examples = np.empty(len(distinct), np.intp)
    examples[kinds] = np.arange(len(kinds))
    return [
        Table(
            _each_row(
                tally.take(examples), masked(None, take(rows.counted_in(component), examples))
            ),
            reader(rows, component, tally),
            weighted_counts(kinds, None, 0),
        )
        for rows, tally in zip(sides, tallies, strict=True)
    ]


def paired_tables(a: RowSample, b: RowSample, component: str, seed: int) -> list[Table]:
    """The second gets wrong the pseudo-rows that the first gets right.

    Each then moves their difference twice as far as it moves one score, so a quarter as many are
    drawn.
    """
    sides = [a.like, b.like]
    talliers = [tallier_for(component, rows) for rows in sides]
    first, second = a.tables(sides, talliers, component, seed)
    if component == "losses":
        # A sure mistake on one side alone would drown the differences between like models.
        return [first, second]
    of_a, of_b = (pseudo_rows_for(each.like, each.sizes, component) for each in (a, b))
    if of_a is None or of_b is None:
        return [first, second]
    # Those of sets go by the truth alone, which both sides share.
    if isinstance(a.like, Predictions) and not np.array_equal(of_a.rows.true, of_b.rows.true):
        return [first, second]
    half = len(of_a.weights) // 2
    weights = np.tile(np.maximum(of_a.weights, of_b.weights)[half:], 2)
    column = input_of(component)
    other_half = np.roll(np.arange(2 * half), half)
    swapped = replace(of_b.rows, **{column: getattr(of_b.rows, column)[other_half]})
    return [
        table.with_pseudo_rows(tallier, PseudoRows(rows, weights, of_a.count / 4))
        for table, tallier, rows in zip(
            (first, second), talliers, (of_a.rows, swapped), strict=True
        )
    ]
