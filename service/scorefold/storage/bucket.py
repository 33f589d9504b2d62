"""Files under a prefix in S3, or in a store that speaks its protocol."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import lru_cache
from shutil import copyfileobj
from typing import Any, BinaryIO

from scorefold.errors import UnavailableError
from scorefold.storage.spool import spool
from scorefold_schemas.codes import Code

# Each read is a request, so few and large.
_CHUNK_BYTES = 16 * 2**20
# Of silence, not of a whole transfer.
_TIMEOUT_SECONDS = 5
_ATTEMPTS = 2
# The rest of a message is the server's own text, which can quote an access key.
_ERROR_NAME = re.compile(r"AWS Error ([A-Z_]+(?: \(HTTP status \d+\))?)")


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


@lru_cache(maxsize=1)
def _client(endpoint: str | None, region: str | None) -> Any:
    """The process's one S3 client, which keeps connections and finds its own credentials."""
    from pyarrow.fs import AwsStandardS3RetryStrategy, S3FileSystem

    return S3FileSystem(
        endpoint_override=endpoint and endpoint.rstrip("/"),
        region=region,
        connect_timeout=_TIMEOUT_SECONDS,
        request_timeout=_TIMEOUT_SECONDS,
        retry_strategy=AwsStandardS3RetryStrategy(max_attempts=_ATTEMPTS),
        # A small file is then one request, and leaves no unfinished upload after a crash.
        allow_delayed_open=True,
        # In the background, parts would pile up in memory, and each wait out an outage.
        background_writes=False,
    )


@contextmanager
def reaching_s3(to_check: str) -> Iterator[Any]:
    endpoint = _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
    try:
        yield _client(endpoint, _variable("AWS_REGION", "AWS_DEFAULT_REGION"))
    except (OSError, ValueError) as error:
        named = _ERROR_NAME.search(str(error))
        cause = f"The object store failed: {named[1] if named else 'no usable answer'}."
        remedy = f"Check that it is up, and {to_check} and the AWS_* variables."
        raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause, remedy) from None


class Bucket:
    setting = "SCOREFOLD_DATASETS_URL"

    def __init__(self, url: str) -> None:
        self._root = url.removeprefix("s3://").rstrip("/")

    def _s3(self) -> AbstractContextManager[Any]:
        return reaching_s3(self.setting)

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
