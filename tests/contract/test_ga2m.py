"""`ga2m` over HTTP: its explanations, its caps, its documents and its report."""

from copy import deepcopy
from functools import reduce
from math import isfinite, log
from operator import getitem

import numpy as np
import pytest

from tests.contract.calls import post, problem, refused
from tests.contract.samples import locations, mixed_table, predict, train, warnings_about
from tests.contract.test_import import parts

GA2M = {"algorithm": "ga2m"}
TIMES = "\N{MULTIPLICATION SIGN}"
CURVE = {
    "edges": [1.0],
    "steps": [[0.0, 0.0], [-1.0, 1.0]],
    "slopes": [0.0, 0.5],
    "low": 0.0,
    "high": 2.0,
    "centre": 1.0,
    "scale": 1.0,
}
PAIR = {"first": "n", "second": "c", "coefficients": [[[0.0], [0.0]], [[2.0], [0.25]]], "weight": 1}
DOCUMENT = {
    "format_version": 2,
    "estimator": GA2M,
    "labels": ["no", "yes"],
    "positive_label": "yes",
    "n": 10,
    "features": [
        {"name": name, "type": kind, "auc": 0.5, "weight": 1, "selected": True}
        for name, kind in (("c", "categorical"), ("n", "numeric"), ("idle", "numeric"))
    ],
    "parameters": {
        "priors": [0.75, 0.25],
        "features": [
            {"categories": ["a", "b"], "table": [[0.0, 0.0], [0.5, -0.5]], "basis": [[3.0, -1.0]]},
            {"curve": CURVE, "basis": [[-1.0, 1.0], [0.0, 4.0]]},
            {},
        ],
        "pairs": [PAIR],
    },
}
ROWS = [["a", 2, 0], ["b", 0, 0], ["unseen", 1e100, 0], ["a", None, None]]
PAIRS, C, N = ("parameters", "pairs"), ("parameters", "features", 0), ("parameters", "features", 1)


def edited(path, value):
    document = deepcopy(DOCUMENT)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return document


def crossed(rows=400):
    """The class is whether the first two features agree, so neither tells anything alone."""
    random = np.random.default_rng(0)
    side, numbers = random.choice(["left", "right"], rows), random.normal(size=(2, rows))
    X = [list(row) for row in zip(side.tolist(), *numbers.tolist(), strict=True)]
    y = ((side == "left") == (numbers[0] > 0)).astype(int).tolist()
    return {"X": X, "y": y, "feature_names": ["side", "depth", "noise"]}


def test_a_document_means_what_its_fields_say(client):
    model = post(client, "/models/import", DOCUMENT, 201)
    found = predict(client, model, ROWS, explain=True)["explanations"]
    assert [each["base"] for each in found] == pytest.approx([log(1 / 3)] * 4)
    assert [each["contributions"] for each in found] == [
        {"c": 0.5, "n": 1.5, "idle": 0, f"n {TIMES} c": (2 * 1 + 0.25 * 4) * 3},
        {"c": -0.5, "n": -1.5, "idle": 0, f"n {TIMES} c": 2 * -1 * -1},
        {"c": 0, "n": 1.5, "idle": 0, f"n {TIMES} c": 0},
        {"c": 0.5, "n": 0, "idle": 0, f"n {TIMES} c": 0},
    ]
    assert [shape["effects"] for shape in model["shapes"]] == [[[0.5, -0.5]], [[-1.5, 1.5]]]
    [pair] = model["pairs"]
    assert (pair["rows"]["values"], pair["columns"]["categories"]) == ([0, 2], ["a", "b"])
    assert pair["effects"] == [[-6, 2], [9, -3]]


@pytest.mark.parametrize(
    ("path", "value", "blamed"),
    [
        (("format_version",), 1, None),
        (PAIRS, None, None),
        (PAIRS, [PAIR] * 101, None),
        (PAIRS, [], (*C, "basis")),
        (PAIRS, [PAIR, PAIR], (*PAIRS, 1)),
        (("estimator",), {"algorithm": "learned_wnb"}, PAIRS),
        ((*PAIRS, 0, "first"), "other", None),
        ((*PAIRS, 0, "first"), "idle", None),
        ((*PAIRS, 0, "first"), "c", (*PAIRS, 0)),
        ((*PAIRS, 0, "coefficients"), [[[0.0], [0.0]]], None),
        ((*PAIRS, 0, "coefficients", 1), [[2.0]], None),
        ((*PAIRS, 0, "coefficients", 1, 0), [2.0, 2.0], None),
        ((*PAIRS, 0, "coefficients", 1, 0, 0), 1e31, None),
        ((*C, "basis"), [], None),
        ((*C, "basis"), [[0.0, 0.0]] * 17, None),
        ((*C, "basis", 0), [3.0], None),
        ((*N, "basis", 1), [0.0, 4.0, 0.0], None),
        ((*N, "curve"), None, (*N, "basis")),
        ((*C, "table"), None, (*C, "basis")),
    ],
)
def test_a_fault_is_refused_where_it_is(client, path, value, blamed):
    answer = refused(client, "/models/import", edited(path, value))
    assert locations(answer) == [["body", *(blamed or path)]]


@pytest.mark.slow
@pytest.mark.parametrize("value", [None, [], 0, 1e30, -1e30, "n"])
def test_any_edit_is_refused_or_leaves_a_model_that_answers(client, value):
    for path, _ in list(parts(DOCUMENT["parameters"], ("parameters",))):
        response = client.post("/models/import", json=edited(path, value))
        if response.status_code != 201:
            problem(response)
            continue
        assert all(map(isfinite, predict(client, response.json(), ROWS, explain=True)["y_score"]))


def test_a_pair_finds_what_no_shape_can(client):
    model = train(client, crossed(), estimator=GA2M)
    assert model["validation"]["scores"]["accuracy"] > 0.9
    assert model["pairs"][0]["name"] == f"depth {TIMES} side"
    assert model["pairs"][0]["weight"] > 3 * max(f["weight"] for f in model["features"])
    alone = train(client, crossed(), estimator=GA2M | {"max_pairs": 0})
    assert alone["validation"]["scores"]["accuracy"] < 0.6
    assert alone["pairs"] == []
    assert client.get(f"/models/{alone['id']}/export").json()["format_version"] == 3


def test_a_search_chooses_the_number_of_pairs(client):
    estimator = GA2M | {"search": {"max_pairs": [0, 1]}}
    model = train(client, crossed(), estimator=estimator, validate=False)
    assert (model["chosen"]["max_pairs"], len(model["pairs"])) == (1, 1)
    post(client, "/models/import", client.get(f"/models/{model['id']}/export").json(), 201)


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_explanations_sum_to_the_log_odds(client, classes, calibrate):
    table = mixed_table(classes=classes)
    model = train(client, table, estimator=GA2M | {"calibrate": calibrate}, validate=False)
    answer = predict(client, model, table["X"], explain=True)
    names = [each["name"] for each in model["features"] + model["pairs"]]
    for found, chances in zip(answer["explanations"], answer["probabilities"], strict=True):
        assert list(found["contributions"]) == names
        odds = log(chances[found["label"]] / chances[found["against"]])
        assert found["base"] + sum(found["contributions"].values()) == pytest.approx(odds, abs=1e-9)


def test_a_pair_never_takes_a_features_name(client):
    names = ["a", "b", f"b {TIMES} a"]
    table = crossed() | {"feature_names": names}
    model = train(client, table, estimator=GA2M | {"max_pairs": 1}, validate=False)
    [found] = predict(client, model, table["X"][:1], explain=True)["explanations"]
    assert list(found["contributions"]) == [*names, f"b {TIMES} a (2)"]


def test_a_score_does_not_depend_on_the_rows_beside_it(client):
    table = mixed_table()
    model = train(client, table, estimator=GA2M, validate=False)
    together = predict(client, model, table["X"])["y_score"]
    assert [predict(client, model, [row])["y_score"][0] for row in table["X"][:9]] == together[:9]


def test_a_wide_table_keeps_its_telling_features_and_says_so(client):
    X = np.random.default_rng(0).integers(2, size=(150, 130))
    table = {"X": X.tolist(), "y": X[:, -1].tolist(), "as_is": ["target_among_features"]}
    model = train(client, table, estimator=GA2M, validate=False)
    used = [feature["selected"] for feature in model["features"]]
    assert (sum(used), used[-1]) == (100, True)
    assert "of 130" in warnings_about(model, code="many_features")[0]["message"]
    assert not warnings_about(model, code="constant_feature")


def test_rare_categories_count_as_missing_with_a_warning(client):
    table = {"X": [["yes"], ["no"]] * 20 + [[f"id{n}"] for n in range(200)], "y": [1, 0] * 120}
    model = train(client, table, estimator=GA2M, validate=False)
    assert warnings_about(model, code="many_categories", feature="x0")
    common, rare, missing = predict(client, model, [["yes"], ["id199"], [None]])["y_score"]
    assert common > rare == missing
    assert model["shapes"][0]["axis"]["left_out"] == 182
