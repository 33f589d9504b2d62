"""How a page or a form is declared, and served."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from http import HTTPStatus
from typing import Annotated, Any, TypeVar, get_type_hints
from urllib.parse import parse_qsl, unquote

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, ValidationError
from starlette.routing import compile_path

from scorefold.callers import ANONYMOUS
from scorefold.console import shell
from scorefold.console.shell import View
from scorefold.console.visits import Visit
from scorefold.context import Context
from scorefold.errors import ScorefoldError, TooLargeError, field_error
from scorefold.operations import Access, Operation, declare
from scorefold.problems import to_problem
from scorefold.web import browsers
from scorefold.web.endpoint import place_in_pool, run_in_pool
from scorefold.web.route import Route
from scorefold_schemas.codes import Code
from scorefold_schemas.problems import Problem

router = APIRouter(include_in_schema=False, route_class=Route)

ROWS_A_PAGE = 25
_FORM_BYTES = 2**14
T = TypeVar("T")
Fields = TypeVar("Fields", bound=BaseModel)
Builder = TypeVar("Builder", bound=Callable[..., View])
Handler = TypeVar("Handler", bound=Callable[..., Response])
Endpoint = Callable[[Request], Awaitable[Response]]


class Filters(BaseModel):
    """A page's query. Other names pass, as mail and chat add their own to a link."""


class Paged(Filters):
    cursor: Annotated[int, Field(ge=0, lt=10**18)] | None = None

    def as_query(self) -> dict[str, Any]:
        """The same page, in the fields of a `PageQuery`."""
        return {"limit": ROWS_A_PAGE, "cursor": None if self.cursor is None else str(self.cursor)}

    def cut(self, items: Sequence[T], size: int = ROWS_A_PAGE) -> tuple[Sequence[T], int | None]:
        """This page of a list that is all in memory, and the cursor of any next."""
        end = (self.cursor or 0) + size
        return items[end - size : end], end if end < len(items) else None


class NoFields(BaseModel):
    """A form that is only a button."""


def as_problem(error: ScorefoldError) -> Problem:
    if error.status == HTTPStatus.NOT_FOUND:
        # It names the route that lists such things, and the page has a link instead.
        error = replace(error, remedy="")
    return to_problem(error)


def _read(schema: type[Fields], sent: Mapping[str, str]) -> Fields:
    """A field that was left empty counts as not sent."""
    try:
        return schema.model_validate({name: value for name, value in sent.items() if value})
    except ValidationError as error:
        raise field_error(error.errors()[0]) from None


def _context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context.but(caller=request.scope.get("caller", ANONYMOUS))


def route(method: str, path: str, name: str, access: Access, endpoint: Endpoint) -> None:
    """Serves `endpoint` under /ui, with its refusals as pages."""

    async def serve(request: Request) -> Response:
        try:
            return await endpoint(request)
        except ScorefoldError as error:
            return shell.refuse(request, as_problem(error))

    name = declare(Operation(f"console_{name}", access)).name
    options: dict[str, Any] = {"name": name, "methods": [method], "response_class": HTMLResponse}
    router.add_api_route(browsers.CONSOLE + path, serve, **options)


@dataclass(frozen=True)
class Page:
    """`build(filters, context, **path)` gives the view. One that `draws` runs in a worker."""

    path: str
    build: Callable[..., View]
    filters: type[Filters]
    draws: bool
    shareable: bool

    def answer(self, visit: Visit, path: dict[str, str], context: Context) -> Response:
        filters = _read(self.filters, dict(parse_qsl(visit.address.partition("?")[2])))
        return shell.render(self.build(filters, context, **path), visit, shareable=self.shareable)

    async def serve(self, request: Request, visit: Visit, path: dict[str, str]) -> Response:
        work = partial(self.answer, visit, path)
        if not self.draws:
            return await run_in_threadpool(work, _context_of(request))
        with place_in_pool(request):
            return await run_in_pool(request, work)


_PAGES: list[Page] = []


def page(
    path: str, *, draws: bool = False, shareable: bool = False
) -> Callable[[Builder], Builder]:
    def register(build: Builder) -> Builder:
        declared = Page(path, build, get_type_hints(build)["filters"], draws, shareable)

        async def serve(request: Request) -> Response:
            visit, with_cookie = shell.visit_of(request)
            return with_cookie(await declared.serve(request, visit, request.path_params))

        _PAGES.append(declared)
        route("GET", path, build.__name__, Access.READ, serve)
        return build

    return register


def shareable_page(address: str) -> tuple[Page, dict[str, str]] | None:
    """The page at an address, and the values in its path."""
    path = unquote(address.partition("?")[0])
    for each in _PAGES:
        if found := compile_path(browsers.CONSOLE + each.path)[0].fullmatch(path):
            return (each, found.groupdict()) if each.shareable else None
    return None


async def _sent_form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _FORM_BYTES:
            raise TooLargeError(Code.BODY_TOO_LARGE, "The form is larger than any of ours.")
    return dict(parse_qsl(body.decode(errors="replace")))


def form(path: str, access: Access) -> Callable[[Handler], Handler]:
    """Serves `handle(request, fields, context, **path)`, if our own page sent the form."""

    def register(handle: Handler) -> Handler:
        schema = get_type_hints(handle)["fields"]

        async def serve(request: Request) -> Response:
            context = _context_of(request)
            if browsers.is_foreign(request, context.settings.public_url):
                return shell.refuse(request, browsers.FROM_ANOTHER_SITE)
            sent = await _sent_form(request)
            if not browsers.has_csrf_token(request, sent.get("csrf", "")):
                return shell.refuse(request, browsers.NO_CSRF_TOKEN)
            fields = _read(schema, sent)
            return await run_in_threadpool(handle, request, fields, context, **request.path_params)

        route("POST", path, handle.__name__, access, serve)
        return handle

    return register
