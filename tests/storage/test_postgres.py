"""What only PostgreSQL can get wrong: its address, its settings and its absence."""

import socket
from contextlib import closing
from datetime import UTC, datetime
from traceback import format_exception
from urllib.parse import quote

import psycopg
import pytest
from sqlalchemy import LargeBinary, func, select

from scorefold.cli import run
from scorefold.errors import InvalidInputError, UnavailableError
from scorefold.storage import engines
from scorefold.storage.database import Database
from scorefold.storage.models import ModelStore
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
    "postgresql://user:hunter2%ff@db/name",
    "postgresql://user:hunter2%00@db/name",
    "postgresql://user:hunter2@[::1/name",
    "postgresql://user:hunter2@one:1,two:port/name",
    "postgresql://db/name?password=a&hunter2",
    "postgresql://db/name?password=a&hunter2=b",
    "postgresql://db/name?password=hunter2%",
    "postgresql://db:1/name?pasword=a@hunter2",
    "postgresql://db/name?sslmode=require?password=hunter2",
]


# Making the engine connects to nothing.
@pytest.mark.parametrize("url", MALFORMED, ids=ascii)
def test_a_malformed_url_is_refused_unquoted(url):
    with pytest.raises(InvalidInputError, match="SCOREFOLD_DATABASE_URL: should read") as refusal:
        engines.Postgres(url)
    assert "hunter2" not in "".join(format_exception(refusal.value))


# Nor does reading a URL.
@pytest.mark.parametrize(
    ("url", "parameters"),
    [
        ("postgres://me:a%40b%2F%25@db:6/name", "user=me password=a@b/% host=db port=6"),
        ("postgresql+psycopg2://me@we:a/b:c?#%@db/name", "user=me@we password=a/b:c?#% host=db"),
        ("postgresql+psycopg://me@[::1]/name?sslmode=require", "user=me host=::1 sslmode=require"),
        ("postgresql:///name", ""),
        ("postgresql://one:1,two,[::1]:3/name", "host=one,two,::1 port=1,,3"),
        (
            "postgresql://db:6/name?user=me@we&password=a@b",
            "host=db port=6 user=me@we password=a@b",
        ),
        ("postgresql://db:6?dbname=name&password=a@b", "host=db port=6 password=a@b"),
        (
            "postgresql://me:a@db/name?application_name=b@c",
            "user=me password=a host=db application_name=b@c",
        ),
        ("postgresql://%2Frun%2Fdb/name", "host=/run/db"),
        ("postgresql:///name?host=/run/a+b", "host=/run/a+b"),
        ("postgresql:///name?host=one:1&host=two:2", "host=one,two port=1,2"),
        ("postgresql:///name?host=one:1", "host=one port=1"),
        ("postgresql://me:a?b=c@db/name", "user=me password=a?b=c host=db"),
    ],
)
def test_the_forms_of_url_are_read(url, parameters):
    expected = dict(pair.split("=", 1) for pair in parameters.split())
    assert engines.read_url(url) == {"dbname": "name", **expected}


@pytest.mark.parametrize("value", ["-c search_path=a", "-c+search_path%3Da", "-c%20search_path=a"])
def test_an_option_need_not_be_encoded_strictly(value):
    parameters = engines.read_url(f"postgresql://db/name?options={value}")
    assert parameters["options"] == "-c search_path=a"


def test_the_forms_of_url_reach_the_database(postgres, tmp_path):
    usual = postgres.new_database()
    name, port, password = usual.rpartition("/")[2], postgres.port, postgres.password
    account, folder = f"scorefold:{password}", quote(str(postgres.folder), safe="")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hosts = f"127.0.0.1:{closed.getsockname()[1]},127.0.0.1:{port}"
        urls = [
            f"postgresql://{account}@{hosts}/{name}?target_session_attrs=read-write",
            f"postgresql://{account}@{folder}:{port}/{name}",
            f"postgresql://{account}@/{name}?host={postgres.folder}&port={port}",
            f"{usual}?application_name=me@here&client_encoding=LATIN1",
            usual.replace("postgresql:", "postgresql+psycopg2:"),
        ]
        for version, url in enumerate(urls, start=1):
            with closing(Database(tmp_path, url)) as database:
                store = ModelStore(project_of(database))
                assert store.get(add_model(store, "猫")).version == version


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
            "only libpq's options": f"{url}?pasword={postgres.password}",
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


@pytest.mark.slow
def test_a_blob_of_over_half_a_gigabyte_is_read_back(postgres, tmp_path):
    size = 2**29 + 1
    blob = func.convert_to(func.repeat("x", size), "UTF8", type_=LargeBinary)
    database = Database(tmp_path, postgres.new_database())
    with closing(database), database.reading() as connection:
        assert len(connection.scalar(select(blob))) == size
