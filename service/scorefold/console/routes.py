"""All the console's routes. Importing a module declares its pages and forms."""

from importlib.resources import files

from fastapi import Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from scorefold.console import sharing, sign_in
from scorefold.console.pages import datasets, evaluations, jobs, models, monitors, overview
from scorefold.console.routing import route, router
from scorefold.errors import NotFoundError
from scorefold.operations import Access
from scorefold.web.browsers import address_of
from scorefold_schemas.codes import Code

__all__ = [
    "datasets",
    "evaluations",
    "jobs",
    "models",
    "monitors",
    "overview",
    "router",
    "sharing",
    "sign_in",
]

_STATIC = files("scorefold.console") / "static"


def _no_page() -> NotFoundError:
    return NotFoundError(Code.ROUTE_NOT_FOUND, "No page has this address.")


async def _static(request: Request) -> Response:
    if (name := request.path_params["name"]) not in ("console.css", "console.js"):
        raise _no_page()
    # A browser asks again, so that an upgrade never pairs a new page with an old script.
    return FileResponse(str(_STATIC / name), headers={"Cache-Control": "no-cache"})


async def _elsewhere(request: Request) -> Response:
    path, mark, query = address_of(request).partition("?")
    if not path.endswith("/"):
        raise _no_page()
    return RedirectResponse(path.rstrip("/") + mark + query, 307)


route("GET", "/static/{name}", "static", Access.OPEN, _static)
route("GET", "/{rest:path}", "elsewhere", Access.READ, _elsewhere)
