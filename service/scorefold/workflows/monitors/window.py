"""One window's answer, from its rows."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from math import nan

import numpy as np

from scorefold.compute.arrays import Ints
from scorefold.compute.metrics.evidence import gather
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.metrics.table import applicable
from scorefold.compute.monitoring.truth import (
    Bias,
    SelectionTests,
    bias_of,
    is_partial,
    is_unfair,
    slice_imbalance,
)
from scorefold.deferred import pl
from scorefold.tables.monitors.cells import UNKNOWN
from scorefold.tables.monitors.inventory import Inventory
from scorefold.tables.monitors.rows import SLICE
from scorefold.tables.monitors.scoring import to_slicing, to_table
from scorefold.tables.predictions import PredictionTable
from scorefold.wording import show
from scorefold.workflows.monitors.definition import Definition
from scorefold.workflows.monitors.history import Span
from scorefold.workflows.monitors.scores import Scored, Scorer, without_biased
from scorefold.workflows.scoring.metric_warnings import explain_cut
from scorefold.workflows.scoring.score_doubts import score_doubts
from scorefold_schemas.base import Notice, Scores
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import Window, WindowSlice


class Sample:
    """Rows of which some have their truth: a window's, or a reference's."""

    def __init__(self, rows: pl.DataFrame, definition: Definition, inventory: Inventory) -> None:
        self.rows, self.definition, self.inventory = rows, definition, inventory
        self.n_labelled = len(rows) - rows["truth"].null_count()
        self._whole: tuple[Scorer, Scored] | None = None

    def _table(self, rows: pl.DataFrame) -> PredictionTable:
        return to_table(rows, self.definition.form, self.inventory)

    @cached_property
    def labelled(self) -> PredictionTable:
        return self._table(self.rows.drop_nulls("truth"))

    @cached_property
    def everything(self) -> Predictions:
        is_complete = self.n_labelled == len(self.rows)
        return (self.labelled if is_complete else self._table(self.rows)).predictions

    @cached_property
    def _no_scores(self) -> Scores:
        """Null for each score that the rows will have."""
        one = replace(self.everything.take(slice(1)), true=np.zeros(1, np.intp))
        return dict.fromkeys(metric.name for metric in applicable(gather(one)))

    def _all_labelled(self, scorer: Scorer) -> Scored:
        """The whole's scores, kept since a slicing with one value has the same rows."""
        if self._whole is None or self._whole[0] != scorer:
            self._whole = scorer, scorer(self.labelled.predictions, [np.arange(self.n_labelled)])[0]
        return replace(self._whole[1])

    def whole(self, scorer: Scorer) -> Scored:
        if not self.n_labelled:
            return Scored(dict(self._no_scores), {}, [])
        table, scored = self.labelled, self._all_labelled(scorer)
        scored.warnings = [each for each in scored.warnings if each.code != Code.SMALL_SLICE]
        if scorer.only is None:
            values = {name: nan if v is None else v for name, v in scored.scores.items()}
            doubts = score_doubts(table, values) + explain_cut(table.threshold, table.predictions)
            scored.warnings[:0] = doubts
        return scored

    def bias_by_slicing(self) -> Bias | None:
        """The bias from the slicing whose values get their truth most unevenly, if any does."""
        truth, imbalances = pl.col("truth"), {}
        for name in (name for name in self.inventory.slices if SLICE + name in self.rows.columns):
            counts = self.rows.group_by(SLICE + name).agg(truth.count(), lacking=truth.null_count())
            imbalances[name] = slice_imbalance(
                *counts["truth", "lacking"].to_numpy().T.astype(float)
            )
        if not any(imbalances.values()):
            return None
        return Bias(
            False, frozenset(), max(sorted(imbalances), key=lambda n: round(imbalances[n], 9))
        )

    def slices(self, name: str, scorer: Scorer, bias: Bias | None = None) -> list[WindowSlice]:
        """A slicing's scores. `bias` is the whole's, which a slice may be too small to show."""
        if (slicing := to_slicing(self.rows, name, self.inventory)) is None:
            return []
        is_labelled = self.everything.true != UNKNOWN
        places = is_labelled.cumsum() - 1
        members: list[Ints] = slicing.rows_by_value()
        known = [places[each[is_labelled[each]]] for each in members]
        scorable, sharing = [each for each in known if len(each)], len(self.inventory.slices)
        if len(scorable) > 1:
            scored = iter(scorer(self.labelled.predictions, scorable, sharing))
        else:
            scored = (self._all_labelled(scorer) for _ in scorable)
        found = []
        for value, rows, labelled in zip(slicing.values, members, known, strict=True):
            part = (
                next(scored)
                if len(labelled)
                else Scored(dict(self._no_scores), {}, [], too_small=True)
            )
            if len(labelled) < len(rows) and is_partial(own := self.everything.take(rows)):
                is_inherited = bias is not None and bias.slicing != name
                is_biased = is_inherited or is_unfair(SelectionTests.of(own))
                part = without_biased(part, bias_of(own) if is_biased else None)
            counts = {"n": len(rows), "n_labelled": len(labelled)}
            found.append(WindowSlice(name=name, value=value, **counts, **vars(part)))
        return found


def is_due(span: Span, definition: Definition, now: int) -> bool:
    return span.end + definition.delay * (span.n_labelled < span.n) <= now


def has_default_truth(span: Span, definition: Definition, now: int) -> bool:
    return definition.default_truth is not None and span.end + definition.delay <= now


def describe(span: Span, sample: Sample, scorer: Scorer, bias: Bias | None, now: int) -> Window:
    """A window's answer, without its slices, estimate and drift."""
    definition, scored = sample.definition, without_biased(sample.whole(scorer), bias)
    return Window(
        start=definition.calendar.local(span.start),
        end=definition.calendar.local(span.end),
        n=span.n,
        n_labelled=sample.n_labelled,
        judged=is_due(span, definition, now) and sample.n_labelled > 0 and bias is None,
        scores=scored.scores,
        intervals=scored.intervals,
        estimate=None,
        drift=[],
        slices=[],
        warnings=[*_truth_so_far(span, sample), *scored.warnings],
    )


def _truth_so_far(span: Span, sample: Sample) -> list[Notice]:
    if sample.n_labelled > span.n_labelled:
        label = show(sample.definition.request.default_y_true)
        message = (
            f"{span.n - span.n_labelled:,} of {span.n:,} rows got no truth, and count as {label}."
        )
        return [Notice(code=Code.DEFAULT_TRUTH, message=message)]
    if sample.n_labelled == span.n:
        return []
    message = (
        f"{span.n - span.n_labelled:,} of {span.n:,} rows have no truth, and are not scored. If "
        "they differ from the rest, the scores are biased."
    )
    return [Notice(code=Code.PARTIAL_TRUTH, message=message)]
