"""A folder of files that are not ours, on disk or in S3. It is only ever read."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from scorefold.deferred import pa
from scorefold.errors import InvalidInputError
from scorefold.storage.s3 import reaching_s3
from scorefold.storage.table_formats import paths_around, stale_part, table_fault
from scorefold.wording import show
from scorefold_schemas.codes import Code

# A file's path within the folder, its size, and when it was written.
Listed = tuple[str, int, int]

_LARGEST_MARKER = 2**24


def unusable(url: str, cause: str, remedy: str = "") -> InvalidInputError:
    return InvalidInputError(Code.UNUSABLE_PATH, cause, remedy, subject=url)


def _is_hidden(name: str) -> bool:
    """Whether Spark would skip the name, as it does `_SUCCESS` and checksums."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _refuse_table_formats(
    place: "Disk | Prefix", root: str, paths: list[str], names_in: Callable[[str], list[str]]
) -> None:
    """Refuses a table format's folder. `paths` are all below `root`, hidden ones too."""

    def read(name: str) -> bytes:
        with place.opened(name) as (file, _):
            return bytes(file.read(_LARGEST_MARKER))

    if fault := (
        table_fault(paths, "Is")
        or table_fault(list(paths_around(root, names_in)), "Is part of")
        or stale_part(paths, read)
    ):
        raise unusable(place.url, *fault)


@dataclass(frozen=True)
class Disk:
    """A folder on disk. If `confined`, `url` is a real path, and no link may lead out of it."""

    url: str
    confined: bool = False

    @contextmanager
    def _naming(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not error.errno:
                raise
            where = f"{self.url}/{name}" if name else self.url
            raise unusable(where, f"Cannot be read: {os.strerror(error.errno)}.") from None

    def _path(self, name: str) -> Path:
        path = Path(os.path.realpath(Path(self.url, name)))
        if self.confined and not path.is_relative_to(self.url):
            raise unusable(self.url, f"Holds a link that leads out of it: {show(name)}.")
        return path

    def files(self) -> list[Listed]:
        paths: list[str] = []
        files = sorted(self._walk("", (), paths))
        _refuse_table_formats(self, self._path("").as_posix(), paths, os.listdir)
        names: dict[Path, str] = {}
        for name, *_ in files:
            if (first := names.setdefault(self._path(name), name)) != name:
                cause = (
                    f"{show(first)} and {show(name)} are one file, whose rows would count twice."
                )
                raise unusable(self.url, cause, "Remove the link.")
        return files

    def _walk(self, name: str, parents: tuple[Path, ...], seen: list[str]) -> Iterator[Listed]:
        """Lists the Parquet files. `seen` gains every path, hidden or not."""
        if (shown := name.encode(errors="replace").decode()) != name:
            raise unusable(
                self.url, f"Holds a name that is not UTF-8: {show(shown)}.", "Rename it."
            )
        with self._naming(name):
            path = self._path(name)
            if name and path.is_file():
                yield name, (found := path.stat()).st_size, found.st_mtime_ns
                return
            if path in parents:
                raise unusable(self.url, f"Holds a link that leads in a circle: {show(name)}.")
            names = {each.name for each in path.iterdir()}
        for each in names:
            seen.append(inner := f"{name}/{each}" if name else each)
            if not _is_hidden(each):
                yield from self._walk(inner, (*parents, path), seen)

    @contextmanager
    def opened(self, name: str) -> Iterator[tuple[Any, Listed]]:
        with self._naming(name), pa.OSFile(os.fsencode(self._path(name))) as file:
            found = os.fstat(file.fileno())
            yield file, (name, found.st_size, found.st_mtime_ns)


@dataclass(frozen=True)
class Prefix:
    """A folder in S3, whose `url` is s3://bucket/prefix."""

    url: str

    @property
    def _root(self) -> str:
        return self.url.removeprefix("s3://")

    def _s3(self) -> AbstractContextManager[Any]:
        return reaching_s3(self.url, self.url, own_region=True)

    def _listed(self, info: Any) -> Listed:
        # A listing gives milliseconds, but a file's own header only seconds.
        return info.path.removeprefix(f"{self._root}/"), info.size, (info.mtime_ns or 0) // 10**9

    def files(self) -> list[Listed]:
        from pyarrow.fs import FileSelector

        with self._s3() as s3:
            try:
                found = s3.get_file_info(FileSelector(self._root, recursive=True))
            except FileNotFoundError:
                return []
            except OSError as error:
                if "NO_SUCH_BUCKET" not in str(error):
                    raise
                raise unusable(self.url, "The object store has no such bucket.") from None
            listed = [self._listed(info) for info in found if info.is_file]
            _refuse_table_formats(
                self,
                self._root,
                [name for name, *_ in listed],
                lambda path: [info.base_name for info in s3.get_file_info(FileSelector(path))],
            )
        return sorted(
            each
            for each in listed
            if not any(map(_is_hidden, each[0].split("/"))) and not each[0].endswith("_$folder$")
        )

    @contextmanager
    def opened(self, name: str) -> Iterator[tuple[Any, Listed]]:
        with self._s3() as s3:
            try:
                file = s3.open_input_file(f"{self._root}/{name}")
            except FileNotFoundError:
                raise unusable(f"{self.url}/{name}", "Cannot be read: it is gone.") from None
            with file:
                # Opening it has fetched its headers, so this costs no request.
                written = datetime.fromisoformat(file.metadata()["Last-Modified"].decode())
                yield file, (name, file.size(), int(written.timestamp()))
