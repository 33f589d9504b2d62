"""Several processes on one store: replicas on PostgreSQL, and `--workers 2` on SQLite."""

import json
import time
from contextlib import ExitStack

import httpx
import pytest

from tests.contract.calls import post, problem, refused
from tests.contract.samples import TINY, train
from tests.server import Server
from tests.storage.stores import at_once

pytestmark = pytest.mark.slow

SWAPPED = {**TINY, "y": TINY["y"][::-1]}


def replicas(stack, folder, postgres):
    url = postgres.new_database()

    def start(_):
        server = Server(folder, database_url=url, pool_workers=1)
        stack.callback(server.stop)
        return server.client

    clients = at_once(2, start)
    assert not (folder / "data" / "scorefold.db").exists()
    return clients


def workers(stack, folder):
    server = Server(folder, "--workers", "2", pool_workers=1)
    stack.callback(server.stop)
    wait_for(lambda: server.log.read_text().count("Application startup complete") == 2)
    # Each request is a new connection, which either process may accept.
    client = httpx.Client(
        base_url=server.url, headers={"Connection": "close"}, timeout=120, trust_env=False
    )
    return [stack.enter_context(client)] * 2


@pytest.fixture(scope="module", params=["postgresql", "sqlite"])
def clients(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replicas")
    with ExitStack() as stack:
        if request.param == "sqlite":
            yield workers(stack, folder)
        else:
            yield replicas(stack, folder, request.getfixturevalue("postgres"))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def from_all(clients, call, times=8):
    return at_once(times, lambda index: call(clients[index % 2]))


def predictions(clients, ref):
    """What every process predicts, or its error's code. Asking fills any cache."""
    body = {"model": ref, "X": [[0.0]]}
    answers = from_all(clients, lambda client: client.post("/predict", json=body).json())
    return {answer.get("code") or answer["predictions"][0] for answer in answers}


def versions(client, name):
    return [item["version"] for item in client.get(f"/models?name={name}").json()["items"]]


def test_a_deleted_model_is_served_by_none(clients):
    first, second = clients
    train(first, TINY, name="deleted")
    newest = train(second, SWAPPED, name="deleted")["id"]
    for ref in newest, "deleted:2", "deleted":
        assert predictions(clients, ref) == {1}
    assert first.delete(f"/models/{newest}").status_code == 204
    assert predictions(clients, newest) == predictions(clients, "deleted:2") == {"model_not_found"}
    assert predictions(clients, "deleted") == {0}


def test_a_moved_alias_is_followed_by_all(clients):
    for table in TINY, SWAPPED:
        train(clients[0], table, name="moved")
    path = "/models/moved/aliases/live"
    for client, version, label in (clients[0], 1, 0), (clients[1], 2, 1), (clients[0], 1, 0):
        assert client.put(path, json={"version": version}).is_success
        assert predictions(clients, "moved@live") == {label}

    move = {"version": 2, "expected_version": 1}
    statuses = from_all(clients, lambda client: client.put(path, json=move).status_code)
    assert sorted(statuses) == [200] + [409] * 7
    assert clients[1].delete(path).status_code == 204
    assert predictions(clients, "moved@live") == {"model_not_found"}


def test_training_at_once_gives_distinct_versions(clients):
    models = from_all(clients, lambda client: train(client, TINY, name="busy"), 12)
    assert sorted(model["version"] for model in models) == list(range(1, 13))
    assert versions(clients[1], "busy") == list(range(12, 0, -1))


def test_an_idempotency_key_holds_across_processes(clients):
    body, key = {**TINY, "name": "once"}, {"Idempotency-Key": "model"}
    answers = from_all(clients, lambda client: client.post("/models", json=body, headers=key))
    assert {(answer.status_code, answer.text) for answer in answers} == {(201, answers[0].text)}
    assert versions(clients[0], "once") == [1]
    for client in clients:
        problem(client.post("/models", json=TINY, headers=key), 409)


def test_a_dataset_and_a_job_are_seen_by_all(clients):
    first, second = clients
    rows = "".join(f"{x},{y}\n" for [x], y in zip(*TINY.values(), strict=True))
    dataset = first.post("/datasets", content="x,y\n" + rows).json()
    assert second.get(f"/datasets/{dataset['id']}").json() == dataset
    body, key = {"dataset": {"id": dataset["id"], "target": "y"}}, {"Idempotency-Key": "job"}
    assert post(second, "/models", body, 201)["n"] == 6

    def submit(client):
        return client.post("/jobs/models", json={**body, "name": "job"}, headers=key).json()["id"]

    [job_id] = set(from_all(clients, submit))
    wait_for(lambda: second.get(f"/jobs/{job_id}").json()["finished_at"])
    job = first.get(f"/jobs/{job_id}").json()
    assert (job["status"], job["attempts"]) == ("succeeded", 1)
    assert first.get(f"/jobs/{job_id}/result").json() == second.get("/models/job:1").json()
    assert versions(first, "job") == [1]

    assert second.delete(f"/datasets/{dataset['id']}").status_code == 204
    refused(first, "/models", body, 404)


def test_odd_text_is_the_callers_fault_and_never_the_stores(clients):
    client = clients[0]
    for odd in "%00", "a%00b", "%ED%A0%80", "%F0%9F%98%80", "a" * 300:
        for path in (
            "/models/{}",
            "/models/a@{}",
            "/models/a/aliases/{}",
            "/jobs/{}",
            "/datasets/{}",
        ):
            for method in "GET", "DELETE":
                assert client.request(method, path.format(odd)).status_code in (404, 422)
        for query in "/models?name=", "/models?tag=", "/models?tag=a:", "/jobs?status=":
            answer = client.get(query + odd)
            assert answer.status_code == 422 or answer.json()["items"] == []
    for ref in "\0", "a@\0", "\ud800":
        content = json.dumps({"model": ref, "X": [[0]]})
        headers = {"Content-Type": "application/json"}
        assert client.post("/predict", content=content, headers=headers).is_client_error
    for path in "/models", "/datasets", "/jobs":
        assert client.get(path, params={"cursor": "9" * 18}).json() == client.get(path).json()
