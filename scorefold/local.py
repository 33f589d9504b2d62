"""The operations in the caller's own process: no server, nothing stored, and no size limits."""

from typing import Any

from scorefold.inputs.calls import Call
from scorefold.progress import showing
from scorefold.scoring import Answer, Scoring
from scorefold.unstored import Unstored
from service.operations import OnRows
from service.workflows.datasets.rows import run_on_source


class _Local(Scoring):
    def _answer(
        self, operation: OnRows[Any, Any], kind: type[Answer], call: Call, progress: bool | None
    ) -> Answer:
        request = operation.request.model_validate(call.body(""))
        with showing("Scoring", progress) as report:
            context = Unstored(report)
            if not call.has_rows:
                return kind.of(operation(request, context))
            source = call.sheet.source()
            return kind.of(run_on_source(operation.workflow, request, source, context))


_LOCAL = _Local()
metrics = _LOCAL.metrics
compare = _LOCAL.compare
thresholds = _LOCAL.thresholds
weak_slices = _LOCAL.weak_slices
regression = _LOCAL.regression
multilabel = _LOCAL.multilabel
cv = _LOCAL.cv
compare_cv = _LOCAL.compare_cv
