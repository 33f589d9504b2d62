"""One project neither holds up another, nor learns how much it stores."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from itertools import pairwise
from threading import Event, Thread

import pytest

from scorefold.callers import COMMAND, Caller
from scorefold.context import Context
from scorefold.errors import UnavailableError
from scorefold.settings import Settings
from scorefold.storage import schema
from scorefold.storage.idempotency import write_once
from scorefold.storage.jobs import ERASE, JobStore
from scorefold.storage.keys import KeyStore, digest_of
from scorefold.storage.leases import Leases
from scorefold.storage.models import ModelStore
from scorefold.storage.project import Project
from tests.server import ROOT
from tests.storage.stores import add_job, count_rows, model_fields

SETTINGS = Settings(max_queued_jobs=4)


def jobs_of(database, project, digest=None):
    return JobStore(Project(database, Caller("ci", project, digest=digest)), SETTINGS)


def add_erasure(jobs):
    return write_once(jobs._project, None, partial(jobs.insert, ERASE, "{}", lambda job: job.id))


@pytest.mark.parametrize("add", [add_job, add_erasure])
def test_a_full_queue_refuses_only_its_own_project(database, add):
    red, blue = jobs_of(database, "red"), jobs_of(database, "blue")
    for _ in range(4):
        add(red)
    with pytest.raises(UnavailableError, match="project's queue"):
        add(red)
    assert blue.get(add(blue)).status == "queued"


@pytest.mark.parametrize("finishes", [False, True])
def test_projects_jobs_start_by_turns(database, finishes):
    for project in "aaaabbc":
        add_job(jobs_of(database, project))
    leases, order = Leases(database, SETTINGS), ""
    for lease in iter(leases.claim, None):
        order += lease.caller.project
        if finishes:
            leases.succeed(lease, lambda _: "result")
    assert order == "abcabaa"


def test_a_revoked_keys_jobs_store_nothing_but_its_erasures_are_kept(database):
    keys, leases = KeyStore(database, COMMAND), Leases(database, SETTINGS)
    old = jobs_of(database, "red", digest_of(keys.create("ci", "red", "write").encode()))
    running, queued, erasure = add_job(old), add_job(old), add_erasure(old)
    lease = leases.claim()
    keys.revoke("ci")
    # Its name passes to a key whose jobs are sound.
    new = jobs_of(database, "red", digest_of(keys.create("ci", "red", "write").encode()))
    later = add_job(new)
    leases.succeed(lease, partial(ModelStore(old._project).insert, **model_fields("a")))
    assert count_rows(database, schema.models) == 0
    assert [json.loads(old.get(job).error)["code"] for job in (running, queued)] == [
        "invalid_key"
    ] * 2
    assert [lease.job_id for lease in iter(leases.claim, None)] == [later]
    assert leases.claim(upkeep=True).job_id == erasure


def test_a_job_queued_before_the_upgrade_ends_with_its_key(tmp_path):
    old = shutil.copytree(ROOT / "tests/fixtures/r0004-projects/data", tmp_path / "old")
    with closing(sqlite3.connect(old / "scorefold.db", isolation_level=None)) as stored:
        stored.execute("UPDATE jobs SET status = 'queued', claimable_at = created_at")
        stored.execute("UPDATE jobs SET key = 'revoked' WHERE project = 'red'")
    with closing(Context(Settings(data_dir=old, database_url=None))) as context:
        leases = Leases(context.database, SETTINGS)
        assert [lease.caller.project for lease in iter(leases.claim, None)] == ["blue"]


def test_cursors_do_not_count_other_projects_rows(database):
    red, blue = (Project(database, Caller("ci", name)) for name in ("red", "blue"))
    with database.writing() as connection:
        for n in range(6):
            for project in (red, blue, blue):
                project.record(connection, "create_model", str(n))
    targets, cursors = [], [None]
    while len(cursors) == 1 or cursors[-1] is not None:
        entries, cursor = red.records(cursors[-1], 1)
        targets += [entry.target for entry in entries]
        cursors.append(cursor)
    assert targets == [*"543210"]
    given = cursors[1:-1]
    assert {len(str(cursor)) for cursor in given} == {18}
    # The rows themselves are evenly spaced.
    assert len({a - b for a, b in pairwise(given)}) == len(given) - 1


def test_waiting_writers_leave_the_connections_to_readers(database):
    def write():
        started.set()
        with database.writing():
            pass

    writers = []
    with database.writing():
        # More than PostgreSQL's pool has.
        for _ in range(20):
            started = Event()
            writers.append(Thread(target=write))
            writers[-1].start()
            started.wait()
        assert count_rows(database, schema.models) == 0
        assert database._backend.engine.pool.checkedout() == 1
    for writer in writers:
        writer.join()
