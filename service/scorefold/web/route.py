"""The route class: FastAPI's signatures and OpenAPI, with our own path for JSON bodies."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from inspect import Parameter, iscoroutinefunction, signature
from pathlib import Path
from typing import Any, Literal, TypeVar

from fastapi import Request, Response, params
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError

from scorefold.context import Context
from scorefold.limits import NotQuickError
from scorefold.operations import OPERATIONS
from scorefold.web.body import inflate, is_gzipped, json_chunks, parse_json, spooled
from scorefold.web.endpoint import misplaced, place_in_pool, run_in_pool, run_work
from scorefold.web.openapi import ERROR_RESPONSES
from scorefold.web.problems import field_problem, respond
from scorefold.web.writers import Writers
from scorefold.workflows.monitors.grouping import Member
from scorefold_schemas.base import field_names

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])
Handler = Callable[[Request], Coroutine[Any, Any, Response]]

# A larger body is parsed in a worker: parsing holds the interpreter's lock. It goes there through
# a file, unless all of it has come already.
_SMALL_BYTES = 2**16
DatabaseUse = Literal["never", "to read", "to write", "to append"]
_QUICK: dict[Callable[..., Any], DatabaseUse] = {}


def quick(uses_database: DatabaseUse = "never") -> Callable[[Endpoint], Endpoint]:
    """Marks an endpoint whose small requests run in the server's process, unless found slow.

    `QuickLimits` judges that. Those that append to a monitor are committed in groups.
    """

    def mark(endpoint: Endpoint) -> Endpoint:
        _QUICK[endpoint] = uses_database
        return endpoint

    return mark


async def _answer_here(
    request: Request, use: DatabaseUse, work: Callable[[Context], Response]
) -> Response:
    state, caller = request.app.state, request.scope["caller"]
    writers: Writers = state.writers
    if use == "to append" and (answer := await writers.append(Member(caller, work))):
        return answer
    context = state.quick_context.but(caller=caller)
    if use in ("to write", "to append"):
        async with writers.turn(caller.project):
            return await run_in_threadpool(work, context)
    # SQLite's readers never block, and finish before a thread starts.
    if use == "to read" and context.settings.database_url is not None:
        return await run_in_threadpool(work, context)
    return work(context)


def _in_turn(handle: Handler) -> Handler:
    """For a write that FastAPI runs on a thread."""

    async def handle_in_turn(request: Request) -> Response:
        async with request.app.state.writers.turn(request.scope["caller"].project):
            return await handle(request)

    return handle_in_turn


@dataclass(frozen=True)
class _Call:
    """All of a request but its body, in a form that can be sent to a worker."""

    endpoint: Callable[..., Response | BaseModel]
    schema: type[BaseModel]
    parameters: dict[str, Any]
    gzipped: bool
    # Freeing millions of values takes a while, and so waits until the answer has been sent.
    _read: list[BaseModel] = field(default_factory=list)

    def answer(self, body: bytes | Path, context: Context) -> Response:
        raw = body.read_bytes() if isinstance(body, Path) else body
        if self.gzipped:
            raw = inflate(raw, context.settings.max_body_bytes)
        try:
            parsed = self.schema.model_validate(parse_json(raw))
        except ValidationError as error:
            found = error.errors(include_url=False, include_input=False)
            return respond(field_problem(found, ("body",)))
        if isinstance(body, Path):
            self._read.append(parsed)
        return run_work(partial(self.endpoint, parsed, **self.parameters), context)


class _Parameter:
    """A value in the path or a header."""

    def __init__(self, route: str, declared: Parameter) -> None:
        marks = getattr(declared.annotation, "__metadata__", ())
        mark = next((m for m in marks if isinstance(m, params.Path | params.Header)), None)
        if mark is None:
            raise TypeError(f"{route}: beside a body, {declared.name} must be a Path or a Header.")
        self.name, self._type = declared.name, TypeAdapter(declared.annotation)
        in_header = declared.name.replace("_", "-") if mark.in_.value == "header" else None
        self._loc = (mark.in_.value, mark.alias or in_header or declared.name)

    def read(self, request: Request) -> Any:
        sent = request.path_params if self._loc[0] == "path" else request.headers
        try:
            return self._type.validate_python(sent.get(self._loc[1]))
        except ValidationError as error:
            raise RequestValidationError([e | {"loc": self._loc} for e in error.errors()]) from None


class Route(APIRoute):
    """Serves a declared operation. An endpoint without a `body` is otherwise left to FastAPI.

    One of the form `f(body, context, ...path and header parameters)` runs in a worker process,
    unless marked as quick. The body is counted, parsed by orjson and validated once; the answer is
    not validated again. Anything else that it asks for fails when the route is registered.
    """

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        options["responses"] = ERROR_RESPONSES | (options.get("responses") or {})
        options["generate_unique_id_function"] = lambda route: route.name
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Handler:
        if self.name not in OPERATIONS:
            raise TypeError(f"{self.name}: declare it, with its access, in scorefold.operations.")
        self.operation = OPERATIONS[self.name]
        others = dict(signature(self.endpoint).parameters)
        if (body := others.pop("body", None)) is None:
            plain = super().get_route_handler()
            writes = self.operation.access.stores and not iscoroutinefunction(self.endpoint)
            return _in_turn(plain) if writes else plain
        if self.dependencies or others.pop("context", None) is None:
            raise TypeError(f"{self.name}: a route with a body takes `context`, and no Depends.")
        parameters = [_Parameter(self.name, each) for each in others.values()]

        async def handle(request: Request) -> Response:
            state = request.app.state
            gzipped = is_gzipped(request)
            chunks = json_chunks(request, state.context.settings.max_body_bytes)
            _refuse_fields_in_query(request, body.annotation)
            values = {each.name: each.read(request) for each in parameters}
            call = _Call(self.endpoint, body.annotation, values, gzipped)
            start, declared = b"", int(request.headers.get("content-length", 0))
            async for chunk in chunks:
                start += chunk
                if len(start) > _SMALL_BYTES and len(start) != declared:
                    with place_in_pool(request):
                        async with spooled(chunks, start) as file:
                            return await run_in_pool(request, partial(call.answer, file))
            if self.endpoint in _QUICK and not gzipped and len(start) <= _SMALL_BYTES:
                with suppress(NotQuickError):
                    use = _QUICK[self.endpoint]
                    return await _answer_here(request, use, partial(call.answer, start))
            with place_in_pool(request):
                return await run_in_pool(request, partial(call.answer, start))

        return handle


def _refuse_fields_in_query(request: Request, schema: type[BaseModel]) -> None:
    """Refuses a body's field, as in `?threshold=0.3`. Other names may be a gateway's, and pass."""
    for name in request.query_params if request.scope["query_string"] else ():
        if name in field_names(schema):
            message = "Has no effect in the query. Send it in the JSON body"
            raise misplaced(("query", name), message)
