import pytest

from tests.jobs.runners import LocalRunner, Replica
from tests.server import Server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def front(request, tmp_path_factory):
    """Accepts jobs and runs none, so that each test decides who does, and when."""
    settings = {"job_workers": 0, "max_queued_jobs": 3}
    if request.param == "postgresql":
        settings["database_url"] = request.getfixturevalue("postgres").new_database()
    running = Server(tmp_path_factory.mktemp("front"), **settings)
    yield running
    running.stop()


@pytest.fixture
def api(front):
    yield front.client
    for job in front.client.get("/jobs").json()["items"]:
        if not job["finished_at"]:
            front.client.delete(f"/jobs/{job['id']}")


def _starter(kind, front):
    started = []

    def start(**settings):
        started.append(kind(front, **settings))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def start_runner(front):
    yield from _starter(LocalRunner, front)


@pytest.fixture
def start_replica(front):
    yield from _starter(Replica, front)
