"""Jobs that wait, are cancelled, are interrupted, or meet a limit."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from sqlalchemy import select

from scorefold.storage.schema import job_documents
from tests.contract.calls import post, problem
from tests.contract.file_samples import as_csv, sample_table, upload
from tests.contract.samples import TINY, numeric_table
from tests.jobs.calls import (
    ENDLESS,
    QUICK,
    has_ended,
    reaches,
    read,
    result,
    submit,
    under_way,
    versions,
    wait_for,
    when,
)

pytestmark = pytest.mark.slow


def listed(api, **query):
    return [job["id"] for job in api.get("/jobs", params=query).json()["items"]]


def cancel(api, job):
    response = api.delete(f"/jobs/{job['id']}")
    assert response.status_code == 200, response.text
    assert response.json()["status"] == "cancelled"
    return response.json()


def no_result(api, job):
    return problem(api.get(f"/jobs/{job['id']}/result"), 409)["code"]


def send(api, route, body, key):
    return api.post(route, json=body, headers={"Idempotency-Key": key})


def test_an_accepted_job_is_queued_and_has_no_result(api):
    response = api.post("/jobs/cv", json=TINY)
    job = response.json()
    assert response.status_code == 202
    assert api.get(response.headers["Location"]).json() == job
    assert (job["status"], job["progress"], job["attempts"]) == ("queued", 0, 0)
    assert {job[name] for name in ("error", "started_at", "finished_at", "expires_at")} == {None}
    assert no_result(api, job) == "job_not_finished"


@pytest.mark.parametrize(("method", "path"), [("GET", ""), ("GET", "/result"), ("DELETE", "")])
def test_an_unknown_job_is_not_found(api, method, path):
    assert problem(api.request(method, f"/jobs/no%00ne{path}"), 404)["code"] == "job_not_found"


def test_listing_is_newest_first_in_pages_and_by_status(api):
    jobs = [submit(api, "/metrics", QUICK) for _ in range(3)]
    oldest, middle, newest = (job["id"] for job in jobs)
    cancel(api, jobs[1])
    assert listed(api, limit=3) == [newest, middle, oldest]
    assert listed(api, status="cancelled", limit=1) == [middle]

    first = api.get("/jobs", params={"status": "queued", "limit": 1}).json()
    submit(api, "/metrics", QUICK)
    second = api.get("/jobs", params={"status": "queued", "cursor": first["next_cursor"]}).json()
    assert first["items"] == [jobs[2]]
    assert second == {"items": [jobs[0]], "next_cursor": None}


@pytest.mark.parametrize("query", ["status=done", "limit=0", "cursor=x", "state=queued"])
def test_a_wrong_filter_is_refused(api, query):
    assert query.partition("=")[0] in problem(api.get(f"/jobs?{query}"))["detail"]


def test_a_full_queue_refuses_new_jobs_but_answers_repeats(api):
    jobs = [send(api, "/jobs/metrics", QUICK, f"full-{n}").json() for n in range(3)]
    response = send(api, "/jobs/metrics", QUICK, "full-3")
    assert problem(response, 503)["code"] == "overloaded"
    assert "Retry-After" in response.headers
    assert send(api, "/jobs/metrics", QUICK, "full-0").json() == jobs[0]
    cancel(api, jobs[0])
    assert send(api, "/jobs/metrics", QUICK, "full-3").status_code == 202


def test_repeats_that_overlap_make_one_job(api):
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda _: send(api, "/jobs/cv", TINY, "overlap"), range(8)))
    (job,) = listed(api, status="queued")
    seen = {(each.status_code, each.headers["Location"], each.json()["id"]) for each in answers}
    assert seen == {(202, f"/jobs/{job}", job)}


def test_a_key_belongs_to_one_body_on_one_route(api):
    job = send(api, "/jobs/models", TINY, "taken").json()
    others = [("/jobs/models", {**TINY, "name": "other"}), ("/jobs/cv", TINY), ("/models", TINY)]
    for route, body in others:
        assert problem(send(api, route, body, "taken"), 409)["code"] == "idempotency_key_reused"
    assert listed(api, status="queued") == [job["id"]]


def test_a_queued_job_is_cancelled_or_loses_its_dataset(api, start_runner):
    job = submit(api, "/models", {**TINY, "name": "never-started"})
    cancelled = cancel(api, job)
    stored = upload(api, as_csv(sample_table()))["id"]
    later = submit(api, "/cv", {"dataset": {"id": stored, "target": "truth"}})
    assert api.delete(f"/datasets/{stored}").is_success

    start_runner()
    assert reaches(api, later, "failed")["error"]["code"] == "dataset_not_found"
    assert cancel(api, job) == cancelled
    assert cancelled["attempts"] == 0
    assert no_result(api, job) == "job_cancelled"
    assert versions(api, "never-started") == []


def test_cancelling_ends_the_process_and_stores_no_model(api, start_runner):
    runner = start_runner()
    job = submit(api, "/cv", ENDLESS)
    early = under_way(api, job)
    later = when(api, job, lambda now: now["progress"] > early["progress"])
    assert (later["status"], later["progress"] < 1) == ("running", True)
    assert no_result(api, job) == "job_not_finished"
    child = runner.child()
    cancel(api, job)
    wait_for(lambda: has_ended(child))

    child = runner.freeze_child()
    job = reaches(api, submit(api, "/models", {**TINY, "name": "stopped"}), "running")
    cancel(api, job)
    wait_for(lambda: has_ended(child))
    assert no_result(api, job) == "job_cancelled"
    assert versions(api, "stopped") == []


def test_a_job_whose_process_is_killed_is_tried_again_up_to_the_cap(api, start_runner):
    runner = start_runner(max_job_attempts=2)
    child = runner.freeze_child()
    job = reaches(api, submit(api, "/models", {**TINY, "name": "second-try"}), "running")
    child.kill()
    assert result(api, job).json()["version"] == 1
    assert read(api, job)["attempts"] == 2
    assert versions(api, "second-try") == [1]

    job = submit(api, "/cv", ENDLESS)
    under_way(api, job)
    runner.child().kill()
    when(api, job, lambda now: now["attempts"] == 2)
    runner.child().kill()
    job = reaches(api, job, "failed")
    assert (job["attempts"], job["error"]["status"]) == (2, 503)
    assert job["error"]["code"] == "worker_died"


def test_a_killed_prediction_stores_one_dataset_and_keeps_its_version(api, start_runner):
    def datasets():
        return {each["id"] for each in api.get("/datasets").json()["items"]}

    first = post(api, "/models", {**TINY, "name": "batch"}, 201)
    rows = api.post("/datasets", content="id,x0\n7,0.1\n8,1.2\n").json()
    before, child = datasets(), start_runner().freeze_child()
    body = {"model": "batch", "dataset": {"id": rows["id"]}, "keep": ["id"]}
    job, again = (
        api.post("/jobs/predict", json=body, headers={"Idempotency-Key": "batch"}).json()
        for _ in range(2)
    )
    reaches(api, job, "running")
    post(api, "/models", {**TINY, "name": "batch"}, 201)
    child.kill()
    made = result(api, job).json()
    assert (again["id"], read(api, job)["attempts"]) == (job["id"], 2)
    assert datasets() - before == {made["id"]}
    assert made["model_id"] == first["id"]
    assert api.get(f"/jobs/{job['id']}/outcome").json() == {"kind": "predict", "predict": made}
    file = api.get(f"/datasets/{made['id']}/content")
    assert file.headers["content-type"] == "text/csv; charset=utf-8"
    assert [line.split(",")[0] for line in file.text.splitlines()] == ["id", "7", "8"]


def test_a_killed_servers_job_is_taken_up_once(api, start_replica, start_runner):
    replica = start_replica(job_lease_seconds=0.5)
    child = replica.freeze_child()
    job = reaches(api, submit(api, "/models", {**TINY, "name": "taken-up"}), "running")
    replica.server.kill()
    # Frozen, it cannot notice. Some systems hang up on such an orphan themselves.
    with suppress(psutil.NoSuchProcess):
        child.kill()

    start_runner(job_workers=2)
    assert result(api, job).json()["version"] == 1
    assert read(api, job)["attempts"] == 2
    assert versions(api, "taken-up") == [1]


def test_a_child_exits_with_its_server_and_the_cap_holds(api, start_replica, start_runner):
    replica = start_replica(job_lease_seconds=0.5)
    job = under_way(api, submit(api, "/cv", ENDLESS))
    child = replica.child()
    replica.server.kill()
    wait_for(lambda: has_ended(child))

    start_runner(max_job_attempts=1)
    job = reaches(api, job, "failed")
    assert (job["attempts"], job["error"]["code"]) == (1, "job_abandoned")


def test_sigterm_lets_a_job_finish_and_starts_no_other(api, start_replica):
    replica = start_replica(drain_seconds=120)
    child = replica.freeze_child()
    job = reaches(api, submit(api, "/metrics", QUICK), "running")
    waiting = submit(api, "/cv", ENDLESS)
    replica.server.process.terminate()
    # As a service manager would, which signals every process.
    child.terminate()
    wait_for(lambda: "jobs drain" in replica.server.log.read_text())
    child.resume()
    assert replica.server.process.wait(120) == 0
    job = read(api, job)
    assert (job["status"], job["attempts"]) == ("succeeded", 1)
    assert read(api, waiting) == waiting


def test_sigterm_hands_a_long_job_back_uncounted(api, start_replica):
    replica = start_replica(drain_seconds=0.1)
    job = reaches(api, submit(api, "/cv", ENDLESS), "running")
    child = replica.child()
    replica.server.process.terminate()
    assert replica.server.process.wait(120) == 0
    job = read(api, job)
    assert (job["status"], job["attempts"], job["progress"]) == ("queued", 0, 0)
    assert has_ended(child)


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [
        ("max_job_seconds", 0.1, "time_limit_exceeded"),
        ("max_worker_bytes", 20 * 2**20, "memory_limit_exceeded"),
    ],
)
def test_a_job_is_stopped_at_a_limit_and_not_retried(api, start_runner, setting, value, code):
    start_runner(**{setting: value})
    job = reaches(api, submit(api, "/cv", ENDLESS), "failed")
    assert (job["attempts"], job["error"]["code"]) == (1, code)
    assert f"SCOREFOLD_{setting.upper()}" in job["error"]["detail"]


def test_a_job_has_its_own_limit_on_work(api, start_runner):
    start_runner(max_work=1, max_job_work=10**8)
    reaches(api, submit(api, "/cv", numeric_table()), "succeeded")
    error = reaches(api, submit(api, "/cv", ENDLESS), "failed")["error"]
    assert error["code"] == "limit_exceeded"
    assert "SCOREFOLD_MAX_JOB_WORK" in error["detail"]


def test_a_job_expires_and_its_model_stays(api, start_runner):
    runner = start_runner(job_lifetime_seconds=0.1)
    job = submit(api, "/models", {**TINY, "name": "outlives"})
    wait_for(lambda: api.get(f"/jobs/{job['id']}").status_code == 404)
    assert problem(api.get(f"/jobs/{job['id']}/result"), 404)["code"] == "job_not_found"
    assert job["id"] not in listed(api)
    runner.stop()

    database = start_runner().context.database

    def is_deleted():
        with database.reading() as connection:
            return job["id"] not in connection.scalars(select(job_documents.c.id)).all()

    wait_for(is_deleted)
    assert versions(api, "outlives") == [1]
