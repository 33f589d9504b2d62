"""The one way in: a request's lists, a dataset or a file, as the columns that a workflow takes."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import InvalidInputError, invalid
from scorefold.notices import settle
from scorefold.tables.columns import Columns
from scorefold.tables.externals import find_externals
from scorefold.tables.files.binding import Binding, Roles, Truth, column_names
from scorefold.tables.files.join import Join
from scorefold.tables.files.reader import open_either, refuse_idle_options
from scorefold.tables.files.source import Source
from scorefold.tables.files.stored import open_table
from scorefold.tables.incomplete import leave_out_rows, locate
from scorefold.tables.lists import columns_of
from scorefold.tables.sampling import are_unequal
from scorefold.workflows.datasets.links import linked_folder, whole_of
from scorefold_schemas.base import Notice, Weighted
from scorefold_schemas.doubts import Doubted
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.regression import RegressionRequest

Request = TypeVar("Request", bound=BaseModel)
Answer = TypeVar("Answer", bound=BaseModel)
Found = TypeVar("Found")
Workflow = Callable[[Request, Columns, Context], Answer]

_INLINE = (
    *("X", "records", "feature_names", "y"),
    *("y_true", "y_pred", "y_score", "y_proba", "confusion_matrix", "candidates"),
)
_JOINED = "the joined table"


@dataclass(frozen=True)
class Files:
    """A file, and perhaps another whose rows `join` it `on` a column. Both take the `options`."""

    path: Path
    options: ReadOptions
    join: Path | None = None
    on: str = ""


def run(workflow: Workflow[Request, Answer], request: Request, context: Context) -> Answer:
    """On the request's own lists, or on its `dataset`."""
    if (dataset := getattr(request, "dataset", None)) is None:
        return _run(workflow, request, columns_of(request), context)
    return run_on_dataset(workflow, request, dataset, context, conflicts_of(request, dataset))


def conflicts_of(request: BaseModel, dataset: Any) -> list[str]:
    # One version for all rows may go with a dataset that names no column of them.
    stood_for = [role for role, named in dataset if named or role != "model_version"]
    return [f for f in (*stood_for, *_INLINE) if getattr(request, f, None) is not None]


def refuse_conflicts(conflicts: Sequence[str]) -> None:
    for field in conflicts:
        cause = "cannot go with `dataset`, which stands in for it."
        raise invalid("conflicting_fields", (field,), cause, "Send one of them.")


def _open(dataset_id: str, stack: ExitStack, context: Context) -> Source:
    if (folder := linked_folder(dataset_id, context)) is not None:
        return whole_of(folder, context)
    return open_table(stack.enter_context(context.datasets.open(dataset_id)))


def run_on_dataset(
    workflow: Workflow[Request, Answer],
    request: Request,
    dataset: Any,
    context: Context,
    conflicts: Sequence[str] = (),
) -> Answer:
    """`dataset` has an `id`, a `join` and roles. `conflicts` are fields that it stands in for."""
    context.limits.allow_slow_step()
    roles = dataset.model_dump(exclude={"id", "join"})
    with ExitStack() as stack:
        source, join = _open(dataset.id, stack, context), None
        if dataset.join is not None:
            other = _open(dataset.join.id, stack, context)
            join = Join(replace(other, title=_JOINED), dataset.join.on, ("dataset", "join", "on"))
        binding = bind(request, source, roles, join)
        refuse_conflicts(conflicts)
        return _run(workflow, request, binding.columns(vars(request)), context)


def run_on_source(
    workflow: Workflow[Request, Answer], request: Request, source: Source, context: Context
) -> Answer:
    """On a table in memory, whose columns the request's `dataset` names."""
    roles = vars(request)["dataset"].model_dump(exclude={"id", "join"})
    columns = bind(request, source, roles, None).columns(vars(request))
    return _run(workflow, request, columns, context)


def run_on_files(
    workflow: Workflow[Request, Answer],
    request: Request,
    files: Files,
    roles: Roles,
    context: Context,
) -> Answer:
    """`labels` and `positive_label` are text here, and take the type of the true labels."""
    wanted, opened = column_names(roles), []
    with ExitStack() as stack:
        for path in filter(None, (files.path, files.join)):
            names = [files.on] if files.join else wanted
            opened.append(
                stack.enter_context(open_either(path, files.options, context.settings, names))
            )
        sources = [source for source, _ in opened]
        refuse_idle_options(files.options, sources, [kind for _, kind in opened])
        other = replace(sources[-1], title=_JOINED)
        join = None if files.join is None else Join(other, files.on, ("on",))
        binding = bind(request, sources[0], roles, join)
        request = with_labels_read(request, binding)
        return _run(workflow, request, binding.columns(vars(request)), context)


def with_labels_read(request: Request, binding: Binding) -> Request:
    given = vars(request := request.model_copy())
    for field in ("labels", "ignore_labels"):
        if given.get(field) is not None:
            given[field] = list(map(binding.read_label, given[field]))
    if given.get("positive_label") is not None:
        given["positive_label"] = binding.read_label(given["positive_label"])
    if given.get("gates"):
        given["gates"] = [_with_label_read(gate, binding) for gate in given["gates"]]
    return request


def _with_label_read(gate: Any, binding: Binding) -> Any:
    if not isinstance(label := getattr(gate, "label", None), str):
        return gate
    return gate.model_copy(update={"label": binding.read_label(label)})


def bind(request: BaseModel, source: Source, roles: Roles, join: Join | None = None) -> Binding:
    truth = Truth.LABELS if hasattr(request, "positive_label") else Truth.OTHER
    if getattr(request, "abstain", None) is not None:
        truth = Truth.ANSWERS
    elif isinstance(request, MultilabelRequest):
        truth = Truth.SETS
    # Bound like any role, so that no estimator gets another's predictions as a feature.
    roles = {**roles, "externals": list(find_externals(vars(request), are_names=True))}
    return Binding(
        source, roles, Truth.NUMBERS if isinstance(request, RegressionRequest) else truth, join
    )


def _run(
    workflow: Workflow[Request, Answer], request: Request, columns: Columns, context: Context
) -> Answer:
    return work_on(lambda kept: workflow(request, kept, context), request, columns)


def _settle(warnings: Sequence[Notice], request: BaseModel) -> None:
    # A monitor takes no `as_is`, and never loses a batch to a doubt: there it stays a warning.
    if isinstance(request, Doubted):
        settle(warnings, request.as_is)


def work_on(work: Callable[[Columns], Found], request: BaseModel, columns: Columns) -> Found:
    """Errors get their place as sent, and the warnings of the columns join the answer's."""
    missing, abstain = getattr(request, "missing", "never"), getattr(request, "abstain", "never")
    columns = leave_out_rows(columns, request)
    try:
        _settle(columns.warnings, request)
        answer = work(columns)
        warnings = getattr(answer, "warnings", [])
        warnings += [warning for warning in columns.warnings if warning not in warnings]
        _settle(warnings, request)
        if isinstance(answer, Weighted) and are_unequal(columns.sample_weight):
            answer.mark_weighted()
    except InvalidInputError as error:
        may_drop = missing in (None, "refuse")
        raise locate(error, columns, may_drop=may_drop, may_abstain=abstain is None) from None
    return answer
