"""The application factory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI

from api_schemas.problems import Problem
from service import __version__
from service.context import Context
from service.routes import cv, files, metrics, models, operations, pages, reports
from service.routes.problems import MEDIA_TYPE, answer_errors_as_problems
from service.settings import Settings

_SCHEMAS = "#/components/schemas/"
_PROBLEM = {"content": {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}}


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is not None:
            return self.openapi_schema
        document = super().openapi()
        # Declared as a route's `model`, errors would be documented as application/json.
        problem = Problem.model_json_schema(ref_template=_SCHEMAS + "{model}")
        document["components"]["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
        return document


def create_app(settings: Settings | None = None) -> FastAPI:
    context = Context(settings or Settings())

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        context.models.check()
        yield
        context.close()

    app = _Api(
        title="Scorefold",
        version=__version__,
        summary="Score classifiers, cross-validate them, and serve weighted naive Bayes models.",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        responses={
            422: {"description": "The request cannot be answered as it is.", **_PROBLEM},
            "default": {"description": "Any other error.", **_PROBLEM},
        },
    )
    app.state.context = context
    answer_errors_as_problems(app)
    for module in (metrics, cv, models, files, reports, operations, pages):
        app.include_router(module.router)
    return app
