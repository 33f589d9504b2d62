"""What workflows need besides a request."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import count
from threading import Lock
from typing import TYPE_CHECKING, Any, Self

from service.limits import Limits
from service.settings import Settings

if TYPE_CHECKING:
    from service.storage.database import Database, Write
    from service.storage.datasets import DatasetStore
    from service.storage.jobs import JobStore
    from service.storage.models import ModelStore

# Is told the steps done so far, and the steps in all.
Progress = Callable[[int, int], None]
# Calls each task with the data, and yields their results in order.
TaskRunner = Callable[[Any, Iterable[Callable[[Any], Any]]], Iterator[Any]]


def run_here(data: Any, tasks: Iterable[Callable[[Any], Any]]) -> Iterator[Any]:
    return (task(data) for task in tasks)


class _Stores:
    """Open on first use, so that scoring alone leaves no files."""

    def __init__(self, settings: Settings, *, migrate: bool) -> None:
        self._settings, self._migrate = settings, migrate
        self._models: ModelStore | None = None
        self._opening = Lock()

    def models(self) -> "ModelStore":
        with self._opening:
            if self._models is None:
                from service.storage.database import Database
                from service.storage.models import ModelStore

                settings = self._settings
                url = settings.database_url and settings.database_url.get_secret_value()
                database = Database(settings.data_dir, url or None, migrate=self._migrate)
                self._models = ModelStore(database)
            return self._models

    def close(self) -> None:
        if self._models is not None:
            self._models.database.close()


class Context:
    """Settings, stores, and where folds run. A server's workers do not `migrate`."""

    def __init__(
        self, settings: Settings, progress: Progress | None = None, *, migrate: bool = True
    ) -> None:
        self.settings, self.limits = settings, Limits(settings)
        self.run_tasks: TaskRunner = run_here
        self._progress = progress
        self._stores = _Stores(settings, migrate=migrate)

    def but(self, **changed: object) -> Self:
        """The same stores, with other attributes."""
        derived = copy(self)
        vars(derived).update(changed)
        return derived

    def commit(self, write: "Write") -> str:
        """A workflow that stores calls this once. A key or a job puts its own in its place."""
        from service.storage.idempotency import write_once

        return write_once(self.database, None, write)

    def allow_slow_step(self) -> None:
        """Call before a step whose cost no limit measures."""

    @property
    def models(self) -> "ModelStore":
        return self._stores.models()

    @property
    def database(self) -> "Database":
        return self.models.database

    @property
    def datasets(self) -> "DatasetStore":
        from service.storage.datasets import DatasetStore

        return DatasetStore(self.database, self.settings.data_dir / "datasets")

    @property
    def jobs(self) -> "JobStore":
        from service.storage.jobs import JobStore

        return JobStore(self.database, self.settings)

    def count_steps(self, total: int) -> Callable[[], None]:
        """Announces `total` steps of work. Call what it returns after each of them."""
        done = count()

        def step() -> None:
            if self._progress is not None:
                self._progress(next(done), total)

        step()
        return step

    def close(self) -> None:
        self._stores.close()
