"""The parent's side of one worker process."""

import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf
from multiprocessing import Pipe
from threading import Event
from time import monotonic
from typing import Any, TypeVar

import psutil

from scorefold.context import Context
from scorefold.errors import (
    InvalidInputError,
    ScorefoldError,
    StalledError,
    TooSlowError,
    UnavailableError,
)
from scorefold.logs import log
from scorefold.settings import Settings
from scorefold.telemetry import WORKERS_LOST
from scorefold.workers.child import Message
from scorefold_schemas.codes import Code

Result = TypeVar("Result")
# Is called as the work goes on, with the share that is done. What it raises ends the work.
Watch = Callable[[float], None]

_WATCH_SECONDS = 0.05
# Shorter work costs less to finish than a new process costs to start.
_WORTH_STOPPING_SECONDS = 1
_DEFAULT_ENVIRONMENT = {
    # One thread each: the processes already fill the cores.
    "OMP_NUM_THREADS": "1",
    # glibc keeps this much for the next request. Faulting it in again takes as long as parsing.
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


@contextmanager
def _sigterm_blocked() -> Iterator[None]:
    """Blocks SIGTERM, so that a child survives one that comes before it can ignore it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Process:
    def __init__(self, settings: Settings, preloaded: Sequence[str]) -> None:
        self.connection, theirs = Pipe()
        start = "from scorefold.workers.child import main; main()"
        environment = {**_DEFAULT_ENVIRONMENT, **os.environ}
        # It counts nothing, and would leave a file there each time that it is replaced.
        environment.pop("PROMETHEUS_MULTIPROC_DIR", None)
        with theirs, _sigterm_blocked():
            self.popen = subprocess.Popen(
                [sys.executable, "-P", "-c", start, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
                pass_fds=[theirs.fileno()],
                # Ctrl-C is for the parent, which drains.
                process_group=0,
            )
        self._measured = psutil.Process(self.popen.pid)
        self.connection.send((settings, preloaded))

    def memory(self) -> int:
        """Resident bytes, less those of mapped files, which the system can drop."""
        with suppress(psutil.NoSuchProcess):
            usage = self._measured.memory_info()
            return int(usage.rss - getattr(usage, "shared", 0))
        return 0

    def read_result(self) -> Any:
        """Unpickles from the pipe: `recv` would copy a large answer while holding the GIL."""
        with open(self.connection.fileno(), "rb", closefd=False) as pipe:
            return pickle.load(pipe)

    def end(self) -> int:
        with self.connection, self.popen:
            self.popen.kill()
        return self.popen.returncode


class Worker:
    """Runs calls in a child process, which is replaced whenever it is lost. For one thread."""

    def __init__(self, settings: Settings, time_limit: str, preloaded: Sequence[str] = ()) -> None:
        """`time_limit` names the setting. `preloaded` modules are imported ahead of any call."""
        self._settings, self._time_limit, self._preloaded = settings, time_limit, preloaded
        self._process: _Process | None = None

    def start(self) -> _Process:
        if self._process is not None and self._process.popen.poll() is not None:
            self.stop()
        if self._process is None:
            try:
                self._process = _Process(self._settings, self._preloaded)
            except OSError as error:
                cause = f"A worker process could not be started: {error.strerror}."
                raise UnavailableError(Code.WORKER_DIED, cause) from error
        return self._process

    def stop(self) -> None:
        if self._process is not None:
            self._process.end()
            self._process = None

    def interrupt(self) -> None:
        """Ends a call from another thread."""
        if (process := self._process) is not None:
            process.popen.kill()

    def call(
        self,
        work: Callable[[Context], Result],
        watch: Watch | None = None,
        unwanted: Event | None = None,
    ) -> Result:
        """Runs `work` in the child, by pickle, and raises what it raises. `unwanted` stops it."""
        process = self.start()
        try:
            process.connection.send(work)
            message, value = self._outcome(process, watch, unwanted)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            raise self._died(process.popen.returncode) from None
        except BaseException:
            self.stop()
            raise
        # What the allocator keeps of one call must not count against the next.
        if process.memory() > self._settings.max_worker_bytes // 2:
            self.stop()
        if message is Message.RAISED:
            raise self._too_large() if isinstance(value, MemoryError) else value
        result: Result = value
        return result

    def _outcome(
        self, process: _Process, watch: Watch | None, unwanted: Event | None
    ) -> tuple[Message, Any]:
        seconds = getattr(self._settings, self._time_limit)
        started, progress = inf, 0.0
        while True:
            if process.connection.poll(_WATCH_SECONDS):
                message, value = process.connection.recv()
                if message is Message.STARTED:
                    # From here, so that a new process's imports do not count.
                    started = monotonic()
                elif message is Message.PROGRESS:
                    progress = value
                else:
                    return message, process.read_result() if message is Message.RETURNED else value
            worked = monotonic() - started
            if worked > seconds:
                raise self._too_slow(seconds)
            if unwanted is not None and unwanted.is_set() and worked > _WORTH_STOPPING_SECONDS:
                _count_loss(Code.CALLER_GONE)
                raise StalledError(Code.CALLER_GONE, "The caller hung up, so the work was stopped.")
            if process.memory() > self._settings.max_worker_bytes:
                raise self._too_large()
            if watch is not None:
                watch(progress)

    def _too_slow(self, seconds: float) -> ScorefoldError:
        _count_loss("time")
        cause = f"The work was stopped at the limit of {seconds:g} seconds."
        remedy = f"Ask for less, or raise SCOREFOLD_{self._time_limit.upper()}."
        return TooSlowError(Code.TIME_LIMIT_EXCEEDED, cause, remedy)

    def _too_large(self) -> ScorefoldError:
        _count_loss("memory")
        limit = self._settings.max_worker_bytes
        cause = f"The work was stopped at the limit of {limit:,} bytes of memory."
        remedy = "Send less, or raise SCOREFOLD_MAX_WORKER_BYTES."
        return InvalidInputError(Code.MEMORY_LIMIT_EXCEEDED, cause, remedy)

    def _died(self, status: int) -> ScorefoldError:
        _count_loss("died", exit_status=status)
        cause = f"The worker process died, with exit status {status}."
        remedy = "Try again; if it dies again, the machine may be short of memory."
        return UnavailableError(Code.WORKER_DIED, cause, remedy)


def _count_loss(reason: str, **fields: int) -> None:
    WORKERS_LOST.labels(reason).inc()
    log(logging.WARNING, "worker lost", reason=reason, **fields)
