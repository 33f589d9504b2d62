"""Tasks over the parts of a table, on a Dask cluster. Its workers share no disk."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from scorefold.jobs.cluster import connect, explaining, in_order, submit

Result = TypeVar("Result")


def _flat(task: Callable[[], tuple[Any, list[bytes]]]) -> list[Any]:
    result, blocks = task()
    return [result, *blocks]


class Cluster:
    """A `Mapper` on Dask, which moves and spills each block, and makes it again if lost."""

    def __init__(self, scheduler: str, stack: ExitStack) -> None:
        self._client = connect(scheduler, stack)
        self._blocks: list[list[Any]] = []

    def _results(self, futures: Iterable[Any]) -> Iterator[Any]:
        with explaining("the parts"):
            yield from in_order(self._client, iter(futures))

    def map(self, tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        return self._results(submit(self._client, "part", task) for task in tasks)

    def shuffle(
        self, tasks: Sequence[Callable[[], tuple[Result, list[bytes]]]], n_partitions: int
    ) -> Iterator[Result]:
        self._blocks = []

        def submitted(task: Callable[[], tuple[Result, list[bytes]]]) -> Any:
            whole = submit(self._client, "count", partial(_flat, task))
            places = range(1 + n_partitions)
            keys = [f"scorefold-block-{uuid4().hex}" for _ in places]
            result, *blocks = self._client.map(
                operator.getitem, [whole] * len(places), places, key=keys
            )
            self._blocks.append(blocks)
            return result

        return self._results(map(submitted, tasks))

    def reduce(self, tasks: Sequence[Callable[[list[bytes]], Result]]) -> Iterator[Result]:
        pairs = zip(tasks, zip(*self._blocks, strict=True), strict=True)
        return self._results(submit(self._client, "range", task, list(own)) for task, own in pairs)
