"""Behind PgBouncer in transaction mode, each transaction may run in another session."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from scorefold.storage.database import Database
from scorefold.storage.models import ModelStore
from tests.postgres import find_pgbouncer
from tests.storage.stores import add_model, project_of

pytestmark = pytest.mark.slow

ROWS = {"X": [[size] for size in (*range(10), *range(20, 30))], "y": [0] * 10 + [1] * 10}
SESSION_STATE = """
SELECT name FROM pg_prepared_statements
UNION ALL SELECT name FROM pg_settings WHERE source = 'session'
    -- PgBouncer sets these for each client.
    AND name NOT IN ('client_encoding', 'DateStyle', 'TimeZone', 'application_name')
UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""


@pytest.fixture
def pooled(postgres):
    if find_pgbouncer() is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("PgBouncer is not installed (on Debian: apt-get install pgbouncer)")
    return lambda sessions: postgres.pooled(postgres.new_database(), sessions)


def test_nothing_is_left_in_a_session(pooled, tmp_path):
    with pooled(sessions=1) as url, closing(Database(tmp_path, url)) as database:
        store = ModelStore(project_of(database))
        for _ in range(10):
            add_model(store, "a")
        with psycopg.connect(url) as connection:
            assert connection.execute(SESSION_STATE).fetchall() == []


def test_the_service_works_on_fewer_sessions_than_it_has_connections(pooled, start_server):
    with pooled(sessions=2) as url:
        server = start_server(database_url=url, pool_workers=2)
        client = server.client

        def train_and_predict(number):
            key = {"Idempotency-Key": str(number)}
            trained = client.post("/models", json=ROWS | {"name": "a"}, headers=key)
            assert trained.status_code == 201, trained.text
            predicted = client.post("/predict", json={"model": "a", "X": [[1], [25]]})
            assert predicted.json().get("predictions") == [0, 1], predicted.text
            return trained.json()["version"]

        with ThreadPoolExecutor(4) as threads:
            assert sorted(threads.map(train_and_predict, range(40))) == list(range(1, 41))

        table = "\n".join(["size,y", *(f"{size},{size // 10}" for size in range(20))])
        dataset = {"id": client.post("/datasets", content=table).json()["id"], "target": "y"}
        job = client.post("/jobs/models", json={"dataset": dataset, "name": "b"}).json()
        deadline = time.monotonic() + 120
        while job["finished_at"] is None and time.monotonic() < deadline:
            time.sleep(0.1)
            job = client.get(f"/jobs/{job['id']}").json()
        assert job["status"] == "succeeded"
        server.stop()
