"""Sending jobs, and waiting for them and their processes."""

import time

import psutil

from tests.contract.calls import post
from tests.contract.samples import TINY, numeric_table

QUICK = {"y_true": [0, 1], "y_pred": [0, 1]}
# Minutes of work, in folds that are short.
ENDLESS = {
    **numeric_table(),
    "estimator": {"algorithm": "random_forest", "n_estimators": 30},
    "cv": {"repeats": 1000},
}
# Calibration needs two rows of each class to train on, and one fold leaves a single one.
REFUSED_IN_A_FOLD = {"X": TINY["X"], "y": [0, 0, 0, 0, 1, 1], "cv": {"folds": 2}}
CALIBRATED = {"algorithm": "learned_wnb", "calibrate": True}


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
    return found


def submit(client, route, body):
    return post(client, f"/jobs{route}", body, 202)


def read(client, job):
    response = client.get(f"/jobs/{job['id']}")
    assert response.status_code == 200, response.text
    return response.json()


def when(client, job, condition):
    """The job, once it meets the condition. It must not finish without doing so."""

    def met():
        now = read(client, job)
        assert condition(now) or not now["finished_at"], now
        return condition(now) and now

    return wait_for(met)


def reaches(client, job, status):
    return when(client, job, lambda now: now["status"] == status)


def under_way(client, job):
    return when(client, job, lambda now: now["progress"] > 0)


def result(client, job):
    reaches(client, job, "succeeded")
    response = client.get(f"/jobs/{job['id']}/result")
    assert response.status_code == 200, response.text
    assert response.headers["content-type"] == "application/json"
    return response


def assert_answers_as_the_plain_route(client, route, body):
    """Compares bytes, so that the order of keys and the types of labels count. Returns the job."""
    job = submit(client, route, body)
    plain, answer = client.post(route, json=body), result(client, job)
    assert plain.is_success, plain.text
    expected = plain.text
    if route == "/models":
        first, second = plain.json(), answer.json()
        for own in ("id", "created_at"):
            expected = expected.replace(first[own], second[own])
        exports = [client.get(f"/models/{each['id']}/export").json() for each in (first, second)]
        assert exports[0]["parameters"] == exports[1]["parameters"]
    assert answer.text == expected
    return read(client, job)


def versions(client, name):
    return [m["version"] for m in client.get("/models", params={"name": name}).json()["items"]]


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
