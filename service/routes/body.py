"""Reading a JSON body within the limit."""

import gzip
import zlib
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Callable
from io import BytesIO
from typing import Any

import orjson
from fastapi import Request
from starlette.requests import ClientDisconnect

from service.errors import TooLargeError, show
from service.routes.problems import MalformedBodyError, UnsupportedBodyError


def _check_size(size: int, limit: int, what: str = "The body") -> None:
    if size > limit:
        raise TooLargeError(
            "body_too_large",
            f"{what} is over the limit of {limit:,} bytes. "
            "Send fewer rows, or raise SCOREFOLD_MAX_BODY_BYTES.",
        )


def is_gzipped(request: Request) -> bool:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise UnsupportedBodyError(
            "unsupported_encoding",
            f"Content-Encoding is {show(encoding)}. Send the body plain, or as gzip.",
        )
    return encoding == "gzip"


async def receive_json(request: Request, limit: int) -> bytes:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json" and not media_type.endswith("+json"):
        raise UnsupportedBodyError(
            "unsupported_media_type",
            f"Content-Type is {show(media_type) if media_type else 'missing'}. "
            "Send JSON with the header `Content-Type: application/json`.",
        )
    chunks = counted_chunks(request, lambda size: _check_size(size, limit))
    return b"".join([chunk async for chunk in chunks])


async def counted_chunks(request: Request, check: Callable[[int], None]) -> AsyncIterator[bytes]:
    """`check` sees the declared size first, and then the size so far, which may be another."""
    check(int(request.headers.get("content-length", 0)))
    size = 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            check(size)
            yield chunk
    except ClientDisconnect:
        raise MalformedBodyError("incomplete_body", "The body was cut short.") from None


def inflate(body: bytes, limit: int) -> bytes:
    try:
        inflated = gzip.GzipFile(fileobj=BytesIO(body)).read(limit + 1)
    except (OSError, EOFError, zlib.error):
        raise MalformedBodyError(
            "invalid_gzip",
            "The body is not whole, valid gzip. Compress it, or leave out Content-Encoding.",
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
        raise MalformedBodyError(
            "invalid_json",
            f"The body is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg}. {mend}",
        ) from None
