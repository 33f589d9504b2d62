"""Populations to draw requests from. `size` is the expected number of rows of the rare class."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax

from api_schemas.metrics import MetricsRequest
from api_schemas.multilabel import MultilabelRequest
from api_schemas.regression import RegressionRequest
from service.operations import SCORE, SCORE_MULTILABEL, SCORE_REGRESSION

Body = dict[str, Any]
Random = np.random.Generator
RARE_SHARE = 0.1
GROUP_SIZE = 4


@dataclass(frozen=True)
class Binormal:
    """Positives' margins lie `separation` deviations above negatives'; scores are calibrated."""

    separation: float
    weighted: bool = False
    grouped: bool = False

    def truth(self, random: Random, size: int) -> tuple[np.ndarray, Body]:
        """Labels, and the request's other columns. Members of a group mostly share their class."""
        n = round(size / RARE_SHARE)
        y, columns = random.random(n) < RARE_SHARE, {}
        if self.grouped:
            groups = np.arange(n) // GROUP_SIZE
            y = np.where(random.random(n) < 0.5, y, y[groups * GROUP_SIZE])
            columns["groups"] = groups.tolist()
        if self.weighted:
            columns["sample_weight"] = random.lognormal(0, 0.5, n).tolist()
        return y, {"y_true": y.astype(int).tolist(), **columns}

    def noise(self, random: Random, n: int) -> np.ndarray:
        if not self.grouped:
            return random.normal(size=n)
        shared = random.normal(size=n)[np.arange(n) // GROUP_SIZE]
        return (shared + random.normal(size=n)) / sqrt(2)

    def outputs(self, y: np.ndarray, noise: np.ndarray) -> Body:
        odds = self.separation * (noise + self.separation * (y - 0.5))
        return {"y_score": expit(odds + logit(RARE_SHARE)).tolist(), "threshold": 0.2}

    def __call__(self, random: Random, size: int) -> Body:
        y, body = self.truth(random, size)
        return body | self.outputs(y, self.noise(random, len(y)))

    def equal_rivals(self, random: Random, size: int) -> Body:
        """Two candidates that are equally good, and make correlated mistakes."""
        y, body = self.truth(random, size)
        common = self.noise(random, len(y))
        noises = {name: 0.8 * common + 0.6 * self.noise(random, len(y)) for name in "ab"}
        candidates = [{"name": name, **self.outputs(y, noise)} for name, noise in noises.items()]
        return body | {"candidates": candidates}


def three_classes(random: Random, size: int) -> Body:
    shares = np.array([0.6, 0.3, RARE_SHARE])
    y = random.choice(3, round(size / RARE_SHARE), p=shares)
    evidence = 2 * (random.normal(size=(len(y), 3)) + 2 * np.eye(3)[y])
    probabilities = softmax(evidence + np.log(shares), axis=1)
    return {
        "y_true": y.tolist(),
        "y_proba": probabilities.tolist(),
        "top_k": 2,
        "labels": [0, 1, 2],
    }


def label_sets(random: Random, size: int) -> Body:
    true = random.random((round(size / RARE_SHARE), 3)) < [0.6, 0.3, RARE_SHARE]
    predicted = random.random(true.shape) < np.where(true, 0.8, 0.1)
    sets = [[label for label in range(3) if code >> label & 1] for code in range(8)]
    y_true, y_pred = ([sets[code] for code in matrix @ [1, 2, 4]] for matrix in (true, predicted))
    return {"y_true": y_true, "y_pred": y_pred, "labels": [0, 1, 2]}


def estimates(random: Random, size: int) -> Body:
    """Here `size` is the number of rows."""
    true = random.normal(10, 2, size)
    return {"y_true": true.tolist(), "y_pred": (true + random.normal(0.2, 1, size)).tolist()}


@dataclass(frozen=True)
class World:
    draw: Callable[[Random, int], Body]
    schema: Any = MetricsRequest
    workflow: Any = SCORE
    population_size: int = 200_000


BINARY = {
    "ROC AUC 0.86": Binormal(1.5),
    "ROC AUC 0.96": Binormal(2.5),
    "weighted": Binormal(2, weighted=True),
    "grouped": Binormal(2, grouped=True),
}
WORLDS = {
    **{name: World(draw) for name, draw in BINARY.items()},
    "three classes": World(three_classes, population_size=100_000),
    "multilabel": World(label_sets, MultilabelRequest, SCORE_MULTILABEL),
    "regression": World(estimates, RegressionRequest, SCORE_REGRESSION, 2_000_000),
}
