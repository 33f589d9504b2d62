"""A project that fills its share of a server leaves another's requests to be answered."""

from contextlib import ExitStack, closing

import pytest

from scorefold.callers import COMMAND
from scorefold.context import Context
from scorefold.settings import Settings
from scorefold.storage.keys import KeyStore
from tests.contract.calls import refused
from tests.contract.samples import TINY, numeric_table
from tests.server import Server
from tests.storage.teams import ask
from tests.web.harness import FULL_KEY, PLANTED, Held, raw_post, until_in_pool

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """Its own client is the busy project's, and `other` is the other project's key."""
    folder = tmp_path_factory.mktemp("neighbours")
    with closing(Context(Settings(data_dir=folder / "data"))) as context:
        other = KeyStore(context.database, COMMAND).create("other", "other", "write")
    server = Server(folder, module=PLANTED, api_keys=FULL_KEY, pool_workers=2, job_workers=0)
    server.other = other
    yield server
    server.stop()


def test_two_slow_requests_leave_a_worker_to_another_project(shared):
    with Held(shared) as first, Held(shared) as second:
        assert ask(shared, shared.other, "POST", "/cv", json=numeric_table(30))["folds"]
        assert not first.answer.done() and not second.answer.done()


def test_slow_uploads_fill_only_their_own_projects_queue(shared):
    with ExitStack() as uploads:
        for _ in range(34):
            uploads.enter_context(raw_post(shared, "/datasets", 100))
        until_in_pool(shared, 34)
        refused(shared.client, "/cv", TINY, 503)
        assert ask(shared, shared.other, "POST", "/datasets", content="a\n1\n2\n")["rows"] == 2
