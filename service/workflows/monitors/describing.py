"""What is told of a window: from its own rows, the reference and the windows around it."""

from __future__ import annotations

from dataclasses import replace

from api_schemas.monitor_results import Window, WindowSlice
from service.deferred import pl
from service.settings import Settings
from service.workflows.monitors.history import History, Span
from service.workflows.monitors.reference import Reference
from service.workflows.monitors.scores import Scorer
from service.workflows.monitors.window import Sample, describe, has_default_truth


class Describer:
    """Works out the answers that the ledger keeps."""

    def __init__(self, history: History, settings: Settings) -> None:
        self._history, self._definition = history, history.definition
        self._scorer = Scorer(self._definition.classes, settings)
        self._reference = None
        if self._definition.stored.reference_id is not None:
            self._reference = Reference(self._definition, history.snapshot.reference_content)
        self._sampled: tuple[Span, Sample] | None = None

    def scores_depend_on(self, span: Span) -> object:
        """What, besides its rows and the definition, changes a window's slices and readings."""
        return None

    def whole_depends_on(self, span: Span) -> object:
        """The same for its whole answer, which has the estimate and drift too."""
        return self._definition.stored.reference_id

    def _sample(self, span: Span) -> Sample:
        if self._sampled is None or self._sampled[0] != span:
            rows = self._history.rows(span.start, span.end)
            if has_default_truth(span, self._definition, self._history.now):
                rows = rows.with_columns(pl.col("truth").fill_null(self._definition.default_truth))
            self._sampled = span, Sample(rows, self._definition, self._history.inventory)
        return self._sampled[1]

    def whole(self, span: Span) -> Window:
        """Without its slices."""
        return describe(span, self._sample(span), self._scorer, self._reference, self._history.now)

    def slices(self, span: Span, name: str) -> list[WindowSlice]:
        return self._sample(span).slices(name, self._scorer)

    def for_alerts(self, span: Span) -> Window:
        """With only the slices and intervals that alerts watch, and no estimate or drift."""
        rules, sample = self._definition.alerts, self._sample(span)

        def scorer(slicing: str | None) -> Scorer:
            return replace(self._scorer, only={r.metric for r in rules if r.slice == slicing})

        window = describe(span, sample, scorer(None), None, self._history.now)
        slicings = {rule.slice for rule in rules if rule.slice is not None}
        window.slices = [each for name in slicings for each in sample.slices(name, scorer(name))]
        return window
