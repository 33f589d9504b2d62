import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from scorefold.context import Context
from scorefold.settings import Settings
from tests.postgres import Postgres, find_programs
from tests.seaweed import NOT_INSTALLED, Seaweed, find_weed
from tests.server import ROOT, Server

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What collection imports is never garbage, and walking it again and again takes seconds."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("server"))
    yield running
    running.stop()


@pytest.fixture(scope="session")
def client(server):
    return server.client


@pytest.fixture
def start_server(tmp_path):
    """Starts servers of a test's own. They share one data folder, as after a restart."""
    started = []

    def start(*arguments, **settings):
        started.append(Server(tmp_path, *arguments, **settings))
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture(scope="session")
def postgres():
    """Shared, so each user takes a `new_database()`, and one who stops it starts it again."""
    if find_programs() is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("PostgreSQL is not installed (on Debian: apt-get install postgresql)")
    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def seaweed():
    """Shared, so each user takes a `new_url()`, and one who stops it starts it again."""
    if find_weed() is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(NOT_INSTALLED)
    with Seaweed() as running:
        yield running


@pytest.fixture(scope="session")
def context(tmp_path_factory):
    """For calling workflows without HTTP."""
    opened = Context(Settings(data_dir=tmp_path_factory.mktemp("context")))
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def reference_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data sets are not beside this checkout")
    return folder
