"""Storing, finding, listing and deleting models and their aliases."""

from functools import partial
from typing import TYPE_CHECKING

import orjson

from api_schemas.aliases import Alias, AliasDeletion, AliasList, AliasRequest
from api_schemas.documents import ModelDocument
from api_schemas.models import Model, ModelPage, ModelQuery, ModelSummary, TrainRequest
from api_schemas.parameters import FORMAT_VERSION, Parameters
from api_schemas.tags import split_filter
from service.context import Context
from service.errors import NotFoundError, UnavailableError
from service.wording import show

if TYPE_CHECKING:
    from service.storage.models import ModelRecord

# Characters of parameters that load within a few milliseconds.
_QUICK_TO_LOAD = 200_000


def describe(record: "ModelRecord") -> Model:
    return Model.model_validate(vars(record) | orjson.loads(record.summary))


def register(
    request: TrainRequest | ModelDocument,
    summary: ModelSummary,
    parameters: Parameters,
    context: Context,
) -> Model:
    from service.storage.models import insert_model

    write = partial(
        insert_model,
        name=request.name,
        tags=request.tags or {},
        format_version=FORMAT_VERSION,
        summary=summary.model_dump_json(),
        parameters=parameters.model_dump_json(),
        answer=lambda record: describe(record).model_dump_json(),
    )
    return Model.model_validate_json(context.commit(write))


def load(ref: str, context: Context) -> tuple[Model, Parameters]:
    record = context.models.get(ref)
    if context.models.size(record.id) > _QUICK_TO_LOAD:
        context.limits.allow_slow_step()
    if record.format_version > FORMAT_VERSION:
        cause = f"Model {record.id} was stored by a newer release."
        raise UnavailableError("storage_unavailable", cause, "Upgrade, or train it again.")
    return describe(record), Parameters.model_validate_json(context.models.parameters(record.id))


def get_model(ref: str, context: Context) -> Model:
    return describe(context.models.get(ref))


def list_models(query: ModelQuery, context: Context) -> ModelPage:
    tags = list(map(split_filter, query.tag or ()))
    records, last = context.models.page(query.name, tags, query.before, query.size)
    return ModelPage(items=list(map(describe, records)), next_cursor=str(last) if last else None)


def delete_model(ref: str, context: Context) -> None:
    context.models.delete(ref)


def set_alias(name: str, alias: str, request: AliasRequest, context: Context) -> Alias:
    return context.models.aliases.point(name, alias, request.version, request.expected_version)


def get_alias(name: str, alias: str, context: Context) -> Alias:
    return context.models.aliases.get(name, alias)


def list_aliases(name: str, context: Context) -> AliasList:
    # An id or `name:3` finds a model too, and must not pass for a name without aliases.
    if context.models.get(name).name != name:
        remedy = "Aliases belong to a name, not to a version."
        raise NotFoundError("model_not_found", f"No model is named {show(name)}.", remedy)
    return AliasList(items=context.models.aliases.of_name(name))


def delete_alias(name: str, alias: str, query: AliasDeletion, context: Context) -> None:
    context.models.aliases.delete(name, alias, query.expected_version)
