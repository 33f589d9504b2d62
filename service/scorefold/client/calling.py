"""Running an operation on a server, at its route or as a job."""

from typing import Any

from pydantic import BaseModel

from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.inputs.calls import Call
from scorefold.client.connection import Answer, Connection
from scorefold.client.jobs import Jobs, finish
from scorefold.client.sending import body_of
from scorefold.operations import OnRows
from scorefold.results import warn_of


def run(
    connection: Connection,
    operation: OnRows[Any, Any],
    kind: type[Answer],
    call: Call,
    progress: bool | None,
) -> Answer:
    """Run an operation; as a job if `job` says so, or by default if the route is too slow."""
    as_job = call.options.pop("job", None) if operation.job else False
    with body_of(connection, call) as body:
        if not as_job:
            try:
                return connection.ask(kind, "POST", operation.path, body=body)
            except RefusedError as error:
                if as_job is False or error.job_path is None:
                    raise
        job = Jobs(connection).submit(operation.path.removeprefix("/"), **body)
        return finish(connection, job, kind, progress)


def post_rows(
    connection: Connection,
    path: str,
    request: type[BaseModel],
    kind: type[Answer],
    keywords: dict[str, Any],
) -> Answer:
    with as_value_errors():
        call = Call(request, keywords)
        with body_of(connection, call) as body:
            answer = connection.ask(kind, "POST", path, body=body)
    return warn_of(answer, call.warnings)
