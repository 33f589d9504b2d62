"""Two projects that use the same names, and all that each can see."""

import time

PROJECTS = ["red", "blue"]


def call(server, key, method, path, *, once=None, **request):
    headers = {"Authorization": f"Bearer {key}", **({"Idempotency-Key": once} if once else {})}
    return server.client.request(method, path, headers=headers, **request)


def ask(server, key, method, path, **request):
    response = call(server, key, method, path, **request)
    assert response.is_success, response.text
    return response.content and response.json()


def rows_of(project):
    lines = [f"{n % 7 + n % 2 * 3}.5,{project if n % 2 else '猫'}" for n in range(24)]
    return "\n".join(["x,y", *lines]).encode()


def training_on(dataset):
    named = {"id": dataset["id"], "target": "y"}
    return {"dataset": named, "name": "fraud", "tags": {"b": "猫", "a": "1"}}


def finished(server, key, job):
    deadline = time.monotonic() + 120
    while not (job := ask(server, key, "GET", f"/jobs/{job['id']}"))["finished_at"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return job


def fill(server, key, project):
    """Leaves a dataset, a job, and versions 1 and 2 of a model. Version 3 is deleted."""
    dataset = ask(server, key, "POST", "/datasets", content=rows_of(project), once="rows")
    training = training_on(dataset)
    ask(server, key, "POST", "/models", json=training)
    job = finished(server, key, ask(server, key, "POST", "/jobs/models", json=training))
    assert job["status"] == "succeeded", job
    for version in (1, 2):
        ask(server, key, "PUT", "/models/fraud/aliases/production", json={"version": version})
    last = ask(server, key, "POST", "/models", json=training)
    ask(server, key, "DELETE", f"/models/{last['id']}")


def view(server, key):
    lists = ("models", "datasets", "jobs", "audit")
    seen = {name: ask(server, key, "GET", f"/{name}")["items"] for name in lists}
    named = {"id": seen["datasets"][-1]["id"]}
    prediction = {"model": "fraud@production", "dataset": named}
    return seen | {
        "result": ask(server, key, "GET", f"/jobs/{seen['jobs'][-1]['id']}/result"),
        "predicted": ask(server, key, "POST", "/predict", json=prediction),
    }
