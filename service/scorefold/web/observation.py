"""Each request's id, log line and figures."""

import logging
import re
from asyncio import CancelledError
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from http import HTTPMethod
from itertools import product
from random import randbytes
from time import perf_counter

from fastapi import Request, Response
from fastapi.routing import APIRoute
from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scorefold.logs import log, request_id, trace
from scorefold.problems import FAULT, problem
from scorefold.telemetry import DURATIONS, REQUESTS
from scorefold.web import browsers
from scorefold.web.problems import respond
from scorefold_schemas.codes import Code
from scorefold_schemas.problems import Problem

_HEADER = b"x-request-id"
_USABLE_ID = re.compile(rb"[\w.:-]{1,100}")
_METHODS = frozenset(HTTPMethod)
_CUT_OFF = problem(
    503,
    Code.SHUTTING_DOWN,
    "The server is stopping, and the request outlasted SCOREFOLD_DRAIN_SECONDS. Send it again.",
)


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return REQUESTS.labels(method, route, status), DURATIONS.labels(method, route)


def start_counters(routes: Iterable[APIRoute]) -> None:
    """Starts each series at 0: Prometheus sees no increase in one that first appears at 1."""
    for route in routes:
        for method, status in product(route.methods or (), (route.status_code or 200, 500, 503)):
            REQUESTS.labels(method, route.path, status)


class Observation:
    """Records a route's template, not the path or the query: those are the caller's text."""

    def __init__(self, app: ASGIApp, as_page: Callable[[Request, Problem], Response]) -> None:
        """`as_page` shows a failure to someone at a browser."""
        self._app, self._as_page = app, as_page

    def _answer(self, request: Request, failure: Problem) -> Response:
        if browsers.wants_a_page(request):
            # The fault may lie in the frame that all pages share.
            with suppress(Exception):
                return self._as_page(request, failure)
        return respond(failure)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = dict(scope["headers"]).get(_HEADER, b"")
        this_id = given.decode() if _USABLE_ID.fullmatch(given) else randbytes(16).hex()
        token = request_id.set(this_id)
        started, status, fields = perf_counter(), 0, {}

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (_HEADER, this_id.encode())]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        # uvicorn cancels only when the time to drain is up, and would answer a plain 500.
        except CancelledError:
            if not status:
                await self._answer(Request(scope), _CUT_OFF)(scope, receive, send_with_id)
        except Exception as error:
            fields["trace"] = trace(error)
            if not status:
                await self._answer(Request(scope), FAULT)(scope, receive, send_with_id)
        finally:
            _record(scope, status, perf_counter() - started, fields)
            request_id.reset(token)


def _record(scope: Scope, status: int, seconds: float, fields: dict[str, str]) -> None:
    sent = scope.get("sent_method", scope["method"])
    method = sent if sent in _METHODS else "other"
    route = getattr(scope.get("route"), "path", "none")
    requests, durations = _series(method, route, status)
    requests.inc()
    durations.observe(seconds)
    if "caller" in scope:
        fields |= scope["caller"].as_logged
    if "problem_code" in scope:
        fields["code"] = scope["problem_code"]
    level = (
        logging.ERROR if "trace" in fields else logging.WARNING if status > 500 else logging.INFO
    )
    ms = round(seconds * 1000, 2)
    log(level, "request", method=method, route=route, status=status, ms=ms, **fields)
