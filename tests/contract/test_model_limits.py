"""Limits on cross-validation, training and prediction."""

import pytest

from tests.contract.calls import post, refused
from tests.contract.samples import locations, train
from tests.server import Server

LEARNED = {"algorithm": "learned_wnb"}
CALIBRATED = {**LEARNED, "calibrate": True}
UNCHECKED = {"validate": False}
DUMMY = {"algorithm": "dummy"}


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"classes": 4, "features": 5, "folds": 6, "cells": 1000, "answer_values": 300}
    settings = {f"max_{name}": limit for name, limit in limits.items()}
    server = Server(tmp_path_factory.mktemp("strict"), max_work=480_000, **settings)
    yield server.client
    server.stop()


def table(rows=20, features=1, classes=2, cell=float):
    X = [[cell(row)] * features for row in range(rows)]
    return {"X": X, "y": [row % classes for row in range(rows)]}


def resampled(method, sizes, features=1, value=1):
    y = [label for label, size in enumerate(sizes) for _ in range(size)]
    return {"X": [[value] * features] * len(y), "y": y, "estimator": {"resampling": method}}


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
        ("/models", "CELLS", *({**table(n, classes=4), **UNCHECKED} for n in (250, 251))),
        ("/models", "ANSWER_VALUES", table(150, cell=str), table(151, cell=str)),
        ("/cv", "CELLS", table(200), table(201)),
        ("/cv", "WORK", *({**table(features=n), "estimator": LEARNED} for n in (2, 3))),
        ("/models", "WORK", *({**table(features=n), "estimator": LEARNED} for n in (2, 3))),
        (
            "/models",
            "WORK",
            *({**table(features=3), "estimator": LEARNED, "validate": v} for v in (False, True)),
        ),
        (
            "/cv/compare",
            "WORK",
            *(
                {**table(), "cv": {"folds": 2}, "estimators": [e] * 2}
                for e in (LEARNED, CALIBRATED)
            ),
        ),
        (
            "/models",
            "CELLS",
            *({**table(n, 2), "estimator": LEARNED, **UNCHECKED} for n in (250, 251)),
        ),
        (
            "/cv",
            "CELLS",
            *({**table(n, cell=str), "estimator": DUMMY, "cv": {"folds": 2}} for n in (31, 32)),
        ),
        ("/models", "CELLS", *(resampled("over", [n, 5], features=5) for n in (100, 101))),
        ("/models", "CELLS", *(resampled("smote", [40, n], value="a") for n in (31, 32))),
        ("/cv", "FOLDS", *({**table(), "cv": {"folds": 2, "repeats": r}} for r in (3, 4))),
        ("/cv", "FOLDS", *({**table(n), "cv": {"strategy": "leave_one_out"}} for n in (6, 7))),
        ("/cv", "ANSWER_VALUES", *({**table(n), "return_predictions": True} for n in (25, 26))),
        ("/cv/splits", "ANSWER_VALUES", {"y": table(60)["y"]}, {"y": table(61)["y"]}),
    ],
)
def test_a_limit_admits_its_own_value_and_no_more(strict, path, setting, within, beyond):
    post(strict, path, within, 201 if path == "/models" else 200)
    assert_limited(strict, path, beyond, setting)


def test_a_limit_that_only_validation_passes_says_so(strict):
    post(strict, "/models", {**table(201), **UNCHECKED}, 201)
    assert locations(refused(strict, "/models", table(201))) == [["body", "validate"]]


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


def test_explanations_are_limited(strict):
    body = {"model": train(strict, table(features=5))["id"], "explain": True}
    post(strict, "/predict", {**body, "X": [[0] * 5] * 20})
    assert_limited(strict, "/predict", {**body, "X": [[0] * 5] * 61}, "ANSWER_VALUES")


def test_a_forest_too_large_to_hold_is_refused(client):
    forest = {"algorithm": "random_forest", "n_estimators": 1000}
    body = {**table(2000, classes=200), "estimator": forest, "cv": {"strategy": "holdout"}}
    assert_limited(client, "/cv", body, "CELLS")
