"""Share links: each opens one page, read-only and without a key, until it expires or is revoked."""

from dataclasses import replace
from datetime import timedelta
from typing import Annotated

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from scorefold.callers import Caller
from scorefold.console import routing, shell
from scorefold.console.routing import ROWS_A_PAGE, NoFields, Paged, form, page
from scorefold.console.shell import View
from scorefold.console.visits import Visit, address
from scorefold.context import Context
from scorefold.errors import NotFoundError, ScorefoldError, invalid
from scorefold.operations import Access
from scorefold.storage.tokens import ShareLink, TokenStore, find_share_link
from scorefold.web.keys import KeyRing
from scorefold.web.proxy import root_of
from scorefold_schemas.codes import Code


class _Wish(BaseModel):
    address: Annotated[str, Field(pattern=r"^[!-~]{1,4000}$")]
    days: Annotated[int, Field(ge=1, le=90)] = 7


@form("/shares", Access.WRITE)
def share(request: Request, fields: _Wish, context: Context) -> Response:
    if routing.shareable_page(fields.address) is None:
        raise invalid(Code.INVALID_FIELD, ("address",), "is not a page that can be shared.")
    store = TokenStore(context.project, request.scope["grant"].digest)
    path = address("shared", store.share(fields.address, timedelta(fields.days)))
    values = {"path": path, "address": fields.address, "days": fields.days}
    return shell.show(request, View("shared", "Your share link", values), 201)


@page("/shares")
def share_links(filters: Paged, context: Context) -> View:
    links, last = TokenStore(context.project).links(filters.cursor, ROWS_A_PAGE)
    return View("shares", "Share links", {"links": links, "filters": filters, "next": last})


@form("/shares/{link_id}/revoke", Access.WRITE)
def revoke_share(request: Request, fields: NoFields, context: Context, link_id: str) -> Response:
    TokenStore(context.project).revoke(link_id)
    return RedirectResponse(address("shares"), 303)


def _link_in_force(request: Request) -> ShareLink | None:
    keys: KeyRing = request.app.state.keys
    token = request.path_params["token"]
    link = find_share_link(request.app.state.context.database, token)
    return link if link is not None and keys.behind(token, link.seal) else None


async def _shared_page(request: Request) -> Response:
    visit = Visit(root_of(request.scope), "", is_shared=True)
    try:
        link = await run_in_threadpool(_link_in_force, request)
        if link is None or (found := routing.shareable_page(link.address)) is None:
            cause = "This link has expired, was revoked, or is not whole. Ask for a new one."
            raise NotFoundError(Code.SHARE_LINK_NOT_FOUND, cause)
        request.scope["caller"] = Caller(f"(share link {link.id})", link.project)
        # The stored address, so that the visitor's own query widens nothing.
        visit = replace(visit, address=link.address, shared_until=link.expires_at)
        return await found[0].serve(request, visit, found[1])
    except ScorefoldError as error:
        request.scope["problem_code"] = error.code
        problem = routing.as_problem(error)
        if error.status >= 500:
            # The cause can name the database's host and user.
            problem.detail = "The page cannot be shown just now. It will load again by itself."
        return shell.trouble(problem, visit)


routing.route("GET", "/shared/{token}", "shared_page", Access.OPEN, _shared_page)
