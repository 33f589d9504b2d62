from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path as File
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from scorefold.context import Context
from scorefold.notices import in_terms
from scorefold.operations import ADD_RUN, adding_to
from scorefold.sources import RowSource, source_of
from scorefold.web.endpoint import (
    AppContext,
    EvaluationName,
    IdempotencyKey,
    JsonAnswer,
    creates,
    place_in_pool,
    refuse_body,
    refusing_query,
    reply,
    run_in_pool,
)
from scorefold.web.file_query import query_of, query_values, read_file
from scorefold.web.route import Route, quick
from scorefold.web.terms import terms_of
from scorefold.web.upload import TAKES_A_FILE, Upload
from scorefold.wording import API, Terms
from scorefold.workflows.evaluations import comparing, leaderboard, registry
from scorefold.workflows.evaluations.adding import Repeated
from scorefold.workflows.repeats import fingerprint, store_once
from scorefold_schemas.evaluations import (
    BaselineRequest,
    Evaluation,
    EvaluationPage,
    EvaluationQuery,
    Leaderboard,
    LeaderboardQuery,
    Run,
    RunCompareRequest,
    RunComparison,
    RunPage,
    RunQuery,
    RunRequest,
    Version,
)

router = APIRouter(tags=["evaluations"], route_class=Route)

RunName = Annotated[str, Path(description="A version, or `baseline`.", examples=["1"])]
_PATH_ALONE = [Depends(refuse_body), refusing_query("Put a run's version in the path")]
_ADDS = creates(Run)
_ADDS["responses"][200] = {"model": Run, "description": "That version has these rows already."}
_FileQuery = query_of(ADD_RUN, for_report=False)


def _add(
    name: str,
    key: str | None,
    terms: Terms,
    context: Context,
    request: RunRequest,
    source: RowSource,
    identify: Callable[[], str],
) -> Response:
    def identify_here() -> str:
        # A key that may not read must not be given the answer that another was.
        return sha256(f"{name} {context.caller.may_read} {identify()}".encode()).hexdigest()

    work = partial(adding_to(name), request, source=source)
    run = store_once(work, Run, key, identify_here, context)
    for said in (
        run.warnings,
        run.result.warnings,
        run.comparison.warnings if run.comparison else [],
    ):
        said[:] = [in_terms(each, terms) for each in said]
    location = {"Location": f"/evaluations/{name}/runs/{run.version}"}
    return reply(run, 200 if isinstance(run, Repeated) else 201, location)


@router.post(ADD_RUN.path, description=ADD_RUN.summary, **_ADDS)
def add_run(
    body: RunRequest, context: AppContext, name: EvaluationName, key: IdempotencyKey = None
) -> Response:
    return _add(name, key, API, context, body, source_of(body), partial(fingerprint, body))


def _add_file(
    name: str, key: str | None, terms: Terms, path: File, query: dict[str, Any], context: Context
) -> Response:
    return read_file(RunRequest, path, query, partial(_add, name, key, terms, context))


@router.post(f"{ADD_RUN.path}/file", openapi_extra=TAKES_A_FILE, **_ADDS)
async def run_from_file(
    name: EvaluationName,
    query: Annotated[_FileQuery, Query()],  # type: ignore[valid-type]
    file: Upload,
    request: Request,
    key: IdempotencyKey = None,
) -> Response:
    """As `/evaluations/{name}/runs`, on a file. Only the columns that it names are stored."""
    add = partial(_add_file, name, key, terms_of(request))
    return await file.read_with(add, query_values(query))


@router.get("/evaluations")
def list_evaluations(
    query: Annotated[EvaluationQuery, Query()], context: AppContext
) -> EvaluationPage:
    """Evaluations, newest first, each with its newest run."""
    return registry.list_evaluations(query, context)


@router.get("/evaluations/{name}")
def get_evaluation(name: EvaluationName, context: AppContext) -> Evaluation:
    """An evaluation's baseline, its newest run, and how many it has."""
    return registry.get_evaluation(name, context)


@router.get("/evaluations/{name}/runs", response_model=RunPage)
def list_runs(
    name: EvaluationName, query: Annotated[RunQuery, Query()], context: AppContext
) -> Response:
    """Each run's scores and intervals, newest first."""
    return reply(registry.list_runs(name, query, context))


@router.get("/evaluations/{name}/runs/{version}", response_model=Run)
def get_run(name: EvaluationName, version: RunName, context: AppContext) -> Response:
    """The answer that a run was given when it was stored."""
    return reply(registry.get_run(name, version, context))


@router.put("/evaluations/{name}/baseline")
@quick("to write")
def set_baseline(body: BaselineRequest, context: AppContext, name: EvaluationName) -> Evaluation:
    """Choose the run that `baseline` stands for."""
    return registry.set_baseline(name, body, context)


@router.post("/evaluations/{name}/compare")
def compare_runs(
    body: RunCompareRequest, context: AppContext, name: EvaluationName
) -> RunComparison:
    """`/metrics/compare` on the rows that two runs share. Nothing is stored."""
    return comparing.compare_runs(name, body, context)


@router.get("/evaluations/{name}/leaderboard", response_model=Leaderboard)
async def get_leaderboard(
    name: EvaluationName,
    query: Annotated[LeaderboardQuery, Query()],
    context: AppContext,
    request: Request,
) -> Response:
    """The runs of one test set, best first, and which of them are tied with the best."""
    if known := await run_in_threadpool(leaderboard.cached_leaderboard, name, query, context):
        return JsonAnswer(known)
    with place_in_pool(request):
        return await run_in_pool(request, partial(leaderboard.leaderboard, name, query))


@router.delete("/evaluations/{name}/runs/{version}", status_code=204, dependencies=_PATH_ALONE)
def delete_run(
    name: EvaluationName,
    version: Annotated[Version, Path(description="The run's own version.", examples=["1"])],
    context: AppContext,
) -> None:
    """Delete a run and its rows. If it is the baseline, there is then none."""
    registry.delete_run(name, version, context)


@router.delete("/evaluations/{name}", status_code=204, dependencies=_PATH_ALONE)
def delete_evaluation(name: EvaluationName, context: AppContext) -> None:
    """Delete an evaluation, with all its runs and their rows."""
    registry.delete_evaluation(name, context)
