"""What workflows need besides a request."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from threading import Lock
from typing import TYPE_CHECKING, Any

from service.settings import Settings

if TYPE_CHECKING:
    from service.storage.datasets import DatasetStore
    from service.storage.models import ModelStore

# Is told the steps done so far, and the steps in all.
Progress = Callable[[int, int], None]
# Calls each task with the data, and yields their results in order.
TaskRunner = Callable[[Any, Iterable[Callable[[Any], Any]]], Iterator[Any]]


def run_here(data: Any, tasks: Iterable[Callable[[Any], Any]]) -> Iterator[Any]:
    return (task(data) for task in tasks)


class Context:
    """Settings and stores. A store opens on first use, so scoring alone leaves no files."""

    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self.settings = settings
        self.run_tasks: TaskRunner = run_here
        self._progress = progress
        self._models: ModelStore | None = None
        self._opening = Lock()

    @property
    def models(self) -> "ModelStore":
        with self._opening:
            if self._models is None:
                from service.storage.database import Database
                from service.storage.models import ModelStore

                self._models = ModelStore(Database(self.settings.data_dir))
            return self._models

    @property
    def datasets(self) -> "DatasetStore":
        from service.storage.datasets import DatasetStore

        return DatasetStore(self.models.database, self.settings.data_dir / "datasets")

    def count_steps(self, total: int) -> Callable[[], None]:
        """Announces `total` steps of work. Call what it returns after each of them."""
        done = count()

        def step() -> None:
            if self._progress is not None:
                self._progress(next(done), total)

        step()
        return step

    def close(self) -> None:
        if self._models is not None:
            self._models.database.close()
