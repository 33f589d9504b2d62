"""Running a workflow on a folder: part by part where it can be, and otherwise on all its rows."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from scorefold.context import Context
from scorefold.deferred import pa, pc
from scorefold.errors import TooBigError, TooLargeError, TooSlowError, invalid
from scorefold.tables.columns import Columns
from scorefold.tables.files.binding import Roles, column_names
from scorefold.tables.files.folder import Folder
from scorefold.tables.files.formats.plain import is_list
from scorefold.tables.incomplete import rows_dropped
from scorefold.wording import Location, Words, show
from scorefold.workflows.datasets.links import linked_folder, url_of, whole_of
from scorefold.workflows.datasets.rows import (
    Answer,
    Request,
    Workflow,
    bind,
    conflicts_of,
    refuse_conflicts,
    run,
    with_labels_read,
    work_on,
)
from scorefold.workflows.scoring.by_parts import answers
from scorefold.workflows.scoring.by_parts.passes import Passes
from scorefold.workflows.scoring.by_parts.survey import Question
from scorefold.workflows.scoring.confidence import wants_intervals, wants_tests
from scorefold.workflows.scoring.detailed import detailed
from scorefold.workflows.scoring.metrics import score_predictions
from scorefold.workflows.scoring.regression import score_estimates

# With one score a row. A task then takes about 300 MB.
ROWS_A_TASK = 2**21


def _detailed(passes: Passes, request: Any, columns: Columns, context: Context) -> Any:
    return detailed(request, columns, context, partial(answers.score_predictions, passes))


BY_PARTS: dict[Workflow[Any, Any], Callable[[Passes, Any, Columns, Context], Any]] = {
    score_predictions: answers.score_predictions,
    score_estimates: answers.score_estimates,
    detailed: _detailed,
}


def run_on_any(workflow: Workflow[Request, Answer], request: Request, context: Context) -> Answer:
    """On a request's lists or its dataset. A job scores a linked one part by part."""
    dataset = getattr(request, "dataset", None)
    if dataset is None:
        return run(workflow, request, context)
    merges = workflow in BY_PARTS and dataset.join is None
    if merges and context.by_parts and (folder := linked_folder(dataset.id, context)) is not None:
        refuse_conflicts(conflicts_of(request, dataset))
        roles = dataset.model_dump(exclude={"id", "join"})
        return run_on_folder(workflow, request, folder, roles, context)
    try:
        return run(workflow, request, context)
    except (TooBigError, TooLargeError) as error:
        if url_of(dataset.id, context) is None:
            raise
        if not merges:
            only_jobs = Words(
                "{remedy} Only POST /jobs/metrics, /jobs/metrics/regression and /jobs/predict "
                "read a linked dataset part by part, and without a join.",
                remedy=error.remedy,
            )
            raise replace(error, remedy=only_jobs) from None
        remedy = "A job scores a linked dataset part by part."
        raise TooSlowError(
            "limit_exceeded", error.cause, remedy, ("dataset",), ("dataset",)
        ) from None


def run_on_folder(
    workflow: Workflow[Request, Answer],
    request: Request,
    folder: Folder,
    roles: Roles,
    context: Context,
    *,
    labels_are_text: bool = False,
) -> Answer:
    """If `labels_are_text`, as on a command line, they take the type of the true labels."""

    def answer(work: Workflow[Request, Answer], source: Any) -> Answer:
        binding = bind(request, source, roles)
        read = with_labels_read(request, binding) if labels_are_text else request
        return work_on(lambda own: work(read, own, context), read, binding.columns(vars(read)))

    if workflow not in BY_PARTS:
        return answer(workflow, whole_of(folder, context))
    # Binding no rows finds the columns, or says which are not there.
    described = folder.whole.described()
    bind(request, described, roles)
    names = [*dict.fromkeys(filter(None, map(described.find, column_names(roles))))]
    for loc, why in _obstacles(workflow, roles, folder):
        try:
            return answer(workflow, whole_of(folder, context))
        except (TooBigError, TooLargeError) as error:
            cause = Words(
                "needs all rows in memory, as {why}, and they do not fit: {limit}",
                why=why,
                limit=error.cause,
            )
            remedy = Words("Do without it. Or else: {remedy}", remedy=error.remedy)
            raise invalid("limit_exceeded", loc, cause, remedy) from None
    limits = context.limits.only("max_classes", "max_slices", "max_cells")
    question = Question(request, roles, names, limits)  # type: ignore[arg-type]
    rows_a_task = _rows_a_task(question, folder)
    asks = question.request
    resamples = workflow is detailed or wants_intervals(asks) or wants_tests(asks)
    if resamples and len(folder.whole) <= rows_a_task:
        # Its intervals are then those of one file. Past a limit, it fares as a larger folder would.
        with suppress(TooBigError, TooLargeError):
            return answer(workflow, whole_of(folder, context))
    with ExitStack() as stack:
        question = replace(question, budget=rows_a_task // 8, resamples=resamples)
        passes = Passes(question, folder, rows_a_task, context.mapper(stack), context)
        source = passes.survey.witnesses.source(folder.whole)
        found = answer(partial(BY_PARTS[workflow], passes), source)
    warnings = vars(found)["warnings"]
    warnings[:] = [each for each in warnings if each.code != "rows_dropped"]
    if passes.survey.dropped:
        warnings.append(rows_dropped(passes.survey.dropped, len(folder.whole)))
    return found


def _obstacles(
    workflow: Workflow[Any, Any], roles: Roles, folder: Folder
) -> Iterator[tuple[Location, str]]:
    """What the request asks for that does not merge, and why."""
    numeric = ("y_score", "y_proba", "sample_weight")
    described = folder.whole.described()
    for role in (*numeric, "y_true", "y_pred") if workflow is score_estimates else numeric:
        for name in map(described.find, column_names({role: roles.get(role)})):
            if folder.whole.schema.field(name).type == pa.large_string():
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
