"""The one way in: a request's lists, a dataset or a file, as the columns that a workflow takes."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from api_schemas.files import Dataset, ReadOptions
from service.context import Context
from service.deferred import pl
from service.errors import UnavailableError, invalid
from service.tables.columns import Columns
from service.tables.files.binding import Binding, Roles
from service.tables.files.reader import open_file
from service.tables.files.source import Source
from service.tables.lists import columns_of

Request = TypeVar("Request", bound=BaseModel)
Answer = TypeVar("Answer", bound=BaseModel)
Workflow = Callable[[Request, Columns, Context], Answer]

_INLINE = (
    *("X", "records", "feature_names", "y"),
    *("y_true", "y_pred", "y_score", "y_proba", "confusion_matrix", "candidates"),
)


def run(workflow: Workflow[Request, Answer], request: Request, context: Context) -> Answer:
    """On the request's own lists, or on its `dataset`."""
    if (dataset := getattr(request, "dataset", None)) is None:
        return workflow(request, columns_of(request), context)
    roles = dataset.model_dump(exclude={"id"})
    binding = Binding(_open_dataset(dataset.id, context), roles, ("dataset",))
    for field in (*roles, *_INLINE):
        if getattr(request, field, None) is not None:
            cause = "cannot go with `dataset`, which stands in for it."
            raise invalid("conflicting_fields", (field,), cause, "Send one of them.")
    return _run_bound(workflow, request, binding, context)


def run_on_file(
    workflow: Workflow[Request, Answer],
    request: Request,
    path: Path,
    options: ReadOptions,
    roles: Roles,
    context: Context,
) -> Answer:
    """The file's warnings join the answer's.

    `labels` and `positive_label` are text here, and take the type of the column of true labels.
    """
    with open_file(path, options, context.settings, expendable=context.expendable) as source:
        binding = Binding(source, roles, ())
        answer = _run_bound(workflow, request, binding, context, labels_are_text=True)
        getattr(answer, "warnings", []).extend(source.warnings)
        return answer


def _run_bound(
    workflow: Workflow[Request, Answer],
    request: Request,
    binding: Binding,
    context: Context,
    *,
    labels_are_text: bool = False,
) -> Answer:
    given = vars(request := request.model_copy())
    if "positive_label" in given:
        binding.align_labels()
    if labels_are_text and given.get("labels") is not None:
        given["labels"] = list(map(binding.read_label, given["labels"]))
    if labels_are_text and given.get("positive_label") is not None:
        given["positive_label"] = binding.read_label(given["positive_label"])
    columns = binding.columns(given.get("threshold"), given.get("categorical") or [])
    with binding.naming_cells():
        return workflow(request, columns, context)


def _open_dataset(dataset_id: str, context: Context) -> Source:
    context.limits.allow_slow_step()
    description, path = context.datasets.get(dataset_id)
    if not path.is_file():
        cause = f"The file of dataset {dataset_id} is gone from SCOREFOLD_DATA_DIR."
        raise UnavailableError("storage_unavailable", cause, "Upload it again.")
    return Source(pl.scan_parquet(path, glob=False), Dataset.model_validate_json(description).rows)
