"""Threads that repeat a step for as long as the server runs."""

import logging
from collections.abc import Callable
from threading import Event, Thread

from scorefold.errors import MisconfiguredError, UnavailableError
from scorefold.logs import log, trace

_RETRY_SECONDS = 1


def start_loop(name: str, step: Callable[[], None], pause: float, stopping: Event) -> Thread:
    """Repeats `step` despite any error. What it held meanwhile returns when its lease ends."""

    def repeat() -> None:
        failing = False
        while not stopping.is_set():
            try:
                step()
                failing = False
            except (UnavailableError, MisconfiguredError) as error:
                if not failing:
                    log(logging.WARNING, f"{name}s wait for the store", detail=error.detail)
                failing = True
            except Exception as error:
                log(logging.ERROR, f"{name} runner failed", trace=trace(error))
            stopping.wait(max(pause, _RETRY_SECONDS) if failing else pause)

    thread = Thread(target=repeat, name=f"{name}s", daemon=True)
    thread.start()
    return thread
