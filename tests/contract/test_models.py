from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from uuid import uuid4

import pytest

from tests.contract.calls import problem, refused
from tests.contract.samples import (
    ESTIMATORS,
    TINY,
    blames,
    estimator_id,
    mixed_table,
    predict,
    train,
)


@pytest.fixture
def name():
    """The server is shared, so each test keeps to a name of its own."""
    return f"churn-{uuid4().hex[:8]}"


def listed(client, **query):
    response = client.get("/models", params=query)
    assert response.status_code == 200, response.text
    return response.json()


def ids(page):
    return [item["id"] for item in page["items"]]


def test_a_model_describes_itself_and_can_be_read_at_its_location(client):
    response = client.post("/models", json=mixed_table())
    model = response.json()
    assert response.status_code == 201
    assert client.get(response.headers["location"]).json() == model
    assert (model["name"], model["version"], model["n"]) == (None, 1, 90)
    assert (model["labels"], model["positive_label"]) == ([0, 1], 1)
    assert datetime.fromisoformat(model["created_at"]).utcoffset().total_seconds() == 0
    assert model["estimator"]["algorithm"] == "da_wnb"
    assert [f["name"] for f in model["features"]] == ["x0", "x1", "x2", "x3", "x4"]
    assert [f["type"] for f in model["features"]] == ["numeric"] * 3 + ["categorical"] * 2


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=estimator_id)
def test_what_a_model_echoes_trains_the_same_model(client, estimator):
    first = train(client, mixed_table(), estimator=estimator)
    echoes = {key: first[key] for key in ["estimator", "labels", "positive_label", "name"]}
    second = train(client, mixed_table(), **echoes)
    assert second["id"] != first["id"]
    assert {**second, "id": first["id"], "created_at": first["created_at"]} == first


@pytest.mark.parametrize(
    ("y", "positive"),
    [
        ([1, 1, 1, 1, 0, 0], 1),
        ([1, 1, 1, 1, -1, -1], 1),
        ([True, True, True, True, False, False], True),
        ([2, 2, 1, 1, 1, 1], 2),
        (list("aabbbb"), "a"),
        (list("aabbcc"), None),
    ],
)
def test_the_default_positive_label(client, y, positive):
    assert repr(train(client, {**TINY, "y": y})["positive_label"]) == repr(positive)


def test_every_kind_of_ref_finds_its_version(client, name):
    first, second = train(client, TINY, name=name), train(client, TINY, name=name)
    assert (first["version"], second["version"]) == (1, 2)
    for ref, model in [(first["id"], first), (f"{name}:1", first), (name, second)]:
        assert client.get(f"/models/{ref}").json() == model
        assert predict(client, {"id": ref}, [[0]])["model_id"] == model["id"]


def test_delete_removes_one_version(client, name):
    first, second = train(client, TINY, name=name), train(client, TINY, name=name)
    response = client.delete(f"/models/{name}:2")
    assert (response.status_code, response.content) == (204, b"")
    problem(client.get(f"/models/{second['id']}"), 404)
    problem(client.delete(f"/models/{second['id']}"), 404)
    assert client.get(f"/models/{name}").json() == first


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_a_version_in_the_query_is_not_taken_for_the_newest(client, name, method):
    train(client, TINY, name=name)
    newest = train(client, TINY, name=name)
    answer = problem(client.request(method, f"/models/{name}", params={"version": 1}))
    assert answer["errors"][0]["loc"] == ["query", "version"]
    assert client.get(f"/models/{name}").json() == newest


def test_a_deleted_model_no_longer_predicts(client):
    model = train(client, TINY)
    predict(client, model, [[0]])
    client.delete(f"/models/{model['id']}")
    refused(client, "/predict", {"model": model["id"], "X": [[0]]}, 404)


def test_a_version_number_is_never_used_again(client, name):
    for version in [1, 2, 3]:
        assert train(client, TINY, name=name)["version"] == version
        assert client.delete(f"/models/{name}").status_code == 204


def test_simultaneous_trainings_get_different_versions(client, name):
    with ThreadPoolExecutor(8) as pool:
        versions = pool.map(lambda _: train(client, TINY, name=name)["version"], range(16))
    assert sorted(versions) == list(range(1, 17))


@pytest.mark.parametrize("suffix", ["x", ":2", ":0", ":-1", ":", ":x", ":²", ":" + "9" * 30, "@a"])
def test_a_ref_to_nothing_is_a_404(client, name, suffix):
    train(client, TINY, name=name)
    problem(client.get(f"/models/{name}{suffix}"), 404)
    problem(client.delete(f"/models/{name}{suffix}"), 404)
    refused(client, "/predict", {"model": name + suffix, "X": [[0]]}, 404)
    assert len(ids(listed(client, name=name))) == 1


@pytest.mark.parametrize("bad", ["", "a:1", "a@b", "a/b", "a b", "..", "a\n", "a\0", "a" * 500, 7])
def test_a_name_that_could_not_be_a_ref_is_refused(client, bad):
    assert blames(refused(client, "/models", {**TINY, "name": bad}), "name")


def test_no_name_can_look_like_an_id(client):
    assert blames(refused(client, "/models", {**TINY, "name": train(client, TINY)["id"]}), "name")


def test_the_list_pages_newest_first_while_models_come_and_go(client, name):
    made = [train(client, TINY, name=name)["id"] for _ in range(4)]
    other = train(client, TINY)
    assert ids(listed(client, limit=2)) == [other["id"], made[3]]
    first = listed(client, name=name, limit=2)
    assert ids(first) == [made[3], made[2]]
    client.delete(f"/models/{made[3]}")
    train(client, TINY, name=name)
    last = listed(client, name=name, limit=2, cursor=first["next_cursor"])
    assert (ids(last), last["next_cursor"]) == ([made[1], made[0]], None)


def test_an_unknown_name_lists_nothing(client, name):
    assert listed(client, name=name) == {"items": [], "next_cursor": None}


@pytest.mark.parametrize(
    "query", [{"limit": 0}, {"limit": 10**9}, {"limit": "x"}, {"cursor": "x"}, {"cursor": "9" * 30}]
)
def test_a_bad_page_is_refused(client, query):
    assert blames(problem(client.get("/models", params=query)), *query)


@pytest.mark.parametrize(
    "fault", [{"y": [0]}, {"y": [0] * 6}, {"estimator": {"algorithm": "nb", "priors": [1.0]}}]
)
def test_bad_input_stores_nothing_and_uses_no_version(client, name, fault):
    before = listed(client, limit=1)
    refused(client, "/models", {**TINY, "name": name, **fault})
    assert listed(client, limit=1) == before
    assert train(client, TINY, name=name)["version"] == 1


@pytest.mark.slow
def test_a_created_model_survives_a_kill_and_predicts_the_same(start_server):
    table, server = mixed_table(classes=3), start_server()
    first = train(server.client, table, name="kept")
    before = predict(server.client, first, table["X"])
    train(server.client, TINY, name="kept")
    server.client.delete("/models/kept:2")
    last = train(server.client, table)
    server.kill()

    client = start_server().client
    assert client.get("/models/kept").json() == first
    assert predict(client, first, table["X"]) == before
    assert predict(client, last, table["X"]) == {**before, "model_id": last["id"]}
    assert train(client, TINY, name="kept")["version"] == 3
