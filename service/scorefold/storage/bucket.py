"""Files under a prefix in S3, or in a store that speaks its protocol."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from shutil import copyfileobj
from typing import Any, BinaryIO

from scorefold.storage.s3 import reaching_s3
from scorefold.storage.spool import spool

# Each read is a request, so few and large.
_CHUNK_BYTES = 16 * 2**20


class Bucket:
    setting = "SCOREFOLD_DATASETS_URL"

    def __init__(self, url: str) -> None:
        self._root = url.removeprefix("s3://").rstrip("/")

    def _s3(self) -> AbstractContextManager[Any]:
        return reaching_s3(self._root, self.setting)

    def write(self, name: str, content: BinaryIO) -> None:
        path = f"{self._root}/{name}"
        with self._s3() as s3, s3.open_output_stream(path, compression=None) as stream:
            copyfileobj(content, stream, _CHUNK_BYTES)

    def open(self, name: str) -> BinaryIO | None:
        """A whole local copy, so that no outage or deletion can pass for damage to the file."""
        with self._s3() as s3, ExitStack() as stack:
            try:
                remote = stack.enter_context(s3.open_input_file(f"{self._root}/{name}"))
            except FileNotFoundError:
                return None
            return spool(_chunks(remote), "fetched")

    def exists(self, name: str) -> bool:
        with self._s3() as s3:
            return bool(s3.get_file_info(f"{self._root}/{name}").is_file)

    def check_place(self) -> None:
        from pyarrow.fs import FileSelector

        # Only a listing tells a missing bucket from a missing file. This one is always empty.
        with self._s3() as s3, suppress(FileNotFoundError):
            s3.get_file_info(FileSelector(f"{self._root}/none"))

    def names(self) -> list[str]:
        from pyarrow.fs import FileSelector

        with self._s3() as s3:
            found = s3.get_file_info(FileSelector(self._root, allow_not_found=True))
        return [file.base_name for file in found]

    def remove(self, name: str) -> None:
        with self._s3() as s3, suppress(FileNotFoundError):
            s3.delete_file(f"{self._root}/{name}")


def _chunks(remote: Any) -> Iterator[bytes]:
    while chunk := remote.read(_CHUNK_BYTES):
        yield chunk
    if remote.tell() != remote.size():
        raise OSError
