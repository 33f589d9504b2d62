"""What endpoints are written with."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, Header, Path, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from scorefold.callers import ANONYMOUS, Caller
from scorefold.context import Context
from scorefold.operations import OPERATIONS
from scorefold.reports import CONTENT_POLICY
from scorefold.workers.pool import Pool
from scorefold_schemas.evaluations import NAME_PATTERN

_BYTES_A_PIECE = 2**20

Work = Callable[[Context], Response | BaseModel]
# Runs work in a worker process, which serialises the answer too.
InWorker = Callable[[Work], Awaitable[Response]]


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    # A route that is open to all has no caller.
    return context.but(caller=request.scope.get("caller", ANONYMOUS))


def _run_as(caller: Caller, work: Work, context: Context) -> Response:
    return run_work(work, context.but(caller=caller))


async def run_in_pool(request: Request, work: Work) -> Response:
    """Runs `work` in a worker, as the request's caller. Hold a place in the pool first."""
    pool: Pool = request.app.state.pool
    stores = OPERATIONS[request.scope["route"].name].access.stores
    caller = request.scope["caller"]
    as_caller = partial(_run_as, caller, work)
    return await pool.run(caller.project, as_caller, request.is_disconnected, stores=stores)


def place_in_pool(request: Request) -> AbstractContextManager[None]:
    pool: Pool = request.app.state.pool
    return pool.place(request.scope["caller"].project)


async def _in_worker(request: Request) -> AsyncIterator[InWorker]:
    with place_in_pool(request):
        yield partial(run_in_pool, request)


AppContext = Annotated[Context, Depends(_context)]
PlaceInPool = Annotated[InWorker, Depends(_in_worker, scope="function")]
Ref = Annotated[
    str,
    Path(
        description="An id, `name` (its newest version), `name:3` or `name@alias`.",
        examples=["fraud"],
    ),
]
EvaluationName = Annotated[
    str,
    Path(
        description="Up to 100 letters, digits and `_.+-`, starting with a letter or a digit.",
        pattern=NAME_PATTERN,
        examples=["churn"],
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        pattern=r"^[ -~]{1,255}$",
        description="Up to 255 ASCII characters, such as a UUID. For 24 hours, a repeat of the "
        "request gets the first answer, and another request with this key a 409.",
    ),
]
# Route options for a report.
HTML: dict[str, Any] = {"response_class": HTMLResponse, "response_description": "One HTML page."}


def creates(schema: type[BaseModel], status: int = 201) -> dict[str, Any]:
    """Route options for a POST that stores something."""
    location = {"description": "Where to read it.", "schema": {"type": "string"}}
    responses = {status: {"headers": {"Location": location}}}
    return {"status_code": status, "response_model": schema, "responses": responses}


class JsonAnswer(Response):
    """A JSON body, sent in pieces if large: nothing else runs while the server copies one."""

    media_type = "application/json"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = len(self.body)
        start = {"type": "http.response.start", "status": self.status_code}
        await send({**start, "headers": self.raw_headers})
        for at in range(0, size or 1, _BYTES_A_PIECE):
            end = at + _BYTES_A_PIECE
            piece = {"body": self.body[at:end], "more_body": end < size}
            await send({"type": "http.response.body", **piece})
            if end < size:
                await asyncio.sleep(0)


def reply(answer: BaseModel, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return JsonAnswer(answer.__pydantic_serializer__.to_json(answer), status, headers)


def page(html: str) -> Response:
    headers = {"Content-Security-Policy": CONTENT_POLICY, "X-Content-Type-Options": "nosniff"}
    return HTMLResponse(html, headers=headers)


def run_work(work: Work, context: Context) -> Response:
    answer = work(context)
    return answer if isinstance(answer, Response) else reply(answer)


def misplaced(loc: tuple[str, ...], message: str) -> RequestValidationError:
    return RequestValidationError([{"type": "misplaced_field", "loc": loc, "msg": message}])


def refusing_query(advice: str) -> Any:
    """Refuses any query: ignoring `?version=1` would read, or delete, the newest version."""

    async def refuse(request: Request) -> None:
        for key in request.query_params:
            raise misplaced(("query", key), f"This route takes no query. {advice}")

    return Depends(refuse)


REF_ALONE = [refusing_query("Put a version in the path, as `name:3`")]


async def refuse_body(request: Request) -> None:
    """Refuses any body: ignoring a condition in that of a DELETE would delete regardless."""
    async for chunk in request.stream():
        if chunk:
            raise misplaced(("body",), "This route takes no body. Put its options in the query")
