"""A request's body as a file on disk."""

from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from service.errors import UnavailableError
from service.routes.body import counted_chunks, is_gzipped
from service.routes.endpoint import AppContext
from service.routes.problems import UnsupportedBodyError
from service.tables.files.limits import check_bytes

EXAMPLE_FILE = "truth,guess,amount\nok,ok,12.5\nfraud,fraud,310\nok,fraud,95\nok,ok,8\n"
TAKES_A_FILE: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "The file's bytes: CSV or TSV (gzipped too), Parquet, Arrow IPC, JSON Lines "
        "or xlsx. Any Content-Type but a multipart form will do.",
        "content": {
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
            "text/csv": {"schema": {"type": "string"}, "example": EXAMPLE_FILE},
        },
    }
}


async def _spool(request: Request, context: AppContext) -> AsyncIterator[Path]:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise UnsupportedBodyError(
            "unsupported_media_type",
            "Content-Type is a multipart form. Send the file itself, as with "
            "`curl --data-binary @file`.",
        )
    # Refuses other encodings; the reader knows gzip by its first bytes.
    is_gzipped(request)
    with TemporaryDirectory(prefix="scorefold-") as folder:
        path = Path(folder, "upload")
        try:
            with path.open("wb") as file:
                chunks = counted_chunks(request, lambda size: check_bytes(size, context.settings))
                async for chunk in chunks:
                    await run_in_threadpool(file.write, chunk)
        except OSError as error:
            detail = f"The upload could not be written to TMPDIR: {error.strerror}."
            raise UnavailableError("storage_unavailable", detail) from error
        yield path


Upload = Annotated[Path, Depends(_spool, scope="function")]
