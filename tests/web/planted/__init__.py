"""The real service, and routes that stall or fail on demand. Serve it as `Server(module=...)`."""

import os
import time
import warnings
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from scorefold.operations import Access, Operation, declare
from scorefold.routes.metrics import router
from scorefold.web.endpoint import AppContext
from scorefold.web.route import quick


class Text(BaseModel):
    text: str


def planted(endpoint, access=Access.READ):
    declare(Operation(endpoint.__name__, access))
    return router.post(f"/metrics/{endpoint.__name__}", include_in_schema=False)(endpoint)


@planted
def hold(body: Text, context: AppContext) -> Text:
    """Links the named path to this process's id, and waits until the link is removed."""
    link = Path(body.text)
    link.symlink_to(str(os.getpid()))
    while link.is_symlink():
        time.sleep(0.02)
    return body


@partial(planted, access=Access.WRITE)
def hold_and_store(body: Text, context: AppContext) -> Text:
    hold(body, context)
    Path(f"{body.text}.stored").touch()
    return body


@planted
@quick("to write")
def freeze(body: Text, context: AppContext) -> Text:
    """Holds one of the server's own threads, as a frozen database would."""
    Path(body.text).touch()
    time.sleep(600)
    return body


@planted
def touch(body: Text, context: AppContext) -> Text:
    Path(body.text).touch()
    return body


@planted
def hoard(body: Text, context: AppContext) -> Text:
    kept = b"x" * context.settings.max_worker_bytes
    time.sleep(60)
    return Text(text=str(len(kept)))


@planted
def fail_in_worker(body: Text, context: AppContext) -> Text:
    warnings.warn(body.text, stacklevel=1)
    raise KeyError(body.text) from ValueError(body.text)


@planted
@quick()
def fail_in_server(body: Text, context: AppContext) -> Text:
    return fail_in_worker(body, context)
