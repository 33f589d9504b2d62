"""What a user would write in Scorefold's place: FastAPI and pydantic round scikit-learn.

Each route has one label type, one conversion to arrays, and no thread hand-over. Strings are
numbered once, as scikit-learn would sort them again in each call.
"""

from typing import Any

import numpy as np
from fastapi import FastAPI
from numpy.typing import ArrayLike
from pydantic import BaseModel
from sklearn import metrics
from sklearn.naive_bayes import GaussianNB

app = FastAPI()
_model = GaussianNB()


class Integers(BaseModel):
    y_true: list[int]
    y_pred: list[int]


class Strings(BaseModel):
    y_true: list[str]
    y_pred: list[str]


class Rows(BaseModel):
    X: list[list[float]]


class LabelledRows(Rows):
    y: list[int]


def _score(true: ArrayLike, predicted: ArrayLike) -> dict[str, Any]:
    pair = np.asarray(true), np.asarray(predicted)
    return {
        "confusion_matrix": metrics.confusion_matrix(*pair).tolist(),
        "report": metrics.classification_report(*pair, output_dict=True),
        "matthews_corrcoef": metrics.matthews_corrcoef(*pair),
        "cohen_kappa": metrics.cohen_kappa_score(*pair),
        "balanced_accuracy": metrics.balanced_accuracy_score(*pair),
    }


@app.get("/ready")
async def empty() -> dict[str, Any]:
    return {}


@app.post("/integers")
async def score_integers(body: Integers) -> dict[str, Any]:
    return _score(body.y_true, body.y_pred)


@app.post("/strings")
async def score_strings(body: Strings) -> dict[str, Any]:
    numbers = {label: n for n, label in enumerate(sorted({*body.y_true, *body.y_pred}))}
    true, predicted = ([numbers[label] for label in each] for each in (body.y_true, body.y_pred))
    return _score(true, predicted) | {"labels": list(numbers)}


@app.post("/models")
async def train(body: LabelledRows) -> None:
    _model.fit(np.asarray(body.X), np.asarray(body.y))


@app.post("/predict")
async def predict(body: Rows) -> dict[str, Any]:
    probabilities = _model.predict_proba(np.asarray(body.X))
    predictions = _model.classes_[probabilities.argmax(1)]
    return {"predictions": predictions.tolist(), "probabilities": probabilities.tolist()}
