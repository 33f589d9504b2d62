"""What workflows need besides a request."""

from collections.abc import Callable
from itertools import count
from threading import Lock
from typing import TYPE_CHECKING

from service.settings import Settings

if TYPE_CHECKING:
    from service.storage.datasets import DatasetStore
    from service.storage.models import ModelStore

# Is told the steps done so far, and the steps in all.
Progress = Callable[[int, int], None]


class Context:
    """Settings and stores. A store opens on first use, so scoring alone leaves no files."""

    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self.settings = settings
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
