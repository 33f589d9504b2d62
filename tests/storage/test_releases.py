"""What each release stored still opens, and predicts as it did. Never regenerate the fixtures."""

import json

import pytest

from tests.contract.calls import post, problem
from tests.contract.samples import TINY, predict, train
from tests.server import ROOT, Server
from tests.storage.released import WAYS, settings_for

RELEASES = sorted(path.parent for path in (ROOT / "tests" / "fixtures").glob("*/expected.json"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def expected(release):
    return json.loads((release / "expected.json").read_text())


@pytest.fixture(scope="module", params=WAYS)
def upgraded(release, tmp_path_factory, request):
    """This code, serving a copy of the release's database."""
    folder = tmp_path_factory.mktemp("release")
    server = Server(folder, **settings_for(request.param, release, folder, request))
    yield server.client
    server.stop()


def assert_holds(found, recorded):
    """Later releases may add fields, and another processor may round differently."""
    if isinstance(recorded, dict):
        for field, value in recorded.items():
            assert_holds(found[field], value)
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_holds(*pair)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=1e-9, abs=1e-12)
    else:
        assert repr(found) == repr(recorded)


def assert_predicts_as_recorded(client, ref, case):
    answer = predict(client, {"id": ref}, case["X"], explain=True)
    fields = case["answer"].keys() - {"model_id", "warnings"}
    assert_holds(answer, {field: case["answer"][field] for field in fields})


def test_the_first_release_is_kept():
    assert "0.1.0" in [folder.name for folder in RELEASES]


def test_its_documents_import(client, release, expected):
    for name, case in expected.items():
        document = json.loads((release / f"{name}.json").read_text())
        assert_predicts_as_recorded(
            client, post(client, "/models/import", document, 201)["id"], case
        )


def test_its_database_serves_its_models(upgraded, expected):
    for name, case in expected.items():
        assert_holds(upgraded.get(f"/models/{name}@production").json(), case["model"])
        assert_predicts_as_recorded(upgraded, f"{name}@production", case)
        document = upgraded.get(f"/models/{name}:1/export").json() | {"name": None, "tags": None}
        copy = post(upgraded, "/models/import", document, 201)
        assert_predicts_as_recorded(upgraded, copy["id"], case)


def test_its_database_keeps_its_tags_aliases_and_version_numbers(upgraded, release, expected):
    tagged = upgraded.get("/models", params={"tag": f"release:{release.name}"}).json()["items"]
    assert [model["name"] for model in reversed(tagged)] == list(expected)
    for name in expected:
        problem(upgraded.delete(f"/models/{name}:1"), 409)
        assert train(upgraded, TINY, name=name)["version"] == 3
