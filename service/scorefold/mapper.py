"""Where tasks over the parts of a table run: here on threads, or else on a cluster."""

import os
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import accumulate
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from typing import BinaryIO, Protocol, TypeVar

from scorefold.errors import UnavailableError
from scorefold_schemas.codes import Code

Result = TypeVar("Result")

# Each holds a task's rows.
_MOST_THREADS = 4


class Mapper(Protocol):
    """Tasks can be pickled, and give the same each time they run. Results come in their order."""

    def map(self, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]: ...

    def deal(
        self, tasks: Sequence[Callable[[], tuple[Result, list[bytes]]]], hands: int
    ) -> Iterator[Result]:
        """Each task also gives a piece for each of the `hands`, which the mapper keeps."""

    def collect(self, tasks: Sequence[Callable[[list[bytes]], Result]]) -> Iterator[Result]:
        """Task i gets hand i of the last deal."""


@contextmanager
def _in_tmpdir() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"Scores could not be sorted in the folder {gettempdir()}: {error.strerror}."
        raise UnavailableError(
            Code.STORAGE_UNAVAILABLE, cause, "Make room there, or set TMPDIR to another."
        ) from None


class Threads:
    """Pieces go to one file in TMPDIR. It has no name there, so a kill leaves nothing."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._seeking = stack, Lock()
        self._count = min(os.cpu_count() or 1, _MOST_THREADS)
        self._file: BinaryIO | None = None
        # For each task that dealt, where its pieces start, and where the last ends.
        self._edges: list[Sequence[int]] = []

    def map(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        pool = ThreadPoolExecutor(self._count)
        self._stack.callback(pool.shutdown, cancel_futures=True)
        for task in tasks:
            pending.append(pool.submit(task))
            if len(pending) > 2 * self._count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        pool.shutdown()

    def deal(
        self, tasks: Sequence[Callable[[], tuple[Result, list[bytes]]]], hands: int
    ) -> Iterator[Result]:
        self._edges = []
        if hands:
            with _in_tmpdir():
                self._file = self._stack.enter_context(TemporaryFile(buffering=0))  # noqa: SIM115
        for result, edges in self.map(partial(self._keep, task) for task in tasks):
            self._edges.append(edges)
            yield result

    def _keep(self, task: Callable[[], tuple[Result, list[bytes]]]) -> tuple[Result, Sequence[int]]:
        result, pieces = task()
        if self._file is None:
            return result, ()
        with self._seeking, _in_tmpdir():
            edges = array("q", accumulate(map(len, pieces), initial=self._file.tell()))
            for piece in pieces:
                left = memoryview(piece)
                # A disk that fills up takes some of the bytes first, without an error.
                while left:
                    left = left[self._file.write(left) :]
        return result, edges

    def collect(self, tasks: Sequence[Callable[[list[bytes]], Result]]) -> Iterator[Result]:
        return self.map(partial(self._hand, *each) for each in enumerate(tasks))

    def _hand(self, hand: int, task: Callable[[list[bytes]], Result]) -> Result:
        assert self._file is not None
        pieces = []
        for start, end in (own[hand : hand + 2] for own in self._edges):
            with self._seeking, _in_tmpdir():
                self._file.seek(start)
                pieces.append(self._file.read(end - start))
        return task(pieces)
