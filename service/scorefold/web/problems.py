"""Every failure as application/problem+json."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import compile_path
from starlette.types import Receive, Scope, Send

from scorefold.errors import DoubtError, ScorefoldError, TooSlowError, field_error
from scorefold.operations import ON_ROWS
from scorefold.problems import brief, problem, to_problem
from scorefold.web.proxy import root_of, route_path
from scorefold.web.terms import PageTerms, terms_of
from scorefold.wording import API, Location, Terms, show, word
from scorefold_schemas.codes import Code
from scorefold_schemas.problems import FieldError, Problem

MEDIA_TYPE = "application/problem+json"
_MOST_ERRORS = 20
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class MalformedBodyError(ScorefoldError):
    """The body cannot be read as what its headers say."""

    status = 400


class UnsupportedBodyError(ScorefoldError):
    """The body's type or encoding is not one that the route reads."""

    status = 415


class _ProblemResponse(Response):
    code: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # For the log, which cannot have `detail`: that may quote a row.
        scope["problem_code"] = self.code
        await super().__call__(scope, receive, send)


def respond(error: Problem, headers: Mapping[str, str] | None = None) -> Response:
    headers = headers or _HEADERS.get(error.status)
    response = _ProblemResponse(error.model_dump_json(), error.status, headers, MEDIA_TYPE)
    response.code = error.code
    return response


def _suggest_job(refusal: Problem, name: str) -> None:
    """Adds how the work of the route with this operationId can be had as a job, if it can."""
    for operation in ON_ROWS.values():
        ending = next((end for end, each in operation.routes.items() if each == name), None)
        if ending is None or operation.job is None:
            continue
        first = "POST /datasets, and then" if "/file" in ending else "send the same request to"
        form = ", which answers in JSON" if "/report" in ending else ""
        refusal.job_path = f"/jobs{operation.path}"
        refusal.detail += f" It has more time as a job: {first} POST {refusal.job_path}{form}."


async def refuse(request: Request, error: ScorefoldError | RequestValidationError) -> Response:
    if isinstance(error, RequestValidationError):
        return respond(field_problem(error.errors(), terms=terms_of(request)))
    if isinstance(error, DoubtError) and isinstance(terms := terms_of(request), PageTerms):
        # The page has no field for codes. The header makes it offer a button.
        error = replace(error, remedy="If the file is meant as it is, choose “Score it as it is”.")
        return respond(to_problem(error, terms), {"Scorefold-Doubt": error.code})
    refusal = to_problem(error, terms_of(request))
    if isinstance(error, TooSlowError):
        _suggest_job(refusal, request.scope["route"].name)
    return respond(refusal)


def field_problem(
    found: Sequence[Mapping[str, Any]], within: Location = (), terms: Terms = API
) -> Problem:
    faults = [field_error(each) for each in found[:_MOST_ERRORS]]
    errors = [FieldError(loc=brief((*within, *f.loc)), msg=word(f.cause)) for f in faults]
    detail = " ".join(f"{terms.location(tuple(e.loc[1:]))}: {e.msg}" for e in errors[:3])
    return problem(422, faults[0].code, detail, errors)


async def _routing_failure(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"]
    if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        # The first call builds the document, which is too slow for the event loop.
        document = await run_in_threadpool(request.app.openapi)
        # The router names only the first route that has this path.
        methods = {
            method.upper()
            for template, operations in document["paths"].items()
            if compile_path(template)[0].match(route_path(request.scope))
            for method in operations
        }
        methods = methods or set((error.headers or {}).get("Allow", "").split(", "))
        allowed = ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))
        detail = f"{show(path)} does not take {request.method}. Use {allowed}."
        return respond(problem(405, Code.METHOD_NOT_ALLOWED, detail), {"Allow": allowed})
    if error.status_code == HTTPStatus.NOT_FOUND:
        detail = f"There is no route {show(path)}. See {root_of(request.scope)}/docs."
        return respond(problem(404, Code.ROUTE_NOT_FOUND, detail))
    return respond(problem(error.status_code, Code.BAD_REQUEST, error.detail), error.headers)


def answer_errors_as_problems(app: FastAPI) -> None:
    for kind in (ScorefoldError, RequestValidationError):
        app.exception_handler(kind)(refuse)
    app.exception_handler(HTTPException)(_routing_failure)
