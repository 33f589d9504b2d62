"""The frame around every page: its navigation, its headers and its cookie."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from scorefold import reports
from scorefold.console.times import duration, relative
from scorefold.console.visits import Visit
from scorefold.links import link
from scorefold.logs import request_id
from scorefold.operations import Access
from scorefold.render.clock import readable
from scorefold.render.words import counted
from scorefold.storage.tokens import new_token
from scorefold.web import browsers
from scorefold.web.keys import Grant, KeyRing
from scorefold.web.proxy import root_of
from scorefold_schemas.problems import Problem

if TYPE_CHECKING:
    from jinja2 import Environment

# Reports' sections need inline styles and data: images, and so does the front page's frame.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data:; base-uri 'self'; form-action 'self'; frame-ancestors 'self'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    # Back must not show a project's pages to whoever comes after a sign-out.
    "Cache-Control": "no-store",
}
_TROUBLES = {403: "Not allowed", 404: "Not found", 503: "Not available just now"}


@dataclass(frozen=True)
class View:
    """What a page shows. It loads itself again every `refresh_seconds`, if that is not 0."""

    template: str
    title: str
    values: dict[str, Any] = field(default_factory=dict)
    refresh_seconds: int = 0


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader

    theirs = reports.environment()
    environment = Environment(
        loader=PackageLoader("scorefold.console"),
        autoescape=True,
        undefined=theirs.undefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= theirs.filters
    environment.filters |= {f.__name__: f for f in (counted, duration, relative, readable, unquote)}
    cells: Any = theirs.get_template("cells.html").module
    environment.globals |= {"embedded": reports.embedded, "cell": cells.cell, "bar": cells.bar}
    environment.globals |= theirs.globals
    return environment


def render(view: View, visit: Visit, status: int = 200, *, shareable: bool = False) -> Response:
    template = _environment().get_template(f"{view.template}.html")
    html = template.render(view.values, view=view, visit=visit, shareable=shareable)
    # With no referrer at all, a browser would send our own forms with `Origin: null`.
    referrer = "no-referrer" if visit.is_shared else "same-origin"
    return HTMLResponse(html, status, _HEADERS | {"Referrer-Policy": referrer})


def _base_url(request: Request) -> str:
    settings = request.app.state.context.settings
    if settings.public_url:
        return link(settings)
    # A form has the browser's own view of the host, which a proxy may have rewritten in `Host`.
    origin = request.headers.get("origin")
    origin = origin or f"{request.scope['scheme']}://{request.headers.get('host', '')}"
    return origin + root_of(request.scope)


def visit_of(request: Request) -> tuple[Visit, Callable[[Response], Response]]:
    """The visit, and what gives the answer a cookie for its CSRF token if the browser has none."""
    sent = browsers.cookie_of(request)
    cookie = sent or new_token()
    grant: Grant | None = request.scope.get("grant")
    visit = Visit(
        root=root_of(request.scope),
        address=browsers.address_of(request),
        base=_base_url(request),
        csrf=browsers.csrf_token(cookie),
        project=grant.caller.project if grant else None,
        key=grant.caller.key if grant and grant.digest else None,
        access=grant.access if grant else Access.OPEN,
    )

    def with_cookie(response: Response) -> Response:
        if sent is None:
            browsers.set_cookie(request, response, cookie, None)
        return response

    return visit, with_cookie


def show(request: Request, view: View, status: int = 200) -> Response:
    visit, with_cookie = visit_of(request)
    return with_cookie(render(view, visit, status))


def trouble(problem: Problem, visit: Visit) -> Response:
    """A refusal as a page. One that will pass tries again by itself."""
    title, is_passing = _TROUBLES.get(problem.status, "That did not work"), problem.status == 503
    values = {"problem": problem, "request_id": request_id.get()}
    view = View("trouble", title, values, 5 if is_passing else 0)
    return render(view, visit, problem.status)


def refuse(request: Request, problem: Problem) -> Response:
    request.scope["problem_code"] = problem.code
    return trouble(problem, visit_of(request)[0])


def recognise(request: Request) -> Grant | None:
    """Who asks for a page that is open to all. It may wait for the store."""
    keys: KeyRing = request.app.state.keys
    if (grant := keys.of_browser(browsers.cookie_of(request))) is not None:
        request.scope.update(grant=grant, caller=grant.caller)
    return grant


def hosted(
    request: Request, title: str, body: str, styles: Sequence[str], scripts: Sequence[str]
) -> Response:
    """A page of our own HTML, whose script calls the API with the sign-in. Blocks."""
    if recognise(request) is None and browsers.follows_a_link(request):
        return browsers.to_sign_in(browsers.address_of(request))
    values = {"body": Markup(body), "styles": styles, "scripts": scripts}
    return show(request, View("hosted", title, values))
