"""The operations in the caller's own process: no server, nothing stored, and no size limits."""

from collections.abc import Sequence
from typing import Any

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.calls import Call
from scorefold.api.inputs.two_tables import Opened
from scorefold.api.progress import showing
from scorefold.api.scoring import Answer, Scoring
from scorefold.api.unstored import Unstored
from scorefold.operations import OnRows
from scorefold.results import DriftResult
from scorefold.workflows.scoring.drift import drift_between
from scorefold_schemas.codes import Code
from scorefold_schemas.drift import DriftOptions, DriftTable


class _Local(Scoring):
    def _answer(
        self, operation: OnRows[Any, Any], kind: type[Answer], call: Call, progress: bool | None
    ) -> Answer:
        request = call.validated()
        with showing("Scoring", progress) as report:
            return kind.of(operation(request, Unstored(report), call.source()))

    def _drift(self, tables: Sequence[Opened], options: DriftOptions) -> DriftResult:
        if any(isinstance(table, DriftTable) for table in tables):
            raise RefusedError("A stored dataset needs a `Client`.", Code.NO_EFFECT)
        return DriftResult.of(drift_between(tables, options, Unstored().limits))


_LOCAL = _Local()
metrics = _LOCAL.metrics
compare = _LOCAL.compare
thresholds = _LOCAL.thresholds
calibration = _LOCAL.calibration
weak_slices = _LOCAL.weak_slices
regression = _LOCAL.regression
multilabel = _LOCAL.multilabel
plan_labels = _LOCAL.plan_labels
labels_needed = _LOCAL.labels_needed
drift = _LOCAL.drift
cv = _LOCAL.cv
compare_cv = _LOCAL.compare_cv
