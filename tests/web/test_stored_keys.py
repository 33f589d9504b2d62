import pytest

from scorefold.app import create_app
from scorefold.callers import COMMAND
from scorefold.errors import UnavailableError
from scorefold.settings import Settings
from scorefold.storage.keys import KeyStore
from scorefold.web import keys
from tests.cli.conftest import scorefold, training  # noqa: F401
from tests.contract.calls import problem
from tests.web.test_projects import becomes
from tests.web.test_without_keys import answer_of


def test_keys_come_and_go_without_a_restart(scorefold, start_server, monkeypatch):  # noqa: F811
    server = start_server()
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(server.data_dir))

    def ask(key=None, method="GET"):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return lambda: server.client.request(method, "/models/m", headers=headers)

    assert ask()().status_code == 404
    [key] = scorefold("keys create dash --project risk --role read").out.splitlines()
    assert becomes(401, ask()) and becomes(404, ask(key))
    assert problem(ask(key, "DELETE")(), 403)["code"] == "read_only_key"
    assert not any(key.encode() in file.read_bytes() for file in server.data_dir.glob("*.db*"))
    assert "in use" in scorefold("keys create dash --role write", status=2).err

    scorefold("keys revoke dash")
    assert becomes(401, ask(key))
    assert problem(ask()(), 401)["code"] == "missing_key"
    assert "No key" in scorefold("keys revoke dash", status=2).err
    [listed] = scorefold("keys list --json").json["items"]
    assert listed.keys() == {"name", "project", "role", "created_at", "revoked_at"}
    assert scorefold("keys list").out.splitlines()[-1].split()[:3] == ["dash", "risk", "read"]
    assert "No keys" in scorefold("keys list --project other").out


def test_commands_take_a_project(scorefold, training):  # noqa: F811
    scorefold("train train.csv --target class --name m --project risk")
    for line in ("predict m train.csv", "models show m", "models export m", "models alias m live"):
        assert "no model" in scorefold(line, status=2).err
        scorefold(f"{line} --project risk")
    assert scorefold("models --json").json["items"] == []
    assert "unset -> 1" in scorefold("audit --project risk").out
    assert "--project: " in scorefold("models --project 'a b'", status=2).err
    assert "NAME: " in scorefold("keys create '(command)' --role read", status=2).err


@pytest.mark.parametrize(("key", "status"), [("stored", 503), ("fixed", 200), (None, 401)])
def test_without_the_database_a_stored_key_is_not_trusted(tmp_path, monkeypatch, key, status):
    app = create_app(Settings(data_dir=tmp_path, api_keys="fixed"))
    stored = KeyStore(app.state.context.database, COMMAND).create("a", "p", "read")
    app.state.keys.refresh()

    def fail(_store):
        raise UnavailableError("storage_unavailable", "db.internal is down.")

    monkeypatch.setattr(KeyStore, "all", fail)
    monkeypatch.setattr(keys, "_TRUSTED_SECONDS", 0)
    headers = {"Authorization": f"Bearer {stored if key == 'stored' else key}"} if key else {}
    answer = answer_of(app, "GET", "http://localhost/metrics", headers=headers)
    app.state.context.close()
    assert answer.status_code == status and "db.internal" not in answer.text
