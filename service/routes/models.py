from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError

from api_schemas.models import Model, ModelPage, ModelQuery, TrainRequest
from api_schemas.predict import PredictRequest, PredictResponse
from service.routes.endpoint import AppContext, JsonRoute, reply
from service.workflows import predict as prediction
from service.workflows import registry, training

router = APIRouter(tags=["models"], route_class=JsonRoute)

Ref = Annotated[
    str, Path(description="An id, `name` (its newest version) or `name:3`.", examples=["fraud"])
]
_LOCATION = {"Location": {"description": "The model's address.", "schema": {"type": "string"}}}


async def _refuse_query(request: Request) -> None:
    """Ignoring `?version=1` would read, or delete, the newest version."""
    for key in request.query_params:
        message = "This route takes no query. Put a version in the path, as `name:3`"
        error = {"type": "extra_forbidden", "loc": ("query", key), "msg": message}
        raise RequestValidationError([error])


@router.post(
    "/models", status_code=201, response_model=Model, responses={201: {"headers": _LOCATION}}
)
def train_model(body: TrainRequest, context: AppContext) -> Response:
    """Train a model and store it. Once answered, it survives a crash."""
    model = training.train_model(body, context)
    return reply(model, 201, {"Location": f"/models/{model.id}"})


@router.post("/predict")
def predict(body: PredictRequest, context: AppContext) -> PredictResponse:
    """Classify rows with a stored model."""
    return prediction.predict(body, context)


@router.get("/models")
def list_models(query: Annotated[ModelQuery, Query()], context: AppContext) -> ModelPage:
    """Stored models, newest first."""
    return registry.list_models(query, context)


@router.get("/models/{ref}", dependencies=[Depends(_refuse_query)])
def get_model(ref: Ref, context: AppContext) -> Model:
    """One version of a model."""
    return registry.get_model(ref, context)


@router.delete("/models/{ref}", status_code=204, dependencies=[Depends(_refuse_query)])
def delete_model(ref: Ref, context: AppContext) -> None:
    """Delete one version. Its number is never used again."""
    registry.delete_model(ref, context)
