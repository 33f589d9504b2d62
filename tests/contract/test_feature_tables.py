"""How /cv and /models read a table, and what they refuse."""

import pytest
from numpy.testing import assert_allclose

from tests.contract.calls import post, problem, refused
from tests.contract.samples import (
    TINY,
    blames,
    locations,
    mixed_table,
    predict,
    probabilities,
    train,
    warnings_about,
)

both_routes = pytest.mark.parametrize("path", ["/cv", "/models"])
GOOD = {"X": [[i, i % 3] for i in range(10)], "y": [0, 1] * 5}


def column(*cells):
    return {"X": [[cell] for cell in cells], "y": TINY["y"]}


def test_records_are_the_same_as_rows(client):
    table, names = mixed_table(missing=0.3), ["e", "d", "c", "b", "a"]
    records = [
        {name: cell for name, cell in zip(names, row, strict=True) if cell is not None}
        for row in table["X"]
    ]
    from_records = post(client, "/cv", {"records": records, "y": table["y"]})
    from_rows = post(client, "/cv", {**table, "feature_names": names})
    assert from_records["mean"] == pytest.approx(from_rows["mean"])


@pytest.mark.parametrize(
    ("cells", "categorical", "kind"),
    [
        ([1, 2.5, None, 4, 5, 6], None, "numeric"),
        ([None, "1", "2", "1", "2", "3"], None, "categorical"),
        ([None, True, False, True, True, False], None, "categorical"),
        ([1, 2, 3, 1, 2, 3], ["x0"], "categorical"),
        ([1, 2, "many", 1, 2, "many"], ["x0"], "categorical"),
    ],
)
def test_a_columns_type(client, cells, categorical, kind):
    assert train(client, column(*cells), categorical=categorical)["features"][0]["type"] == kind


@pytest.mark.parametrize(
    "cells",
    [
        [1, 1.0, 2, 2.0, 2, 2],
        [0.5, 0.5, "many", "many", "many", "many"],
        [True, True, False, False, False, False],
        ["", "", " ", " ", " ", " "],
        ["a", "a", "a\0", "a\0", "a\0", "a\0"],
        [2**53, 2**53, *[2**53 + 1] * 4],
        [0, -0.0, 1e-300, 1e-300, 1e-300, 1e-300],
    ],
)
def test_only_equality_matters_among_categories(client, cells):
    letters = column(*"aabbbb")
    table = column(*cells)
    assert_allclose(
        probabilities(client, table, table["X"], categorical=["x0"]),
        probabilities(client, letters, letters["X"]),
    )


def test_categories_too_large_to_tell_apart_are_refused(client):
    table = {**column(1, 1, 10**20, 10**20 + 1, 2, 2), "categorical": ["x0"]}
    assert locations(refused(client, "/models", table)) == [["body", "X", 2, 0]]


@pytest.mark.parametrize(("path", "status"), [("/cv", 200), ("/models", 201)])
def test_numbers_sent_as_text_draw_a_warning_unless_declared(client, path, status):
    table = {"X": [[f"{i}.5", "ab"[i % 2], i > 4] for i in range(10)], "y": GOOD["y"]}
    answer = post(client, path, table, status)
    assert [w["feature"] for w in warnings_about(answer, code="numbers_as_text")] == ["x0"]
    declared = post(client, path, {**table, "categorical": ["x0"]}, status)
    assert not warnings_about(declared, code="numbers_as_text")


def test_a_whole_float_finds_its_category_at_prediction(client):
    model = train(client, column(1, 1, 2, 2, 3, 3), categorical=["x0"])
    assert predict(client, model, [[1.0], [3.0]]) == predict(client, model, [[1], [3]])
    assert predict(client, model, [[1.0]])["warnings"] == []


@both_routes
@pytest.mark.parametrize("cell", ["NA", "3", True, [1], {"a": 1}, 1e101, -1e101])
def test_a_bad_cell_is_located(client, path, cell):
    X = [list(row) for row in GOOD["X"]]
    X[3][1] = cell
    assert locations(refused(client, path, {**GOOD, "X": X})) == [["body", "X", 3, 1]]
    records = [{"a": a, "b": b} for a, b in X]
    answer = refused(client, path, {"records": records, "y": GOOD["y"]})
    assert locations(answer) == [["body", "records", 3, "b"]]


def test_text_among_numbers_is_told_the_mend(client):
    assert "categorical" in refused(client, "/models", column(1, 2, "NA", 4, 5, 6))["detail"]


@pytest.mark.parametrize("token", ["NaN", "Infinity", "1e999", "1" + "0" * 400])
def test_a_number_that_is_not_finite_is_refused(client, token):
    body = f'{{"X": [[{token}], [1]], "y": [0, 1]}}'
    response = client.post("/models", content=body, headers={"content-type": "application/json"})
    assert response.is_client_error
    problem(response, response.status_code)


@both_routes
@pytest.mark.parametrize(
    ("fault", "field"),
    [
        ({"X": None}, "X"),
        ({"X": [], "y": []}, "X"),
        ({"X": [[]] * 10}, "X"),
        ({"X": list(range(10))}, "X"),
        ({"X": [*GOOD["X"][:9], [1]]}, "X"),
        ({"X": [*GOOD["X"][:9], None]}, "X"),
        ({"records": [{"a": 1}] * 10}, "records"),
        ({"X": None, "records": [{}] * 10}, "records"),
        ({"X": None, "records": GOOD["X"]}, "records"),
        ({"X": None, "records": [{"a": 1}] * 10, "feature_names": ["a"]}, "feature_names"),
        ({"feature_names": ["a"]}, "feature_names"),
        ({"feature_names": ["a", "a"]}, "feature_names"),
        ({"feature_names": ["a", 1]}, "feature_names"),
        ({"categorical": ["x2"]}, "categorical"),
        ({"categorical": [0]}, "categorical"),
        ({"y": None}, "y"),
        ({"y": [0, 1]}, "y"),
        ({"y": [1] * 10}, "y"),
        ({"y": [0, "a"] * 5}, "y"),
        ({"y": [0, None] * 5}, "y"),
        ({"y": [0, 0.5] * 5}, "y"),
        ({"labels": [0, 2]}, "labels"),
        ({"labels": [0, 1, 1]}, "labels"),
        ({"labels": ["0", "1"]}, "labels"),
        ({"positive_label": 2}, "positive_label"),
        ({"positive_label": "1"}, "positive_label"),
        ({"sample_weight": [1]}, "sample_weight"),
        ({"sample_weight": [1, -1] * 5}, "sample_weight"),
        ({"sample_weight": [0] * 10}, "sample_weight"),
        ({"sample_weight": [1, 0] * 5}, "y"),
        ({"sample_weight": [1, None] * 5}, "sample_weight"),
        ({"sample_weights": [1] * 10}, "sample_weight"),
    ],
)
def test_a_bad_table_is_refused(client, path, fault, field):
    assert blames(refused(client, path, {**GOOD, **fault}), field)


@both_routes
def test_many_bad_cells_get_one_short_answer(client, path):
    response = client.post(path, json={"X": [[1, 1], ["a", []]] * 2000, "y": [0, 1] * 2000})
    problem(response)
    assert len(response.content) < 4000
