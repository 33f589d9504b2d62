"""A job says what its plain route says."""

import gzip
import json
from datetime import datetime, timedelta

import pytest

from tests.contract.calls import problem, refused
from tests.contract.file_samples import as_csv, sample_table, upload
from tests.contract.samples import TINY, mixed_table, numeric_table, row_weights
from tests.jobs.calls import (
    CALIBRATED,
    QUICK,
    REFUSED_IN_A_FOLD,
    assert_answers_as_the_plain_route,
    reaches,
    result,
    submit,
    versions,
)

MIXED = mixed_table()
RECORDS = {"records": [dict(zip("zbyax", r, strict=True)) for r in MIXED["X"]], "y": MIXED["y"]}
PAIR = {"estimators": [{"algorithm": "nb"}, {"algorithm": "learned_wnb", "name": "Zoë"}]}
SCORED = {"y_true": [True, False, True, False] * 9, "y_score": [0.9, 0.4, 0.1 + 0.2, 5e-324] * 9}
REQUESTS = {
    "cv": ("/cv", {**RECORDS, "cv": {"repeats": 2, "seed": 0}, "return_predictions": True}),
    "cv-with-nulls": ("/cv", {**MIXED, "estimator": None, "cv": {"shuffle": False, "seed": None}}),
    "compare": ("/cv/compare", {**MIXED, **PAIR, "sample_weight": row_weights()}),
    "records": ("/models", {**RECORDS, "tags": {"z": "1", "a": "2"}}),
    "ga2m": ("/models", {**MIXED, "estimator": {"algorithm": "ga2m"}, "validate": False}),
    "not-validated": ("/models", {**MIXED, "validate": False}),
    "long-labels": ("/models", {**TINY, "y": [2**53 + 1] * 3 + [2**53] * 3}),
    "metrics": (
        "/metrics",
        {
            **SCORED,
            "slices": {"z": ["a", None, "\0"] * 12, "a": [1, 2] * 18},
            "confidence": {"resamples": 200},
            "gates": [{"metric": "recall", "min": 0}],
        },
    ),
    "large": ("/models", numeric_table(rows=5_000)),
}


@pytest.mark.parametrize(("route", "body"), REQUESTS.values(), ids=REQUESTS)
def test_the_result_is_the_plain_answer(client, route, body):
    job = assert_answers_as_the_plain_route(client, route, body)
    assert (job["kind"], job["progress"], job["attempts"], job["error"]) == (route[1:], 1, 1, None)


def test_records_keep_their_order_and_validate_its_value(client):
    model = result(client, submit(client, "/models", {**RECORDS, "validate": False})).json()
    assert [feature["name"] for feature in model["features"]] == list("zbyax")
    assert model["validation"] is None
    assert client.get(f"/models/{model['id']}").json() == model


def test_every_route_takes_a_dataset(client):
    stored = upload(client, as_csv(sample_table()))["id"]
    training = {"dataset": {"id": stored, "target": "truth", "features": ["score", "city"]}}
    scoring = {"dataset": {"id": stored, "y_true": "truth", "y_pred": "guess", "slices": ["city"]}}
    assert_answers_as_the_plain_route(client, "/cv", training)
    assert_answers_as_the_plain_route(client, "/cv/compare", {**training, **PAIR})
    assert_answers_as_the_plain_route(client, "/models", training)
    assert_answers_as_the_plain_route(client, "/metrics", scoring)


def test_a_body_may_be_gzipped(client):
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    body = gzip.compress(json.dumps(SCORED).encode())
    job = client.post("/jobs/metrics", content=body, headers=headers).json()
    assert result(client, job).text == client.post("/metrics", json=SCORED).text


def test_times_are_in_order_and_a_job_is_kept_for_a_week(client):
    job = reaches(client, submit(client, "/metrics", QUICK), "succeeded")
    names = ("created_at", "started_at", "finished_at", "expires_at")
    times = [datetime.fromisoformat(job[name]) for name in names]
    assert times == sorted(times)
    assert {time.utcoffset() for time in times} == {timedelta(0)}
    assert times[3] - times[2] == timedelta(days=7)


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/metrics", {"y_true": [0, 1], "y_pred": [0]}),
        ("/metrics", {"y_true": [0, 1.5], "y_pred": [0, 1]}),
        ("/models", {**TINY, "estimator": {"algorithm": "knn"}}),
        ("/cv", {**TINY, "y": [0] * 6}),
        ("/cv/compare", {**REFUSED_IN_A_FOLD, "estimators": [{"algorithm": "nb"}, CALIBRATED]}),
    ],
)
def test_a_failure_is_the_plain_problem_and_is_not_retried(client, route, body):
    job = reaches(client, submit(client, route, body), "failed")
    assert job["error"] == refused(client, route, body)
    assert job["attempts"] == 1
    conflict = problem(client.get(f"/jobs/{job['id']}/result"), 409)
    assert conflict["code"] == "job_failed"
    assert job["error"]["detail"] in conflict["detail"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("/cv", {**TINY, "folds": 2}, 422),
        ("/cv/compare", TINY, 422),
        ("/models", {"dataset": {"id": "missing", "target": "y"}}, 404),
    ],
)
def test_a_wrong_field_or_dataset_is_refused_at_once(client, route, body, status):
    assert refused(client, f"/jobs{route}", body, status) == refused(client, route, body, status)


def test_a_body_too_deep_to_store_is_refused(client):
    deep = json.loads("[" * 300 + "]" * 300)
    assert refused(client, "/jobs/metrics", {"y_true": deep})["code"] == "invalid_field"


@pytest.mark.parametrize(
    ("body", "status"), [(QUICK, "succeeded"), ({**QUICK, "y_pred": []}, "failed")]
)
def test_a_finished_job_cannot_be_cancelled(client, body, status):
    job = reaches(client, submit(client, "/metrics", body), status)
    assert problem(client.delete(f"/jobs/{job['id']}"), 409)["code"] == "job_finished"
    assert client.get(f"/jobs/{job['id']}").json() == job


def test_a_repeat_after_success_trains_nothing(client):
    sent = {"json": {**TINY, "name": "job-sent-twice"}, "headers": {"Idempotency-Key": "job-twice"}}
    first = client.post("/jobs/models", **sent).json()
    reaches(client, first, "succeeded")
    assert client.post("/jobs/models", **sent).json() == first
    # Jobs run oldest first, so a second one would be done before this.
    reaches(client, submit(client, "/metrics", QUICK), "succeeded")
    assert versions(client, "job-sent-twice") == [1]


def test_stored_models_are_compared_as_on_the_plain_route(client):
    model = client.post("/models", json={**TINY, "name": "contender"}).json()
    candidates = [{"name": "a", "model": "contender"}, {"name": "b", "y_pred": TINY["y"][::-1]}]
    gates = [{"metric": "accuracy", "candidate": "a", "against": "b"}]
    body = {"X": TINY["X"], "y_true": TINY["y"], "candidates": candidates, "gates": gates}
    job = assert_answers_as_the_plain_route(client, "/metrics/compare", body)
    assert result(client, job).json()["candidates"][0]["model_id"] == model["id"]
    candidates[0]["model"] = "contender@nowhere"
    refused(client, "/jobs/metrics/compare", body, 404)
