"""The route class: FastAPI's signatures and OpenAPI, with a faster path for JSON bodies."""

from collections.abc import Callable, Coroutine
from inspect import signature
from typing import Annotated, Any

from fastapi import Depends, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.utils import request_params_to_args
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from api_schemas.base import field_names
from service.context import Context
from service.routes.body import inflate, is_gzipped, parse_json, receive_json


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


AppContext = Annotated[Context, Depends(_context)]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]{1,255}$",
        description="Up to 255 ASCII characters, such as a UUID. For 24 hours, a repeat of the "
        "request gets the first answer, and another request with this key a 409.",
    ),
]


def creates(schema: type[BaseModel]) -> dict[str, Any]:
    """Route options for a POST that answers 201."""
    location = {"description": "Where to read it.", "schema": {"type": "string"}}
    responses = {201: {"headers": {"Location": location}}}
    return {"status_code": 201, "response_model": schema, "responses": responses}


def reply(answer: BaseModel, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(answer.model_dump_json(), status, headers, "application/json")


def _validate(schema: type[BaseModel], document: Any) -> BaseModel:
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        found = error.errors(include_url=False, include_input=False)
        raise RequestValidationError([{**e, "loc": ("body", *e["loc"])} for e in found]) from None


def _refuse_fields_in_query(request: Request, schema: type[BaseModel]) -> None:
    """`?threshold=0.3` would be ignored in silence. Other names may be a gateway's, and pass."""
    for name in request.query_params if request.scope["query_string"] else ():
        if name in field_names(schema):
            message = "Has no effect in the query. Send it in the JSON body"
            raise _misplaced(("query", name), message)


def _misplaced(loc: tuple[str, ...], message: str) -> RequestValidationError:
    return RequestValidationError([{"type": "misplaced_field", "loc": loc, "msg": message}])


async def refuse_query(request: Request) -> None:
    """Ignoring `?version=1` would read, or delete, the newest version."""
    for key in request.query_params:
        message = "This route takes no query. Put a version in the path, as `name:3`"
        raise _misplaced(("query", key), message)


async def refuse_body(request: Request) -> None:
    """Ignoring a condition in the body of a DELETE would delete regardless."""
    async for chunk in request.stream():
        if chunk:
            raise _misplaced(("body",), "This route takes no body. Put its options in the query")


class JsonRoute(APIRoute):
    """Serves endpoints of the form `f(body, context, ...path and header parameters)`.

    The body is counted, parsed by orjson and validated once; the answer is not validated again.
    An endpoint without a `body` is left to FastAPI.
    """

    # Bodies up to this size run on the event loop rather than in a thread.
    inline_bytes = -1

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        body = signature(self.endpoint).parameters.get("body")
        if body is None:
            return super().get_route_handler()

        async def handle(request: Request) -> Response:
            context = await _context(request)
            limit, gzipped = context.settings.max_body_bytes, is_gzipped(request)
            raw = await receive_json(request, limit)
            _refuse_fields_in_query(request, body.annotation)
            parameters = self._parameters(request)

            def run() -> Response:
                parsed = _validate(
                    body.annotation, parse_json(inflate(raw, limit) if gzipped else raw)
                )
                answer = self.endpoint(parsed, context, **parameters)
                return answer if isinstance(answer, Response) else reply(answer)

            if len(raw) <= self.inline_bytes and not gzipped:
                return run()
            return await run_in_threadpool(run)

        return handle

    def _parameters(self, request: Request) -> dict[str, Any]:
        path, path_errors = request_params_to_args(self.dependant.path_params, request.path_params)
        headers, errors = request_params_to_args(self.dependant.header_params, request.headers)
        if path_errors or errors:
            raise RequestValidationError([*path_errors, *errors])
        return path | headers


class QuickJsonRoute(JsonRoute):
    """For work that a small body bounds, and that takes less time than a thread's hand-over."""

    inline_bytes = 4096
