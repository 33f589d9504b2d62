import httpx
import pytest

from tests.server import Server
from tests.web.harness import FULL_KEY, PLANTED, READ_KEY, SECOND_KEY


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """Has keys, the planted routes, and three places in its pool."""
    running = Server(
        tmp_path_factory.mktemp("guarded"),
        module=PLANTED,
        api_keys=f"{FULL_KEY}, {SECOND_KEY}",
        read_only_api_keys=READ_KEY,
        pool_workers=2,
        max_queued_requests=1,
        max_body_bytes=1_000_000,
        max_worker_bytes=500_000_000,
        max_work=100_000_000,
        job_workers=0,
    )
    yield running
    running.stop()


@pytest.fixture(scope="session")
def stranger(guarded):
    """A client without a key."""
    with httpx.Client(base_url=guarded.url, timeout=120, trust_env=False) as client:
        yield client
