"""Using a stored dataset in place of a request's rows."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from api_schemas.files import Dataset
from service.context import Context
from service.deferred import pl
from service.errors import UnavailableError
from service.tables.files.binding import RequestType, bind
from service.tables.files.source import Source

Answer = TypeVar("Answer")


def takes_dataset(
    workflow: Callable[[RequestType, Context], Answer],
) -> Callable[[RequestType, Context], Answer]:
    """Lets a request's `dataset` stand for its rows."""

    @wraps(workflow)
    def run(request: RequestType, context: Context) -> Answer:
        named = getattr(request, "dataset", None)
        if named is None:
            return workflow(request, context)
        with bind(request, _open_dataset(named.id, context), named) as filled:
            return workflow(filled, context)

    return run


def _open_dataset(dataset_id: str, context: Context) -> Source:
    context.allow_slow_step()
    description, path = context.datasets.get(dataset_id)
    if not path.is_file():
        detail = (
            f"The file of dataset {dataset_id} is gone from SCOREFOLD_DATA_DIR. Upload it again."
        )
        raise UnavailableError("storage_unavailable", detail)
    return Source(pl.scan_parquet(path, glob=False), Dataset.model_validate_json(description).rows)
