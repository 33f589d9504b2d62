"""Running a workflow on a file's rows, without storing them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from api_schemas.assessment import ConfidenceOptions
from api_schemas.dataset_columns import DatasetRef, ScoringColumns
from api_schemas.files import FileScoring, ReadOptions
from api_schemas.metrics import MetricsRequest, MetricsResponse
from service.context import Context
from service.errors import InvalidInputError
from service.tables.files.binding import RequestType, bind, read_label
from service.tables.files.reader import open_file
from service.workflows.datasets.stored_rows import Answer
from service.workflows.scoring.metrics import score_predictions

_PLAIN_OPTIONS = {
    "labels",
    "positive_label",
    "threshold",
    "zero_division",
    "beta",
    "top_k",
    "curves",
}


def run_on_file(
    workflow: Callable[[RequestType, Context], Answer],
    request: RequestType,
    path: Path,
    options: ReadOptions,
    columns: DatasetRef,
    context: Context,
) -> Answer:
    """`columns` is as a request's `dataset`, with any id. The file's warnings join the answer's.

    `labels` and `positive_label` are text here, and take the type of the column of true labels.
    """
    with (
        open_file(path, options, context.settings, expendable=context.expendable) as source,
        bind(request, source, columns, ()) as filled,
    ):
        truth = getattr(filled, "y_true", None) or getattr(filled, "y", None)
        typed: dict[str, Any] = {}
        if truth is not None and (labels := getattr(filled, "labels", None)) is not None:
            typed["labels"] = [read_label(label, truth) for label in labels]
        if truth is not None and (positive := getattr(filled, "positive_label", None)) is not None:
            typed["positive_label"] = read_label(positive, truth)
        answer = workflow(filled.model_copy(update=typed), context)
        getattr(answer, "warnings", []).extend(source.warnings)
        return answer


def score_file(
    path: Path,
    query: FileScoring,
    context: Context,
    workflow: Callable[[MetricsRequest, Context], MetricsResponse] = score_predictions,
) -> MetricsResponse:
    request = MetricsRequest(**query.model_dump(include=_PLAIN_OPTIONS))
    if (query.confidence, query.resamples, query.seed) != (None, None, None):
        request.confidence = ConfidenceOptions(
            level=query.confidence, resamples=query.resamples, seed=query.seed
        )
    named = query.model_dump(include=set(ScoringColumns.model_fields))
    columns = ScoringColumns(id="", slices=query.slice, **named)
    try:
        return run_on_file(workflow, request, path, query, columns, context)
    except InvalidInputError as error:
        # Its place is in the query or in the file, and `detail` says which.
        raise type(error)(error.code, error.detail) from None
