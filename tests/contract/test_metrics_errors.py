"""Each bad /metrics request gets a short problem that points at the cause."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.contract.calls import post, problem, refused

LABELS = {"y_true": [0, 1, 1], "y_pred": [0, 1, 0]}
WORDS = {"y_true": ["a", "b", "b"], "y_pred": ["a", "b", "a"]}
SCORES = {"y_true": [0, 1, 1], "y_score": [0.1, 0.9, 0.4]}
PROBABILITIES = {"y_true": [0, 1], "y_proba": [[0.9, 0.1], [0.2, 0.8]]}
THREE_CLASSES = {"y_true": [0, 1, 2], "y_proba": [[0.5, 0.3, 0.2]] * 3}
MATRIX = {"confusion_matrix": [[3, 1], [0, 4]], "labels": [0, 1]}

# Each is a body and the start of the location that its error must give.
BAD_VALUES = {
    "text among numbers": (LABELS | {"y_true": [1, "a", 1]}, ["y_true", 1]),
    "a number among text": (WORDS | {"y_pred": ["a", "b", 1]}, ["y_pred", 2]),
    "null label": (WORDS | {"y_pred": ["a", None, "b"]}, ["y_pred", 1]),
    "fractional label": (LABELS | {"y_pred": [0, 1, 0.5]}, ["y_pred", 2]),
    "list as label": (LABELS | {"y_pred": [[0], [1], [0]]}, ["y_pred", 0]),
    "object as label": (LABELS | {"y_true": [0, {}, 1]}, ["y_true", 1]),
    "label past uint64": (LABELS | {"y_true": [0, 2**64 + 1, 1]}, ["y_true", 1]),
    "huge float label": (LABELS | {"y_true": [0, 1e300, 1]}, ["y_true", 1]),
    "boolean beside 2": (LABELS | {"y_true": [2, True, 0]}, ["y_true"]),
    "text for a list": (LABELS | {"y_true": "011"}, ["y_true"]),
    "no rows": ({"y_true": [], "y_pred": []}, ["y_true"]),
    "short y_pred": (LABELS | {"y_pred": [0, 1]}, ["y_pred"]),
    "undeclared label": (WORDS | {"y_pred": ["a", "b", "c"], "labels": ["a", "b"]}, ["y_pred", 2]),
    "repeated class": (LABELS | {"labels": [0, 1, 1.0]}, ["labels"]),
    "no classes": (LABELS | {"labels": []}, ["labels"]),
    "unknown positive": (WORDS | {"positive_label": "c"}, ["positive_label"]),
    "positive as text": (LABELS | {"positive_label": "1"}, ["positive_label"]),
    "positive as list": (LABELS | {"positive_label": [1]}, ["positive_label"]),
    "short y_score": (SCORES | {"y_score": [0.1]}, ["y_score"]),
    "text score": (SCORES | {"y_score": [0.1, "0.9", 0.4]}, ["y_score", 1]),
    "boolean score": (SCORES | {"y_score": [0.1, True, 0.4]}, ["y_score", 1]),
    "null score": (SCORES | {"y_score": [0.1, 0.9, None]}, ["y_score", 2]),
    "y_score for three classes": (SCORES | {"y_true": [0, 1, 2]}, []),
    "text threshold": (SCORES | {"threshold": "0.5"}, ["threshold"]),
    "boolean threshold": (SCORES | {"threshold": True}, ["threshold"]),
    "ragged y_proba": (PROBABILITIES | {"y_proba": [[0.9, 0.1], [1]]}, ["y_proba", 1]),
    "flat y_proba": (PROBABILITIES | {"y_proba": [0.1, 0.8]}, ["y_proba"]),
    "short y_proba": (PROBABILITIES | {"y_proba": [[0.9, 0.1]]}, ["y_proba"]),
    "empty y_proba rows": (PROBABILITIES | {"y_proba": [[], []]}, ["y_proba"]),
    "a column too many": (PROBABILITIES | {"y_proba": [[0.5, 0.3, 0.2]] * 2}, ["y_proba"]),
    "negative probability": (PROBABILITIES | {"y_proba": [[1, 0], [-0.2, 1.2]]}, ["y_proba", 1]),
    "huge probability": (PROBABILITIES | {"y_proba": [[1, 0], [1e308, 1e308]]}, ["y_proba", 1]),
    "sum far from 1": (PROBABILITIES | {"y_proba": [[1, 0], [0.5, 0.6]]}, ["y_proba", 1]),
    "negative weight": (LABELS | {"sample_weight": [2, -1, 1]}, ["sample_weight", 1]),
    "no weight at all": (LABELS | {"sample_weight": [0, 0, 0]}, ["sample_weight"]),
    "short weights": (LABELS | {"sample_weight": [1]}, ["sample_weight"]),
    "weights that overflow": (LABELS | {"sample_weight": [1.7e308] * 3}, ["sample_weight"]),
    "unknown zero_division": (LABELS | {"zero_division": "warn"}, ["zero_division"]),
    "matrix without labels": ({"confusion_matrix": [[3, 1], [0, 4]]}, ["labels"]),
    "matrix of another size": (MATRIX | {"labels": [0, 1, 2]}, ["confusion_matrix"]),
    "ragged matrix": (MATRIX | {"confusion_matrix": [[3, 1], [0]]}, ["confusion_matrix"]),
    "oblong matrix": (MATRIX | {"confusion_matrix": [[3, 1, 1], [0, 4, 1]]}, ["confusion_matrix"]),
    "negative count": (MATRIX | {"confusion_matrix": [[3, 1], [-1, 4]]}, ["confusion_matrix", 1]),
    "matrix of zeros": (MATRIX | {"confusion_matrix": [[0, 0], [0, 0]]}, ["confusion_matrix"]),
    "counts that overflow": (
        MATRIX | {"confusion_matrix": [[1e308] * 2] * 2},
        ["confusion_matrix"],
    ),
}

# Each is a body and a field that its detail must name.
BAD_COMBINATIONS = {
    "nothing": ({}, "y_true"),
    "no truth": ({"y_pred": [0, 1]}, "y_true"),
    "no prediction": ({"y_true": [0, 1]}, "y_pred"),
    "no positive label": (SCORES | {"y_true": ["fraud", "ok", "ok"]}, "positive_label"),
    "one probability a row": (PROBABILITIES | {"y_proba": [0.1, 0.8]}, "y_score"),
    "rows of scores": (SCORES | {"y_score": [[0.9, 0.1]] * 3}, "y_proba"),
    "threshold on no class": (
        PROBABILITIES | {"y_true": ["a", "b"], "threshold": 0.3},
        "positive_label: is needed",
    ),
    "two kinds of score": (PROBABILITIES | {"y_score": [0.1, 0.8]}, "y_score"),
    "matrix and rows": (MATRIX | LABELS, "confusion_matrix"),
    "matrix and weights": (MATRIX | {"sample_weight": [1, 1]}, "sample_weight"),
    "matrix and threshold": (MATRIX | {"threshold": 0.5}, "threshold"),
    "threshold without scores": (LABELS | {"threshold": 0.5}, "threshold"),
    "threshold beside y_pred": (LABELS | SCORES | {"threshold": 0.5}, "threshold"),
    "threshold for three classes": (THREE_CLASSES | {"threshold": 0.5}, "threshold"),
}


@pytest.mark.parametrize(("body", "place"), BAD_VALUES.values(), ids=BAD_VALUES)
def test_a_bad_value_is_located(client, body, place):
    location = refused(client, "/metrics", body)["errors"][0]["loc"]
    assert location[: len(place) + 1] == ["body", *place]


@pytest.mark.parametrize(("body", "field"), BAD_COMBINATIONS.values(), ids=BAD_COMBINATIONS)
def test_a_bad_combination_is_named(client, body, field):
    assert field in refused(client, "/metrics", body)["detail"]


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ({"y_true": ["1", "0", "1"], "y_pred": [1, 0, 1]}, "y_pred[0]"),
        ({"y_true": [1, "a", 1], "y_pred": [1, 0, 1]}, "y_true[1]"),
    ],
)
def test_mixed_labels_name_the_place_and_both_types(client, body, place):
    detail = refused(client, "/metrics", body)["detail"]
    assert place in detail
    assert "string" in detail
    assert "integer" in detail


@pytest.mark.parametrize(
    ("typo", "meant"), [("sample_weights", "sample_weight"), ("pos_label", "positive_label")]
)
def test_an_unknown_field_names_the_nearest_known_one(client, typo, meant):
    answer = refused(client, "/metrics", LABELS | {typo: 1})
    assert meant in answer["detail"].replace(typo, "")
    assert answer["errors"][0]["loc"] == ["body", typo]


def test_a_refused_number_is_shown_unrounded(client):
    body = PROBABILITIES | {"y_proba": [[1.0000001, 0], [0, 1]]}
    assert "1.0000001" in refused(client, "/metrics", body)["detail"]


def test_an_option_in_the_query_is_refused_rather_than_ignored(client):
    answer = refused(client, "/metrics?threshold=0.3", SCORES)
    assert answer["errors"][0]["loc"] == ["query", "threshold"]
    assert post(client, "/metrics?trace=1", SCORES)["n"] == 3


def test_probabilities_sent_as_labels_get_one_short_error(client):
    response = client.post("/metrics", json={"y_true": [0, 1] * 500, "y_pred": [0.5] * 1000})
    answer = problem(response)
    assert len(answer["errors"]) == 1
    assert "y_score" in answer["detail"]
    assert len(response.content) < 1000


@pytest.mark.parametrize(
    "body",
    [
        WORDS | {"labels": ["a", "b"], "y_pred": ["a", "b", "x" * 100_000]},
        WORDS | {"positive_label": "x" * 100_000},
        WORDS | {"zero_division": "x" * 100_000},
        WORDS | {"x" * 100_000: 1},
        LABELS | {"y_pred": [0, 1, list(range(100_000))]},
        LABELS | {"labels": list(range(1000)), "positive_label": -5},
    ],
)
def test_an_error_does_not_echo_the_body(client, body):
    response = client.post("/metrics", json=body)
    problem(response)
    assert len(response.content) < 1500


def test_the_class_limit(client):
    many = list(range(2001))
    for body in ({"y_true": many, "y_pred": many}, LABELS | {"labels": many}):
        assert "2000" in refused(client, "/metrics", body)["detail"].replace(",", "")


def test_the_class_limit_is_a_setting(start_server):
    client = start_server(max_classes=3).client
    assert post(client, "/metrics", {"y_true": [0, 1, 2], "y_pred": [0, 1, 2]})["n"] == 3
    answer = refused(client, "/metrics", {"y_true": [0, 1, 2], "y_pred": [0, 1, 3]})
    assert "SCOREFOLD_MAX_CLASSES" in answer["detail"]


EXTREMES = st.sampled_from([0, 1, 2, -1, 0.5, 5e-324, 1e-200, 1e200, 1.7e308, 2**63, 10**30])
CELLS = EXTREMES | st.sampled_from([None, True, False, "", "a", "skip", [], {}])
VALUES = st.one_of(
    CELLS,
    st.lists(CELLS, max_size=3),
    st.lists(EXTREMES, min_size=2, max_size=3),
    st.lists(st.lists(EXTREMES, min_size=2, max_size=2), min_size=2, max_size=2),
)
FIELDS = st.sampled_from(
    [
        *("y_true", "y_pred", "y_score", "y_proba", "confusion_matrix", "labels", "sample_weight"),
        *("positive_label", "threshold", "zero_division"),
    ]
)


@settings(max_examples=600)
@given(
    body=st.sampled_from([LABELS, WORDS, SCORES, PROBABILITIES, THREE_CLASSES, MATRIX]),
    changes=st.dictionaries(FIELDS, VALUES, min_size=1, max_size=2),
)
def test_odd_values_get_an_answer_or_a_422(client, body, changes):
    response = client.post("/metrics", json=body | changes)
    if response.status_code != 200:
        problem(response)
