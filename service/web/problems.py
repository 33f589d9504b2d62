"""Every failure as application/problem+json."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import compile_path
from starlette.types import Receive, Scope, Send

from api_schemas.problems import FieldError, Problem
from service.errors import ScorefoldError, TooSlowError
from service.problems import problem, to_problem
from service.wording import API, Location, show

MEDIA_TYPE = "application/problem+json"
REFUSALS = (ScorefoldError, RequestValidationError)
_MOST_ERRORS = 20
# Where the same work has more time.
_JOB_ADVICE = {
    **{
        route: f"It has more time as a job: send the same request to POST /jobs{route}."
        for route in ("/cv", "/cv/compare", "/models", "/metrics")
    },
    "/metrics/file": "It has more time as a job: POST /datasets, and then POST /jobs/metrics.",
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class MalformedBodyError(ScorefoldError):
    """The body cannot be read as what its headers say."""

    status = 400


class StalledBodyError(ScorefoldError):
    """The body stopped coming."""

    status = 408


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


async def refuse(request: Request, error: ScorefoldError | RequestValidationError) -> Response:
    if isinstance(error, RequestValidationError):
        return respond(field_problem(error.errors()))
    refusal = to_problem(error)
    if isinstance(error, TooSlowError) and (advice := _JOB_ADVICE.get(request.scope["route"].path)):
        refusal.detail += f" {advice}"
    return respond(refusal)


def _field_error(found: Mapping[str, Any], within: Location) -> FieldError:
    """Pydantic's report of one value, less its copy of the input."""
    loc = [step[:60] if isinstance(step, str) else step for step in (*within, *found["loc"])]
    message = found["msg"].removeprefix("Value error, ")
    if found["type"] == "unknown_field":
        loc.append(found["ctx"]["field"])
    elif found["type"] == "model_type":
        message = "Input should be a JSON object"
    return FieldError(loc=loc, msg=f"{message}.")


def field_problem(found: Sequence[Mapping[str, Any]], within: Location = ()) -> Problem:
    errors = [_field_error(each, within) for each in found[:_MOST_ERRORS]]
    detail = " ".join(f"{API.location(tuple(e.loc[1:]))}: {e.msg}" for e in errors[:3])
    codes = {"unknown_field": "unknown_field", "missing": "missing_field"}
    return problem(422, codes.get(found[0]["type"], "invalid_field"), detail, errors)


async def _routing_failure(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"]
    if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        # The first call builds the document, which is too slow for the event loop.
        document = await run_in_threadpool(request.app.openapi)
        # The router names only the first route that has this path.
        methods = {
            method.upper()
            for template, operations in document["paths"].items()
            if compile_path(template)[0].match(path)
            for method in operations
        }
        allowed = ", ".join(sorted(methods)) or (error.headers or {}).get("Allow", "")
        detail = f"{show(path)} does not take {request.method}. Use {allowed}."
        return respond(problem(405, "method_not_allowed", detail), {"Allow": allowed})
    if error.status_code == HTTPStatus.NOT_FOUND:
        detail = f"There is no route {show(path)}. See /docs."
        return respond(problem(404, "route_not_found", detail))
    return respond(problem(error.status_code, "bad_request", error.detail), error.headers)


def answer_errors_as_problems(app: FastAPI) -> None:
    for kind in REFUSALS:
        app.exception_handler(kind)(refuse)
    app.exception_handler(HTTPException)(_routing_failure)
