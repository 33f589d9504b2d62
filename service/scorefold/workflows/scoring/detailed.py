"""Scoring with all that a report can show."""

from typing import Any

from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.notices import Worded
from scorefold.tables.columns import Columns
from scorefold.wording import Words
from scorefold.workflows.datasets.rows import Answer, Request, Workflow
from scorefold.workflows.scoring.confidence import wants_intervals
from scorefold.workflows.scoring.metrics import score_predictions
from scorefold_schemas.assessment import ConfidenceOptions
from scorefold_schemas.curves import CurveOptions
from scorefold_schemas.metrics import MetricsRequest, MetricsResponse

# Where a refusal points, if not at the addition that may have caused it.
_BLAMED = {"confusion_matrix": "confidence", "curve_points": "curves"}
_NOUNS = {
    "confidence": "Intervals",
    "curves": "Curves",
    "worst_rows": "The worst rows",
    "top_confusions": "The top confusions",
}
_LISTED = 10


def detailed(
    request: MetricsRequest,
    columns: Columns,
    context: Context,
    workflow: Workflow[MetricsRequest, MetricsResponse] = score_predictions,
) -> MetricsResponse:
    """As `/metrics`, adding curves, intervals and a few mistakes wherever the request allows."""
    added: dict[str, Any] = {} if wants_intervals(request) else {"confidence": ConfidenceOptions()}
    has_scores = columns.outputs.y_score is not None or columns.outputs.y_proba is not None
    if request.curves is None and has_scores:
        added["curves"] = True
    can_list = has_scores or request.ordinal or columns.ids is not None
    if request.worst_rows is None and can_list and request.confusion_matrix is None:
        added["worst_rows"] = _LISTED
    if request.top_confusions is None:
        added["top_confusions"] = _LISTED
    return _adding(added, workflow, request, columns, context)


def with_curves(workflow: Workflow[Request, Answer]) -> Workflow[Request, Answer]:
    """For the report of a comparison, or of cross-validation."""

    def run(request: Request, columns: Columns, context: Context) -> Answer:
        is_open = isinstance(request, CurveOptions) and request.curves is None
        added = {"curves": True} if is_open else {}
        return _adding(added, workflow, request, columns, context)

    return run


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
            if error.code != "no_effect":
                why = Words("{cause} {remedy}", cause=error.cause, remedy=error.remedy)
                words = Words("{what} were left out. {why}", what=_NOUNS[option], why=why)
                warnings.append(Worded("left_out", words))
        else:
            getattr(answer, "warnings", []).extend(warnings)
            return answer
