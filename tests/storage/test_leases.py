from functools import partial

import pytest

from scorefold.errors import UnavailableError
from scorefold.settings import Settings
from scorefold.storage import schema
from scorefold.storage.jobs import JobStore
from scorefold.storage.leases import Leases
from scorefold.storage.models import ModelStore
from tests.storage.stores import (
    add_job,
    at_once,
    count_rows,
    model_fields,
    project_of,
    refuse_inserts,
)

SETTINGS = Settings(job_lease_seconds=10, max_job_attempts=2)


@pytest.fixture
def store_model(database):
    return partial(ModelStore(project_of(database)).insert, **model_fields("a"))


@pytest.fixture
def jobs(database):
    return JobStore(project_of(database), SETTINGS)


@pytest.fixture
def leases(database):
    return Leases(database, SETTINGS)


def test_each_job_is_claimed_by_one_thread(jobs, leases, clock):
    ids = [add_job(jobs) for _ in range(20)]
    # First from the queue, then from holders whose leases have run out.
    for attempt in 1, 2:
        claimed = at_once(6, lambda _: list(iter(leases.claim, None)))
        found = [(lease.job_id, lease.attempt) for own in claimed for lease in own]
        assert sorted(found) == sorted((job_id, attempt) for job_id in ids)
        clock.advance(10)


def test_the_oldest_job_goes_first_even_when_it_comes_back(jobs, leases, clock):
    first, second, third = (add_job(jobs, request) for request in "123")
    assert leases.request(leases.claim()) == "1"
    clock.advance(10)
    assert [lease.job_id for lease in iter(leases.claim, None)] == [first, second, third]


def test_a_lease_lasts_from_its_last_renewal(jobs, leases, clock):
    job_id = add_job(jobs)
    lease = leases.claim()
    clock.advance(9)
    assert leases.renew(lease, 0.25)
    clock.advance(9.999)
    assert leases.claim() is None
    assert (jobs.get(job_id).status, jobs.get(job_id).progress) == ("running", 0.25)
    clock.advance(0.001)
    assert leases.claim().attempt == 2
    assert (jobs.get(job_id).progress, jobs.get(job_id).started_at) == (0, clock.now)


def test_a_stale_holder_changes_nothing(store_model, jobs, leases, clock, context):
    job_id = add_job(jobs)
    stale = leases.claim()
    clock.advance(10)
    present = leases.claim()
    before = jobs.result(job_id)
    assert leases.request(stale) is None
    assert not leases.renew(stale, 0.5)
    leases.requeue(stale, counted=False)
    leases.fail(stale, "late")
    leases.succeed(stale, store_model)
    assert jobs.result(job_id) == before
    leases.succeed(present, store_model)
    assert jobs.result(job_id)[1] == context.models.resolve("a:1")


def test_a_late_holder_may_finish_if_no_other_has_claimed(jobs, leases, clock):
    job_id = add_job(jobs)
    lease = leases.claim()
    clock.advance(60)
    leases.succeed(lease, lambda _: "result")
    assert jobs.result(job_id)[1] == "result"
    assert leases.claim() is None


def test_a_result_and_its_model_are_stored_once(store_model, jobs, leases, context):
    job_id = add_job(jobs)
    lease = leases.claim()
    at_once(4, lambda _: leases.succeed(lease, store_model))
    leases.fail(lease, "late")
    leases.requeue(lease, counted=True)
    record, result = jobs.result(job_id)
    assert (record.status, record.progress, record.error) == ("succeeded", 1, None)
    assert result == context.models.resolve("a") == context.models.resolve("a:1")


def test_a_result_is_not_stored_without_its_model(store_model, jobs, leases, database):
    job_id = add_job(jobs)
    lease = leases.claim()
    refuse_inserts(database, "models")
    with pytest.raises(UnavailableError, match="disk_full"):
        leases.succeed(lease, store_model)
    assert (jobs.get(job_id).status, leases.request(lease)) == ("running", "{}")
    assert count_rows(database, schema.model_names) == 0


def test_a_model_is_not_stored_without_its_result(store_model, jobs, leases, context):
    job_id = add_job(jobs)
    lease = leases.claim()

    def with_an_unstorable_result(connection):
        store_model(connection)
        return object()

    with pytest.raises(UnavailableError):
        leases.succeed(lease, with_an_unstorable_result)
    assert count_rows(context.database, schema.models) == 0
    leases.succeed(lease, store_model)
    assert jobs.result(job_id)[1] == context.models.resolve("a:1")


def test_a_job_is_cancelled_or_succeeds_and_never_both(store_model, jobs, leases, database):
    def in_turn(count, call):
        return [call(index) for index in range(count)]

    def in_reverse(count, call):
        return [call(index) for index in reversed(range(count))][::-1]

    def outcome(run):
        job_id, models = add_job(jobs), count_rows(database, schema.models)
        steps = partial(jobs.cancel, job_id), partial(leases.succeed, leases.claim(), store_model)
        told, _ = run(2, lambda index: steps[index]())
        record, result = jobs.result(job_id)
        assert told == record
        return record.status, result is not None, count_rows(database, schema.models) - models

    cancelled, succeeded = ("cancelled", False, 0), ("succeeded", True, 1)
    assert (outcome(in_turn), outcome(in_reverse)) == (cancelled, succeeded)
    assert {outcome(at_once) for _ in range(10)} <= {cancelled, succeeded}


def test_a_holder_learns_that_its_job_was_cancelled(jobs, leases):
    job_id = add_job(jobs)
    lease = leases.claim()
    jobs.cancel(job_id)
    assert not leases.renew(lease, 0.5)
    leases.requeue(lease, counted=False)
    assert (jobs.get(job_id).status, leases.claim()) == ("cancelled", None)


def test_a_job_past_its_attempts_is_held_only_to_be_failed(jobs, leases, clock):
    job_id, claimed = add_job(jobs), []
    for _ in range(4):
        clock.advance(10)
        claimed.append(leases.claim())
    expected = [(1, False), (2, False), (2, True), (2, True)]
    assert [(lease.attempt, lease.spent) for lease in claimed] == expected
    leases.fail(claimed[-1], "abandoned")
    record = jobs.get(job_id)
    assert (record.status, record.attempts, record.error) == ("failed", 2, "abandoned")
    clock.advance(10)
    assert leases.claim() is None


def test_a_job_handed_back_keeps_its_attempt_and_an_interrupted_one_waits(jobs, leases, clock):
    job_id = add_job(jobs)
    for _ in range(3):
        leases.requeue(leases.claim(), counted=False)
    assert (jobs.get(job_id).status, jobs.get(job_id).attempts) == ("queued", 0)
    leases.requeue(leases.claim(), counted=True, pause=5)
    clock.advance(4)
    assert leases.claim() is None
    clock.advance(1)
    assert leases.claim().attempt == 2
