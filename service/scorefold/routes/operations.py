"""The routes of each operation on rows: JSON, a file, and a report of either."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from scorefold.context import Context
from scorefold.notices import in_terms
from scorefold.operations import ON_ROWS, OnRows
from scorefold.sources import RowSource, source_of
from scorefold.web.endpoint import HTML, AppContext, IdempotencyKey, creates, page, reply
from scorefold.web.file_query import query_of, query_values, read_file
from scorefold.web.route import Route, quick
from scorefold.web.terms import terms_of
from scorefold.web.upload import TAKES_A_FILE, Upload
from scorefold.wording import API, Terms
from scorefold.workflows.repeats import fingerprint, store_once

router = APIRouter(route_class=Route)


@dataclass(frozen=True)
class _Endpoint:
    """An operation's answer, or its report. Unlike a closure, it can be sent to a worker."""

    name: str
    as_report: bool = False

    @property
    def operation(self) -> OnRows[Any, Any]:
        return ON_ROWS[self.name]

    def __call__(self, body: Any, context: Context, key: str | None = None) -> Response:
        return self._respond(body, source_of(body), context, key, partial(fingerprint, body))

    def read_file(
        self, terms: Terms, key: str | None, path: Path, query: dict[str, Any], context: Context
    ) -> Response:
        def respond(request: BaseModel, source: RowSource, identify: Callable[[], str]) -> Response:
            return self._respond(request, source, context, key, identify, terms)

        return read_file(self.operation.request, path, query, respond)

    def _respond(
        self,
        request: BaseModel,
        source: RowSource,
        context: Context,
        key: str | None,
        identify: Callable[[], str],
        terms: Terms = API,
    ) -> Response:
        operation = self.operation
        if operation.access.stores:
            work = partial(operation, request, source=source)
            stored = store_once(work, operation.answer, key, identify, context)
            return reply(stored, 201, {"Location": f"{operation.path}/{stored.id}"})
        if self.as_report:
            answer, origin = operation.in_detail.traced(request, source, context)
        else:
            answer = operation(request, context, source)
        if terms is not API:
            answer.warnings = [in_terms(each, terms) for each in answer.warnings]
        if self.as_report and operation.report is not None:
            return page(operation.report(answer, origin=origin))
        return reply(answer)

    @property
    def __signature__(self) -> Signature:
        return _signature(self.operation, body=self.operation.request, context=AppContext)


def _signature(operation: OnRows[Any, Any], **types: Any) -> Signature:
    kind = Parameter.POSITIONAL_OR_KEYWORD
    parameters = [Parameter(name, kind, annotation=each) for name, each in types.items()]
    if operation.access.stores:
        parameters.append(Parameter("key", kind, annotation=IdempotencyKey, default=None))
    return Signature(parameters)


def _file_endpoint(endpoint: _Endpoint) -> Callable[..., Any]:
    async def read(query: Any, file: Upload, request: Request, key: str | None = None) -> Response:
        values = query_values(query)
        return await file.read_with(partial(endpoint.read_file, terms_of(request), key), values)

    operation = endpoint.operation
    schema = query_of(operation, endpoint.as_report)
    query = Annotated[schema, Query()]  # type: ignore[valid-type]
    vars(read)["__signature__"] = _signature(operation, query=query, file=Upload, request=Request)
    return read


def _serve(operation: OnRows[Any, Any]) -> None:
    plain, report = _Endpoint(operation.name), _Endpoint(operation.name, as_report=True)
    if operation.quick is not None:
        quick(operation.quick)(plain)
    answers = creates(operation.answer) if operation.access.stores else {}
    answers["response_model"] = operation.answer
    same, of_file = f"As `{operation.path}`", {"openapi_extra": TAKES_A_FILE}
    unkept = "The file is not stored."
    forms: dict[str, tuple[Callable[..., Any], str, str, dict[str, Any]]] = {
        "": (plain, operation.tag, operation.summary, answers),
        "/file": (
            _file_endpoint(plain),
            "files",
            f"{same}, on a file. {unkept}",
            answers | of_file,
        ),
    }
    if "/report" in operation.routes:
        as_page = "as a self-contained page, with curves and intervals where they can be added"
        forms["/report"] = report, "reports", f"{same}, {as_page}.", HTML
        about = f"{same}, on a file and {as_page}. {unkept}"
        forms["/file/report"] = _file_endpoint(report), "reports", about, HTML | of_file
    for suffix, (endpoint, tag, about, options) in forms.items():
        name = operation.routes[suffix]
        router.post(operation.path + suffix, name=name, tags=[tag], description=about, **options)(
            endpoint
        )


for _operation in ON_ROWS.values():
    _serve(_operation)
