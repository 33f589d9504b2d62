"""Evaluations: each one's trends and leaderboard, a run, and two runs compared."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from scorefold.compute.metrics.prominence import headline_scores, main_scores
from scorefold.compute.metrics.table import METRICS
from scorefold.console.routing import Filters, Paged, as_problem, form, page
from scorefold.console.shell import View
from scorefold.console.trends import trend
from scorefold.console.visits import address
from scorefold.context import Context
from scorefold.errors import InvalidInputError
from scorefold.operations import Access
from scorefold.render import bars, lay_out
from scorefold.render.sections import Bar, Line
from scorefold.render.verdicts import runs as verdicts
from scorefold.workflows.evaluations import registry
from scorefold.workflows.evaluations.comparing import compare_runs
from scorefold.workflows.evaluations.leaderboard import leaderboard
from scorefold.workflows.evaluations.scoring import result_in_detail
from scorefold_schemas.evaluations import (
    BaselineRequest,
    EvaluationQuery,
    LeaderboardQuery,
    Run,
    RunCompareRequest,
    RunQuery,
    RunRef,
    RunSummary,
    Version,
)

_RUNS_A_TREND = 50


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


def _board(name: str, filters: _Filters, context: Context) -> dict[str, Any]:
    """A leaderboard that cannot be had leaves the rest of the page standing."""
    try:
        query = LeaderboardQuery(metric=filters.metric, limit=filters.among)
        board = leaderboard(name, query, context)
    except InvalidInputError as error:
        return {"board": None, "refusal": as_problem(error).detail}
    known = [v for each in board.items for v in (each.score, each.low, each.high) if v is not None]
    low, high = min(known, default=0), max(known, default=1)
    scale = bars.Scale(low, high) if low < high else bars.Scale(low - 1, high + 1)
    drawn = [Bar(scale, each.score, each) for each in board.items]
    return {"board": board, "bars": drawn}


def _leading(run: Run, known: Mapping[str, float | None], *, brief: bool = False) -> list[str]:
    """Of the scores that are `known`, those that the run was gated on, and then the headlines."""
    paired = run.comparison.gates if run.comparison else None
    gated = [each.metric for each in run.result.gates or ()] + [g.metric for g in paired or ()]
    return [m for m in dict.fromkeys([*gated, *headline_scores(known, brief=brief)]) if m in known]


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
    first = _leading(latest, known)
    every = list(dict.fromkeys([*first, *main_scores(known), *known]))
    table = registry.list_runs(name, RunQuery(**query), context)
    verdict = verdicts.run(latest.result, latest.comparison)
    values |= _board(name, filters, context) | {
        # The run's own page has the rest.
        "verdict": replace(verdict, findings=verdict.findings[:2]),
        "trends": [trend(m, history[::-1]) for m in (every if filters.scores else first)],
        "n_scores": len(every),
        "rankable": _directed(every),
        "columns": headline_scores(known, brief=True),
        "runs": table.items,
        "next": table.next_cursor,
    }
    # A refusal may have taken long, and would again.
    return View("evaluation", name, values, 30 if values["board"] else 0)


@page("/evaluations/{name}/runs/{version}", draws=True, shareable=True)
def run_page(filters: Filters, context: Context, name: str, version: str) -> View:
    run, remark = registry.get_run(name, version, context), None
    try:
        run.result = result_in_detail(name, run.version, context)
    except InvalidInputError as error:
        remark = Line(f"This is the answer as stored, without curves. {as_problem(error).detail}")
    values: dict[str, Any] = {"run": run, "evaluation": registry.get_evaluation(name, context)}
    values["has_previous"] = registry.has_previous(name, run.version, context)
    values["blocks"] = [*lay_out(run).blocks, remark]
    return View("run", f"{name}:{run.version}", values)


class _Pair(Filters):
    candidate: RunRef
    against: RunRef = "previous"


@page("/evaluations/{name}/compare", draws=True, shareable=True)
def comparison_page(filters: _Pair, context: Context, name: str) -> View:
    request = RunCompareRequest(**dict(filters))
    run = registry.get_run(name, filters.candidate, context)
    known = {metric: value for metric, value in run.result.scores.items() if value is not None}
    metrics = _directed(_leading(run, known, brief=True))
    try:
        found = compare_runs(name, request.model_copy(update={"metrics": metrics or None}), context)
    except InvalidInputError:
        # The other run may lack a score, or so many may be too much work.
        found = compare_runs(name, request, context)
    recent = registry.list_runs(name, RunQuery(limit=_RUNS_A_TREND), context).items
    values = {"name": name, "comparison": found, "document": lay_out(found), "recent": recent}
    return View("comparison", f"{found.candidate} against {found.against}", values)


class _Baseline(BaseModel):
    version: Version


@form("/evaluations/{name}/baseline", Access.WRITE)
def choose_baseline(request: Request, fields: _Baseline, context: Context, name: str) -> Response:
    registry.set_baseline(name, BaselineRequest(version=fields.version), context)
    return RedirectResponse(address("evaluations", name, "runs", fields.version), 303)
