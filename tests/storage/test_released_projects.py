"""Projects, keys and the audit survive an upgrade. Never regenerate the fixtures."""

import json

import pytest

from tests.server import ROOT
from tests.storage.released import WAYS, settings_for
from tests.storage.teams import PROJECTS, ask, call, training_on, view
from tests.storage.test_releases import assert_holds

FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = sorted({"r0004-projects", *(folder.name for folder in FIXTURES.glob("*-projects"))})


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("release", RELEASES)
def test_each_key_sees_and_may_do_what_it_did(release, way, tmp_path, request, start_server):
    recorded = json.loads((FIXTURES / release / "recorded.json").read_text())
    server = start_server(**settings_for(way, FIXTURES / release / "data", tmp_path, request))
    keys = recorded["keys"]
    for project in PROJECTS:
        assert_holds(view(server, keys[project]), recorded["views"][project])
    training = training_on(recorded["views"]["red"]["datasets"][0])
    refusals = {"revoked": 401, "reader": 403, "blue": 404}
    for name, status in refusals.items():
        assert call(server, keys[name], "POST", "/models", json=training).status_code == status
    assert ask(server, keys["red"], "POST", "/models", json=training)["version"] == 4
    _, *earlier = ask(server, keys["reader"], "GET", "/audit")["items"]
    assert_holds(earlier, recorded["views"]["red"]["audit"])
