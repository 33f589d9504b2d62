"""`scorefold serve`."""

import gc
import os
import signal
import sys
from contextlib import ExitStack, closing, suppress
from ipaddress import ip_address
from math import ceil
from multiprocessing import parent_process
from multiprocessing.process import BaseProcess
from threading import Thread, main_thread
from time import sleep
from typing import TYPE_CHECKING, Annotated, Final

import typer

from scorefold.callers import COMMAND
from scorefold.cli.commands.platform import require_posix
from scorefold.errors import InvalidInputError
from scorefold_schemas.codes import Code

if TYPE_CHECKING:
    from fastapi import FastAPI

# httptools drops the body of an `Upgrade: h2c` request, which Java's HttpClient sends.
HTTP_PARSER: Final = "h11"
_EXIT_SECONDS = 3


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _drain_after(supervisor: BaseProcess) -> None:
    supervisor.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _exit_despite_stuck_threads() -> None:
    """Python waits for every request's thread, and a frozen database holds one for ever."""
    main_thread().join()
    sleep(_EXIT_SECONDS)
    os._exit(1)


def app_for_this_process() -> "FastAPI":
    """The application, and what only a process that exists to serve it may do."""
    import logging

    from scorefold.app import create_app

    logging.captureWarnings(True)
    # uvicorn's processes would outlive a killed supervisor, and keep the port.
    if (supervisor := parent_process()) is not None:
        Thread(target=_drain_after, args=(supervisor,), daemon=True).start()
    Thread(target=_exit_despite_stuck_threads, daemon=True).start()
    app = create_app()
    # Each full collection would walk every imported module, and stall all requests meanwhile.
    gc.freeze()
    gc.enable()
    return app


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="The number of server processes.")] = 1,
    root_path: Annotated[
        str | None, typer.Option(help="The prefix under which a proxy serves it, such as /ml.")
    ] = None,
) -> None:
    """Start the HTTP service. Settings come from SCOREFOLD_* environment variables."""
    # Imports leave no garbage to speak of. `app_for_this_process` turns collection on again.
    gc.disable()
    # Imported here so that --help answers at once.
    require_posix("serve")
    import uvicorn

    from scorefold.context import Context
    from scorefold.jobs.cluster import check_installed
    from scorefold.logs import log_config
    from scorefold.settings import load_settings
    from scorefold.storage.keys import KeyStore
    from scorefold.workers.scratch import remove_abandoned_folders, scratch_folder

    if root_path is not None:
        # The server's processes read their settings anew.
        os.environ["SCOREFOLD_ROOT_PATH"] = root_path
    # Once, before the workers: a bad setting or folder is then one line, not a traceback each.
    settings = load_settings()
    if settings.root_path:
        from scorefold.app import check_root_path

        check_root_path(settings)
    if settings.dask_scheduler is not None:
        check_installed()
    with closing(Context(settings)) as context:
        context.models.check()
        has_keys = settings.has_keys or bool(KeyStore(context.database, COMMAND).all())
    if not (_is_loopback(host) or has_keys or settings.allow_anonymous):
        cause = f"Anyone who can reach {host or 'this machine'} could read and delete models."
        remedy = "Set SCOREFOLD_API_KEYS, make a key, or set SCOREFOLD_ALLOW_ANONYMOUS=true."
        raise InvalidInputError(Code.INVALID_SETTING, cause, remedy)
    remove_abandoned_folders()

    # uvicorn raises the signal again once it has drained, which would skip the clean-up below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(stack.enter_context(scratch_folder()))
        uvicorn.run(
            f"{__name__}:app_for_this_process",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            http=HTTP_PARSER,
            ws="none",
            log_config=log_config(settings.log_level),
            access_log=False,
            server_header=False,
            timeout_keep_alive=ceil(settings.keep_alive_seconds),
            timeout_graceful_shutdown=ceil(settings.drain_seconds),
            # The default of 5 seconds kills a process that a busy machine is slow to start.
            timeout_worker_healthcheck=60,
        )
