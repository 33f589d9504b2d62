"""What workflows need besides a request."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import count
from threading import Lock
from typing import TYPE_CHECKING, Any, Self

from scorefold.callers import ANONYMOUS
from scorefold.limits import Limits
from scorefold.mapper import Mapper, Threads
from scorefold.settings import Settings

if TYPE_CHECKING:
    from scorefold.storage.database import Database, Write
    from scorefold.storage.datasets import DatasetStore
    from scorefold.storage.evaluations import EvaluationStore
    from scorefold.storage.files import Files
    from scorefold.storage.idempotency import Attempt
    from scorefold.storage.jobs import JobStore
    from scorefold.storage.loose_files import LooseFiles
    from scorefold.storage.models import ModelStore
    from scorefold.storage.monitors.store import MonitorStore
    from scorefold.storage.project import Project
    from scorefold.storage.webhooks import WebhookStore

# Is told the steps done so far, and the steps in all.
Progress = Callable[[int, int], None]
# Calls each task with the data, and yields their results in order.
TaskRunner = Callable[[Any, Iterable[Callable[[Any], Any]]], Iterator[Any]]


def run_here(data: Any, tasks: Iterable[Callable[[Any], Any]]) -> Iterator[Any]:
    return (task(data) for task in tasks)


class Context:
    """Settings, the caller's stores, and where folds run. A server's workers do not `migrate`."""

    def __init__(
        self, settings: Settings, progress: Progress | None = None, *, migrate: bool = True
    ) -> None:
        self.settings, self.limits = settings, Limits(settings)
        self.caller = ANONYMOUS
        # The request's idempotency key, which `commit` stores with its write.
        self.attempt: Attempt | None = None
        self.run_tasks: TaskRunner = run_here
        # What it opens, it leaves to the stack to close.
        self.mapper: Callable[[ExitStack], Mapper] = Threads
        # Whether a linked dataset is scored part by part. Only a job has the time.
        self.by_parts = False
        # How long to wait for a dataset's file through an outage. Only a job has the time.
        self.patience_seconds = 0.0
        self._progress = progress
        self._migrate = migrate
        # A list, so that what `but` derives shares the database, whichever opens it.
        self._opened: list[Database] = []
        self._opening = Lock()

    def but(self, **changed: object) -> Self:
        """The same stores, with other attributes."""
        derived = object.__new__(type(self))
        vars(derived).update(vars(self), **changed)
        return derived

    def recall(self, attempt: "Attempt") -> str | None:
        """The answer that this key has had, if any."""
        from scorefold.storage.idempotency import recall

        return recall(self.project, attempt)

    def commit(self, write: "Write") -> str:
        """A workflow that stores calls this once. A job puts its own in its place."""
        from scorefold.storage.idempotency import write_once

        return write_once(self.project, self.attempt, write)

    @property
    def database(self) -> "Database":
        """The database, opened on first use, so that scoring alone leaves no files."""
        from scorefold.storage.database import Database

        with self._opening:
            if not self._opened:
                folder, secret = self.settings.data_dir, self.settings.database_url
                url = secret.get_secret_value() if secret else None
                self._opened.append(Database(folder, url, migrate=self._migrate))
        return self._opened[0]

    @property
    def project(self) -> "Project":
        """The caller's project. All stores are built on it, so a workflow sees no other's."""
        from scorefold.storage.project import Project

        return Project(self.database, self.caller)

    @property
    def models(self) -> "ModelStore":
        from scorefold.storage.models import ModelStore

        return ModelStore(self.project)

    @property
    def datasets(self) -> "DatasetStore":
        from scorefold.storage.datasets import DatasetStore

        return DatasetStore(self.project, self.loose_files, self.patience_seconds)

    @property
    def evaluations(self) -> "EvaluationStore":
        from scorefold.storage.evaluations import EvaluationStore

        return EvaluationStore(self.project, self.loose_files, self.patience_seconds)

    @property
    def files(self) -> "Files":
        """The files of all projects: for the stores and the operator, and not for a workflow."""
        from scorefold.storage.bucket import Bucket
        from scorefold.storage.files import Folder

        url = self.settings.datasets_url
        return Bucket(url) if url else Folder(self.settings.data_dir / "datasets")

    @property
    def loose_files(self) -> "LooseFiles":
        from scorefold.storage.loose_files import LooseFiles

        return LooseFiles(self.database, self.files, self.settings.max_request_seconds)

    @property
    def jobs(self) -> "JobStore":
        from scorefold.storage.jobs import JobStore

        return JobStore(self.project, self.settings)

    @property
    def monitors(self) -> "MonitorStore":
        from scorefold.storage.monitors.store import MonitorStore

        return MonitorStore(self.project)

    @property
    def webhooks(self) -> "WebhookStore":
        from scorefold.storage.webhooks import WebhookStore

        return WebhookStore(self.project)

    def report(self, done: int, total: int) -> None:
        if self._progress is not None:
            self._progress(done, total)

    def count_steps(self, total: int) -> Callable[[], None]:
        """Announces `total` steps of work. Call what it returns after each of them."""
        # A report may cross a pipe, which costs more than a fold of leave-one-out does.
        steps, stride = count(), max(total // 100, 1)

        def step() -> None:
            if (done := next(steps)) % stride == 0 or done == total:
                self.report(done, total)

        step()
        return step

    def close(self) -> None:
        for database in self._opened:
            database.close()
