import pytest

from api_schemas.models import TrainRequest
from api_schemas.parameters import FORMAT_VERSION
from api_schemas.predict import PredictRequest
from service.errors import UnavailableError
from service.workflows.predict import predict
from service.workflows.training import train_model
from service.workflows.transfer import export_model


def test_a_model_in_a_newer_format_is_not_misread(context):
    store = context.models
    current = train_model(TrainRequest(X=[[0], [1]], y=[0, 1]), context).id
    newer = store.add(
        name=None,
        tags={},
        format_version=FORMAT_VERSION + 1,
        summary=store.get(current).summary,
        parameters=store.parameters(current),
        answer=lambda record: record.id,
    )
    assert predict(PredictRequest(model=current, X=[[1]]), context).predictions == [1]
    with pytest.raises(UnavailableError, match="newer release"):
        predict(PredictRequest(model=newer, X=[[1]]), context)
    with pytest.raises(UnavailableError, match="newer release"):
        export_model(newer, context)
