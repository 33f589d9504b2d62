"""Scoring a folder: part by part where it can be, and otherwise on all its rows."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from scorefold.compute.metrics.evidence import FITTED_SCORES
from scorefold.context import Context
from scorefold.deferred import pa, pc
from scorefold.errors import TooBigError, TooLargeError, invalid
from scorefold.run import Answer, Work, run
from scorefold.sources import InMemory, Parts
from scorefold.tables.columns import Columns
from scorefold.tables.extra_scores import extra_scores_of
from scorefold.tables.files.binding import Binding, column_names
from scorefold.tables.files.folder import Folder
from scorefold.tables.files.formats.plain import is_list
from scorefold.tables.incomplete import rows_dropped
from scorefold.tables.stratum_names import PLAN_COLUMNS
from scorefold.wording import Location, Words, show
from scorefold.workflows.scoring.by_parts.passes import Passes
from scorefold.workflows.scoring.by_parts.survey import Question
from scorefold.workflows.scoring.confidence import wants_intervals, wants_tests
from scorefold_schemas.codes import Code
from scorefold_schemas.costs import costs_by_row
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.regression import RegressionRequest

Request = TypeVar("Request", bound=MetricsRequest | RegressionRequest)

# With one score a row. A task then takes about 300 MB.
ROWS_A_TASK = 2**21


def score_folder(
    merged: Callable[[Passes, Request, Columns, Context], Answer],
    operation: Work[Request, Answer],
    request: Request,
    parts: Parts,
    context: Context,
) -> Answer:
    """`merged` is the operation's workflow for rows that `Passes` sum part by part."""
    folder, roles = parts.folder, parts.roles
    in_memory = Work(workflow=operation.workflow, wrapper=operation.wrapper)
    # Binding no rows finds the columns, or says which are not there.
    described = folder.whole.described()
    Binding(request, roles, described)
    wanted = [*column_names(roles), *costs_by_row(request).values()]
    names = [*dict.fromkeys(filter(None, map(described.find, wanted)))]
    for loc, why in _obstacles(request, parts):
        try:
            return run(in_memory, request, parts, context)
        except (TooBigError, TooLargeError) as error:
            cause = Words(
                "needs all rows in memory, as {why}, and they do not fit: {limit}",
                why=why,
                limit=error.cause,
            )
            remedy = Words("Do without it. Or else: {remedy}", remedy=error.remedy)
            raise invalid(Code.LIMIT_EXCEEDED, loc, cause, remedy) from None
    limits = context.limits.only("max_classes", "max_slices", "max_cells")
    question = Question(request, roles, names, limits)
    rows_a_task = _rows_a_task(question, folder)
    resamples = operation.wrapper is not None or wants_intervals(request) or wants_tests(request)
    if resamples and len(folder.whole) <= rows_a_task:
        # Its intervals are then those of one file. Past a limit, it fares as a larger folder would.
        with suppress(TooBigError, TooLargeError):
            return run(in_memory, request, parts, context)
    with ExitStack() as stack:
        # The calibration fits are of sums over bins too, which take the same sample to place.
        is_binned = resamples or not FITTED_SCORES.isdisjoint(extra_scores_of(request))
        question = replace(question, budget=rows_a_task // 8, resamples=is_binned)
        passes = Passes(question, folder, rows_a_task, context.mapper(stack), context)
        exemplars = passes.survey.exemplars.source(folder.whole)
        source = InMemory(exemplars, roles=roles, labels_are_text=parts.labels_are_text)
        found = run(replace(in_memory, workflow=partial(merged, passes)), request, source, context)
    warnings = vars(found)["warnings"]
    warnings[:] = [each for each in warnings if each.code != Code.ROWS_DROPPED]
    if passes.survey.dropped:
        warnings.append(rows_dropped(passes.survey.dropped, len(folder.whole)))
    return found


def _obstacles(request: Request, parts: Parts) -> Iterator[tuple[Location, str]]:
    """What the request asks for that does not merge, and why."""
    if vars(request).get("prevalence") is not None:
        yield ("prevalence",), "each row's weight then depends on all the others"
    numeric, whole = ["y_score", "y_proba", "sample_weight"], parts.folder.whole
    may_be_plan = (
        set(PLAN_COLUMNS.values()) <= set(whole.schema.names) and len(whole) <= ROWS_A_TASK
    )
    if parts.roles.strata is not None or may_be_plan:
        yield ("strata",), "a stratum's rows are checked together"
    if isinstance(request, RegressionRequest):
        numeric += ["y_true", "y_pred"]
    if getattr(request, "fairness", None) and parts.roles.groups is not None:
        yield ("fairness",), "its intervals follow each of the `groups` across the slices"
    named = {role: column_names(parts.roles.only(role)) for role in numeric}
    for role, wanted in (named | {"costs": [*costs_by_row(request).values()]}).items():
        for name in map(whole.described().find, wanted):
            if whole.schema.field(name).type == pa.large_string():
                yield (role,), f"{show(name)} is text, whose decimal mark any row may settle"


def _rows_a_task(question: Question, folder: Folder) -> int:
    """Fewer where a row has more values, going by the first rows."""
    first = folder.whole.spans[0]
    head = replace(folder.whole, spans=[replace(first, stop=min(first.stop, 1000))])
    source = head.source_of(head.read(question.names))
    values = len(question.request.cross_slices or ())
    for column in map(source.values, question.names):
        values += (pc.max(pc.list_value_length(column)).as_py() or 1) if is_list(column.type) else 1
    return max(ROWS_A_TASK * 3 // max(values, 3), 1)
