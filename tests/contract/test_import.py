"""A document is checked like any request, and one that gets in cannot break `/predict`."""

import json
from copy import deepcopy
from functools import reduce
from math import exp, isfinite, log
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from scorefold.errors import InvalidInputError
from scorefold.limits import Limits
from scorefold.settings import Settings
from scorefold.workflows.models.transfer import import_model
from scorefold_schemas.documents import ModelDocument
from tests.contract.calls import post, problem, refused
from tests.contract.samples import locations, predict

GAUSSIAN = {"means": [0.0, 2.0], "stds": [1.0, 3.0], "weight": 2.0}
CURVE = {
    "edges": [1.0, 2.0],
    "steps": [[0.0, 0.0, 0.0], [-1.0, 0.5, 1.0]],
    "slopes": [0.0, 0.25],
    "low": 0.0,
    "high": 4.0,
    "centre": 2.0,
    "scale": 0.5,
}
CALIBRATION = {"knots": [-2.0, 0.0, 3.0], "log_odds": [-1.0, 0.0, 2.0]}
DOCUMENT = {
    "format_version": 1,
    "tags": {"a": "b"},
    "estimator": {"algorithm": "auto"},
    "chosen": {"algorithm": "nb"},
    "labels": ["no", "yes"],
    "positive_label": "yes",
    "n": 10,
    "features": [
        {"name": name, "type": kind, "auc": 0.7, "weight": 1.0, "selected": True}
        for name, kind in [("a", "numeric"), ("b", "categorical"), ("c", "numeric")]
    ],
    "y_score_threshold": 0.5,
    "validation": {"scores": {"f1": 0.5}, "nb_scores": {"f1": None}, "cv": {"folds": 5}},
    "warnings": [{"code": "small_sample", "message": "Few rows.", "label": "yes"}],
    "parameters": {
        "priors": [0.75, 0.25],
        "features": [
            {"gaussian": GAUSSIAN},
            {"categories": ["u", 1], "table": [[-1.0, -2.0], [-3.0, -0.5]]},
            {"curve": CURVE},
        ],
        "calibrations": [CALIBRATION],
    },
}
ROWS = [[a, b, c] for a in (1, -1e100, None) for b in ("u", 1, "new") for c in (1.5, 1e100, None)]
A, B, C = (("parameters", "features", index) for index in range(3))
MAPS = ("parameters", "calibrations")


def edited(*changes):
    document = deepcopy(DOCUMENT)
    for path, value in changes:
        reduce(getitem, path[:-1], document)[path[-1]] = value
    return document


def parts(value, path=()):
    """Every value in a document, with its path."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key), child
            yield from parts(child, (*path, key))


def assert_refused_or_sound(client, document):
    response = client.post("/models/import", json=document)
    if response.status_code != 201:
        problem(response)
        return
    assert client.get(f"{response.headers['location']}/export").is_success
    answer = predict(client, response.json(), ROWS, explain=True)
    numbers = [answer["probabilities"], answer.get("y_score", [])]
    numbers += [[row["base"], *row["contributions"].values()] for row in answer["explanations"]]
    assert all(isinstance(n, list) or (n is not None and isfinite(n)) for _, n in parts(numbers))
    assert [sum(row) for row in answer["probabilities"]] == pytest.approx([1] * len(ROWS))


def test_a_document_means_what_its_fields_say(client):
    model = post(client, "/models/import", edited((MAPS, None)), 201)
    gaussian = 2 * (norm.logpdf(1, 2, 3) - norm.logpdf(1, 0, 1))
    odds = log(0.25 / 0.75) + gaussian + (-0.5 + 2) + (1 + 0.25 * (4 - 2) / 0.5)
    answer = predict(client, model, [[1, 1, 9]])
    assert answer["y_score"] == pytest.approx([odds])
    assert answer["probabilities"][0][1] == pytest.approx(1 / (1 + exp(-odds)))


FAULTS = [
    (("format_version",), 0),
    (("format_version",), True),
    (("name",), "a:1"),
    (("id",), "a"),
    (("estimator", "algorithm"), "knn"),
    (("estimator", "form"), "da1"),
    (("chosen", "priors"), [1.0]),
    (("labels",), ["yes"]),
    (("labels", 1), "no"),
    (("labels", 1), 1),
    (("labels", 0), None),
    (("positive_label",), "maybe"),
    (("positive_label",), None),
    (("n",), "10"),
    (("features",), []),
    (("features",), DOCUMENT["features"][:1] * 3),
    (("features", 0, "type"), "text"),
    (("features", 0, "auc"), 1.1),
    (("features", 0, "weight"), "NaN"),
    (("features", 0, "colour"), "red"),
    (("y_score_threshold",), "Infinity"),
    (("validation", "scores", "f1"), "NaN"),
    (("validation", "cv", "assignments"), [[]]),
    (("warnings", 0, "label"), ["yes"]),
    (("warnings", 0, "colour"), "red"),
    (("parameters", "priors"), [1.0]),
    (("parameters", "priors"), [0.0, 0.0]),
    (("parameters", "priors", 0), -0.1),
    (("parameters", "features"), [{}]),
    ((*A, "gaussian", "means"), [0.0]),
    ((*A, "gaussian", "stds"), [1.0] * 3),
    ((*A, "gaussian", "stds", 0), 0),
    ((*A, "gaussian", "weight"), -1),
    ((*A, "gaussian", "weight"), 1e200),
    ((*A, "categories"), ["u"]),
    ((*A, "curve"), CURVE),
    ((*B, "gaussian"), GAUSSIAN),
    ((*B, "categories"), None),
    ((*B, "categories"), [1, 1.0]),
    ((*B, "categories", 0), None),
    ((*B, "categories", 0), ["u"]),
    ((*B, "table"), [[0.0, 0.0]]),
    ((*B, "table", 1), [0.0]),
    ((*B, "table", 1, 0), 1e308),
    ((*C, "curve", "edges", 1), 1.0),
    ((*C, "curve", "steps", 0), [0.0] * 2),
    ((*C, "curve", "slopes"), [0.0]),
    ((*C, "curve", "low"), 5.0),
    ((*C, "curve", "scale"), 1e-300),
    (MAPS, []),
    (MAPS, [CALIBRATION] * 2),
    (MAPS, [{"knots": [], "log_odds": []}]),
    ((*MAPS, 0, "knots", 2), 5e-324),
    ((*MAPS, 0, "log_odds"), [0.0]),
    ((*MAPS, 0, "log_odds", 1), -2.0),
]


@pytest.mark.parametrize(("path", "value"), FAULTS)
def test_a_fault_is_refused_where_it_is(client, path, value):
    assert locations(refused(client, "/models/import", edited((path, value)))) == [["body", *path]]


@pytest.mark.parametrize(
    ("change", "blamed"),
    [
        ((("labels",), ["no", "yes", "maybe"]), ["y_score_threshold"]),
        ((("estimator", "algorithm"), "nb"), ["chosen"]),
        ((("features", 0, "selected"), False), [*A, "gaussian"]),
    ],
)
def test_parts_that_contradict_each_other_are_refused(client, change, blamed):
    assert locations(refused(client, "/models/import", edited(change))) == [["body", *blamed]]


def test_a_newer_format_is_named_before_its_unknown_fields(client):
    answer = refused(client, "/models/import", {**DOCUMENT, "format_version": 4, "trees": []})
    assert "reads up to 3" in answer["detail"]


@pytest.mark.parametrize(
    ("setting", "needed"), [("max_classes", 2), ("max_features", 3), ("max_answer_values", 12)]
)
def test_the_limits_of_training_hold(context, monkeypatch, setting, needed):
    document = ModelDocument(**DOCUMENT)
    monkeypatch.setattr(context, "limits", Limits(Settings(**{setting: needed})))
    assert import_model(document, context).labels == DOCUMENT["labels"]
    monkeypatch.setattr(context, "limits", Limits(Settings(**{setting: needed - 1})))
    with pytest.raises(InvalidInputError, match=setting.upper()):
        import_model(document, context)


def test_thousands_of_faults_get_a_short_answer(client):
    for path, part in parts(DOCUMENT):
        if isinstance(part, dict | list):
            many = {f"{index}-{'x' * 100}": [None] for index in range(2000)}
            value = many if isinstance(part, dict) else [[key] for key in many]
            answer = refused(client, "/models/import", edited((path, value)))
            assert len(answer["errors"]) == 1, path
            assert len(json.dumps(answer)) < 1000, path


@pytest.mark.parametrize("value", [None, True, "x", 2**64 - 1, [], {}, "deep"])
def test_any_value_anywhere_is_refused_or_sound(client, value):
    if value == "deep":
        value = reduce(lambda inner, _: [inner], range(300), [])
    for path, _ in parts(DOCUMENT):
        assert_refused_or_sound(client, edited((path, value)))


NUMBERS = [
    path for path, part in parts(DOCUMENT) if path[0] == "parameters" and type(part) is float
]
SIZES = [0.0, 5e-324, 1e-140, 1e-99, 1e3, 1e30, 1e101, 1.7e308]
EXTREMES = st.sampled_from([*SIZES, *(-size for size in SIZES)])


@settings(max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(NUMBERS), EXTREMES), max_size=3), st.booleans())
def test_extreme_numbers_are_refused_or_sound(client, changes, calibrated):
    assert_refused_or_sound(client, edited(*changes, *([] if calibrated else [(MAPS, None)])))


@pytest.mark.parametrize("maps", [None, [{"knots": [0, 1e-99], "log_odds": [-1e30, 1e30]}]])
def test_every_range_at_its_end_at_once_is_sound(client, maps):
    document = edited(
        (("parameters", "priors"), [1, 0]),
        ((*A, "gaussian"), {"means": [1e101, -1e101], "stds": [5e-324, 1.7e308], "weight": 1e30}),
        ((*B, "table"), [[1e30, -1e30], [-1e30, 1e30]]),
        ((*C, "curve"), {**CURVE, "high": 1e101, "scale": 2e-49, "slopes": [-1e30, 1e30]}),
        (MAPS, maps),
    )
    post(client, "/models/import", document, 201)
    assert_refused_or_sound(client, document)


def test_contributions_that_all_but_cancel_still_sum_to_the_log_odds(client):
    # The two leading classes differ by 5e-324, and by far more once calibrated.
    document = edited(
        (("labels",), ["no", "yes", "maybe"]),
        (("y_score_threshold",), None),
        (("parameters", "priors"), [0.5, 0.25, 0.25]),
        (A, {}),
        ((*B, "table"), [[5e-324, 0], [0, 0], [-9, 0]]),
        (C, {}),
        (MAPS, [CALIBRATION] * 3),
    )
    model = post(client, "/models/import", document, 201)
    answer = predict(client, model, [[0, "u", 0]], explain=True)
    (no, yes, _), found = answer["probabilities"][0], answer["explanations"][0]
    assert found["base"] + sum(found["contributions"].values()) == pytest.approx(log(no / yes))
