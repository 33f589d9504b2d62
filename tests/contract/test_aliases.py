from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from tests.contract.calls import problem, refused
from tests.contract.samples import TINY, blames, predict, train


@pytest.fixture
def name(client):
    """A name of the test's own, with versions 1 to 3."""
    name = f"churn-{uuid4().hex[:8]}"
    for _ in range(3):
        train(client, TINY, name=name)
    return name


def point(client, name, version, alias="live", **options):
    return client.put(f"/models/{name}/aliases/{alias}", json={"version": version, **options})


def target(client, name, alias="live"):
    return client.get(f"/models/{name}/aliases/{alias}").json()["version"]


def test_every_route_follows_an_alias_as_it_moves(client, name):
    for version in [1, 2, 1]:
        model = client.get(f"/models/{name}:{version}").json()
        alias = {"name": name, "alias": "live", "version": version, "model_id": model["id"]}
        assert point(client, name, version).json() == alias
        assert client.get(f"/models/{name}/aliases/live").json() == alias
        assert client.get(f"/models/{name}@live").json() == model
        assert predict(client, {"id": f"{name}@live"}, [[0]])["model_id"] == model["id"]


def test_an_alias_exports_its_own_version(client, name):
    train(client, TINY, name=name, tags={"which": "4"})
    train(client, TINY, name=name, tags={"which": "5"})
    point(client, name, 4)
    assert client.get(f"/models/{name}@live/export").json()["tags"] == {"which": "4"}


def test_aliases_belong_to_one_name(client, name):
    other = train(client, TINY, name=f"{name}-b")["name"]
    assert client.get(f"/models/{other}/aliases").json() == {"items": []}
    made = [point(client, name, 2).json(), point(client, name, 1, "canary").json()]
    problem(client.get(f"/models/{other}@canary"), 404)
    assert client.delete(f"/models/{other}:1").status_code == 204
    assert client.get(f"/models/{name}/aliases").json() == {"items": made[::-1]}


def test_expected_version_guards_a_move(client, name):
    assert problem(point(client, name, 1, expected_version=1), 409)["code"] == "alias_moved"
    assert point(client, name, 1, expected_version=0).is_success
    assert point(client, name, 2, expected_version=1).is_success
    for stale in [0, 1, 3]:
        assert "version 2" in problem(point(client, name, 3, expected_version=stale), 409)["detail"]
    assert target(client, name) == 2


def test_of_simultaneous_promotions_one_wins(client, name):
    point(client, name, 1)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda v: point(client, name, v, expected_version=1), [2, 3] * 4))
    answers.sort(key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in answers] == [200] + [409] * 7
    assert target(client, name) == answers[0].json()["version"]


def test_a_version_cannot_be_deleted_while_an_alias_points_to_it(client, name):
    model_id = point(client, name, 3).json()["model_id"]
    for ref in [model_id, name, f"{name}:3", f"{name}@live"]:
        answer = problem(client.delete(f"/models/{ref}"), 409)
        assert (answer["code"], '"live"' in answer["detail"]) == ("model_in_use", True)
    assert client.delete(f"/models/{name}:2").status_code == 204
    assert client.delete(f"/models/{name}/aliases/live").status_code == 204
    refused(client, "/predict", {"model": f"{name}@live", "X": [[0]]}, 404)
    assert client.delete(f"/models/{name}:3").status_code == 204


def test_expected_version_guards_a_deletion(client, name):
    point(client, name, 2)
    url = f"/models/{name}/aliases/live"
    problem(client.delete(url, params={"expected_version": 1}), 409)
    problem(client.delete(url, params={"version": 1}))
    problem(client.request("DELETE", url, json={"expected_version": 1}))
    assert client.delete(url, params={"expected_version": 2}).status_code == 204
    assert problem(client.delete(url), 404)["code"] == "alias_not_found"
    assert problem(client.get(url), 404)["code"] == "alias_not_found"


def test_an_alias_needs_a_name_and_one_of_its_versions(client, name):
    point(client, name, 1)
    problem(point(client, name, 4), 404)
    for no_name in [f"{name}x", f"{name}:1", client.get(f"/models/{name}").json()["id"]]:
        problem(point(client, no_name, 1), 404)
        problem(client.get(f"/models/{no_name}/aliases"), 404)
    assert target(client, name) == 1


@pytest.mark.parametrize("version", [0, -1, 2**63, "1", 1.5, True, None])
def test_a_bad_version_is_refused(client, name, version):
    assert blames(problem(point(client, name, version)), "version")


@pytest.mark.parametrize("alias", ["a@b", "a:1", "a b", "a" * 101])
def test_an_alias_that_could_not_be_in_a_ref_is_refused(client, name, alias):
    assert blames(problem(point(client, name, 1, alias)), "alias")
