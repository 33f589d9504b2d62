"""The operations in the caller's own process: no server, nothing stored, and no size limits."""

from pathlib import Path
from typing import Any

from scorefold.api.inputs.calls import Call
from scorefold.api.progress import showing
from scorefold.api.scoring import Answer, Scoring
from scorefold.api.unstored import Unstored
from scorefold.context import Context
from scorefold.operations import OnRows
from scorefold.storage.places import Disk
from scorefold.tables.files.folder import open_folder
from scorefold.tables.files.reader import open_file
from scorefold.workflows.datasets.rows import Workflow, run_on_source
from scorefold.workflows.scoring.by_parts.folders import run_on_folder
from scorefold_schemas.files import ReadOptions


def _run_on_path(workflow: Workflow[Any, Any], request: Any, path: Path, context: Context) -> Any:
    if path.is_file():
        with open_file(path, ReadOptions(), context.settings) as source:
            return run_on_source(workflow, request, source, context)
    roles = request.dataset.model_dump(exclude={"id", "join"})
    return run_on_folder(workflow, request, open_folder(Disk(str(path))), roles, context)


class _Local(Scoring):
    def _answer(
        self, operation: OnRows[Any, Any], kind: type[Answer], call: Call, progress: bool | None
    ) -> Answer:
        request = operation.request.model_validate(call.body(""))
        with showing("Scoring", progress) as report:
            context = Unstored(report)
            if call.path is not None:
                return kind.of(_run_on_path(operation.workflow, request, call.path, context))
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
