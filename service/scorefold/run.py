"""The one way in: every route, job, command and Python call gets to its workflow through `run`."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from scorefold.context import Context
from scorefold.errors import InvalidInputError, TooBigError, TooLargeError
from scorefold.notices import settle
from scorefold.sources import Parts, RowSource
from scorefold.tables.columns import Columns
from scorefold.tables.incomplete import leave_out_rows, locate
from scorefold.tables.sampling import are_unequal
from scorefold.tables.strata import with_strata
from scorefold_schemas.base import Notice, Weighted
from scorefold_schemas.doubts import Doubted

Request = TypeVar("Request", bound=BaseModel)
Answer = TypeVar("Answer")
Workflow = Callable[[Request, Columns, Context], Answer]
Wrapper = Callable[[Workflow[Any, Any]], Workflow[Any, Any]]


@dataclass(frozen=True, kw_only=True)
class Work(Generic[Request, Answer]):
    """What `run` needs of an operation.

    `by_parts` answers for a folder without holding its rows. `wrapper` goes round whichever
    workflow runs, such as to add what a report shows.
    """

    workflow: Workflow[Request, Answer]
    by_parts: Callable[["Work[Request, Answer]", Request, Parts, Context], Answer] | None = None
    wrapper: Wrapper | None = None


def run(
    operation: Work[Request, Answer], request: Request, source: RowSource, context: Context
) -> Answer:
    """Answer the request from the rows of `source`."""
    if operation.by_parts and (parts := source.as_parts(request, context)):
        return operation.by_parts(operation, request, parts, context)
    workflow: Workflow[Request, Answer] = operation.workflow
    if operation.wrapper is not None:
        workflow = operation.wrapper(workflow)
    try:
        with ExitStack() as stack:
            read, columns = source.read(request, context, stack)
            return work_on(lambda kept: workflow(read, kept, context), read, columns)
    except (TooBigError, TooLargeError) as error:
        raise source.too_big(error, context, merges=operation.by_parts is not None) from None


def _settle(warnings: Sequence[Notice], request: BaseModel) -> None:
    # A monitor takes no `as_is`, and never loses a batch to a doubt: there it stays a warning.
    if isinstance(request, Doubted):
        settle(warnings, request.as_is)


def complete(answer: object, request: BaseModel, columns: Columns) -> None:
    """Adds what the columns bear on the answer, and refuses any doubt. It may be done twice."""
    warnings = getattr(answer, "warnings", [])
    said = {(warning.code, warning.message) for warning in warnings}
    warnings += [each for each in columns.warnings if (each.code, each.message) not in said]
    _settle(warnings, request)
    if isinstance(answer, Weighted) and _is_weighted(request, columns):
        answer.mark_weighted()


def work_on(work: Callable[[Columns], Answer], request: BaseModel, columns: Columns) -> Answer:
    """Errors get their place as sent, and the warnings of the columns join the answer's."""
    missing, abstain = getattr(request, "missing", "never"), getattr(request, "abstain", "never")
    try:
        columns = (leave_out_rows if columns.strata is None else with_strata)(columns, request)
        _settle(columns.warnings, request)
        answer = work(columns)
        # A run holds its scores' answer.
        complete(getattr(answer, "result", answer), request, columns)
    except InvalidInputError as error:
        may_drop = missing in (None, "refuse")
        raise locate(error, columns, may_drop=may_drop, may_abstain=abstain is None) from None
    return answer


def _is_weighted(request: object, columns: Columns) -> bool:
    return vars(request).get("prevalence") is not None or are_unequal(columns.sample_weight)
