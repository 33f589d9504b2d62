"""The workers that serve requests, and each project's bounded queue in front of them."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from threading import Event

from scorefold.context import Context
from scorefold.errors import StalledError
from scorefold.settings import Settings
from scorefold.telemetry import POOL_REQUESTS
from scorefold.workers.turns import Turns, overloaded
from scorefold.workers.worker import Result, Worker
from scorefold_schemas.codes import Code

_HANG_UP_SECONDS = 0.25
# Running work cannot be paused, so a project that finds all workers taken by others gets one more.
_SPARE_WORKERS = 1


class Pool:
    """Worker processes, started as they are first needed. For the event loop's thread."""

    def __init__(self, settings: Settings, preloaded: Sequence[str]) -> None:
        size, seconds = settings.pool_workers, settings.max_request_seconds
        most = size + _SPARE_WORKERS
        self._workers = [Worker(settings, "max_request_seconds", preloaded) for _ in range(most)]
        # A stack, so that a light load keeps to one warm process.
        self._idle = list(self._workers)
        self._turns = Turns("worker", size, _SPARE_WORKERS, seconds)
        self._places = size + settings.max_queued_requests
        self._taken: Counter[str] = Counter()
        self._threads = ThreadPoolExecutor(most, "pool")

    def warm(self) -> None:
        self._idle[-1].start()

    @contextmanager
    def place(self, project: str) -> Iterator[None]:
        """A place in its queue, to hold from before a large body is read until `run` returns."""
        if self._taken[project] >= self._places:
            raise overloaded("this project's queue is full")
        self._taken[project] += 1
        try:
            with POOL_REQUESTS.track_inprogress():
                yield
        finally:
            self._taken[project] -= 1

    async def run(
        self,
        project: str,
        work: Callable[[Context], Result],
        has_hung_up: Callable[[], Awaitable[bool]],
        *,
        stores: bool,
    ) -> Result:
        """Runs `work`, unless its caller has hung up by its turn: retries would pile up.

        Work that has begun is stopped too, unless it `stores` what the caller can find later.
        """
        await self._turns.take(project)
        try:
            if await has_hung_up():
                raise StalledError(Code.CALLER_GONE, "The caller hung up while in the queue.")
        except BaseException:
            self._turns.give_back(project)
            raise
        worker, variables, unwanted = self._idle.pop(), copy_context(), Event()

        def release(finished: "asyncio.Future[Result]") -> None:
            # Marks an error as seen, in case the request was cancelled.
            finished.exception()
            self._idle.append(worker)
            self._turns.give_back(project)

        call = asyncio.wrap_future(
            self._threads.submit(lambda: variables.run(worker.call, work, unwanted=unwanted))
        )
        call.add_done_callback(release)
        # Cancelling `wait` leaves the call alone: the worker is busy until that ends.
        while not call.done():
            await asyncio.wait([call], timeout=_HANG_UP_SECONDS)
            if not (stores or call.done()) and await has_hung_up():
                unwanted.set()
        return call.result()

    def close(self) -> None:
        for worker in self._workers:
            worker.interrupt()
        self._threads.shutdown()
        for worker in self._workers:
            worker.stop()
