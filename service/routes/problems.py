"""Every failure as application/problem+json."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from api_schemas.problems import FieldError, Problem
from service.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    ScorefoldError,
    TooLargeError,
    UnavailableError,
    describe_location,
    show,
)

MEDIA_TYPE = "application/problem+json"
_MOST_ERRORS = 20


class MalformedBodyError(ScorefoldError):
    """The body cannot be read as what its headers say."""


class UnsupportedBodyError(ScorefoldError):
    """The body's type or encoding is not one that the route reads."""


_STATUS: dict[type[ScorefoldError], int] = {
    MalformedBodyError: 400,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    UnsupportedBodyError: 415,
    InvalidInputError: 422,
    UnavailableError: 503,
}


def _respond(
    status: int,
    code: str,
    detail: str,
    errors: Sequence[FieldError] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    problem = Problem(
        type=f"urn:scorefold:problem:{code}",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail,
        code=code,
        errors=list(errors),
    )
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)


async def _refusal(_request: Request, error: ScorefoldError) -> Response:
    loc = ["body", *(step[:60] if isinstance(step, str) else step for step in error.loc)]
    errors = [FieldError(loc=loc, msg=error.detail)] if error.loc else []
    return _respond(_STATUS[type(error)], error.code, error.detail, errors)


def _field_error(found: Mapping[str, Any]) -> FieldError:
    """Pydantic's report of one value, less its copy of the input."""
    loc = [step[:60] if isinstance(step, str) else step for step in found["loc"]]
    message = found["msg"].removeprefix("Value error, ")
    if found["type"] == "unknown_field":
        loc.append(found["ctx"]["field"])
    elif found["type"] == "model_type":
        message = "Input should be a JSON object"
    return FieldError(loc=loc, msg=f"{message}.")


async def _invalid_fields(_request: Request, error: RequestValidationError) -> Response:
    found = error.errors()[:_MOST_ERRORS]
    errors = list(map(_field_error, found))
    detail = " ".join(f"{describe_location(tuple(e.loc[1:]))}: {e.msg}" for e in errors[:3])
    codes = {"unknown_field": "unknown_field", "missing": "missing_field"}
    return _respond(422, codes.get(found[0]["type"], "invalid_field"), detail, errors)


async def _routing_failure(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"]
    if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
        # The router names only the first route that has this path.
        methods = {
            method.upper()
            for template, operations in request.app.openapi()["paths"].items()
            if compile_path(template)[0].match(path)
            for method in operations
        }
        allowed = ", ".join(sorted(methods)) or (error.headers or {}).get("Allow", "")
        detail = f"{show(path)} does not take {request.method}. Use {allowed}."
        return _respond(405, "method_not_allowed", detail, headers={"Allow": allowed})
    if error.status_code == HTTPStatus.NOT_FOUND:
        return _respond(404, "route_not_found", f"There is no route {show(path)}. See /docs.")
    return _respond(error.status_code, "bad_request", error.detail, headers=error.headers)


async def _fault(_request: Request, _error: Exception) -> Response:
    detail = "The service failed on this request. The fault is ours, and is in the server's log."
    return _respond(500, "internal_error", detail)


def answer_errors_as_problems(app: FastAPI) -> None:
    app.exception_handler(ScorefoldError)(_refusal)
    app.exception_handler(RequestValidationError)(_invalid_fields)
    app.exception_handler(HTTPException)(_routing_failure)
    app.exception_handler(Exception)(_fault)
