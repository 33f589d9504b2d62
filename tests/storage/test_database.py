import json
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Engine, event, insert, select

from scorefold.errors import UnavailableError
from scorefold.storage.database import Database
from scorefold.storage.schema import metadata, model_names
from tests.server import ROOT

# Opens each database that it is told to, at once: its imports are behind it by then.
OPENER = """
import json, pathlib, sys
import psycopg
from scorefold.storage.database import Database
print("ready", flush=True)
for line in sys.stdin:
    folder, url = json.loads(line)
    Database(pathlib.Path(folder), url).close()
    print("opened", flush=True)
"""


def test_the_migrations_build_the_declared_tables(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_write_that_fails_leaves_nothing(database):
    def write_then_fail():
        with database.writing() as connection:
            connection.execute(insert(model_names).values(name="a", last_version=1))
            raise KeyError

    with pytest.raises(KeyError):
        write_then_fail()
    with database.reading() as connection:
        assert connection.execute(select(model_names)).all() == []


def test_an_old_sqlite_is_refused_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(UnavailableError, match=r"SQLite 3\.34\.1, and 3\.35 is needed"):
        Database(tmp_path / "data")
    assert not (tmp_path / "data").exists()


def test_a_database_of_a_newer_release_is_refused(database, database_url, tmp_path):
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnavailableError, match="newer release"):
        Database(tmp_path, database_url)


def test_a_damaged_file_is_reported_and_left_as_it_is(tmp_path):
    file = tmp_path / "scorefold.db"
    file.write_text("not a database" * 100)
    with pytest.raises(UnavailableError, match="SCOREFOLD_DATA_DIR"):
        Database(tmp_path)
    assert file.read_text() == "not a database" * 100


def test_a_data_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match="SCOREFOLD_DATA_DIR"):
        Database(tmp_path / "file" / "data")


def test_any_folder_name_will_do(tmp_path):
    folder = tmp_path / "100% ?a=b #猫"
    Database(folder).close()
    assert (folder / "scorefold.db").is_file()


def test_the_clock_is_in_utc(database):
    before = datetime.now(UTC)
    with database.reading() as connection:
        assert before <= database.now(connection) <= datetime.now(UTC)


@pytest.fixture(scope="module")
def openers():
    command = [sys.executable, "-c", OPENER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        started = [
            stack.enter_context(subprocess.Popen(command, cwd=ROOT, **pipes)) for _ in range(3)
        ]
        assert [process.stdout.readline() for process in started] == ["ready\n"] * 3
        yield started


def test_processes_that_start_together_migrate_once(openers, new_database_url, tmp_path):
    for race in range(3):
        folder, url = tmp_path / str(race), new_database_url()
        for process in openers:
            print(json.dumps([str(folder), url]), file=process.stdin, flush=True)
        assert [process.stdout.readline() for process in openers] == ["opened\n"] * 3
        with closing(Database(folder, url)) as database, database.reading() as connection:
            assert len(MigrationContext.configure(connection).get_current_heads()) == 1
            assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_new_sqlite_file_that_another_process_is_writing_is_waited_for(tmp_path):
    with closing(sqlite3.connect(tmp_path / "scorefold.db")) as other:
        other.execute("BEGIN IMMEDIATE")

        def let_go(_error):
            other.rollback()

        # The other lets go only once it has been in the way.
        event.listen(Engine, "handle_error", let_go)
        try:
            Database(tmp_path).close()
        finally:
            event.remove(Engine, "handle_error", let_go)
    with closing(sqlite3.connect(tmp_path / "scorefold.db")) as reader:
        assert reader.execute("PRAGMA journal_mode").fetchone() == ("wal",)
