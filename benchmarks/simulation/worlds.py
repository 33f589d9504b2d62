"""Populations to draw requests from. `size` is the expected number of rows of the rare class."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax

from scorefold.operations import SCORE, SCORE_MULTILABEL, SCORE_REGRESSION
from scorefold_schemas.metrics import MetricsRequest
from scorefold_schemas.multilabel import MultilabelRequest
from scorefold_schemas.regression import RegressionRequest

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
    decimals: int | None = None
    share: float = RARE_SHARE

    def truth(self, random: Random, size: int) -> tuple[np.ndarray, Body]:
        """Labels, and the request's other columns. Members of a group mostly share their class."""
        n = round(size / self.share)
        y, columns = random.random(n) < self.share, {}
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
        odds = odds if self.decimals is None else odds.round(self.decimals)
        return {"y_score": expit(odds + logit(self.share)).tolist(), "threshold": 0.2}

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


@dataclass(frozen=True)
class Resampled:
    """Rows with 2% positives, of which some were kept more often, with weights to undo that.

    `chance` gives a row's chance of being kept from its class and its score. The model takes a
    `hidden` share of the positives for plain negatives. A sample has ten times `size` rows.
    """

    chance: Callable[[np.ndarray, np.ndarray], np.ndarray]
    hidden: float = 0.0

    def _rows(self, random: Random, n: int) -> tuple[np.ndarray, np.ndarray]:
        y = random.random(n) < 0.02
        seen = y & (random.random(n) >= self.hidden)
        return y, expit(3 * (random.normal(size=n) + 3 * (seen - 0.5)) + logit(0.02))

    def population(self, random: Random, size: int) -> Body:
        y, scores = self._rows(random, round(size / RARE_SHARE))
        return {"y_true": y.astype(int).tolist(), "y_score": scores.tolist(), "threshold": 0.2}

    def __call__(self, random: Random, size: int) -> Body:
        kept_share = self.chance(*self._rows(np.random.default_rng(0), 10_000)).mean()
        y, scores = self._rows(random, round(size / RARE_SHARE / kept_share))
        chances = self.chance(y, scores)
        kept = random.random(len(y)) < chances
        columns = {"y_true": y.astype(int), "y_score": scores, "sample_weight": 1 / chances}
        return {name: each[kept].tolist() for name, each in columns.items()} | {"threshold": 0.2}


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


@dataclass(frozen=True)
class Errors:
    """A regression, where `size` is the number of rows. Errors may have Student's `tails`."""

    tails: float | None = None
    decimals: int | None = None
    dependent: bool = False

    def __call__(self, random: Random, size: int) -> Body:
        true, body = random.normal(10, 2, size), {}
        errors = random.standard_t(self.tails, size) if self.tails else random.normal(size=size)
        if self.dependent:
            groups = np.arange(size) // GROUP_SIZE
            errors = (errors + random.normal(size=size)[groups]) / sqrt(2)
            body = {
                "groups": groups.tolist(),
                "sample_weight": random.lognormal(0, 0.5, size).tolist(),
            }
        errors = errors + 0.2 if self.decimals is None else (errors + 0.2).round(self.decimals)
        true = true if self.decimals is None else (8 * true).round() / 8 + 10
        return body | {"y_true": true.tolist(), "y_pred": (true + errors).tolist()}


@dataclass(frozen=True)
class World:
    draw: Callable[[Random, int], Body]
    schema: Any = MetricsRequest
    workflow: Any = SCORE
    population_size: int = 200_000
    population: Callable[[Random, int], Body] | None = None


BINARY = {
    "ROC AUC 0.86": Binormal(1.5),
    "ROC AUC 0.96": Binormal(2.5),
    "weighted": Binormal(2, weighted=True),
    "grouped": Binormal(2, grouped=True),
    "tied scores": Binormal(1.5, decimals=0),
}
_RESAMPLED = {
    "more of the high scores": Resampled(lambda _, p: np.where(p >= 0.2, 1, 0.02)),
    "kept by score": Resampled(lambda _, p: np.clip(4 * p, 0.01, 1)),
    "kept by score, hidden positives": Resampled(lambda _, p: np.clip(4 * p, 0.01, 1), 0.3),
    "fewer negatives": Resampled(lambda y, _: np.where(y, 1, 0.05)),
}
_REGRESSIONS = {
    "regression": Errors(),
    "regression, heavy tails": Errors(tails=6),
    "regression, whole errors": Errors(decimals=0),
    "regression, weights and groups": Errors(dependent=True),
}
WORLDS = {
    **{name: World(draw) for name, draw in BINARY.items()},
    "ROC AUC 0.998": World(Binormal(4)),
    "2% positives": World(Binormal(1.5, share=0.02), population_size=50_000),
    **{name: World(draw, population=draw.population) for name, draw in _RESAMPLED.items()},
    "three classes": World(three_classes, population_size=100_000),
    "multilabel": World(label_sets, MultilabelRequest, SCORE_MULTILABEL),
    **{
        name: World(draw, RegressionRequest, SCORE_REGRESSION, 2_000_000)
        for name, draw in _REGRESSIONS.items()
    },
}
