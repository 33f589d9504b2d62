"""A server, as the command uses it: workflows by their names, and operations on files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, TypeGuard, TypeVar, cast, get_type_hints

import numpy as np
from pydantic import BaseModel

from scorefold.api.errors import RefusedError
from scorefold.api.inputs.two_tables import Opened
from scorefold.cli.commands.server import chosen_server
from scorefold.client.calling import directly_or_in_job, run_job
from scorefold.client.client import Client
from scorefold.client.columns import call_of
from scorefold.client.connection import ProxyTimeoutError, path_of
from scorefold.client.evaluations import linked
from scorefold.client.sending import Sent, body_of, body_of_files
from scorefold.errors import InvalidInputError, no_effect
from scorefold.flat.terms import TERMS_HEADER
from scorefold.operations import OnRows
from scorefold.settings import load_settings
from scorefold.sources import Files, RowSource
from scorefold.tables.columns import Columns
from scorefold_schemas.codes import Code
from scorefold_schemas.drift import DriftOptions, DriftResponse
from scorefold_schemas.evaluations import Evaluation, RunHeader
from scorefold_schemas.monitor_batches import Appended, PredictionBatch, TruthBatch

Answer = TypeVar("Answer", bound=BaseModel)
Returned = TypeVar("Returned")

# By a workflow's name, the route that does the same. Its names fill the path, in order.
ROUTES = {
    "list_entries": "GET /audit",
    "list_evaluations": "GET /evaluations",
    "delete_evaluation": "DELETE /evaluations/{}",
    "list_runs": "GET /evaluations/{}/runs",
    "get_run": "GET /evaluations/{}/runs/{}",
    "delete_run": "DELETE /evaluations/{}/runs/{}",
    "set_baseline": "PUT /evaluations/{}/baseline",
    "compare_runs": "POST /evaluations/{}/compare",
    "leaderboard": "GET /evaluations/{}/leaderboard",
    "list_models": "GET /models",
    "get_model": "GET /models/{}",
    "delete_model": "DELETE /models/{}",
    "export_model": "GET /models/{}/export",
    "import_model": "POST /models/import",
    "list_aliases": "GET /models/{}/aliases",
    "set_alias": "PUT /models/{}/aliases/{}",
    "delete_alias": "DELETE /models/{}/aliases/{}",
    "list_monitors": "GET /monitors",
    "get_monitor": "GET /monitors/{}",
    "put_monitor": "PUT /monitors/{}",
    "delete_monitor": "DELETE /monitors/{}",
    "list_alerts": "GET /monitors/{}/alerts",
}


class Remote(Client):
    """The server that --server or SCOREFOLD_URL names. Its refusals name the command's flags."""

    def __init__(self, project: str | None = None) -> None:
        server, key = chosen_server(), load_settings().key
        assert server is not None
        if project is not None:
            raise no_effect(("project",), "on a server, where the key decides the project")
        try:
            super().__init__(
                server[0],
                None if key is None else key.get_secret_value(),
                headers={TERMS_HEADER: "command"},
            )
        except RefusedError as error:
            name, _, cause = str(error).partition(": ")
            subject = server[1] if name == "url" else "SCOREFOLD_KEY"
            raise InvalidInputError(Code.INVALID_SETTING, cause, subject=subject) from None

    def do(self, workflow: Callable[..., Returned], *arguments: str | BaseModel) -> Returned:
        """What `workflow(*arguments, context)` does here."""
        method, template = ROUTES[workflow.__name__].split()
        path = template.format(*(path_of(each)[1:] for each in arguments if isinstance(each, str)))
        request = {
            "query" if method in ("GET", "DELETE") else "body": each.model_dump(
                mode="json", by_alias=True, exclude_unset=True
            )
            for each in arguments
            if isinstance(each, BaseModel)
        }
        content = self._connection.read(method, path, **request)
        kind = get_type_hints(workflow)["return"]
        return self._linked(cast(Returned, kind.model_validate_json(content) if content else None))

    def answer(
        self,
        operation: OnRows[Any, Answer],
        flags: Mapping[str, Any],
        request: BaseModel,
        source: RowSource,
    ) -> Answer:
        """One file goes to the operation's /file route, which any key that may ask can use."""
        kind: type[Answer] = operation.answer
        connection, path, sent = self._connection, operation.path, list[Sent]()
        with ExitStack() as uploads:

            def body() -> dict[str, Any]:
                if not sent:
                    sent.append(body_of_files(connection, request, source, uploads))
                return sent[0].body

            def directly(**how: Any) -> Answer:
                if not _is_one_file(source):
                    return connection.ask(kind, "POST", path, body=body(), **how)
                return kind.model_validate_json(self._post(f"{path}/file", flags, source, **how))

            def in_job(key: str) -> Answer:
                return run_job(connection, path, kind, body(), uploads, key=key)

            answer = directly_or_in_job(directly, in_job) if operation.job else directly()
        for each in sent:
            vars(each.restore(answer))["warnings"] += each.warnings
        return self._linked(answer)

    def report(
        self, operation: OnRows[Any, Any], flags: Mapping[str, Any], source: RowSource
    ) -> str | None:
        """The server's report, which adds curves and intervals; or None if it cannot make one."""
        if "/file/report" not in operation.routes or not _is_one_file(source):
            return None
        path, query = f"{operation.path}/file/report", {**flags, "file_name": source.path.name}
        try:
            return self._post(path, query, source, has_fallback=True).decode()
        except (RefusedError, ProxyTimeoutError) as error:
            if isinstance(error, RefusedError) and error.code != Code.LIMIT_EXCEEDED:
                raise
        return None

    def drift_between(self, tables: Sequence[Opened], options: DriftOptions) -> DriftResponse:
        return self._drift(tables, options)

    def append(self, monitor: str, part: str, request: BaseModel, columns: Columns) -> Appended:
        """Feed a monitor rows that were read here. A batch in JSON has one model version."""
        kind = TruthBatch if part == "truth" else PredictionBatch
        version = getattr(request, "model_version", None)
        batches = [(version, columns)]
        if columns.model_version is not None:
            versions, codes, _ = columns.model_version.factorise()
            whole = replace(columns, model_version=None)
            batches = [
                (None if each is None else str(each), whole.take(np.flatnonzero(codes == code)))
                for code, each in enumerate(versions)
            ]
        answers = []
        for version, rows in batches:
            options = {} if version is None else {"model_version": version}
            with ExitStack() as uploads:
                body = body_of(self._connection, call_of(kind(**options), rows), uploads).body
                path = path_of("monitors", monitor, part)
                answers.append(self._connection.ask(Appended, "POST", path, body=body))
        warnings = {each.message: each for answer in answers for each in answer.warnings}
        totals = {"n": sum(each.n for each in answers), "warnings": list(warnings.values())}
        return answers[-1].model_copy(update=totals)

    def _linked(self, answer: Returned) -> Returned:
        for each in getattr(answer, "items", [answer]):
            if isinstance(each, RunHeader | Evaluation):
                linked(self._connection, each)
        return answer

    def _post(self, path: str, flags: Mapping[str, Any], source: Files, **how: Any) -> bytes:
        query = {"slice" if name == "slices" else name: value for name, value in flags.items()}
        with source.path.open("rb") as file:
            query |= source.options.model_dump()
            return self._connection.read("POST", path, file=file, query=query, **how)


def _is_one_file(source: RowSource) -> TypeGuard[Files]:
    return isinstance(source, Files) and source.join is None
