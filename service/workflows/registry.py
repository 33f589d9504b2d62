"""Finding, listing and deleting stored models."""

from typing import TYPE_CHECKING

import orjson

from api_schemas.models import Model, ModelPage, ModelQuery
from service.context import Context

if TYPE_CHECKING:
    from service.storage.models import ModelRecord

_PAGE_SIZE = 50


def describe(record: "ModelRecord") -> Model:
    return Model(
        id=record.id,
        name=record.name,
        version=record.version,
        created_at=record.created_at,
        **orjson.loads(record.summary),
    )


def get_model(ref: str, context: Context) -> Model:
    return describe(context.models.get(ref))


def list_models(query: ModelQuery, context: Context) -> ModelPage:
    before = None if query.cursor is None else int(query.cursor)
    records, last = context.models.page(query.name, before, query.limit or _PAGE_SIZE)
    return ModelPage(items=list(map(describe, records)), next_cursor=str(last) if last else None)


def delete_model(ref: str, context: Context) -> None:
    context.models.delete(ref)
