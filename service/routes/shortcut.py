"""A shorter way to the busiest routes."""

from collections.abc import Iterable

from fastapi import APIRouter, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from service.routes.json_route import JsonRoute
from service.routes.problems import REFUSALS, refuse


class Shortcut:
    """Hands a POST to its `JsonRoute` by its exact path, and all else to the router.

    Those routes use nothing of the layers in between, which take a tenth of a small request.
    """

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter]) -> None:
        self._app = app
        self._routes = {
            route.path: (route, route.get_route_handler())
            for router in routers
            for route in router.routes
            if isinstance(route, JsonRoute) and route.is_self_contained_post
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = self._routes.get(scope["path"]) if scope.get("method") == "POST" else None
        if found is None:
            return await self._app(scope, receive, send)
        scope["route"], handle = found
        request = Request(scope, receive)
        try:
            response = await handle(request)
        except REFUSALS as error:
            response = await refuse(request, error)
        return await response(scope, receive, send)
