"""Reading a body within the limit."""

import asyncio
import gzip
import zlib
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from scorefold.errors import StalledError, TooLargeError, UnavailableError
from scorefold.web.problems import MalformedBodyError, UnsupportedBodyError
from scorefold.wording import show
from scorefold.workers.scratch import scratch_folder
from scorefold_schemas.codes import Code

# A body that is being spooled holds a place in the pool, so it must keep coming.
_STALLED_SECONDS = 30
_LEAST_BYTES_A_SECOND = 10_000
# Handing a chunk to a thread takes longer than writing it.
_BYTES_A_WRITE = 2**21


def _check_size(size: int, limit: int, what: str = "The body") -> None:
    if size > limit:
        remedy = "Send fewer rows, or raise SCOREFOLD_MAX_BODY_BYTES."
        cause = f"{what} is over the limit of {limit:,} bytes."
        raise TooLargeError(Code.BODY_TOO_LARGE, cause, remedy)


def is_gzipped(request: Request) -> bool:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        cause, remedy = f"Content-Encoding is {show(encoding)}.", "Send the body plain, or as gzip."
        raise UnsupportedBodyError(Code.UNSUPPORTED_ENCODING, cause, remedy)
    return encoding == "gzip"


def json_chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json" and not media_type.endswith("+json"):
        cause = f"Content-Type is {show(media_type) if media_type else 'missing'}."
        remedy = "Send JSON with the header `Content-Type: application/json`."
        raise UnsupportedBodyError(Code.UNSUPPORTED_MEDIA_TYPE, cause, remedy)
    return counted_chunks(request, lambda size: _check_size(size, limit))


async def counted_chunks(request: Request, check: Callable[[int], None]) -> AsyncIterator[bytes]:
    """The body's chunks. `check` sees the declared size, and then the true size so far."""
    check(int(request.headers.get("content-length", 0)))
    size = 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            check(size)
            if chunk:
                yield chunk
    except ClientDisconnect:
        raise MalformedBodyError(Code.INCOMPLETE_BODY, "The body was cut short.") from None


async def _copy_steadily(chunks: AsyncIterator[bytes], file: BinaryIO) -> None:
    """Writes the body. Each chunk puts the deadline off, to at most `_STALLED_SECONDS` ahead."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + _STALLED_SECONDS
    batch, size = [], 0
    async with asyncio.timeout_at(deadline) as limit:
        async for chunk in chunks:
            earned = deadline + len(chunk) / _LEAST_BYTES_A_SECOND
            limit.reschedule(deadline := min(earned, clock() + _STALLED_SECONDS))
            batch.append(chunk)
            if (size := size + len(chunk)) > _BYTES_A_WRITE:
                await run_in_threadpool(file.writelines, batch)
                batch, size = [], 0
    await run_in_threadpool(file.writelines, batch)


@asynccontextmanager
async def spooled(chunks: AsyncIterator[bytes], start: bytes = b"") -> AsyncIterator[Path]:
    """The body as a file, in a folder of its own that is removed afterwards."""
    stack = ExitStack()
    try:
        try:
            path = stack.enter_context(scratch_folder()) / "body"
            with path.open("wb") as file:
                file.write(start)
                await _copy_steadily(chunks, file)
        except TimeoutError:
            cause = f"The body stalled, or came at under {_LEAST_BYTES_A_SECOND:,} bytes a second."
            raise StalledError(Code.INCOMPLETE_BODY, cause, "Send it again.") from None
        except OSError as error:
            cause = f"The body could not be written to TMPDIR: {error.strerror}."
            raise UnavailableError(Code.STORAGE_UNAVAILABLE, cause) from error
        yield path
    finally:
        # Removing a large file takes too long for the event loop.
        await run_in_threadpool(stack.close)


def inflate(body: bytes, limit: int) -> bytes:
    try:
        inflated = gzip.GzipFile(fileobj=BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        remedy = "Compress it, or leave out Content-Encoding."
        raise MalformedBodyError(
            Code.INVALID_GZIP, "The body is not whole, valid gzip.", remedy
        ) from None
    _check_size(len(inflated), limit, "The inflated body")
    return inflated


def parse_json(body: bytes) -> Any:
    try:
        return orjson.loads(body.removeprefix(BOM_UTF8))
    except orjson.JSONDecodeError as error:
        nearby = error.doc[max(error.pos - 1, 0) : error.pos + 9]
        mend = "Send one JSON object, in UTF-8."
        if "NaN" in nearby or "Infinity" in nearby or "infinity" in error.msg:
            mend = "JSON has no NaN or Infinity: send null for a missing value."
        place = f"line {error.lineno}, column {error.colno}"
        cause = f"The body is not valid JSON at {place}: {error.msg}."
        raise MalformedBodyError(Code.INVALID_JSON, cause, mend) from None
