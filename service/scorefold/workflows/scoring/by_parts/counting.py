"""The second pass over a folder: its rows to sums, and their scores to ranges."""

from __future__ import annotations

import pickle
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from scorefold.compute.arrays import Floats, Ints, take
from scorefold.compute.inference.samples import scrambled
from scorefold.compute.merging.ranges import Ranked, members_of
from scorefold.compute.merging.sums import Sums, Talliers, slots_of
from scorefold.compute.metrics.rows import Estimates, Predictions
from scorefold.deferred import pl
from scorefold.limits import NoLimits
from scorefold.tables.abstentions import count_non_answers
from scorefold.tables.columns import Columns
from scorefold.tables.files.columns import FileColumn
from scorefold.tables.files.folder import Stretch
from scorefold.tables.predictions import read_request
from scorefold.tables.slices import read_slicings
from scorefold.workflows.scoring.by_parts.survey import Excerpt, Question
from scorefold.workflows.scoring.curves import calibration
from scorefold.workflows.scoring.error_analysis import worst_rows
from scorefold.workflows.scoring.regression import largest_errors, read_estimates
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.mistakes import WorstRow

# An order of rows is by the scores of a class, at its index; or else it is one of these.
BY_ERROR, BY_SURENESS = "error", "sureness"
Order = int | str
# A scope; and the class that stands against the rest there, or None for the rows as they are.
Key = tuple[int, int | None]
# Of free text, a task hands on only the commonest values.
_MOST_NON_ANSWERS = 10_000


@dataclass(frozen=True)
class Plan:
    """`edges` has those of each order's ranges. With a `seed`, rows are shuffled into bundles.

    The classes that are `drawn` get curves, and have the edges of their bins of equal count. Of
    each predicted class, a share is `sampled`.
    """

    question: Question
    exemplars: Excerpt
    n_scopes: int
    seed: int | None
    unit_weight: float
    tallies: Mapping[Key, Talliers] = field(default_factory=dict)
    edges: Mapping[Order, Floats] = field(default_factory=dict)
    drawn: Mapping[int, Floats | None] = field(default_factory=dict)
    sampled: Floats | None = None


@dataclass(frozen=True)
class Own:
    """Rows as they are scored, with their numbers in the folder, and their scopes.

    `units` is a number for each row or its group, which is the same in every part.
    """

    rows: Predictions | Estimates
    numbers: Ints
    units: Ints
    scopes: Ints
    worst: list[WorstRow]
    non_answers: Counter[Any]

    def ranked(self, order: Order) -> Ranked:
        rows = self.rows
        if isinstance(rows, Estimates):
            errors = np.abs(rows.predicted - rows.true)
            return Ranked(errors, np.zeros(len(rows), dtype=bool), rows.weights, self.scopes)
        if isinstance(order, str):
            found = Ranked(rows.sureness(), ~rows.is_right(), rows.weights, self.scopes[:0])
        else:
            found = Ranked(rows.scores_of(order), rows.true == order, rows.weights, self.scopes)
        counted = rows.answered if isinstance(order, str) else rows.counted_in("sweep")
        return found if counted is None else found.take(np.flatnonzero(counted))

    def by_scope(self) -> Iterator[tuple[int, Ints | slice]]:
        if len(self.rows):
            yield 0, slice(None)
        for scopes in self.scopes:
            yield from members_of(scopes)


def view_of(rows: Predictions | Estimates, label: int | None) -> Predictions | Estimates:
    return rows if label is None or isinstance(rows, Estimates) else rows.against_the_rest(label)


def read_behind(plan: Plan, rows: Excerpt, stretch: Stretch) -> Own:
    both = Excerpt.joined([plan.exemplars, rows])
    return plan.question.ask(partial(_own, plan, both.numbers), both.source(stretch))


def _own(plan: Plan, numbers: Ints, columns: Columns) -> Own:
    request, ahead, limits = plan.question.request, len(plan.exemplars.numbers), NoLimits(())
    listed = request.worst_rows and request.worst_rows + ahead
    rows: Predictions | Estimates
    if isinstance(request, MetricsRequest):
        table = read_request(request, columns, limits)
        rows, sampling = table.predictions, table.sampling
        worst = worst_rows(table, columns, listed) if listed else []
    else:
        rows, sampling = read_estimates(columns)
        worst = largest_errors(rows, sampling, columns, listed) if listed else []
    worst = [w.model_copy(update={"row": int(numbers[w.row])}) for w in worst if w.row >= ahead]
    places = columns.as_sent(sampling.keep(np.arange(sampling.n_sent)))
    own = slice(places.searchsorted(ahead), None)
    slicings = read_slicings(columns.slices, request.cross_slices or [], sampling, limits)
    scopes = np.empty((len(slicings), len(rows)), np.min_scalar_type(plan.n_scopes))
    first = 1
    for codes, slicing in zip(scopes, slicings.values(), strict=True):
        codes[:] = slicing.codes + first
        first += len(slicing.values)
    assert first == plan.n_scopes
    rows, sent = rows.take(own), sampling.keep(np.arange(sampling.n_sent))[own]
    units, non_answers = numbers[places[own]], Counter[Any]()
    if isinstance(columns.groups, FileColumn):
        units = pl.Series(columns.groups.values).hash().to_numpy().view(np.intp)[sent]
    if isinstance(rows, Predictions) and rows.answered is not None:
        counts = count_non_answers(columns.outputs, sent[~rows.answered], table.classes.labels)
        kept = {value for value, _ in counts.most_common(_MOST_NON_ANSWERS)}
        non_answers.update({value: count for value, count in counts.items() if value in kept})
    return Own(rows, numbers[places[own]], units, scopes[:, own], worst, non_answers)


@dataclass
class Counted:
    """`totals` are by order, and `calibration` by class."""

    sums: dict[Key, Sums] = field(default_factory=dict)
    totals: dict[Order, Floats] = field(default_factory=dict)
    calibration: dict[int, Floats] = field(default_factory=dict)
    worst: list[WorstRow] = field(default_factory=list)
    samples: list[Predictions] = field(default_factory=list)
    non_answers: Counter[Any] = field(default_factory=Counter)


def count(plan: Plan, stretch: Stretch) -> tuple[Counted, list[bytes]]:
    """And for each range, the rows that are in it by each order."""
    own = read_behind(plan, plan.question.read(stretch), stretch)
    rows, found, pieces = own.rows, Counted(worst=own.worst, non_answers=own.non_answers), {}
    slots = None if plan.seed is None else slots_of(own.units, plan.seed)
    labels = [label for scope, label in plan.tallies if scope == 0]
    for scope, members in own.by_scope():
        within, own_slots = rows.take(members), take(slots, members)
        for label in labels:
            tallies = plan.tallies[scope, label]
            found.sums[scope, label] = Sums.of_rows(
                view_of(within, label), tallies, plan.unit_weight, own_slots
            )
    for order, edges in plan.edges.items():
        found.totals[order], pieces[order] = own.ranked(order).partitioned(edges, plan.n_scopes)
    if isinstance(rows, Predictions):
        sums = ((c, calibration(rows.among("sweep"), c, edges)) for c, edges in plan.drawn.items())
        found.calibration = {index: each for index, each in sums if each is not None}
        if plan.sampled is not None:
            is_drawn = scrambled(own.numbers, 0) < (plan.sampled * 2**53)[rows.predicted]
            is_drawn &= True if rows.answered is None else rows.answered
            found.samples = [rows.take(np.flatnonzero(is_drawn))]
    by_range = zip(*pieces.values(), strict=True)
    return found, [pickle.dumps(dict(zip(pieces, each, strict=True))) for each in by_range]


def merge_counts(stretches: Iterator[Counted], listed: int) -> Counted:
    merged = Counted()
    for each in stretches:
        for name in ("sums", "totals", "calibration"):
            sums = getattr(merged, name)
            for key, added in getattr(each, name).items():
                sums[key] = sums[key] + added if key in sums else added
        merged.worst = sorted(merged.worst + each.worst, key=lambda row: -row.loss)[:listed]
        merged.non_answers += each.non_answers
        merged.samples += filter(len, each.samples)
    return merged


def joined_sample(samples: Sequence[Predictions]) -> Predictions:
    names = ("true", "predicted", "ranking")
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(each, name) for each in samples]) for name in names
    }
    columns |= dict.fromkeys(("weights", "groups", "answered", "probabilities", "costs"))
    return replace(samples[0], **columns)
