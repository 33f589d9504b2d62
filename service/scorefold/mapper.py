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
    """Runs tasks, which must be picklable and deterministic, and yields results in their order."""

    def map(self, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]: ...

    def shuffle(
        self, tasks: Sequence[Callable[[], tuple[Result, list[bytes]]]], n_partitions: int
    ) -> Iterator[Result]:
        """Maps tasks that also give a block for each partition, which the mapper keeps."""

    def reduce(self, tasks: Sequence[Callable[[list[bytes]], Result]]) -> Iterator[Result]:
        """Runs task i on the blocks of partition i of the last shuffle."""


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
    """A `Mapper` on threads. Blocks go to one nameless file in TMPDIR, so a kill leaves nothing."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._seeking = stack, Lock()
        self._count = min(os.cpu_count() or 1, _MOST_THREADS)
        self._file: BinaryIO | None = None
        # For each task of the shuffle, where its blocks start, and where the last ends.
        self._offsets: list[Sequence[int]] = []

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

    def shuffle(
        self, tasks: Sequence[Callable[[], tuple[Result, list[bytes]]]], n_partitions: int
    ) -> Iterator[Result]:
        self._offsets = []
        if n_partitions:
            with _in_tmpdir():
                self._file = self._stack.enter_context(TemporaryFile(buffering=0))  # noqa: SIM115
        for result, offsets in self.map(partial(self._keep, task) for task in tasks):
            self._offsets.append(offsets)
            yield result

    def _keep(self, task: Callable[[], tuple[Result, list[bytes]]]) -> tuple[Result, Sequence[int]]:
        result, blocks = task()
        if self._file is None:
            return result, ()
        with self._seeking, _in_tmpdir():
            offsets = array("q", accumulate(map(len, blocks), initial=self._file.tell()))
            for block in blocks:
                left = memoryview(block)
                # A disk that fills up takes some of the bytes first, without an error.
                while left:
                    left = left[self._file.write(left) :]
        return result, offsets

    def reduce(self, tasks: Sequence[Callable[[list[bytes]], Result]]) -> Iterator[Result]:
        return self.map(partial(self._reduce_partition, *each) for each in enumerate(tasks))

    def _reduce_partition(self, partition: int, task: Callable[[list[bytes]], Result]) -> Result:
        assert self._file is not None
        blocks = []
        for start, end in (own[partition : partition + 2] for own in self._offsets):
            with self._seeking, _in_tmpdir():
                self._file.seek(start)
                blocks.append(self._file.read(end - start))
        return task(blocks)
