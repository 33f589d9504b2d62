"""Limits on cross-validation, training and prediction."""

import pytest

from tests.contract.calls import post, refused
from tests.contract.samples import train
from tests.server import Server


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"classes": 4, "features": 5, "folds": 6, "cells": 1000, "answer_values": 300}
    settings = {f"max_{name}": limit for name, limit in limits.items()}
    server = Server(tmp_path_factory.mktemp("strict"), max_work=100_000, **settings)
    yield server.client
    server.stop()


def table(rows=20, features=1, classes=2, cell=float):
    X = [[cell(row)] * features for row in range(rows)]
    return {"X": X, "y": [row % classes for row in range(rows)]}


def assert_limited(client, path, body, setting):
    answer = refused(client, path, body)
    assert answer["code"] == "limit_exceeded"
    assert f"SCOREFOLD_MAX_{setting}" in answer["detail"]


@pytest.mark.parametrize(
    ("path", "setting", "within", "beyond"),
    [
        ("/models", "CLASSES", table(classes=4), table(classes=5)),
        ("/models", "FEATURES", table(features=5), table(features=6)),
        ("/models", "CELLS", table(200, 5), table(201, 5)),
        ("/models", "CELLS", table(250, classes=4), table(251, classes=4)),
        ("/models", "ANSWER_VALUES", table(150, cell=str), table(151, cell=str)),
        ("/cv", "CELLS", table(200), table(201)),
        ("/cv", "WORK", table(features=5), table(features=5, classes=3)),
        ("/cv", "FOLDS", *({**table(), "cv": {"folds": 2, "repeats": r}} for r in (3, 4))),
        ("/cv", "FOLDS", *({**table(n), "cv": {"strategy": "leave_one_out"}} for n in (6, 7))),
        ("/cv", "ANSWER_VALUES", *({**table(n), "return_predictions": True} for n in (25, 26))),
        ("/cv/splits", "ANSWER_VALUES", {"y": table(60)["y"]}, {"y": table(61)["y"]}),
    ],
)
def test_a_limit_admits_its_own_value_and_no_more(strict, path, setting, within, beyond):
    post(strict, path, within, 201 if path == "/models" else 200)
    assert_limited(strict, path, beyond, setting)


def test_predictions_are_limited(strict):
    model = train(strict, table())["id"]
    post(strict, "/predict", {"model": model, "X": [[0]] * 150})
    assert_limited(strict, "/predict", {"model": model, "X": [[0]] * 151}, "ANSWER_VALUES")


def test_sparse_records_are_measured_by_the_table_they_would_fill(client):
    records = [{f"word{row % 9000}": 1} for row in range(20_000)]
    assert_limited(client, "/models", {"records": records, "y": [0, 1] * 10_000}, "CELLS")


def test_stratifying_many_groups_over_many_folds_is_limited(client):
    body = {"y": [0, 1] * 1500, "groups": list(range(3000)), "cv": {"folds": 1500}}
    assert_limited(client, "/cv/splits", body, "WORK")
