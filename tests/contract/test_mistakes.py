"""Likely mistakes are warned of, the numbers stay, and ordinary rows raise no alarm."""

import json
import uuid

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

from scorefold.operations import SCORE
from scorefold_schemas.metrics import MetricsRequest
from tests.contract.calls import post, refused, warning_codes
from tests.contract.file_samples import upload
from tests.docs import blocks, run_commands
from tests.server import ROOT

INVERTED, CONTRADICTED = "scores_look_inverted", "scores_contradict_predictions"
MISTAKES = {
    *(INVERTED, CONTRADICTED, "labels_differ_in_form", "no_shared_labels"),
    *("label_looks_missing", "feature_looks_like_id", "positive_label_changed"),
}
OF_SCORING = {INVERTED, CONTRADICTED, "labels_differ_in_form", "label_looks_missing"}
DRAW = np.random.default_rng(0)
Y = (DRAW.random(300) < 0.25).astype(int)
P = expit(3 * Y - 2 + DRAW.normal(size=300))
GUESS = (P >= 0.5).astype(int)
CONFIDENCE = np.where(GUESS, P, 1 - P)
THREE = np.arange(300) % 3
SHARES = softmax(2 * np.eye(3)[THREE] + DRAW.normal(size=(300, 3)), axis=1)


def plain(**columns):
    return {name: np.asarray(cells).tolist() for name, cells in columns.items()}


def mistakes(client, path, body, status=200):
    # An import has no doubt to settle.
    meant = {} if path.endswith("import") else {"as_is": sorted(OF_SCORING)}
    return warning_codes(post(client, path, meant | body, status)) & MISTAKES


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (plain(y_true=Y, y_score=P), set()),
        (plain(y_true=Y, y_score=P, y_pred=P > 0.9), set()),
        (plain(y_true=Y, y_score=P.round(1), y_pred=GUESS), set()),
        (plain(y_true=Y, y_score=P, y_pred=np.where(THREE, 0.45, 0.6) < P), set()),
        (plain(y_true=THREE, y_proba=SHARES, y_pred=(SHARES * [1, 1, 3]).argmax(1)), set()),
        (plain(y_true=Y, y_score=1 - P), {INVERTED}),
        (plain(y_true=Y, y_proba=np.c_[P, 1 - P]), {INVERTED}),
        (plain(y_true=DRAW.permutation(Y), y_score=-P, y_pred=GUESS), {INVERTED}),
        (plain(y_true=THREE, y_proba=SHARES[:, [1, 2, 0]]), {INVERTED}),
        (plain(y_true=Y, y_score=CONFIDENCE, y_pred=GUESS), {CONTRADICTED}),
        (plain(y_true=Y, y_score=DRAW.permutation(P), y_pred=GUESS), {CONTRADICTED}),
        (plain(y_true=THREE, y_proba=SHARES[:, ::-1], y_pred=SHARES.argmax(1)), {CONTRADICTED}),
    ],
)
def test_what_scores_are_doubted(client, body, expected):
    assert mistakes(client, "/metrics", body) == expected


def test_a_doubt_changes_no_number_and_reaches_every_route(client):
    body = plain(y_true=Y, y_score=1 - P)
    assert post(client, "/metrics", body)["scores"]["roc_auc"] == pytest.approx(
        roc_auc_score(Y, -P)
    )
    assert mistakes(client, "/metrics/thresholds", body) == {INVERTED}
    candidates = [{"name": "a", **plain(y_score=P)}, {"name": "b", **plain(y_score=1 - P)}]
    answer = post(client, "/metrics/compare", {**plain(y_true=Y), "candidates": candidates})
    assert [INVERTED in warning_codes(each) for each in answer["candidates"]] == [False, True]
    assert answer["warnings"][0]["message"].startswith("b: The scores rank")


@pytest.mark.parametrize(
    ("name", "scores", "warned"),
    [("p0", [0.2, 0.7, 0.4], True), ("model_0", [0.8, 0.3, 0.6], False), ("p1", [0, 1, 0], False)],
)
def test_a_columns_name_is_evidence_too(client, name, scores, warned):
    content = pd.DataFrame({"y": [1, 0, 1], name: scores}).to_csv(index=False)
    answer = client.post("/metrics/file", content=content, params={"y_true": "y", "y_score": name})
    assert (answer.json().get("code") == INVERTED) == warned


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["few", "rare", "weights", "groups", "three"])
def test_noise_is_seldom_called_inverted(context, kind):
    draw, alarms, runs = np.random.default_rng(1), 0, 500
    n = 16 if kind == "few" else 120
    for _ in range(runs):
        body = plain(
            y_true=np.arange(n) % (12 if kind == "rare" else 2) == 0, y_score=draw.random(n)
        )
        if kind == "weights":
            body |= plain(sample_weight=draw.lognormal(size=n))
        if kind == "groups":
            groups = np.arange(n) // 6
            body = plain(y_true=groups % 2, y_score=draw.random(n)[groups], groups=groups)
            body["confidence"] = {"resamples": 100}
        if kind == "three":
            body = plain(y_true=np.arange(n) % 3, y_proba=draw.dirichlet([1, 1, 1], n))
        answer = SCORE(MetricsRequest.model_validate(body), context)
        alarms += INVERTED in {warning.code for warning in answer.warnings}
    assert alarms / runs <= 0.03


def test_a_confidence_is_converted(client):
    body = plain(y_true=Y, y_pred=GUESS, y_score=CONFIDENCE) | {"y_score_of": "predicted"}
    answer = post(client, "/metrics", body)
    assert answer["scores"]["roc_auc"] == pytest.approx(roc_auc_score(Y, P))
    assert not warning_codes(answer) & MISTAKES
    assert refused(client, "/metrics", body | {"y_pred": None})["code"] == "missing_field"
    assert refused(client, "/metrics", body | plain(y_score=P + 1))["code"] == "out_of_range"
    assert refused(client, "/metrics", body | plain(y_true=THREE))["code"] == "not_binary"
    assert refused(client, "/metrics", body | {"y_score": None})["code"] == "no_effect"


@pytest.mark.parametrize(
    ("labels", "code"),
    [
        *((["Yes", other], "labels_differ_in_form") for other in ("yes", "Yes ", "Yes.")),
        (["Yes", "\uff39\uff45\uff53"], "labels_differ_in_form"),
        (["New York", "NewYork"], "labels_differ_in_form"),
        (["是", "是。"], "labels_differ_in_form"),
        *(
            (["a", other], "label_looks_missing")
            for other in ("NA", "null", "None", "nan", "", "-")
        ),
        (["none", "mild"], None),
        (["+", "-"], None),
        (["N", "1.5"], None),
        ([".", "。"], None),
    ],
)
def test_what_labels_are_doubted(client, labels, code):
    y, expected = labels * 5, {code} - {None}
    X, sets = DRAW.normal(size=(10, 1)).tolist(), [[label] for label in y]
    candidates = [{"name": name, "y_pred": y} for name in "ab"]
    ranked = {"y_true": y, "y_score": [1, 0] * 5, "positive_label": y[0]}
    for path, body in [
        ("/metrics", {"y_true": y, "y_pred": y}),
        ("/metrics", {"confusion_matrix": [[1, 0], [0, 1]], "labels": labels}),
        ("/metrics/compare", {"y_true": y, "candidates": candidates}),
        ("/metrics/thresholds", ranked),
        ("/metrics/multilabel", {"y_true": sets, "y_pred": sets}),
        ("/cv/splits", {"y": y}),
        ("/cv", {"X": X, "y": y}),
        ("/cv/compare", {"X": X, "y": y, "estimators": [{"algorithm": "nb"}, {}]}),
    ]:
        assert mistakes(client, path, body) == expected, path
    assert mistakes(client, "/models", {"X": X, "y": y, "validate": False}, 201) == expected


def test_slices_that_differ_in_form(client):
    body = {"y_true": [0, 1], "y_pred": [0, 1], "slices": {"city": ["Oslo", "OSLO"]}}
    assert mistakes(client, "/metrics", body) == {"labels_differ_in_form"}


def test_no_label_in_common(client):
    body = {"y_true": ["1", "0"], "y_pred": ["LABEL_1", "LABEL_0"]}
    assert mistakes(client, "/metrics", body) == {"no_shared_labels"}
    sets = {field: [[label] for label in labels] for field, labels in body.items()}
    assert mistakes(client, "/metrics/multilabel", sets) == {"no_shared_labels"}
    assert mistakes(client, "/metrics", {"y_true": [1, 0], "y_pred": [0, 1]}) == set()


@pytest.mark.parametrize(
    ("name", "values", "warned"),
    [
        ("x", np.arange(60), True),
        ("x", DRAW.permutation(60) + 1001, True),
        ("CustomerID", DRAW.choice(10**6, 60, replace=False), True),
        ("userid", np.arange(60) * 7, True),
        ("paid", DRAW.choice(10**6, 60, replace=False), False),
        ("patient_id", np.arange(60) // 2, True),
        ("shop_id", np.arange(60) % 30, False),
        ("index", DRAW.random(60), False),
    ],
)
def test_a_feature_that_looks_like_an_id(client, name, values, warned):
    X = np.c_[values, np.sin(np.arange(60))]
    body = {**plain(X=X, y=np.arange(60) // 30), "feature_names": [name, "other"]}
    found = [w for w in post(client, "/cv", body)["warnings"] if w["code"] in MISTAKES]
    assert [(w["code"], w["feature"]) for w in found] == [("feature_looks_like_id", name)] * warned


def test_a_change_of_the_positive_class(client):
    name = f"m{uuid.uuid4().hex[:8]}"

    def train(spam, **more):
        body = {"X": [[0.5]] * 10, "y": ["spam"] * spam + ["ham"] * (10 - spam), "name": name}
        return mistakes(client, "/models", body | more, 201)

    def point(version):
        body = {"version": version, "as_is": ["positive_label_changed"]}
        answer = client.put(f"/models/{name}/aliases/live", json=body).json()
        return [warning["code"] for warning in answer.get("warnings", [])]

    changed = {"positive_label_changed"}
    assert [train(3), train(7), train(7, positive_label="ham")] == [set(), set(), changed]
    assert [point(1), point(2), point(3), point(3)] == [[], [], [*changed], []]
    third = client.get(f"/models/{name}:3/export").json()
    assert mistakes(client, "/models/import", third, 201) == set()
    first = client.get(f"/models/{name}:1/export").json()
    assert mistakes(client, "/models/import", first, 201) == changed


def test_the_example_raises_no_alarm(client):
    content, query = (
        (ROOT / "examples" / "predictions.csv").read_bytes(),
        "y_true=truth&y_score=score",
    )
    assert (
        not warning_codes(client.post(f"/metrics/file?{query}", content=content).json()) & MISTAKES
    )


@pytest.mark.slow
def test_the_reference_sets_raise_no_alarm(client, reference_data):
    paths = sorted(reference_data.glob("imbalanced*/*.csv"))
    assert len(paths) == 25
    for path in paths:
        stored = upload(client, path.read_bytes(), header=True)
        dataset = {"id": stored["id"], "target": stored["columns"][-1]["name"]}
        categorical = json.loads((path.parent / "categorical.json").read_text()).get(path.stem)
        body = {"dataset": dataset, "estimator": {"algorithm": "nb"}, "validate": False}
        assert (
            mistakes(client, "/models", body | {"categorical": categorical or None}, 201) == set()
        ), path


def test_the_manuals_example(server, tmp_path):
    finished = run_commands(blocks("data.md", "sh")[-1:], server, tmp_path)
    assert 'Column "p0" is named after class 0' in finished.stderr
