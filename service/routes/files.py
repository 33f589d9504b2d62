from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from api_schemas.files import (
    Dataset,
    DatasetPage,
    DatasetQuery,
    FilePreview,
    FileScoring,
    ReadOptions,
)
from api_schemas.metrics import MetricsResponse
from service.routes.endpoint import AppContext, IdempotencyKey, creates, reply
from service.routes.upload import TAKES_A_FILE, Upload
from service.workflows import datasets, files

router = APIRouter(tags=["files"])

DatasetId = Annotated[str, Path(description="From `POST /datasets`.")]
Reading = Annotated[ReadOptions, Query()]


@router.post("/metrics/file", response_model=MetricsResponse, openapi_extra=TAKES_A_FILE)
def score_file(
    query: Annotated[FileScoring, Query()], file: Upload, context: AppContext
) -> Response:
    """Score the predictions in a file. Nothing is stored."""
    return reply(files.score_file(file, query, context))


@router.post("/datasets", **creates(Dataset), openapi_extra=TAKES_A_FILE)
def create_dataset(
    options: Reading, file: Upload, context: AppContext, key: IdempotencyKey = None
) -> Response:
    """Store a file, for requests to name in place of their rows."""
    dataset = datasets.create_dataset(file, options, context, key)
    return reply(dataset, 201, {"Location": f"/datasets/{dataset.id}"})


@router.post("/datasets/preview", openapi_extra=TAKES_A_FILE)
def preview_file(options: Reading, file: Upload, context: AppContext) -> FilePreview:
    """How a file would be read. Nothing is stored."""
    return datasets.preview_file(file, options, context)


@router.get("/datasets")
def list_datasets(query: Annotated[DatasetQuery, Query()], context: AppContext) -> DatasetPage:
    """Stored datasets, newest first."""
    return datasets.list_datasets(query, context)


@router.get("/datasets/{id}")
def get_dataset(id: DatasetId, context: AppContext) -> Dataset:
    """A dataset's size and columns."""
    return datasets.get_dataset(id, context)


@router.delete("/datasets/{id}", status_code=204)
def delete_dataset(id: DatasetId, context: AppContext) -> None:
    """Delete a dataset. Models trained on it stay."""
    datasets.delete_dataset(id, context)
