"""A test that takes any of these runs on both databases, each time on an empty one."""

from contextlib import closing
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import psycopg
import pytest

from scorefold.context import Context
from scorefold.settings import Settings


@pytest.fixture(scope="session")
def new_schema(postgres):
    """An empty schema costs far less than a database, and looks the same from within."""
    url = postgres.new_database()

    def create():
        name = f"test_{uuid4().hex}"
        with psycopg.connect(url) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{url}?options=-csearch_path%3D{name}"

    return create


@pytest.fixture(params=["sqlite", "postgresql"])
def new_database_url(request):
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("new_schema")


@pytest.fixture
def database_url(new_database_url):
    return new_database_url()


@pytest.fixture
def context(tmp_path, database_url):
    with closing(Context(Settings(data_dir=tmp_path, database_url=database_url))) as opened:
        yield opened


@pytest.fixture
def database(context):
    return context.database


class Clock:
    def __init__(self):
        self.now = datetime.now(UTC)

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


@pytest.fixture
def clock(database):
    """Stops the database's clock, for the test to move."""
    stopped = Clock()
    database.now = lambda _connection: stopped.now
    return stopped
