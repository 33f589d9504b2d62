import shutil
import signal
from pathlib import Path
from unittest.mock import Mock

import pytest

from scorefold.cli import run
from scorefold.workers.scratch import scratch_folder


@pytest.fixture
def serve(monkeypatch, tmp_path, capsys):
    """Runs the command up to where it would listen. Gives that address, or the complaint."""

    def start(host, **settings):
        listen = Mock()
        monkeypatch.setattr("uvicorn.run", listen)
        monkeypatch.setattr(signal, "signal", Mock())
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        for name, value in {"data_dir": str(tmp_path), **settings}.items():
            monkeypatch.setenv(f"SCOREFOLD_{name.upper()}", value)
        if run(["serve", "--host", host]) == 0:
            return listen.call_args.kwargs["host"]
        listen.assert_not_called()
        [complaint] = capsys.readouterr().err.splitlines()
        return complaint

    return start


@pytest.mark.parametrize(
    ("host", "settings"),
    [
        ("127.0.0.1", {}),
        ("::1", {}),
        ("localhost", {}),
        ("0.0.0.0", {"api_keys": "k"}),
        ("0.0.0.0", {"read_only_api_keys": "k"}),
        ("0.0.0.0", {"allow_anonymous": "true"}),
    ],
)
def test_it_listens_on_loopback_or_when_told(serve, host, settings):
    assert serve(host, **settings) == host


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "scores.example"])
@pytest.mark.parametrize("keys", ["", " , "])
def test_it_will_not_listen_further_without_keys(serve, host, keys):
    assert "Set SCOREFOLD_API_KEYS" in serve(host, api_keys=keys)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("api_keys", "hunter2é"),
        ("read_only_api_keys", "hunter2é"),
        ("pool_workers", "0"),
        ("max_request_seconds", "nan"),
        ("drain_seconds", "inf"),
        ("allow_anonymous", "hunter2"),
        ("database_url", "hunter2"),
        ("database_url", "mysql://me:hunter2@/db"),
    ],
)
def test_a_bad_setting_is_one_line_without_secrets(serve, setting, value):
    complaint = serve("127.0.0.1", **{"api_keys": "hunter2", setting: value})
    assert f"SCOREFOLD_{setting.upper()}" in complaint
    assert "hunter2" not in complaint


def test_a_start_removes_what_a_killed_server_left_and_nothing_else(serve, tmp_path):
    serve("127.0.0.1")
    with scratch_folder() as in_use:
        (in_use / "body").touch()
        left = shutil.copytree(in_use, f"{in_use}-left")
        other = shutil.copytree(in_use, tmp_path / "scorefold-data")
        serve("127.0.0.1")
        assert [Path(each, "body").exists() for each in (in_use, other, left)] == [
            True,
            True,
            False,
        ]
