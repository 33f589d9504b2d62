"""Running a job's tasks on a Dask cluster."""

import operator
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import islice
from typing import Any
from uuid import uuid4

from scorefold.errors import InvalidInputError, UnavailableError
from scorefold.release import fingerprint
from scorefold_schemas.codes import Code

_CHECK_SECONDS = 2
# Tasks hold row indices, so only enough are sent ahead to keep every thread busy.
_AHEAD_A_THREAD = 4


def check_installed() -> None:
    if find_spec("distributed") is None:
        remedy, setting = "Install Scorefold with its `cluster` extra.", "SCOREFOLD_DASK_SCHEDULER"
        raise InvalidInputError(Code.INVALID_SETTING, "needs Dask.", remedy, subject=setting)


def _unavailable(cause: str, remedy: str = "Check SCOREFOLD_DASK_SCHEDULER.") -> UnavailableError:
    return UnavailableError(Code.CLUSTER_UNAVAILABLE, f"The Dask cluster {cause}.", remedy)


def _patience() -> float:
    """Seconds to wait for the scheduler, and for a worker. A cluster that scales up needs more."""
    from dask import config, utils

    return float(utils.parse_timedelta(config.get("distributed.comm.timeouts.connect")))


def _run(release: str, task: bytes, *arguments: Any) -> Any:
    """Runs a task, but only on the same release: another could silently give other numbers."""
    if release != fingerprint():
        raise _unavailable(f"has a worker with {fingerprint()}, but the service has {release}")
    return pickle.loads(task)(*arguments)


def submit(client: Any, kind: str, task: Callable[..., Any], *arguments: Any) -> Any:
    """Submits a task. All that is ours travels as bytes, and is opened inside the task.

    Dask would otherwise unpickle it on arrival, and a worker that cannot do so shuts down.
    """
    from dask.task_spec import Task

    run = Task(None, pickle.loads, pickle.dumps(_run))
    key = f"scorefold-{kind}-{uuid4().hex}"
    return client.submit(operator.call, run, fingerprint(), pickle.dumps(task), *arguments, key=key)


def connect(scheduler: str, stack: ExitStack) -> Any:
    """A Dask client. Closing `stack` disconnects it, which cancels any tasks left."""
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_patience(), set_as_default=False)
    except (OSError, ValueError):
        raise _unavailable("does not answer") from None
    stack.callback(client.close)
    return client


@contextmanager
def explaining(tasks: str) -> Iterator[None]:
    from distributed import KilledWorker

    try:
        yield
    except KilledWorker:
        raise _unavailable(f"lost every worker that tried one of {tasks}") from None
    except ImportError as error:
        raise _unavailable(f"has a worker without the module {error.name}") from None
    except (OSError, CancelledError):
        raise _unavailable("stopped answering") from None


def _on_data(task: Callable[[Any], Any], data: bytes) -> Any:
    return task(pickle.loads(data))


def run_on_cluster(
    scheduler: str, stack: ExitStack, data: Any, tasks: Iterable[Callable[[Any], Any]]
) -> Iterator[Any]:
    """Each task's result on `data`, in order. It connects only when there are tasks."""
    client = connect(scheduler, stack)

    def futures() -> Iterator[Any]:
        # As a task, the data stays with the scheduler. Scattered, it would die with its workers.
        shared = client.submit(bytes, pickle.dumps(data), key=f"scorefold-rows-{uuid4().hex}")
        for task in tasks:
            yield submit(client, "folds", partial(_on_data, task), shared)

    with explaining("the folds"):
        yield from in_order(client, futures())


def _threads(client: Any) -> int:
    try:
        client.wait_for_workers(1, timeout=_patience())
    except TimeoutError:
        if any(each["status"] == "paused" for each in client.scheduler_info()["workers"].values()):
            cause = "has no worker that runs: Dask has paused them for lack of memory"
            raise _unavailable(cause, "Raise their --memory-limit, or send fewer rows.") from None
        raise _unavailable(f"has had no worker for {_patience():g} seconds") from None
    return max(sum(client.nthreads().values()), 1)


def in_order(client: Any, futures: Iterator[Any]) -> Iterator[Any]:
    """The futures' results, in order. Drawing one from `futures` submits it."""
    ahead = _AHEAD_A_THREAD * _threads(client)
    pending: deque[Any] = deque()
    while True:
        pending.extend(islice(futures, max(ahead - len(pending), 0)))
        if not pending:
            return
        try:
            result = pending[0].result(timeout=_CHECK_SECONDS)
        except TimeoutError:
            ahead = _AHEAD_A_THREAD * _threads(client)
        else:
            pending.popleft()
            yield result
