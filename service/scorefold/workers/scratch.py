"""Temporary folders that the next server removes, if this one is killed before it can."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

_PREFIX = "scorefold-scratch-"


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    """Locks a folder until the block or the process ends. A pid could be another container's."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix=_PREFIX) as name, _locked(Path(name), fcntl.LOCK_SH):
        yield Path(name)


def remove_abandoned_folders() -> None:
    for folder in Path(gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            # An empty one may be new, and about to be locked.
            if any(folder.iterdir()):
                shutil.rmtree(folder)
