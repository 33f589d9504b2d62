from datetime import timedelta

import pytest
from sqlalchemy import select

from scorefold.errors import ConflictError, NotFoundError, UnavailableError
from scorefold.settings import Settings
from scorefold.storage import schema
from scorefold.storage.jobs import JobStore
from scorefold.storage.leases import Leases
from tests.storage.stores import add_job, at_once, count_rows, project_of, refuse_inserts

SETTINGS = Settings(job_lifetime_seconds=100)


@pytest.fixture
def jobs(database):
    return JobStore(project_of(database), SETTINGS)


def test_a_new_job_is_queued(jobs, clock):
    record, result = jobs.result(add_job(jobs))
    assert (record.status, record.progress, record.attempts, result) == ("queued", 0, 0, None)
    assert (record.created_at, record.started_at, record.expires_at) == (clock.now, None, None)
    for ask in jobs.get, jobs.result, jobs.cancel:
        for unknown in "0" * 32, record.id + "0", "\0":
            with pytest.raises(NotFoundError):
                ask(unknown)


def test_a_job_is_not_stored_without_its_request(jobs, database):
    refuse_inserts(database, "job_documents")
    with pytest.raises(UnavailableError, match="disk_full") as refusal:
        add_job(jobs, '{"y": "a private row"}')
    assert "private" not in refusal.value.detail
    assert count_rows(database, schema.jobs) == 0


def test_repeats_of_a_key_queue_one_job(jobs, database):
    assert len(set(at_once(6, lambda _: add_job(jobs, key=("key", "body"))))) == 1
    with pytest.raises(ConflictError):
        add_job(jobs, key=("key", "other body"))
    assert count_rows(database, schema.jobs) == 1


def test_the_queue_holds_its_limit_and_counts_only_jobs_that_wait(database):
    jobs = JobStore(project_of(database), Settings(max_queued_jobs=3))

    def try_to_add(_=None):
        try:
            return add_job(jobs)
        except UnavailableError as error:
            return error.code

    first = add_job(jobs, key=("key", "body"))
    assert at_once(8, try_to_add).count("overloaded") == 6
    assert add_job(jobs, key=("key", "body")) == first
    jobs.cancel(first)
    Leases(database, SETTINGS).claim()
    assert [try_to_add() == "overloaded" for _ in range(3)] == [False, False, True]


def test_cancelling_drops_the_request_and_can_be_repeated(jobs, database, clock):
    job_id = add_job(jobs)
    cancelled = jobs.cancel(job_id)
    assert (cancelled.status, cancelled.finished_at) == ("cancelled", clock.now)
    clock.advance(1)
    assert jobs.cancel(job_id) == jobs.get(job_id) == cancelled
    assert Leases(database, SETTINGS).claim() is None
    with database.reading() as connection:
        assert connection.scalars(select(schema.job_documents.c.request)).all() == [None]


def test_only_finished_jobs_expire_and_the_sweep_removes_them(jobs, database, clock, monkeypatch):
    monkeypatch.setattr("scorefold.storage.leases._EXPIRED_AT_ONCE", 2)
    running, queued, late, *early = (add_job(jobs) for _ in range(8))
    Leases(database, SETTINGS).claim()
    for job_id in early:
        assert jobs.cancel(job_id).expires_at == clock.now + timedelta(seconds=100)
    clock.advance(99)
    jobs.cancel(late)
    Leases(database, SETTINGS).delete_expired()
    assert jobs.counts()["cancelled"] == 6

    clock.advance(1)
    with pytest.raises(NotFoundError, match="expired"):
        jobs.get(early[0])
    assert [record.id for record in jobs.page(None, None, 10)[0]] == [late, queued, running]
    assert jobs.counts() == {"queued": 1, "running": 1, "succeeded": 0, "failed": 0, "cancelled": 1}
    Leases(database, SETTINGS).delete_expired()
    assert count_rows(database, schema.jobs) == count_rows(database, schema.job_documents) == 3


def test_pages_are_newest_first_and_unmoved_by_new_jobs(jobs):
    ids = [add_job(jobs) for _ in range(6)][::-1]
    for job_id in ids[::2]:
        jobs.cancel(job_id)

    def pages(status):
        records, before = jobs.page(status, None, 2)
        yield [record.id for record in records]
        while before is not None:
            add_job(jobs)
            records, before = jobs.page(status, before, 2)
            yield [record.id for record in records]

    assert list(pages(None)) == [ids[:2], ids[2:4], ids[4:]]
    assert list(pages("cancelled")) == [[ids[0], ids[2]], [ids[4]]]
    assert list(pages("failed")) == [[]]
