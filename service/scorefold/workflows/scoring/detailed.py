"""What a report adds to a request, wherever the request allows."""

from typing import Any

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.notices import Worded
from scorefold.run import Answer, Request, Workflow
from scorefold.tables.columns import Columns
from scorefold.wording import Words
from scorefold.workflows.scoring.confidence import wants_intervals
from scorefold_schemas.assessment import AssessedRows, ConfidenceOptions
from scorefold_schemas.codes import Code
from scorefold_schemas.curves import CurveOptions
from scorefold_schemas.metrics import MetricsRequest

# Where a refusal points, if not at the addition that may have caused it.
_BLAMED = {"confusion_matrix": "confidence", "curve_points": "curves"}
_NOUNS = {
    "confidence": "Intervals",
    "curves": "Curves",
    "worst_rows": "The worst rows",
    "top_confusions": "The top confusions",
}
_LISTED = 10


def with_details(workflow: Workflow[Request, Answer]) -> Workflow[Request, Answer]:
    return lambda request, columns, context: _adding(
        _details(request, columns), workflow, request, columns, context
    )


def _details(request: BaseModel, columns: Columns) -> dict[str, Any]:
    """Intervals for one model's scores, curves, and a few of a classifier's mistakes."""
    added: dict[str, Any] = {}
    if isinstance(request, AssessedRows) and not wants_intervals(request):
        added["confidence"] = ConfidenceOptions()
    if isinstance(request, CurveOptions) and request.curves is None:
        added["curves"] = True
    if isinstance(request, MetricsRequest):
        has_scores = columns.outputs.y_score is not None or columns.outputs.y_proba is not None
        if not has_scores:
            added.pop("curves", None)
        can_list = has_scores or request.ordinal or columns.ids is not None
        if request.worst_rows is None and can_list and request.confusion_matrix is None:
            added["worst_rows"] = _LISTED
        if request.top_confusions is None:
            added["top_confusions"] = _LISTED
    return added


def _adding(
    added: dict[str, Any],
    workflow: Workflow[Request, Answer],
    request: Request,
    columns: Columns,
    context: Context,
) -> Answer:
    """What the caller asked for is refused as usual. What is `added` gives way, with a warning."""
    warnings = []
    while True:
        try:
            answer = workflow(request.model_copy(update=added), columns, context)
        except InvalidInputError as error:
            # These refusals mostly come before the long work, so another try costs little.
            field = str(error.loc[0]) if error.loc else ""
            option = _BLAMED.get(field, field)
            if added.pop(option, None) is None:
                raise
            if option == "confidence" and columns.groups is not None:
                raise
            if error.code != Code.NO_EFFECT:
                why = Words("{cause} {remedy}", cause=error.cause, remedy=error.remedy)
                words = Words("{what} were left out. {why}", what=_NOUNS[option], why=why)
                warnings.append(Worded(Code.LEFT_OUT, words))
        else:
            getattr(answer, "warnings", []).extend(warnings)
            return answer
