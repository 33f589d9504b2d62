"""`scorefold migrate`."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from io import BytesIO
from unittest.mock import patch

import pytest

from scorefold.cli import run
from scorefold.context import Context
from scorefold.settings import load_settings
from scorefold.storage import moving
from scorefold.storage.copying import holds_rows
from scorefold.storage.files import Folder
from scorefold.storage.schema import metadata
from tests.server import ROOT
from tests.storage.released import fill_as_released
from tests.storage.stores import add_model
from tests.storage.teams import PROJECTS, view
from tests.storage.test_releases import assert_holds

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture
def source(tmp_path):
    return shutil.copytree(FIXTURES / "r0004-projects" / "data", tmp_path / "source")


@pytest.fixture
def target(tmp_path, new_schema, monkeypatch):
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(tmp_path / "target"))
    monkeypatch.setenv("SCOREFOLD_DATABASE_URL", new_schema())
    with closing(Context(load_settings())) as context:
        yield context


@pytest.fixture
def migrate(source, target, capsys):
    """The command's answer, or its complaint."""

    def call(folder=source):
        status = run(["migrate", "--json", *(["--from", str(folder)] if folder else [])])
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return call


def bytes_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def is_empty(context):
    with context.database.reading() as connection:
        return not holds_rows(connection)


def test_everything_is_copied_once(migrate, source, target):
    first = migrate()
    assert first["rows"].keys() == metadata.tables.keys() - {"cursor_secret"}
    # The later tables are moved in the tests of their features.
    assert {name for name, count in first["rows"].items() if count} == {
        *("model_names", "models", "aliases", "idempotency_keys", "datasets"),
        *("jobs", "job_documents", "api_keys", "audit"),
    }
    assert (first["rows_copied"], first["files_copied"]) == (True, 2)
    assert migrate() == first | {"rows_copied": False, "files_copied": 0}
    add_model(target.models)
    with target.database.reading() as connection:
        # The last of the source's six was deleted.
        assert connection.exec_driver_sql("SELECT max(sequence) FROM models").scalar() == 7


def test_an_older_source_with_commits_in_its_log_is_left_byte_for_byte(migrate, tmp_path):
    old = shutil.copytree(FIXTURES / "0.1.0-jobs" / "data", tmp_path / "old")
    with closing(sqlite3.connect(old / "scorefold.db", isolation_level=None)) as database:
        database.execute("INSERT INTO model_names VALUES ('late', 1)")
        crashed = shutil.copytree(old, tmp_path / "crashed")
    before = bytes_in(crashed)
    assert migrate(crashed)["rows"]["model_names"] == 2
    assert bytes_in(crashed) == before


def test_a_database_with_other_data_is_refused(migrate, target):
    add_model(target.models)
    assert "SCOREFOLD_DATABASE_URL: holds other data" in migrate()
    assert target.files.names() == []


def test_an_older_database_with_other_data_is_not_upgraded(migrate, target):
    url = target.settings.database_url.get_secret_value()
    old = shutil.copy(FIXTURES / "0.1.0" / "scorefold.db", target.settings.data_dir.parent)
    fill_as_released(old, url)
    assert "holds other data" in migrate()
    with closing(Context(target.settings, migrate=False)) as kept, kept.database.reading() as rows:
        assert rows.exec_driver_sql("SELECT * FROM alembic_version").scalar() != "0004"


def test_a_place_with_other_datasets_is_refused(migrate, target):
    target.files.write("other.parquet", BytesIO(b"rows"))
    assert "holds other data" in migrate()
    assert is_empty(target)


def test_a_bad_copy_of_a_file_lists_nothing_and_is_mended(migrate, target):
    write = Folder.write
    with patch.object(Folder, "write", lambda self, name, _: write(self, name, BytesIO(b"cut"))):
        assert "differs from the source" in migrate()
    assert is_empty(target)
    assert migrate()["files_copied"] == 2


def test_a_bad_copy_of_a_row_lists_nothing(migrate, target):
    def copy_badly(source, connection):
        copy(source, connection)
        connection.exec_driver_sql("UPDATE api_keys SET revoked_at = NULL")

    copy = moving.copy_rows
    with patch.object(moving, "copy_rows", copy_badly):
        assert "table api_keys differs" in migrate()
    assert is_empty(target)
    assert migrate()["rows_copied"]


def test_a_source_that_is_in_use_is_refused(migrate, source):
    hold = "import sqlite3; d = sqlite3.connect('scorefold.db'); d.execute('PRAGMA user_version')"
    command = [sys.executable, "-c", f"{hold}; print(flush=True); open(0).read()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=source, **pipes) as holder:
        holder.stdout.readline()
        assert "Stop the service" in migrate()


def test_what_is_missing_is_named(migrate, source, tmp_path, monkeypatch):
    assert "scorefold.db: Does not exist" in migrate(tmp_path / "typo")
    shutil.rmtree(source / "datasets")
    assert "is gone from" in migrate()
    monkeypatch.delenv("SCOREFOLD_DATABASE_URL")
    assert "SCOREFOLD_DATABASE_URL: is not set" in migrate()


@pytest.mark.slow
def test_the_copy_in_s3_is_served(migrate, source, target, seaweed, start_server, monkeypatch):
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(source))
    monkeypatch.setenv("SCOREFOLD_DATASETS_URL", url := seaweed.new_url())
    before = bytes_in(source)
    assert [migrate(None)["files_copied"] for _ in range(2)] == [2, 0]
    assert bytes_in(source) == before
    database_url = target.settings.database_url.get_secret_value()
    server = start_server(database_url=database_url, datasets_url=url)
    recorded = json.loads((FIXTURES / "r0004-projects" / "recorded.json").read_text())
    for project in PROJECTS:
        assert_holds(view(server, recorded["keys"][project]), recorded["views"][project])
