"""Drives a server through the generated Python client."""

import os
import time
from pathlib import Path

from scorefold_client import AuthenticatedClient
from scorefold_client.api.cross_validation import cross_validate
from scorefold_client.api.files import create_dataset, download_dataset
from scorefold_client.api.jobs import get_job, get_job_outcome, get_job_result, submit_cv
from scorefold_client.api.metrics import score
from scorefold_client.api.models import export_model, import_model, predict, train_model
from scorefold_client.models import (
    CvOptions,
    CvRequest,
    CvResponse,
    Estimator,
    MetricsRequest,
    PredictRequest,
    Problem,
    TrainRequest,
)
from scorefold_client.types import File

url, key = os.environ["SCOREFOLD_URL"], os.environ["SCOREFOLD_KEY"]
client = AuthenticatedClient(base_url=url, token=key)

# As text, since 1 == 1.0 == True.
answer = score.sync(client=client, body=MetricsRequest(y_true=[1, 1], y_score=[0.9, 0.4]))
assert str(answer.labels) == "[0, 1]"
assert answer.scores["recall"] == 0.5
assert answer.scores["roc_auc"] is None

# Neighbouring doubles, which are one number in 32 bits.
low, high = 0.3, 0.30000000000000004
close = MetricsRequest(y_true=[0, 1], y_score=[low, high], threshold=high)
answer = score.sync(client=client, body=close)
assert answer.threshold == high
assert answer.scores["accuracy"] == 1

y = [row % 3 for row in range(18)]
X = [[None if row == 4 else 10 * label + row / 10, f"c{label}"] for row, label in enumerate(y)]
request = CvRequest(
    x=X, y=y, cv=CvOptions(folds=3), estimator=Estimator(algorithm="nb", priors="uniform")
)
direct = cross_validate.sync(client=client, body=request)
assert str(direct.labels) == "[0, 1, 2]"
assert len(direct.folds) == 3
assert direct.mean["accuracy"] == 1
assert direct.estimator.priors == "uniform"

model = train_model.sync(client=client, body=TrainRequest(x=X, y=y))
copy = import_model.sync(client=client, body=export_model.sync(model.id, client=client))
rows = [[21.0, None], [None, "c1"]]
predicted = predict.sync(client=client, body=PredictRequest(model=copy.id, x=rows))
assert str(predicted.predictions) == "[2, 1]"

job = submit_cv.sync(client=client, body=request)
while job.status in ("queued", "running"):
    time.sleep(0.2)
    job = get_job.sync(job.id, client=client)
raw = get_job_result.sync(job.id, client=client).to_dict()
result = CvResponse.from_dict(raw)
typed = get_job_outcome.sync(job.id, client=client).cv
assert result == direct == typed
assert job.finished_at >= job.created_at

later = CvResponse.from_dict(raw | {"added": 1, "estimator": {"algorithm": "new", "added": 1}})
assert later.estimator.algorithm == "new"

with Path("rows.csv").open("rb") as file:
    dataset = create_dataset.sync(client=client, body=File(file))
assert len(download_dataset.sync(dataset.id, client=client).payload.readlines()) == 4
assert dataset.rows == 3
assert [column.missing for column in dataset.columns] == [0, 1]

problem = score.sync(client=client, body=MetricsRequest(y_true=[0, 1], y_pred=[0, None]))
assert isinstance(problem, Problem)
assert (problem.status, problem.code) == (422, "invalid_label")
assert problem.errors[0].loc == ["body", "y_pred", 1]

print("passed")
