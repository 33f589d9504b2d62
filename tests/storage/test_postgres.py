"""What only PostgreSQL can get wrong: its address, its settings and its absence."""

import socket
from contextlib import closing
from datetime import UTC, datetime
from traceback import format_exception

import psycopg
import pytest

from service.cli import run
from service.errors import InvalidInputError, UnavailableError
from service.storage import engines
from service.storage.database import Database
from service.storage.models import ModelStore
from tests.storage.stores import add_model, model_fields, project_of

MALFORMED = [
    "hunter2",
    "mysql://user:hunter2@db/name",
    "sqlite:///hunter2.db",
    "host=db password=hunter2",
    "postgresql://user:hunter2/name",
    "postgresql:///user:hunter2@db/name",
    "postgresql://user:hunter2@db:port/name",
    "postgresql://user:hunter2@db/name?port=x",
    "postgresql://user:hunter2@db/name\n",
    "postgresql://user:hunter2@db/name%00",
    "postgresql://user:hunter2@db/name\udcff",
    *(f"postgresql://user:a@hunter2{rest}@db/name" for rest in ["", "/b", "?b", "?b=c", ":1/b"]),
]


# Making the engine connects to nothing.
@pytest.mark.parametrize("url", MALFORMED, ids=ascii)
def test_a_malformed_url_is_refused_unquoted(url):
    with pytest.raises(InvalidInputError, match="SCOREFOLD_DATABASE_URL: should read") as refusal:
        engines.Postgres(url)
    assert "hunter2" not in "".join(format_exception(refusal.value))


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("postgres://user:a%40b%2F%25@db:6/name", ("user", "a@b/%", "db")),
        ("postgresql+psycopg2://user@tenant:a/b:c?#@db/name", ("user@tenant", "a/b:c?#", "db")),
        ("postgresql://user@[::1]/name?sslmode=require", ("user", None, "::1")),
        ("postgresql:///name", (None, None, None)),
    ],
)
def test_the_usual_forms_of_url_are_read(url, parts):
    read = engines.Postgres(url).engine.url
    assert (read.username, read.password, read.host, read.database) == (*parts, "name")


def test_a_database_that_cannot_be_used_is_one_line(postgres, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SCOREFOLD_DATA_DIR", str(tmp_path))
    url = postgres.url("postgres")
    # Bound, but not listening: the port is this test's, and refuses connections.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        causes = {
            "refused": url.replace(f":{postgres.port}/", f":{closed.getsockname()[1]}/"),
            "password authentication": url.replace("@", "x@"),
            "does not exist": postgres.url("absent"),
            "invalid connection option": f"{url}?pasword={postgres.password}",
            "LATIN1, and must be UTF8": postgres.new_database("ENCODING LATIN1"),
            "SQL_ASCII, and must be UTF8": postgres.new_database("ENCODING SQL_ASCII"),
        }
        monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("It started"))
        for cause, bad_url in causes.items():
            monkeypatch.setenv("SCOREFOLD_DATABASE_URL", bad_url)
            assert run(["serve"]) != 0
            [line] = "".join(capsys.readouterr()).splitlines()
            assert cause in line
            assert "SCOREFOLD_DATABASE_URL" in line
            assert postgres.password not in line


def test_the_servers_own_settings_change_nothing(postgres, tmp_path):
    url = postgres.new_database("LOCALE_PROVIDER icu ICU_LOCALE 'en-US'")
    unusual = "datestyle = German", "client_encoding = LATIN1", "timezone = 'America/St_Johns'"
    with psycopg.connect(url, autocommit=True) as connection:
        for setting in unusual:
            connection.execute(f"ALTER DATABASE {connection.info.dbname} SET {setting}")
    with closing(Database(tmp_path, url)) as database:
        store, before = ModelStore(project_of(database)), datetime.now(UTC)
        stored = store.get(add_model(store, "猫"))
        with database.reading() as connection:
            assert before <= stored.created_at <= database.now(connection) <= datetime.now(UTC)
        for alias in "a", "B", "é", "_", "z":
            store.aliases.point("猫", alias, 1, None)
        assert [found.alias for found in store.aliases.of_name("猫")] == ["B", "_", "a", "z", "é"]


def test_a_crash_loses_only_the_write_in_flight(postgres, tmp_path):
    with closing(Database(tmp_path, postgres.new_database())) as database:
        store = ModelStore(project_of(database))
        first = add_model(store, "a")
        try:
            with pytest.raises(UnavailableError), database.writing() as connection:
                store.insert(connection, **model_fields("a"))
                postgres.stop(crash=True)
            with pytest.raises(UnavailableError, match="SCOREFOLD_DATABASE_URL"):
                store.check()
        finally:
            postgres.restart()
        assert store.resolve("a") == first
        # The pool now holds a connection that the restart ends.
        postgres.restart()
        assert store.get(add_model(store, "a")).version == 2
