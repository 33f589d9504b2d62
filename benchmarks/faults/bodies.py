"""Seeded requests."""

import numpy as np
import polars as pl

from benchmarks.faults.trial import Json


def table(seed: int, rows: int, features: int = 8) -> Json:
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.3).astype(int)
    values = random.normal(size=(rows, features)) + y[:, None] * random.random(features)
    return {"X": values.round(4).tolist(), "y": y.tolist()}


def forest_cv(seed: int, rows: int, trees: int, folds: int) -> Json:
    estimator = {"algorithm": "random_forest", "n_estimators": trees}
    return table(seed, rows) | {"estimator": estimator, "cv": {"folds": folds}}


def predictions(seed: int, rows: int) -> Json:
    random = np.random.default_rng(seed)
    score = random.random(rows)
    return {"y_true": (random.random(rows) < score).astype(int).tolist(), "y_score": score.tolist()}


def predictions_csv(seed: int, rows: int) -> bytes:
    return pl.DataFrame(predictions(seed, rows)).write_csv().encode()
