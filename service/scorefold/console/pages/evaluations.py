"""Evaluations: each one's trends and leaderboard, a run, and two runs compared."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from scorefold.compute.inference.requirements import PASSED
from scorefold.compute.metrics.prominence import headline_scores, main_scores
from scorefold.compute.metrics.table import METRICS
from scorefold.console.routing import Filters, Paged, as_problem, form, page
from scorefold.console.shell import View
from scorefold.console.trends import trend
from scorefold.console.visits import address
from scorefold.context import Context
from scorefold.errors import InvalidInputError, NotFoundError
from scorefold.operations import Access
from scorefold.render import bars, lay_out
from scorefold.render.sections import Bar, Line
from scorefold.render.verdicts import runs as verdicts
from scorefold.workflows.evaluations import registry
from scorefold.workflows.evaluations.comparing import compare_runs
from scorefold.workflows.evaluations.leaderboard import leaderboard
from scorefold.workflows.evaluations.remembering import remembered, stamp_of
from scorefold.workflows.evaluations.scoring import result_in_detail
from scorefold_schemas.assessment import GateResult
from scorefold_schemas.compare import PairedGateResult
from scorefold_schemas.evaluations import (
    BASELINE,
    PREVIOUS,
    BaselineRequest,
    EvaluationQuery,
    LeaderboardQuery,
    Run,
    RunCompareRequest,
    RunComparison,
    RunQuery,
    RunRef,
    RunSummary,
    Version,
)
from scorefold_schemas.metrics import MetricsResponse

if TYPE_CHECKING:
    from scorefold.storage.evaluations import RunRecord

_RUNS_A_TREND = 50
_MOST_COLUMNS = 5


def headlines(run: RunSummary) -> list[str]:
    return headline_scores(run.scores, brief=True)


class _ListFilters(Paged):
    status: Literal["failed"] | None = None


@page("/evaluations")
def evaluation_list(filters: _ListFilters, context: Context) -> View:
    query = EvaluationQuery(**filters.as_query())
    found = registry.list_evaluations(query, context, only_failing=bool(filters.status))
    values = {"evaluations": found.items, "next": found.next_cursor, "filters": filters}
    return View("evaluations", "Evaluations", values | {"headlines": headlines}, 15)


class _Filters(Paged):
    scores: Literal["all"] | None = None
    metric: Annotated[str, Field(max_length=100)] | None = None
    among: Annotated[int, Field(ge=1, le=1000)] = 100
    place: Annotated[int, Field(ge=1, le=1001)] = 1


def _board(name: str, filters: _Filters, gated: str | None, context: Context) -> dict[str, Any]:
    """By default of the `gated` score, as a run that failed on it may be the best by another.

    A leaderboard that cannot be had leaves the rest of the page standing.
    """
    try:
        query = LeaderboardQuery(metric=filters.metric or gated, limit=filters.among)
        board = leaderboard(name, query, context)
    except InvalidInputError as error:
        if gated and not filters.metric:
            return _board(name, filters, None, context)
        return {"board": None, "refusal": as_problem(error).detail}
    known = [v for each in board.items for v in (each.score, each.low, each.high) if v is not None]
    low, high = min(known, default=0), max(known, default=1)
    scale = bars.Scale(low, high) if low < high else bars.Scale(low - 1, high + 1)
    drawn = [Bar(scale, each.score, each) for each in board.items]
    return {"board": board, "bars": drawn}


def _gated(run: Run) -> list[str]:
    """The scores that it was gated on, those that it did not pass first."""
    paired = run.comparison.gates if run.comparison else None
    gates: list[GateResult | PairedGateResult] = [*(run.result.gates or ()), *(paired or ())]
    gates.sort(key=lambda each: each.status == PASSED)
    # Another class's recall is not the `recall` of the run.
    own = (None, run.result.positive_label)
    return [each.metric for each in gates if each.label in own and each.metric in run.result.scores]


def _leading(run: Run, known: Mapping[str, float | None], *, brief: bool = False) -> list[str]:
    """Of the scores that are `known`, those that the run was gated on, and then the headlines."""
    names = dict.fromkeys([*_gated(run), *headline_scores(known, brief=brief)])
    return [each for each in names if each in known]


def _directed(metrics: Iterable[str]) -> list[str]:
    return [each for each in metrics if each in METRICS and METRICS[each].is_directed]


@page("/evaluations/{name}", draws=True, shareable=True)
def evaluation_page(filters: _Filters, context: Context, name: str) -> View:
    evaluation = registry.get_evaluation(name, context)
    query = filters.as_query()
    history = registry.list_runs(name, RunQuery(**query | {"limit": _RUNS_A_TREND}), context).items
    values: dict[str, Any] = {"evaluation": evaluation, "history": history, "filters": filters}
    if not history or evaluation.latest is None:
        return View("evaluation", name, values, 30)
    known = {m: value for run in history for m, value in run.scores.items() if value is not None}
    latest = registry.get_run(name, evaluation.latest.version, context)
    asked = [each for each in main_scores(known) if each in METRICS and METRICS[each].option]
    first = list(dict.fromkeys([*_leading(latest, known), *asked]))
    every = list(dict.fromkeys([*first, *main_scores(known), *known]))
    table = registry.list_runs(name, RunQuery(**query), context)
    gated = next(iter(_directed(_gated(latest))), None)
    values |= _board(name, filters, gated, context) | {
        "verdict": verdicts.in_brief(latest.result, latest.comparison),
        "trends": [trend(m, history[::-1]) for m in (every if filters.scores else first)],
        "n_scores": len(every),
        "rankable": _directed(every),
        "columns": _leading(latest, known, brief=True)[:_MOST_COLUMNS],
        "runs": table.items,
        "next": table.next_cursor,
    }
    # A refusal may have taken long, and would again.
    return View("evaluation", name, values, 30 if values["board"] else 0)


def _to_compare_with(name: str, run: "RunRecord", context: Context) -> Iterator[str]:
    """The previous run and the baseline, unless there is none, or only a confusion matrix."""
    for ref in (PREVIOUS, BASELINE):
        with suppress(NotFoundError):
            other = registry.find_run(name, ref, context, run.sequence)
            if run.file and other.file and other != run:
                yield other.version


@page("/evaluations/{name}/runs/{version}", draws=True, shareable=True)
def run_page(filters: Filters, context: Context, name: str, version: str) -> View:
    run, remark = registry.get_run(name, version, context), None
    own = registry.find_run(name, run.version, context)
    in_detail = partial(result_in_detail, name, run.version, context)
    try:
        run.result = remembered(name, stamp_of(own), MetricsResponse, in_detail, context)
    except InvalidInputError as error:
        remark = Line(f"This is the answer as stored, without curves. {as_problem(error).detail}")
    values: dict[str, Any] = {"run": run, "evaluation": registry.get_evaluation(name, context)}
    values["others"] = list(_to_compare_with(name, own, context))
    values["blocks"] = [*lay_out(run).blocks, remark]
    return View("run", f"{name}:{run.version}", values)


class _Pair(Filters):
    candidate: RunRef
    against: RunRef = "previous"


def _compare(name: str, request: RunCompareRequest, context: Context) -> RunComparison:
    run = registry.get_run(name, request.candidate, context)
    known = {metric: value for metric, value in run.result.scores.items() if value is not None}
    metrics = _directed(_leading(run, known, brief=True))
    try:
        return compare_runs(name, request.model_copy(update={"metrics": metrics or None}), context)
    except InvalidInputError:
        # The other run may lack a score, or so many may be too much work.
        return compare_runs(name, request, context)


@page("/evaluations/{name}/compare", draws=True, shareable=True)
def comparison_page(filters: _Pair, context: Context, name: str) -> View:
    new = registry.find_run(name, filters.candidate, context)
    old = registry.find_run(name, filters.against, context, new.sequence)
    request = RunCompareRequest(candidate=new.version, against=old.version)
    compare = partial(_compare, name, request, context)
    found = remembered(name, stamp_of(new, old), RunComparison, compare, context)
    recent = registry.list_runs(name, RunQuery(limit=_RUNS_A_TREND), context).items
    values = {"name": name, "comparison": found, "document": lay_out(found), "recent": recent}
    return View("comparison", f"Run {found.candidate} against {found.against}", values)


class _Baseline(BaseModel):
    version: Version


@form("/evaluations/{name}/baseline", Access.WRITE)
def choose_baseline(request: Request, fields: _Baseline, context: Context, name: str) -> Response:
    registry.set_baseline(name, BaselineRequest(version=fields.version), context)
    return RedirectResponse(address("evaluations", name, "runs", fields.version), 303)
