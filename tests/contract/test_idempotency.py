import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import httpx
import pytest

from tests.contract.calls import problem
from tests.contract.samples import TINY, blames, mixed_table, train

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def key():
    return f"key-{uuid4().hex[:8]}"


@pytest.fixture(params=["/models", "/models/import"])
def creation(request, client, key):
    """A route that creates a model, and a body that names it after the key."""
    if request.param == "/models":
        return request.param, {**TINY, "name": key}
    document = client.get(f"/models/{train(client, TINY)['id']}/export").json()
    return request.param, {**document, "name": key}


def send(client, path, body, key):
    return client.post(path, json=body, headers={"Idempotency-Key": key})


def versions(client, name):
    return [m["version"] for m in client.get("/models", params={"name": name}).json()["items"]]


def test_every_route_that_creates_takes_a_key(client):
    paths = client.get("/openapi.json").json()["paths"].values()
    posts = [methods["post"] for methods in paths if "post" in methods]
    creating = [post for post in posts if post["responses"].keys() & {"201", "202"}]
    assert creating
    for post in creating:
        assert "Idempotency-Key" in [parameter["name"] for parameter in post["parameters"]]


def test_a_repeat_gets_the_first_answer(client, creation, key):
    first, again = send(client, *creation, key), send(client, *creation, key)
    assert (first.status_code, again.status_code) == (201, 201)
    assert (again.content, again.headers["location"]) == (first.content, first.headers["location"])
    assert send(client, *creation, f"{key}-2").json()["version"] == 2
    assert versions(client, key) == [2, 1]


def test_how_the_body_is_spelled_does_not_matter(client, key):
    first = send(client, "/models", {**TINY, "tags": {"a": "1", "b": "2"}}, key)
    respelled = json.dumps({"tags": {"b": "2", "a": "1"}, "name": None, **TINY}, indent=2)
    headers = {**JSON, "Idempotency-Key": key, "Content-Encoding": "gzip"}
    again = client.post("/models", content=gzip.compress(respelled.encode()), headers=headers)
    assert (again.status_code, again.json()) == (201, first.json())


@pytest.mark.parametrize(
    "change", [{"tags": {"a": "b"}}, {"estimator": {"algorithm": "nb"}}, {"positive_label": 0}]
)
def test_another_body_is_a_409(client, creation, key, change):
    path, body = creation
    send(client, path, body, key)
    assert problem(send(client, path, body | change, key), 409)["code"] == "idempotency_key_reused"
    assert versions(client, key) == [1]


def test_a_refused_request_leaves_its_key_free(client, key):
    problem(send(client, "/models", {**TINY, "y": [0] * 6}, key))
    assert send(client, "/models", TINY, key).status_code == 201


def test_a_repeat_does_not_bring_a_deleted_model_back(client, creation, key):
    first = send(client, *creation, key)
    client.delete(first.headers["location"])
    assert send(client, *creation, key).json() == first.json()
    assert versions(client, key) == []


@pytest.mark.parametrize("bad", ["", "k" * 256, "a\tb"])
def test_a_bad_key_is_refused(client, bad):
    assert blames(problem(send(client, "/models", TINY, bad)), "Idempotency-Key")


def test_a_deeply_nested_body_is_refused(client, key):
    body = f'{{"X": {"[" * 500}{"]" * 500}, "y": [0]}}'
    problem(client.post("/models", content=body, headers={**JSON, "Idempotency-Key": key}))


@pytest.mark.slow
def test_races_across_processes_and_a_restart(start_server):
    # Workers share connections as they please; a second server is sure to get its half.
    servers = [start_server("--workers", "2"), start_server()]
    body = {**mixed_table(), "name": "raced"}

    def race(headers):
        def call(index):
            url = f"{servers[index % 2].url}/models"
            return httpx.post(url, json=body, headers=headers, timeout=120, trust_env=False).json()

        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(call, range(8)))

    repeats = race({"Idempotency-Key": "once"})
    assert repeats == [servers[0].client.get("/models/raced:1").json()] * 8
    assert sorted(model["version"] for model in race({})) == list(range(2, 10))
    for server in servers:
        server.stop()
    assert send(start_server().client, "/models", body, "once").json() == repeats[0]
