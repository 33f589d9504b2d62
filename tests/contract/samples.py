"""Seeded tables, and the two calls that most model tests need."""

import numpy as np

from tests.contract.calls import post

FAMILY = [
    {"algorithm": "nb"},
    {"algorithm": "a_wnb"},
    {"algorithm": "da_wnb", "form": "da1"},
    {"algorithm": "da_wnb", "form": "da2"},
]
ESTIMATORS = [*FAMILY, {"algorithm": "gaussian_nb"}]
PAPER = {"variant": "paper"}
# Filters for the Python classifiers' warnings of a model that is no better than the constant.
POOR_MODELS = ("ignore:This model's probabilities are worse", "ignore:The features said nothing")
TINY = {"X": [[0.0], [0.1], [0.3], [1.0], [1.1], [1.4]], "y": [0, 0, 0, 1, 1, 1]}


def estimator_id(estimator):
    return "-".join(map(str, estimator.values()))


def numeric_table(rows=90, classes=2, seed=0):
    """Three overlapping features, in classes of unequal size."""
    random = np.random.default_rng(seed)
    shares = np.arange(classes, 0, -1)
    y = random.permutation(np.resize(np.repeat(np.arange(classes), shares), rows))
    X = random.normal(size=(rows, 3)) * (1 + 0.3 * y[:, None]) + y[:, None] * [1.0, -0.5, 0.1]
    return {"X": X.tolist(), "y": y.tolist()}


def mixed_table(rows=90, classes=2, seed=0, missing=0.15):
    """The numeric table, then a column of text and one of booleans, with cells knocked out."""
    table = numeric_table(rows, classes, seed)
    random = np.random.default_rng(seed + 1000)
    for row, label in zip(table["X"], table["y"], strict=True):
        row.append("abcdefgh"[label + random.integers(3)])
        row.append(bool(random.random() < 0.3 + 0.15 * label))
        for column in np.flatnonzero(random.random(len(row)) < missing):
            row[column] = None
    return table


def row_weights(rows=90, seed=0):
    return np.random.default_rng(seed).uniform(0.2, 5, rows).tolist()


def train(client, table, **options):
    return post(client, "/models", {**table, **options}, 201)


def predict(client, model, X, **options):
    return post(client, "/predict", {"model": model["id"], "X": X, **options})


def probabilities(client, table, X, **options):
    return np.array(predict(client, train(client, table, **options), X)["probabilities"])


def locations(problem):
    return [error["loc"] for error in problem["errors"]]


def blames(problem, field):
    """Whether the problem points at this field, in a location or in its words."""
    return field in problem["detail"] or any(field in loc for loc in locations(problem))


def warnings_about(answer, **subject):
    return [warning for warning in answer["warnings"] if subject.items() <= warning.items()]
