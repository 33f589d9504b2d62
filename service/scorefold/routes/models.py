from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import BaseModel

from scorefold.context import Context
from scorefold.web.endpoint import (
    REF_ALONE,
    AppContext,
    IdempotencyKey,
    PlaceInPool,
    Ref,
    creates,
    refuse_body,
    reply,
)
from scorefold.web.route import Route, quick
from scorefold.workflows.models import registry, transfer
from scorefold.workflows.repeats import fingerprint, store_once
from scorefold_schemas.aliases import Alias, AliasDeletion, AliasList, AliasRequest
from scorefold_schemas.documents import ModelDocument
from scorefold_schemas.models import Model, ModelPage, ModelQuery, Name

router = APIRouter(tags=["models"], route_class=Route)

ModelName = Annotated[str, Path(description="The model's name.", examples=["fraud"])]
AliasName = Annotated[
    Name, Path(description="The alias, spelled as a name is.", examples=["production"])
]


def _store(
    work: Callable[[Any, Context], Model], body: BaseModel, key: str | None, context: Context
) -> Response:
    model = store_once(partial(work, body), Model, key, partial(fingerprint, body), context)
    return reply(model, 201, {"Location": f"/models/{model.id}"})


@router.get("/models")
def list_models(query: Annotated[ModelQuery, Query()], context: AppContext) -> ModelPage:
    """Stored models, newest first."""
    return registry.list_models(query, context)


@router.put("/models/{name}/aliases/{alias}")
@quick("to write")
def set_alias(body: AliasRequest, context: AppContext, name: ModelName, alias: AliasName) -> Alias:
    """Point an alias to a version. With `expected_version`, 409 if the alias has moved."""
    return registry.set_alias(name, alias, body, context)


@router.get("/models/{name}/aliases/{alias}", dependencies=REF_ALONE)
def get_alias(name: ModelName, alias: AliasName, context: AppContext) -> Alias:
    """The version that an alias points to."""
    return registry.get_alias(name, alias, context)


@router.delete(
    "/models/{name}/aliases/{alias}", status_code=204, dependencies=[Depends(refuse_body)]
)
def delete_alias(
    name: ModelName, alias: AliasName, query: Annotated[AliasDeletion, Query()], context: AppContext
) -> None:
    """Delete an alias. The version stays."""
    registry.delete_alias(name, alias, query, context)


@router.get("/models/{name}/aliases", dependencies=REF_ALONE)
def list_aliases(name: ModelName, context: AppContext) -> AliasList:
    """All the aliases of a name."""
    return registry.list_aliases(name, context)


@router.get("/models/{ref}/export", response_model=ModelDocument, dependencies=REF_ALONE)
async def export_model(ref: Ref, in_worker: PlaceInPool) -> Response:
    """One version as a JSON document, which `POST /models/import` takes as it is."""
    return await in_worker(partial(transfer.export_model, ref))


# No ref takes a POST, so a model may be named "import".
@router.post("/models/import", **creates(Model))
def import_model(body: ModelDocument, context: AppContext, key: IdempotencyKey = None) -> Response:
    """Store an exported model, as the next version of the document's `name`."""
    return _store(transfer.import_model, body, key, context)


@router.get("/models/{ref}", dependencies=REF_ALONE)
def get_model(ref: Ref, context: AppContext) -> Model:
    """One version of a model."""
    return registry.get_model(ref, context)


@router.delete("/models/{ref}", status_code=204, dependencies=REF_ALONE)
def delete_model(ref: Ref, context: AppContext) -> None:
    """Delete one version; 409 while an alias points to it. Its number is never used again."""
    registry.delete_model(ref, context)
