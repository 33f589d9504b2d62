"""The application factory."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Any

from fastapi import FastAPI

from scorefold.console import routes as console
from scorefold.console.shell import refuse
from scorefold.context import Context
from scorefold.jobs.runner import Runner
from scorefold.jobs.sender import Sender
from scorefold.limits import QuickLimits
from scorefold.routes import (
    evaluations,
    files,
    jobs,
    metrics,
    models,
    monitors,
    operations,
    pages,
    probes,
    reports,
    webhooks,
)
from scorefold.settings import Settings
from scorefold.version import __version__
from scorefold.web.access import AccessControl
from scorefold.web.keys import KeyRing
from scorefold.web.observation import Observation, start_counters
from scorefold.web.openapi import ERROR_RESPONSES, complete
from scorefold.web.problems import answer_errors_as_problems
from scorefold.web.proxy import HeadAsGet, RootPath, check_unambiguous
from scorefold.web.route import Route
from scorefold.web.writers import Writers
from scorefold.workers.pool import Pool

_ROUTES = (
    operations,
    metrics,
    models,
    monitors,
    evaluations,
    files,
    jobs,
    webhooks,
    reports,
    probes,
    pages,
    console,
)
# The router tries one route after another, which is a fifth of a small request's time at the 45th.
_TRIED_FIRST = ("score", "predict", "append_predictions", "append_truth")


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema:
            return self.openapi_schema
        document = complete(super().openapi())
        as_declared = [route.path_format for route in _routes()]
        paths = sorted(document["paths"], key=as_declared.index)
        document["paths"] = {path: document["paths"][path] for path in paths}
        return document


def _routes() -> list[Route]:
    return [r for module in _ROUTES for r in module.router.routes if isinstance(r, Route)]


def check_root_path(settings: Settings) -> None:
    check_unambiguous(settings.root_path, (route.path for route in _routes()))


def create_app(settings: Settings | None = None) -> FastAPI:
    context = Context(settings or Settings())
    check_root_path(context.settings)
    pool = Pool(context.settings, preloaded=[module.__name__ for module in _ROUTES])
    keys = KeyRing(context)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        with ExitStack() as stack:
            stack.callback(context.close)
            context.models.check()
            stack.callback(keys.watch().set)
            stack.callback(Sender(context).stop)
            stack.callback(Runner(context).stop)
            stack.callback(pool.close)
            pool.warm()
            yield

    app = _Api(
        title="Scorefold",
        version=__version__,
        summary="Score classifiers, cross-validate them, and serve weighted naive Bayes models.",
        lifespan=lifespan,
        # FastAPI's own route builds the document on the event loop, which takes a second.
        openapi_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        responses=ERROR_RESPONSES,
    )
    app.state.context, app.state.pool, app.state.keys = context, pool, keys
    app.state.quick_context = context.but(limits=QuickLimits(context.settings))
    app.state.writers = Writers(app.state.quick_context)
    answer_errors_as_problems(app)
    routes = sorted(_routes(), key=lambda route: route.name not in _TRIED_FIRST)
    start_counters(routes)
    app.add_middleware(
        AccessControl, settings=context.settings, keys=keys, routes=routes, as_page=refuse
    )
    app.add_middleware(Observation, as_page=refuse)
    app.add_middleware(HeadAsGet)
    app.add_middleware(RootPath, root=context.settings.root_path)
    # Not `include_router`, whose routes are matched twice, at a tenth of a small request's time.
    app.router.routes += routes
    return app
