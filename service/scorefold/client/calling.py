"""Running an operation on a server, at its route or as a job."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any
from uuid import uuid4

from pydantic import BaseModel

from scorefold.api.errors import RefusedError, as_value_errors
from scorefold.api.inputs.calls import Call
from scorefold.client.connection import Answer, Connection, ProxyTimeoutError
from scorefold.client.jobs import finish
from scorefold.client.sending import body_of
from scorefold.operations import OnRows
from scorefold.results import warn_of
from scorefold_schemas.codes import Code
from scorefold_schemas.jobs import Job


def run(
    connection: Connection,
    operation: OnRows[Any, Any],
    kind: type[Answer],
    call: Call,
    progress: bool | None,
    path: str | None = None,
) -> Answer:
    """Run an operation; as a job if `job` says so, or by default if the route is too slow."""
    as_job = call.options.pop("job", None) if operation.job else False
    path = path or operation.path
    with ExitStack() as uploads:
        sent = body_of(connection, call, uploads)
        directly = partial(connection.ask, kind, "POST", path, body=sent.body)
        in_job = partial(run_job, connection, path, kind, sent.body, uploads, progress)
        if as_job is None:
            return sent.restore(directly_or_in_job(directly, in_job))
        return sent.restore(in_job() if as_job else directly())


def run_job(
    connection: Connection,
    path: str,
    kind: type[Answer],
    body: dict[str, Any],
    uploads: ExitStack,
    progress: bool | None = None,
    key: str | None = None,
) -> Answer:
    """The `uploads` that the `body` names are deleted once the job has ended, and no sooner."""
    job = connection.ask(Job, "POST", f"/jobs{path}", body=body, key=key)
    return finish(connection, job, kind, progress, uploads.pop_all().close)


def directly_or_in_job(directly: Callable[..., Answer], in_job: Callable[..., Answer]) -> Answer:
    """A job takes over if the route refuses the work as too slow, or a proxy stops waiting.

    The route may yet store what the proxy gave up on. Under one key, only one of the two does.
    """
    key = uuid4().hex
    try:
        return directly(key=key, has_fallback=True)
    except RefusedError as error:
        if error.job_path is None:
            raise
        too_slow: Exception = error
    except ProxyTimeoutError as error:
        too_slow = error
    try:
        return in_job(key=key)
    except RefusedError as error:
        if error.job_id is None and error.code == Code.IDEMPOTENCY_KEY_REUSED:
            return directly(key=key)
        if error.job_id is None and error.status == 403:
            too_slow.args = (f"{too_slow} It could not be sent as a job: {error}",)
            raise too_slow from None
        raise


def post_rows(
    connection: Connection,
    path: str,
    request: type[BaseModel],
    kind: type[Answer],
    keywords: dict[str, Any],
) -> Answer:
    with as_value_errors(), ExitStack() as uploads:
        call = Call(request, keywords)
        answer = connection.ask(kind, "POST", path, body=body_of(connection, call, uploads).body)
    return warn_of(answer, call.warnings)
