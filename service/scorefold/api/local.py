"""The operations in the caller's own process: no server, nothing stored, and no size limits."""

from typing import Any

from scorefold.api.inputs.calls import Call
from scorefold.api.progress import showing
from scorefold.api.scoring import Answer, Scoring
from scorefold.api.unstored import Unstored
from scorefold.operations import OnRows


class _Local(Scoring):
    def _answer(
        self, operation: OnRows[Any, Any], kind: type[Answer], call: Call, progress: bool | None
    ) -> Answer:
        request = call.validated()
        with showing("Scoring", progress) as report:
            return kind.of(operation(request, Unstored(report), call.source()))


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
cv = _LOCAL.cv
compare_cv = _LOCAL.compare_cv
