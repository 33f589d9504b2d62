"""A worker's side: runs what its parent sends, one call at a time."""

import gc
import os
import pickle
import signal
import sys
from enum import Enum, auto
from multiprocessing.connection import Connection
from threading import Thread

from scorefold.context import Context
from scorefold.errors import ScorefoldError
from scorefold.logs import WorkerFaultError, trace


class Message(Enum):
    STARTED = auto()
    PROGRESS = auto()
    RETURNED = auto()
    RAISED = auto()


def _exit_with_parent() -> None:
    """Exits when stdin closes. Only the parent holds its other end, and it never writes."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _return(parent: Connection, result: object) -> None:
    """Sends the result as a bare pickle after its message. Nothing follows that."""
    pickled = pickle.dumps(result)
    parent.send((Message.RETURNED, None))
    with open(parent.fileno(), "wb", closefd=False) as pipe:
        pipe.write(pickled)


def _answer_one(parent: Connection, context: Context) -> None:
    try:
        work = parent.recv()
        parent.send((Message.STARTED, None))
        _return(parent, work(context))
    except ScorefoldError as error:
        parent.send((Message.RAISED, error))
    except MemoryError:
        parent.send((Message.RAISED, MemoryError()))
    # A panic in polars is not an Exception.
    except BaseException as error:
        parent.send((Message.RAISED, WorkerFaultError(trace(error))))


def main() -> None:
    Thread(target=_exit_with_parent, daemon=True).start()
    # A service manager signals every process. The parent decides when this one's work is over.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    parent = Connection(int(sys.argv[1]))
    settings, preloaded = parent.recv()
    # Imports leave no garbage to speak of.
    gc.disable()
    for module in preloaded:
        __import__(module)
    gc.freeze()
    gc.enable()
    # Libraries' warnings and panics can quote rows.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())

    def report(done: int, total: int) -> None:
        parent.send((Message.PROGRESS, done / total))

    context = Context(settings, report, migrate=False)
    while True:
        _answer_one(parent, context)
