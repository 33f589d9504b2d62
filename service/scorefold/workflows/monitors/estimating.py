"""A window's estimate, calibrated on the latest windows that have their truth."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from scorefold.compute.arrays import Floats
from scorefold.compute.metrics.rows import Predictions
from scorefold.compute.monitoring.calibration import WindowCounts, edges_of, scores_of
from scorefold.compute.monitoring.estimate import LONGEST_LAG, RECENT_LABELS, Estimate, estimate
from scorefold.compute.monitoring.shifts import ENOUGH_LABELS, ENOUGH_WINDOWS
from scorefold.tables.monitors.cells import UNKNOWN
from scorefold.wording import show_some
from scorefold.workflows.answers import or_null
from scorefold.workflows.monitors.definition import Definition
from scorefold.workflows.monitors.history import Span
from scorefold.workflows.monitors.reference import Reference
from scorefold_schemas.base import Notice
from scorefold_schemas.codes import Code
from scorefold_schemas.monitor_results import ScoreEstimate

MOST_WINDOWS = 120
# However small the reference, this many windows tell how calibration varies.
_FEWEST_WINDOWS = 12


class Estimator:
    """Estimates windows' scores. `fair_rows` gives one's rows, if its labels are a fair sample."""

    def __init__(
        self,
        definition: Definition,
        reference: Reference,
        fair_rows: Callable[[Span], Predictions | None],
    ) -> None:
        self._definition, self._reference, self._fair_rows = definition, reference, fair_rows
        self._own: dict[Span, WindowCounts | None] = {}
        self._edges: Floats | None = None
        self._usual: list[WindowCounts] = []

    def estimate(
        self, span: Span, rows: Predictions, earlier: Sequence[Span], *, is_sample: bool
    ) -> tuple[dict[str, ScoreEstimate] | None, list[Notice]]:
        """A window's estimate. `earlier` are the labelled windows before it, oldest first."""
        if not _is_estimable(rows) or not _is_estimable(self._reference.predictions):
            return None, []
        if not self._usual:
            self._read_reference(has_scores=scores_of(rows) is not None)
        place = self._definition.calendar.ordinal(span.start)
        found = estimate(self._past(earlier), rows, self._edges, place, is_sample=is_sample)
        scores = {
            name: ScoreEstimate(value=or_null(value), low=or_null(low), high=or_null(high))
            for name, (value, low, high) in found.scores.items()
        }
        return scores, self._doubts(found)

    def _read_reference(self, *, has_scores: bool) -> None:
        rows, windows = self._reference.predictions, self._reference.windows
        self._edges = edges_of(rows) if has_scores else None
        rest = np.ones(len(rows), bool)
        for place, members in windows.items():
            self._usual.append(WindowCounts.of(rows.take(members), self._edges, place))
            rest[members] = False
        self._usual.insert(0, WindowCounts.of(rows.take(rest.nonzero()[0]), self._edges))
        self._usual = [each for each in self._usual if each.size]

    def _period(self, span: Span) -> WindowCounts | None:
        if span not in self._own:
            rows, place = self._fair_rows(span), self._definition.calendar.ordinal(span.start)
            is_usable = rows is not None and _is_estimable(rows)
            self._own[span] = (
                WindowCounts.of(rows, self._edges, place) if rows and is_usable else None
            )
        return self._own[span]

    def _past(self, earlier: Sequence[Span]) -> list[WindowCounts]:
        """Recent periods with as many labels as the reference, which makes up any lack."""
        wanted = float((self._reference.predictions.true != UNKNOWN).sum())
        past: dict[int | None, WindowCounts] = {}
        for period in chain(map(self._period, reversed(earlier)), reversed(self._usual)):
            if period is None or period.place in past:
                continue
            # Rows whose windows are not known cannot be taken latest first, and so fade as one.
            share = np.clip(wanted / period.size, 0, 1) if period.place is None else 1
            past[period.place] = replace(period, counts=period.counts * share)
            wanted -= period.size
            if wanted <= 0 and len(past) >= _FEWEST_WINDOWS:
                break
        return list(past.values())

    def _doubts(self, found: Estimate) -> list[Notice]:
        labels, warnings = self._definition.classes.labels, []
        if found.assumed:
            message = (
                f"Rows predicted as {show_some([labels[c] for c in found.assumed])} have under "
                f"{ENOUGH_LABELS} fair labels to check the estimate by. It assumes that they "
                "mean what they did when the truth was last known, and is blind to a change since."
            )
            warnings.append(Notice(code=Code.ASSUMES_CALIBRATION, message=message))
        if found.changed:
            message = (
                f"Labelled rows predicted as {show_some([labels[c] for c in found.changed])} are "
                "right at another rate than earlier windows foretell. The estimate follows them."
            )
            warnings.append(Notice(code=Code.CALIBRATION_CHANGED, message=message))
        if not found.has_intervals:
            message = (
                "The estimate has no intervals, as none would hold. They need some labels of this "
                f"window, or the truth of {ENOUGH_WINDOWS} others, with {RECENT_LABELS} labels "
                f"within {LONGEST_LAG} windows of it. A reference with `times` counts."
            )
            warnings.append(Notice(code=Code.NO_INTERVAL, message=message))
        return warnings


def _is_estimable(rows: Predictions) -> bool:
    """Whether every row has a predicted label: calibration knows nothing of the others."""
    return rows.predicted is not None and (rows.answered is None or bool(rows.answered.all()))
