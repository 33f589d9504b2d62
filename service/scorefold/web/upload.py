"""A request's body as a file on disk, which a worker process reads."""

import tempfile
from collections.abc import AsyncIterator, Callable, Mapping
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
from scorefold_schemas.codes import Code

Options = TypeVar("Options")
FileWork = Callable[[Path, Options, Context], Response | BaseModel]

EXAMPLE_FILE = """\
truth,guess,amount,estimate
ok,ok,12.5,10
fraud,fraud,310,280
ok,fraud,95,120
ok,ok,8,11
fraud,fraud,480,400
ok,ok,30,35
fraud,ok,64,50
ok,ok,22,20
fraud,fraud,220,260
fraud,fraud,150,140
"""
_PAIR, _TARGET = {"y_true": "truth", "y_pred": "guess"}, {"target": "truth", "features": ["amount"]}
_CUT = {"y_true": "truth", "positive_label": "fraud"}
# By an operation's path, the query that goes with that file on /docs.
EXAMPLE_QUERIES: dict[str, Mapping[str, object]] = {
    "/metrics": _PAIR,
    "/evaluations/{name}/runs": _PAIR,
    "/metrics/compare": {**_CUT, "y_score": ["amount", "estimate"]},
    "/metrics/thresholds": {**_CUT, "y_score": "amount"},
    "/metrics/calibration": {**_CUT, "y_score": "amount"},
    "/metrics/weak-slices": _PAIR,
    "/metrics/regression": {"y_true": "amount", "y_pred": "estimate"},
    "/metrics/multilabel": {**_PAIR, "separator": "|"},
    "/labels/plan": {"y_pred": "guess", "n": 6},
    "/labels/needed": {**_PAIR, "metric": "accuracy", "half_width": 0.1},
    "/cv": _TARGET,
    "/cv/compare": {**_TARGET, "estimators": ["nb", "da_wnb"]},
    "/cv/splits": {"target": "truth"},
    "/models": {**_TARGET, "name": "from-file"},
    "/predict": {"model": "from-file"},
}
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
        raise UnsupportedBodyError(Code.UNSUPPORTED_MEDIA_TYPE, cause, remedy)
    # Refuses other encodings; the reader knows gzip by its first bytes.
    is_gzipped(request)
    chunks = counted_chunks(request, lambda size: check_bytes(size, context.settings))
    async with spooled(chunks) as path:
        yield UploadedFile(path, in_worker)


Upload = Annotated[UploadedFile, Depends(_spool, scope="function")]
