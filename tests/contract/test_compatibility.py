"""A client generated from the last release's document keeps working."""

import json
import os
import subprocess

import pytest

from scripts.generate import DOCUMENT
from tests.contract.compatibility import breaking_changes
from tests.server import ROOT

# The commit of the last release. Move it with each one.
RELEASE = "44e2577"
RELEASED = subprocess.run(
    ["git", "show", f"{RELEASE}:openapi.json"],
    cwd=ROOT,
    capture_output=True,
    encoding="utf-8",
    check=False,
).stdout
pytestmark = pytest.mark.skipif(
    not RELEASED and "CI" not in os.environ, reason="this checkout lacks the last release's commit"
)
GONE = object()
TEXT, NULL = {"type": "string"}, {"type": "null"}
DOUBLE = {"type": "number", "format": "double"}


def test_nothing_that_was_released_is_removed_or_narrowed():
    found = breaking_changes(json.loads(RELEASED), json.loads(DOCUMENT.read_text()))
    # These take more than they did. The changelog has the step for clients that are generated anew.
    widened = {"Costs.fp", "Costs.fn", "DatasetJoin.on", "MultilabelRequest.dataset"}
    assert {each.partition(":")[0] for each in found} == widened


def mutated(place, value):
    """The last release, with one value set. A place starts at a path or at a schema's name."""
    document = json.loads(RELEASED)
    node = document["paths"] if place.startswith("/") else document["components"]["schemas"]
    *parents, last = (int(key) if len(key) == 1 and key.isdigit() else key for key in place.split())
    for key in parents:
        node = node[key]
    if value is GONE:
        del node[last]
    else:
        node[last] = value(node[last]) if callable(value) else value
    return document


def adding(item):
    return lambda items: [*items, item]


def without(item):
    return lambda items: [other for other in items if other != item]


FOLDS = "CvOptions properties folds anyOf 0"
SEED = "Estimator properties seed anyOf 0"
ALGORITHMS = "Estimator properties algorithm anyOf 0 x-extensible-enum"
ZERO_DIVISION = "MetricsRequest properties zero_division anyOf 0 enum"
Y_TRUE = "MetricsRequest properties y_true anyOf 0"
TOP_K = "MetricsRequest properties top_k"
RESULTS = "/jobs/{id}/result get responses 200 content application/json schema"
QUERY = {"in": "query", "name": "added", "schema": TEXT}

BREAKING = [
    ("/predict", GONE, "POST /predict: removed"),
    ("/jobs/{id} delete", GONE, "DELETE /jobs/{id}: removed"),
    ("/predict post operationId", "classify", "POST /predict: operationId changed"),
    (
        f"{RESULTS} then anyOf",
        lambda kinds: kinds[1:],
        "GET /jobs/{id}/result 200 application/json: then changed",
    ),
    ("/predict post tags", ["other"], "POST /predict: tags changed"),
    ("/health get security", [{"key": []}], "GET /health: needs another key"),
    ("/models post responses 201", GONE, "POST /models 201: removed"),
    ("/models post responses 201 headers", GONE, "POST /models 201 Location: removed"),
    ("/datasets post requestBody content text/csv", GONE, "POST /datasets body text/csv: removed"),
    (
        "/jobs/{id} delete requestBody",
        {"required": True},
        "DELETE /jobs/{id} body: became required",
    ),
    ("/datasets post parameters 0", GONE, "POST /datasets.query.header: removed"),
    ("/datasets post parameters 0 required", True, "POST /datasets.query.header: became required"),
    ("/datasets post parameters 0 schema", DOUBLE, "POST /datasets.query.header: type changed"),
    (
        "/jobs get parameters",
        adding(QUERY | {"required": True}),
        "GET /jobs.query.added: became required",
    ),
    (TOP_K, GONE, "MetricsRequest.top_k: removed"),
    (f"{TOP_K} anyOf", without(NULL), "MetricsRequest.top_k: no longer takes null"),
    (f"{TOP_K} anyOf 0 format", "int32", "MetricsRequest.top_k: type changed"),
    (f"{TOP_K} default", 3, "MetricsRequest.top_k: default changed"),
    ("PredictRequest required", adding("X"), "PredictRequest.X: became required"),
    (ZERO_DIVISION, without("skip"), "MetricsRequest.zero_division: lost the value skip"),
    (ALGORITHMS, without("knn"), "Estimator.algorithm: lost the value knn"),
    ("PredictRequest properties model enum", ["a"], "PredictRequest.model: became a choice"),
    ("PredictRequest properties model pattern", "^a", "PredictRequest.model: pattern changed"),
    ("PredictRequest properties model minLength", 2, "PredictRequest.model: minLength narrowed"),
    (f"{FOLDS} minimum", 3, "CvOptions.folds: minimum narrowed"),
    (f"{FOLDS} exclusiveMinimum", 2, "CvOptions.folds: minimum narrowed"),
    (f"{FOLDS} maximum", 100, "CvOptions.folds: maximum narrowed"),
    (f"{SEED} exclusiveMaximum", 2**31, "Estimator.seed: maximum narrowed"),
    (f"{Y_TRUE} maxItems", 10, "MetricsRequest.y_true: maxItems narrowed"),
    (f"{Y_TRUE} items", {"anyOf": [TEXT, NULL]}, "MetricsRequest.y_true[]: type changed"),
    ("Estimator additionalProperties", False, "Estimator: became closed"),
    ("Job properties progress", GONE, "Job.progress: removed"),
    ("Job required", without("status"), "Job.status: became optional"),
    ("Job properties status", {"anyOf": [TEXT, NULL]}, "Job.status: became nullable"),
    ("Job properties attempts", DOUBLE, "Job.attempts: type changed"),
    ("Job properties progress format", "float", "Job.progress: type changed"),
    ("FieldError properties msg", GONE, "FieldError.msg: removed"),
    (
        "Explanation properties contributions additionalProperties",
        {"anyOf": [DOUBLE, NULL]},
        "Explanation.contributions[]: became nullable",
    ),
    (
        "JobPage properties items items $ref",
        "#/components/schemas/Model",
        "JobPage.items[]: type changed",
    ),
    # A type that goes both ways is held to the rules of both.
    ("Costs required", without("fp"), "Costs.fp: became optional"),
    ("CvOptions required", ["folds"], "CvOptions.folds: became required"),
    (FOLDS, DOUBLE, "CvOptions.folds: type changed"),
]
HARMLESS = [
    ("/added", {"get": {"responses": {}}}),
    ("/jobs get parameters", adding(QUERY)),
    ("/predict post responses 422", GONE),
    ("MetricsRequest properties added", TEXT),
    ("PredictRequest required", []),
    ("PredictRequest properties model", {"anyOf": [TEXT, NULL]}),
    (f"{TOP_K} anyOf 0", DOUBLE),
    (f"{TOP_K} description", "Other words."),
    (TOP_K, {}),
    ("MetricsRequest properties y_score", {}),
    (ZERO_DIVISION, adding("new")),
    (ZERO_DIVISION, GONE),
    (ALGORITHMS, adding("new")),
    (f"{FOLDS} minimum", 1),
    (f"{SEED} exclusiveMaximum", GONE),
    ("Job properties added", TEXT),
    ("MetricsResponse required", adding("passed")),
    ("JobPage properties next_cursor", TEXT),
]


@pytest.mark.parametrize(("place", "value", "finding"), BREAKING, ids=[row[2] for row in BREAKING])
def test_a_breaking_change_is_named(place, value, finding):
    assert breaking_changes(json.loads(RELEASED), mutated(place, value)) == [finding]


@pytest.mark.parametrize(("place", "value"), HARMLESS, ids=[row[0] for row in HARMLESS])
def test_a_harmless_change_passes(place, value):
    released, current = json.loads(RELEASED), mutated(place, value)
    assert current != released
    assert breaking_changes(released, current) == []


def test_a_closed_choice_in_an_answer_cannot_grow():
    released, current = (mutated("Status properties status enum", v) for v in (["a"], ["a", "b"]))
    assert breaking_changes(released, current) == ["Status.status: a closed choice grew"]
