"""What is told of a window: from its own rows, the reference and the windows around it."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.monitoring.shifts import ENOUGH_WINDOWS
from scorefold.compute.monitoring.truth import Bias, SelectionTests, bias_of, is_partial, is_unfair
from scorefold.deferred import pl
from scorefold.settings import Settings
from scorefold.workflows.monitors.drifting import DriftMeter
from scorefold.workflows.monitors.estimating import MOST_WINDOWS, Estimator
from scorefold.workflows.monitors.history import FOREVER, History, Span
from scorefold.workflows.monitors.reference import Reference
from scorefold.workflows.monitors.scores import Scorer
from scorefold.workflows.monitors.window import Sample, describe, has_default_truth, is_due
from scorefold_schemas.monitor_results import Window, WindowSlice

# Windows on each side whose labels help to tell whether a window's are fair.
_NEIGHBOURS = 7
# With more of its truth than this, a window neither needs that help nor gives any.
_NEARLY_ALL = 0.98
# Of other windows, read for the sake of one.
_MOST_ROWS = 2_000_000


class Describer:
    """Works out the answers that the cache keeps."""

    def __init__(self, history: History, settings: Settings) -> None:
        self._history, self._definition = history, history.definition
        self._scorer = Scorer(self._definition.classes, settings)
        self._reference = Reference(self._definition, history.snapshot.reference_content)
        self._drift = DriftMeter(self._reference)
        self._estimator = Estimator(self._definition, self._reference, self._fair_rows)
        self._neighbours = cache(self._find_neighbours)
        self._sample, self._selection_tests = (
            lru_cache(maxsize=2)(self._load),
            cache(self._run_selection_tests),
        )

    def scores_depend_on(self, span: Span) -> object:
        """What, besides its rows and the definition, changes a window's slices and readings."""
        return self._neighbours(span)

    def whole_depends_on(self, span: Span) -> object:
        """The same for its whole answer, which has the estimate and drift too."""
        reference_id = self._definition.stored.reference_id
        if reference_id is None or self._is_complete(span):
            return reference_id, self._neighbours(span)
        earlier = [(s, self._is_complete(s), *self._neighbours(s)) for s in self._earlier(span)]
        # Integers hash alike in every process.
        return reference_id, self._neighbours(span), hash(tuple(earlier))

    def whole(self, span: Span) -> Window:
        """A window's answer, without its slices."""
        sample, bias = self._sample(span), self._bias(span)
        window = describe(span, sample, self._scorer, bias, self._history.now)
        if self._definition.stored.reference_id is None:
            return window
        window.drift = self._drift.measure(sample.rows, sample.everything, sample.inventory)
        if not self._is_complete(span):
            is_sample = self._definition.default_truth is None and (not bias or bias.by_prediction)
            window.estimate, doubts = self._estimator.estimate(
                span, sample.everything, self._earlier(span), is_sample=is_sample
            )
            window.warnings += doubts
        return window

    def slices(self, span: Span, name: str) -> list[WindowSlice]:
        return self._sample(span).slices(name, self._scorer, self._bias(span))

    def for_alerts(self, span: Span) -> Window:
        """A window with only the slices and intervals that alerts watch: no estimate or drift."""
        rules, sample, bias = self._definition.alerts, self._sample(span), self._bias(span)

        def scorer(slicing: str | None) -> Scorer:
            return replace(self._scorer, only={r.metric for r in rules if r.slice == slicing})

        window = describe(span, sample, scorer(None), bias, self._history.now)
        slicings = {rule.slice for rule in rules if rule.slice is not None}
        window.slices = [s for name in slicings for s in sample.slices(name, scorer(name), bias)]
        return window

    def _load(self, span: Span) -> Sample:
        rows = self._history.rows(span.start, span.end)
        if has_default_truth(span, self._definition, self._history.now):
            rows = rows.with_columns(pl.col("truth").fill_null(self._definition.default_truth))
        return Sample(rows, self._definition, self._history.inventory_of(span.start, span.end))

    def _is_complete(self, span: Span) -> bool:
        is_filled = has_default_truth(span, self._definition, self._history.now)
        return is_filled or span.n_labelled == span.n

    @cached_property
    def _labelled(self) -> list[Span]:
        spans = self._history.spans(0, FOREVER)
        return [each for each in spans if each.n_labelled or self._is_complete(each)]

    def _earlier(self, span: Span) -> list[Span]:
        """The windows that its estimate may be calibrated on."""
        at, rows = bisect_left(self._labelled, span), 0
        earlier = self._labelled[max(at - MOST_WINDOWS, 0) : at]
        for count, each in enumerate(reversed(earlier)):
            if (rows := rows + each.n) > _MOST_ROWS and count >= ENOUGH_WINDOWS:
                return earlier[-count:]
        return earlier

    def _is_partial(self, span: Span) -> bool:
        return 0 < span.n_labelled < _NEARLY_ALL * span.n and not self._is_complete(span)

    def _find_neighbours(self, span: Span) -> list[Span]:
        """Partly labelled neighbours. Those that still wait say nothing of one that has."""
        if not self._is_partial(span):
            return []
        at, now = bisect_left(self._labelled, span), self._history.now
        has_waited = is_due(span, self._definition, now)
        return [
            each
            for each in self._labelled[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
            if each != span and self._is_partial(each) and 2 * _NEIGHBOURS * each.n <= _MOST_ROWS
            if not has_waited or is_due(each, self._definition, now)
        ]

    def _run_selection_tests(self, span: Span) -> SelectionTests:
        return SelectionTests.of(self._sample(span).everything)

    def _bias(self, span: Span) -> Bias | None:
        if self._is_complete(span) or not span.n_labelled:
            return None
        rows = self._sample(span).everything
        if self._definition.default_truth is not None:
            # Truth that is sent only for exceptions is no sample, however it looks.
            return bias_of(rows)
        if not is_partial(rows):
            return None
        own, neighbours = (
            self._selection_tests(span),
            [self._selection_tests(each) for each in self._neighbours(span)],
        )
        if is_unfair(own, neighbours):
            return bias_of(rows)
        # After a stated delay, a slice that still lacks its truth is one that never gets any.
        if self._definition.delay and is_due(span, self._definition, self._history.now):
            return None
        return self._sample(span).bias_by_slicing()

    def _fair_rows(self, span: Span) -> Predictions | None:
        rows = self._sample(span).everything
        return rows if self._bias(span) is None else None
