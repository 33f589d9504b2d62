"""Where the files of datasets are kept. An outage of the place is an `UnavailableError`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import copyfileobj
from typing import BinaryIO, Protocol

from scorefold.errors import UnavailableError
from scorefold_schemas.codes import Code


class Files(Protocol):
    # The setting to check when it fails.
    setting: str

    def write(self, name: str, content: BinaryIO) -> None:
        """Stores the file, durably once it returns."""

    def open(self, name: str) -> BinaryIO | None:
        """The file, or None if there is none. Once open, it stays readable whatever happens."""

    def exists(self, name: str) -> bool: ...

    def check_place(self) -> None:
        """Refuses a place that is not there, and that `write` would not make."""

    def names(self) -> list[str]: ...

    def remove(self, name: str) -> None:
        """Removes the file, if it exists, and what an unfinished `write` left."""


@contextmanager
def failing_as(verb: str, setting: str) -> Iterator[None]:
    """Turns a disk's error into a refusal that names the `setting` to check."""
    try:
        yield
    except OSError as error:
        cause = f"The dataset could not be {verb}: {error.strerror}."
        raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, f"Check {setting}.") from None


def _sync_folder(path: Path) -> None:
    # Windows cannot open a folder, and journals a renaming by itself.
    if not hasattr(os, "O_DIRECTORY"):
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Folder:
    setting = "SCOREFOLD_DATA_DIR"

    def __init__(self, path: Path) -> None:
        self.path = path

    def _partial(self, name: str) -> Path:
        return self.path / f"{name}.partial"

    def write(self, name: str, content: BinaryIO) -> None:
        partial = self._partial(name)
        with failing_as("written", self.setting):
            self.path.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / name)
            _sync_folder(self.path)

    def open(self, name: str) -> BinaryIO | None:
        with failing_as("read", self.setting), suppress(FileNotFoundError):
            return (self.path / name).open("rb")
        return None

    def exists(self, name: str) -> bool:
        with failing_as("read", self.setting):
            return (self.path / name).exists()

    def check_place(self) -> None:
        """A folder is made when it is first written to."""

    def names(self) -> list[str]:
        with failing_as("read", self.setting):
            return [file.name for file in self.path.glob("*")]

    def remove(self, name: str) -> None:
        with failing_as("removed", self.setting):
            self._partial(name).unlink(missing_ok=True)
            (self.path / name).unlink(missing_ok=True)
