"""A request's body as a file on disk, which a worker process reads."""

import tempfile
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response
from pydantic import BaseModel

from scorefold.context import Context
from scorefold.tables.files.sizes import check_bytes
from scorefold.web.body import counted_chunks, is_gzipped, spooled
from scorefold.web.endpoint import AppContext, InWorker, PlaceInPool
from scorefold.web.problems import UnsupportedBodyError

Options = TypeVar("Options", bound=BaseModel)
FileWork = Callable[[Path, Options, Context], Response | BaseModel]

EXAMPLE_FILE = "truth,guess,amount\nok,ok,12.5\nfraud,fraud,310\nok,fraud,95\nok,ok,8\n"
TAKES_A_FILE: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "The file's bytes: CSV or TSV (gzipped too), Parquet, Arrow IPC, JSON, "
        "ARFF or xlsx. Any Content-Type but a multipart form will do.",
        "content": {
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
            "text/csv": {"schema": {"type": "string"}, "example": EXAMPLE_FILE},
        },
    }
}


def _read(
    work: FileWork[Options], path: Path, options: Options, context: Context
) -> Response | BaseModel:
    # What the reader unpacks is then removed with the upload, even if this process is killed.
    tempfile.tempdir = str(path.parent)
    try:
        return work(path, options, context)
    finally:
        tempfile.tempdir = None


@dataclass(frozen=True)
class UploadedFile:
    path: Path
    in_worker: InWorker

    async def read_with(self, work: FileWork[Options], options: Options) -> Response:
        return await self.in_worker(partial(_read, work, self.path, options))


async def _spool(
    request: Request, context: AppContext, in_worker: PlaceInPool
) -> AsyncIterator[UploadedFile]:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        remedy = "Send the file itself, as with `curl --data-binary @file`."
        cause = "Content-Type is a multipart form."
        raise UnsupportedBodyError("unsupported_media_type", cause, remedy)
    # Refuses other encodings; the reader knows gzip by its first bytes.
    is_gzipped(request)
    chunks = counted_chunks(request, lambda size: check_bytes(size, context.settings))
    async with spooled(chunks) as path:
        yield UploadedFile(path, in_worker)


Upload = Annotated[UploadedFile, Depends(_spool, scope="function")]
