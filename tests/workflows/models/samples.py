"""A small table of orders, and models and datasets that are made from it without HTTP."""

from io import BytesIO

import numpy as np
from pyarrow import parquet

from scorefold.operations import PREDICT_DATASET, TRAIN
from scorefold.workflows.datasets.catalogue import create_dataset
from scorefold.workflows.datasets.content import download
from scorefold_schemas.files import ReadOptions
from scorefold_schemas.models import TrainRequest
from scorefold_schemas.predict import BatchPredictRequest
from tests.cli.conftest import write_csv

FEATURES = ["amount", "age", "channel"]


def orders(n=90, seed=0, classes=("ok", "ok", "fraud")):
    random, y = np.random.default_rng(seed), np.resize(classes, n)
    code = np.unique(y, return_inverse=True)[1]
    return {
        "id": list(range(n)),
        "amount": random.normal(1.5 * code).round(3).tolist(),
        "age": random.normal(0.5 * code).round(3).tolist(),
        "channel": np.where(random.random(n) < 0.3 + 0.3 * code, "web", "shop").tolist(),
        "class": y.tolist(),
    }


def table_of(columns, names=FEATURES):
    rows = zip(*(columns[name] for name in names), strict=True)
    return {"feature_names": list(names), "X": list(map(list, rows))}


def train(context, columns, names=FEATURES, **fields):
    body = {**table_of(columns, names), "y": columns["class"], "validate": False}
    return TRAIN(TrainRequest(**{"estimator": {"algorithm": "nb"}} | body | fields), context).id


def store(context, folder, columns):
    write_csv(folder / "rows.csv", columns)
    return create_dataset(folder / "rows.csv", ReadOptions(), context).id


def prepared(context, folder, columns):
    return train(context, columns), store(context, folder, columns)


def predicted(context, model, dataset, **fields):
    request = BatchPredictRequest(model=model, dataset={"id": dataset}, **fields)
    return PREDICT_DATASET(PREDICT_DATASET.job.accept(request, context), context)


def content(context, dataset):
    file = BytesIO(b"".join(download(dataset, "parquet", context)))
    return parquet.ParquetFile(file).read(use_threads=False).to_pydict()
