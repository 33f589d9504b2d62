"""Listing evaluations and runs, which reads no rows."""

from typing import TYPE_CHECKING, TypeVar

from scorefold.context import Context
from scorefold.links import evaluation_link, run_link
from scorefold_schemas.evaluations import (
    BaselineRequest,
    Evaluation,
    EvaluationPage,
    EvaluationQuery,
    Run,
    RunHeader,
    RunPage,
    RunQuery,
    RunSummary,
)

if TYPE_CHECKING:
    from scorefold.storage.evaluations import EvaluationRecord, RunRecord

Stored = TypeVar("Stored", bound=RunHeader)


def read_stored(schema: type[Stored], document: str, context: Context) -> Stored:
    """With its link as it is today: the service may have moved since."""
    run = schema.model_validate_json(document)
    run.url = run_link(context.settings, run.evaluation, run.version)
    return run


def _describe(record: "EvaluationRecord", context: Context) -> Evaluation:
    return Evaluation(
        name=record.name,
        created_at=record.created_at,
        url=evaluation_link(context.settings, record.name),
        runs=record.runs,
        baseline=record.baseline,
        latest=None if record.latest is None else read_stored(RunSummary, record.latest, context),
    )


def get_evaluation(name: str, context: Context) -> Evaluation:
    return _describe(context.evaluations.get(name), context)


def list_evaluations(
    query: EvaluationQuery, context: Context, *, only_failing: bool = False
) -> EvaluationPage:
    """A failing one's newest run did not pass its gates."""
    records, last = context.evaluations.page(query.before, query.size, only_failing=only_failing)
    items = [_describe(record, context) for record in records]
    return EvaluationPage(items=items, next_cursor=str(last) if last else None)


def latest_runs(context: Context, limit: int) -> list[RunSummary]:
    summaries = context.evaluations.latest_summaries(limit)
    return [read_stored(RunSummary, summary, context) for summary in summaries]


def find_run(name: str, ref: str, context: Context, before: int | None = None) -> "RunRecord":
    """`previous` looks back from the sequence `before`."""
    with context.project.snapshot() as connection:
        return context.evaluations.resolve(connection, name, ref, before)


def list_runs(name: str, query: RunQuery, context: Context) -> RunPage:
    summaries, last = context.evaluations.summaries(name, query.before, query.size)
    items = [read_stored(RunSummary, summary, context) for summary in summaries]
    return RunPage(items=items, next_cursor=str(last) if last else None)


def get_run(name: str, version: str, context: Context) -> Run:
    store = context.evaluations
    with context.project.snapshot() as connection:
        answer = store.answer(connection, name, store.resolve(connection, name, version))
    return read_stored(Run, answer, context)


def set_baseline(name: str, request: BaselineRequest, context: Context) -> Evaluation:
    context.evaluations.set_baseline(name, request.version)
    return get_evaluation(name, context)


def delete_run(name: str, version: str, context: Context) -> None:
    context.evaluations.delete_run(name, version)


def delete_evaluation(name: str, context: Context) -> None:
    context.evaluations.delete(name)
