"""Scoring with all that a report can show."""

from typing import Any

from api_schemas.assessment import ConfidenceOptions
from api_schemas.metrics import MetricsRequest, MetricsResponse
from service.context import Context
from service.errors import InvalidInputError
from service.notices import Worded
from service.tables.columns import Columns
from service.wording import Words
from service.workflows.scoring.confidence import wants_intervals
from service.workflows.scoring.metrics import score_predictions

# Where a refusal points, and the addition that may have caused it.
_BLAMED = {"confidence": "confidence", "confusion_matrix": "confidence", "curve_points": "curves"}
_NOUNS = {"confidence": "Intervals", "curves": "Curves"}


def detailed(request: MetricsRequest, columns: Columns, context: Context) -> MetricsResponse:
    """As `/metrics`, adding curves and intervals wherever the request allows them.

    What the caller asked for is refused as usual. What is added here gives way, with a warning.
    """
    added: dict[str, Any] = {} if wants_intervals(request) else {"confidence": ConfidenceOptions()}
    outputs, warnings = columns.outputs, []
    if request.curves is None and (outputs.y_score is not None or outputs.y_proba is not None):
        added["curves"] = True
    while True:
        try:
            answer = score_predictions(request.model_copy(update=added), columns, context)
        except InvalidInputError as error:
            # These refusals come before the long work, so another try costs little.
            option = _BLAMED.get(str(error.loc[0])) if error.loc else None
            if option is None or added.pop(option, None) is None:
                raise
            if option == "confidence" and columns.groups is not None:
                raise
            why = Words("{cause} {remedy}", cause=error.cause, remedy=error.remedy)
            words = Words("{what} were left out. {why}", what=_NOUNS[option], why=why)
            warnings.append(Worded("left_out", words))
        else:
            answer.warnings += warnings
            return answer
