"""Whatever training stores can be exported, imported, and predicted from as before."""

import pytest

from tests.contract.calls import post, problem
from tests.contract.samples import TINY, estimator_id, mixed_table, predict, train

ALGORITHMS = [
    *({"algorithm": a} for a in ["nb", "wnb", "d_wnb", "a_wnb", "learned_wnb", "ga2m", "auto"]),
    {"algorithm": "da_wnb", "sharpening": "density"},
    {"algorithm": "gaussian_nb", "var_smoothing": 1e6},
    {"algorithm": "da_wnb", "var_smoothing": 0},
]


def extreme_table():
    """Huge, tiny, constant and empty columns, odd categories, and lopsided weights."""
    y = [0, 1] * 10
    X = [
        [
            (-1) ** row * 1e100,
            row * 5e-324,
            1e100 * (row == 0),
            7,
            None,
            None,
            ["", 2**63, 0.5, True, "1"][row % 5],
        ]
        for row in range(len(y))
    ]
    weights = [1e-100 if row % 3 == 0 else 1e100 for row in range(len(y))]
    return {"X": X, "y": y, "categorical": ["x5", "x6"], "sample_weight": weights}


CASES = {
    "validated": (mixed_table(40), {}),
    "tuned": ({**mixed_table(40), "positive_label": 0}, {"threshold_objective": "f1"}),
    "absent class": ({**mixed_table(40, 3), "labels": [2, 9, 0, 1]}, {"calibrate": True}),
    "extreme": (extreme_table(), {}),
    "extreme calibrated": (
        extreme_table(),
        {"calibrate": True, "threshold_costs": {"fp": 1, "fn": 0}},
    ),
}


def export(client, ref):
    response = client.get(f"/models/{ref}/export")
    assert response.status_code == 200, response.text
    return response.json()


def without(answer, *fields):
    return {field: value for field, value in answer.items() if field not in fields}


def assert_survives(client, model, X):
    document = export(client, model["id"])
    copy = post(client, "/models/import", document, 201)
    assert copy["id"] != model["id"]
    assert repr(without(copy, "id", "created_at")) == repr(without(model, "id", "created_at"))
    assert export(client, copy["id"]) == document
    before, after = (predict(client, each, X, explain=True) for each in (model, copy))
    assert without(after, "model_id") == without(before, "model_id")


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("estimator", ALGORITHMS, ids=estimator_id)
def test_a_copy_is_the_same_model(client, estimator, case):
    table, steps = CASES[case]
    model = train(
        client, table, estimator=estimator | steps, validate=case == "validated", tags={"a": "b"}
    )
    outliers = [[value] * 3 + table["X"][0][3:] for value in (1e100, -1e100, None)]
    assert_survives(client, model, table["X"] + outliers)


@pytest.mark.parametrize("pair", [(True, False), ("猫", ""), (-(2**63), 2**64 - 1), (1.0, -1.0)])
def test_labels_keep_their_type(client, pair):
    assert_survives(
        client,
        train(client, {**TINY, "as_is": ["label_looks_missing"], "y": list(pair) * 3}),
        TINY["X"],
    )


def test_a_document_becomes_the_next_version_of_its_name(client):
    train(client, TINY, name="moved")
    document = export(client, "moved")
    assert document["format_version"] == 3
    response = client.post("/models/import", json=document)
    assert client.get(response.headers["location"]).json() == client.get("/models/moved:2").json()
    renamed = post(client, "/models/import", {**document, "name": "renamed"}, 201)
    assert (renamed["name"], renamed["version"]) == ("renamed", 1)
    problem(client.get("/models/moved:3/export"), 404)


@pytest.mark.parametrize("name", ["import", "export", "aliases"])
def test_a_name_may_be_a_word_of_the_routes(client, name):
    model = train(client, TINY, name=name)
    assert client.get(f"/models/{name}").json() == model
    assert post(client, "/models/import", export(client, name), 201)["version"] == 2
    assert client.put(f"/models/{name}/aliases/{name}", json={"version": 1}).is_success
    assert client.get(f"/models/{name}@{name}").json() == model
    assert client.delete(f"/models/{name}").status_code == 204
