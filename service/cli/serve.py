"""`scorefold serve`."""

import os
import signal
import sys
from contextlib import ExitStack, closing, suppress
from ipaddress import ip_address
from math import ceil
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from service.errors import InvalidInputError


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="The number of server processes.")] = 1,
) -> None:
    """Start the HTTP service. Settings come from SCOREFOLD_* environment variables."""
    # Imported here so that --help answers at once.
    import uvicorn

    from service.context import Context
    from service.jobs.cluster import check_installed
    from service.logs import log_config
    from service.settings import load_settings

    # Once, before the workers: a bad setting or folder is then one line, not a traceback each.
    settings = load_settings()
    if not (_is_loopback(host) or settings.has_keys or settings.allow_anonymous):
        raise InvalidInputError(
            "invalid_setting",
            f"Anyone who can reach {host or 'this machine'} could read and delete models. Set "
            "SCOREFOLD_API_KEYS, or else SCOREFOLD_ALLOW_ANONYMOUS=true.",
        )
    if settings.dask_scheduler is not None:
        check_installed()
    with closing(Context(settings)) as context:
        context.models.check()

    # uvicorn raises the signal again once it has drained, which would skip the clean-up below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if workers > 1:
            counts = stack.enter_context(TemporaryDirectory(prefix="scorefold-telemetry-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        uvicorn.run(
            "service.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            # httptools drops the body of an `Upgrade: h2c` request, which Java's HttpClient sends.
            http="h11",
            ws="none",
            log_config=log_config(settings.log_level),
            access_log=False,
            timeout_graceful_shutdown=ceil(settings.drain_seconds),
        )
