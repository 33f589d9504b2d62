import pathlib
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import StreamingResponse

from scorefold.context import Context
from scorefold.web.endpoint import AppContext, IdempotencyKey, creates, reply
from scorefold.web.route import Route
from scorefold.web.terms import terms_of
from scorefold.web.upload import TAKES_A_FILE, Upload
from scorefold.workflows.datasets import catalogue as datasets
from scorefold.workflows.datasets import content, links, preview
from scorefold.workflows.repeats import file_fingerprint, fingerprint, store_once
from scorefold_schemas.files import (
    ContentQuery,
    Dataset,
    DatasetPage,
    DatasetQuery,
    FilePreview,
    LinkRequest,
    PreviewQuery,
    ReadOptions,
)

router = APIRouter(tags=["files"], route_class=Route)

DatasetId = Annotated[str, Path(description="From `POST /datasets`.")]
Reading = Annotated[ReadOptions, Query()]


def _store(path: pathlib.Path, options: ReadOptions, context: Context, key: str | None) -> Response:
    work = partial(datasets.create_dataset, path, options)
    dataset = store_once(work, Dataset, key, partial(file_fingerprint, path, options), context)
    return reply(dataset, 201, {"Location": f"/datasets/{dataset.id}"})


@router.post("/datasets", **creates(Dataset), openapi_extra=TAKES_A_FILE)
async def create_dataset(options: Reading, file: Upload, key: IdempotencyKey = None) -> Response:
    """Store a file, for requests to name in place of their rows."""
    return await file.read_with(partial(_store, key=key), options)


@router.post("/datasets/link", **creates(Dataset))
def link_dataset(body: LinkRequest, context: AppContext, key: IdempotencyKey = None) -> Response:
    """Register a folder of Parquet files as a dataset, without copying it. It must not change."""
    work = partial(links.link_dataset, body)
    dataset = store_once(work, Dataset, key, partial(fingerprint, body, "link"), context)
    return reply(dataset, 201, {"Location": f"/datasets/{dataset.id}"})


@router.post("/datasets/preview", response_model=FilePreview, openapi_extra=TAKES_A_FILE)
async def preview_file(
    query: Annotated[PreviewQuery, Query()], file: Upload, request: Request
) -> Response:
    """How a file would be read, and what its columns seem to be for. Nothing is stored."""
    return await file.read_with(partial(preview.preview_file, terms=terms_of(request)), query)


@router.get("/datasets")
def list_datasets(query: Annotated[DatasetQuery, Query()], context: AppContext) -> DatasetPage:
    """Stored datasets, newest first."""
    return datasets.list_datasets(query, context)


@router.get("/datasets/{id}")
def get_dataset(id: DatasetId, context: AppContext) -> Dataset:
    """A dataset's size and columns."""
    return datasets.get_dataset(id, context)


_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_BYTES = {"schema": {"type": "string", "format": "binary"}}
# Generated Python clients hand over bytes for the first type, and would make text of `text/csv`.
_CONTENT = dict.fromkeys(["application/octet-stream", *_MEDIA_TYPES.values()], _BYTES)
_A_FILE: dict[int | str, dict[str, Any]] = {200: {"description": "The file.", "content": _CONTENT}}


@router.get("/datasets/{id}/content", response_class=StreamingResponse, responses=_A_FILE)
def download_dataset(
    id: DatasetId, query: Annotated[ContentQuery, Query()], context: AppContext
) -> Response:
    """A dataset's rows. In CSV, text that a spreadsheet would run has an apostrophe before it."""
    form = query.format or "csv"
    pieces = content.download(id, form, context)
    headers = {
        "Content-Disposition": f'attachment; filename="{id}.{form}"',
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(pieces, headers=headers, media_type=_MEDIA_TYPES[form])


@router.delete("/datasets/{id}", status_code=204)
def delete_dataset(id: DatasetId, context: AppContext) -> None:
    """Delete a dataset. Models trained on it stay, and so do the files of a linked one."""
    datasets.delete_dataset(id, context)
