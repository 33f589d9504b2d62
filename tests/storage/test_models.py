import pytest

from api_schemas.models import TrainRequest
from api_schemas.predict import PredictRequest
from service.errors import UnavailableError
from service.workflows.documents import FORMAT_VERSION
from service.workflows.predict import predict
from service.workflows.training import train_model


def test_a_model_in_a_newer_format_is_not_misread(context):
    store = context.models
    current = train_model(TrainRequest(X=[[0], [1]], y=[0, 1]), context).id
    newer = store.add(
        None, FORMAT_VERSION + 1, store.get(current).summary, store.parameters(current)
    )
    assert predict(PredictRequest(model=current, X=[[1]]), context).predictions == [1]
    with pytest.raises(UnavailableError, match="newer release"):
        predict(PredictRequest(model=newer.id, X=[[1]]), context)
